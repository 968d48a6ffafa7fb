"""Words that many panels show."""

from typing import TYPE_CHECKING, Any

from glviewer.core.base.units import format_duration, format_time
from glviewer.viewer.jobs import Background
from glviewer.viewer.ui.widgets import text

if TYPE_CHECKING:
    from glviewer.viewer.window import Window


def duration(window: "Window", nanoseconds: float) -> str:
    return format_duration(nanoseconds, window.settings.numbers)


def scope_words(window: "Window", filtered: bool = True) -> str:
    """Such as "the whole trace, filtered"."""
    timeline = window.timeline
    scope, words = timeline.scope, "the whole trace"
    if timeline.range:
        words = " to ".join(format_time(time, max((scope.end - scope.start) // 100, 1)) for time in timeline.range)
    return f"{words}, filtered" if filtered and (scope.rows is not None or scope.spans is not None) else words


def scope_note(window: "Window") -> str:
    """What limits a table now, or nothing."""
    scope = window.timeline.scope
    limits = {"the selected range": window.timeline.range, "the filter": scope.rows is not None}
    return " and ".join(name for name, applies in limits.items() if applies)


def pending(window: "Window", job: Background[Any]) -> None:
    """In place of a result that is not there."""
    text(job.error or "Working…", window.theme.error if job.error else window.theme.muted, wrap=True)
