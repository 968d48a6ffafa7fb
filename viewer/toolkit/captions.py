"""Words that many panels show."""

from typing import Any

from glviewer.core.base.units import format_time
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.toolkit.context import Context
from glviewer.viewer.widgets.text import text


def scope_words(context: Context, filtered: bool = True) -> str:
    """Such as "the whole trace, filtered"."""
    timeline = context.timeline
    scope, words = timeline.scope, context.document.coverage or "the whole trace"
    if timeline.range:
        words = " to ".join(format_time(time, max((scope.end - scope.start) // 100, 1)) for time in timeline.range)
    words += " of the selected rows" * bool(filtered and timeline.area)
    return f"{words}, filtered" if filtered and timeline.filter.rows is not None else words


def unfiltered_note(context: Context) -> None:
    """For figures that are always of all rows. It draws nothing while those are what is chosen."""
    if context.timeline.filter.rows is not None:
        text("The filter does not apply to these figures.", context.theme.warning, wrap=True)
    elif context.timeline.area:
        text("These figures are of all rows, not only the selected ones.", context.theme.warning, wrap=True)


def scope_note(context: Context) -> str:
    """What limits a table now, or nothing."""
    timeline = context.timeline
    selected = "the selected area" if timeline.area else "the selected range"
    limits = {selected: timeline.range, "the filter": timeline.filter.rows is not None}
    return " and ".join(name for name, applies in limits.items() if applies)


def pending(context: Context, job: Background[Any]) -> None:
    """In place of a result that is not there."""
    text(job.error or "Working…", context.theme.error if job.error else context.theme.muted, wrap=True)
