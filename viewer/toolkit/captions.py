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
    return f"{words}, filtered" if filtered and (scope.rows is not None or scope.spans is not None) else words


def unfiltered_note(context: Context) -> None:
    """For figures that the filter does not change. It draws nothing while there is no filter."""
    scope = context.timeline.scope
    if scope.rows is not None or scope.spans is not None:
        text("The filter does not apply to these figures.", context.theme.warning, wrap=True)


def scope_note(context: Context) -> str:
    """What limits a table now, or nothing."""
    scope = context.timeline.scope
    limits = {"the selected range": context.timeline.range, "the filter": scope.rows is not None}
    return " and ".join(name for name, applies in limits.items() if applies)


def pending(context: Context, job: Background[Any]) -> None:
    """In place of a result that is not there."""
    text(job.error or "Working…", context.theme.error if job.error else context.theme.muted, wrap=True)
