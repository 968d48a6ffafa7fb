"""Commands that explain and list findings."""

from typing import TYPE_CHECKING

from glviewer.core.analysis.explain import subjects
from glviewer.core.analysis.explain.subjects import Subject
from glviewer.core.base.errors import TraceError
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.commands.arguments import row_named, time_range
from glviewer.viewer.commands.registry import action, command
from glviewer.viewer.panels.findings import Findings, FindingsPanel
from glviewer.viewer.timeline.explainer import Explainer

if TYPE_CHECKING:
    from glviewer.viewer.window import Window


@command("explain [ROW] [START END]")
def explain(window: "Window", name: str = "", start: str = "", end: str = "") -> None:
    """Show the critical path of a task or a goroutine, or of what is selected."""
    if start and not end:
        raise TraceError("Usage: explain [ROW] [START END]")
    if name:
        times = time_range(start, end) if start else (None, None)
        window.feature(Explainer).explain(subjects.of_row(window.trace, row_named(window, name), *times))
    elif window.timeline.subject:
        window.feature(Explainer).explain(_selected(window, window.timeline.range))
    else:
        window.panels.set_shown("explanation", True)  # It says what can be explained.


def _selected(window: "Window", times: tuple[int, int] | None) -> Subject:
    trace, hit = window.trace, window.timeline.subject
    if hit is None:
        raise TraceError("Select a span to explain.")
    if times and hit.row in trace.rows_of(Role.ACTOR):
        return subjects.of_row(trace, hit.row, *times)
    if hit.span is not None:
        return subjects.of_span(trace, hit.span)
    return subjects.of_row(trace, hit.row, *hit.extent(trace))


@command("explain span")
def explain_span(window: "Window") -> None:
    """Explain the selected span or region, whatever range is selected."""
    window.feature(Explainer).explain(_selected(window, None))


@command("explain task ID")
def explain_task(window: "Window", number: str) -> None:
    """Show why a task took as long as it did."""
    if not number.isdecimal():
        raise TraceError(f"{number!r} is not a task's ID. For a name, use `explain slowest NAME`.")
    window.feature(Explainer).explain(subjects.of_task(window.trace, subjects.find_task(window.trace, int(number))))


@command("explain slowest NAME")
def explain_slowest(window: "Window", name: str) -> None:
    """Explain the slowest task or region of a name, and contrast the slow ones with the median."""
    window.feature(Explainer).explain(subjects.instances_named(window.trace, name).subject(window.trace, -1))


@command("explain off")
def explain_off(window: "Window") -> None:
    """Remove the critical path and show all rows again."""
    window.feature(Explainer).dismiss()


@command("findings [NUMBER]")
def findings(window: "Window", number: str = "") -> None:
    """List what looks wrong in the trace, or go to one finding."""
    if number and not number.isdecimal():
        raise TraceError(f"Expected the number of a finding, not {number!r}.")
    window.panels.show(FindingsPanel)
    window.feature(Findings).request(int(number) if number else None)


action("Explain why it was slow", "explain", "Analyze", 10, "Y")
action("Findings", "findings", "Analyze", 11, "I")
action("Remove the critical path", "explain off")
