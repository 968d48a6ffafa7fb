"""Commands for the panels of latency."""

from glviewer.core.analysis.availability import has_regions, has_requests, has_tasks
from glviewer.core.analysis.options import Focus
from glviewer.core.base.errors import TraceError
from glviewer.viewer.features.latency.panel import PANELS, LatencyPanel
from glviewer.viewer.session.arguments import time_range
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.toolkit.context import Context

commands = CommandTable()


def _panel_for(annotation: str) -> type[LatencyPanel]:
    if not (panel := next((each for each in PANELS if each.annotation == annotation), None)):
        raise TraceError(f"Expected task, region or request, not {annotation!r}.")
    return panel


@commands.add("latency task|region|request [NAME]")
def show_latency(context: Context, annotation: str, name: str | None = None) -> None:
    """Group the tasks, regions or requests by name, and show the histogram of one name."""
    kind = _panel_for(annotation)
    if name is not None:
        from glviewer.core.analysis.latency import groups
        from glviewer.core.analysis.profiles import focus

        instance = focus.chosen(context.trace, Focus(kind.annotation, name))[0]
        context.panels.get(kind).choose(int(groups.annotations(context.trace, kind.annotation).name[instance]))
    context.panels.show(kind)


@commands.add("latency between task|region|request SHORTEST LONGEST")
def narrow_latency(context: Context, annotation: str, shortest: str, longest: str) -> None:
    """List only the instances that last at least the one time and less than the other."""
    durations = time_range(shortest, longest)
    context.panels.show(_panel_for(annotation)).narrow(durations)


commands.action("Request latency", "latency request", "Analyze", 30, needs=has_requests)
commands.action("Task latency", "latency task", "Analyze", 31, needs=has_tasks)
commands.action("Region latency", "latency region", "Analyze", 32, needs=has_regions)
