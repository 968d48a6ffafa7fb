"""Commands for the panels of task and region latency."""

from glviewer.core.analysis.availability import has_regions, has_tasks
from glviewer.core.analysis.options import Focus
from glviewer.core.base.errors import TraceError
from glviewer.viewer.features.latency.panel import LatencyPanel, RegionLatencyPanel, TaskLatencyPanel
from glviewer.viewer.session.arguments import time_range
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.toolkit.context import Context

commands = CommandTable()


def _panel_for(annotation: str) -> type[LatencyPanel]:
    if annotation not in ("task", "region"):
        raise TraceError(f"Expected task or region, not {annotation!r}.")
    return TaskLatencyPanel if annotation == "task" else RegionLatencyPanel


@commands.add("latency task|region [NAME]")
def show_latency(context: Context, annotation: str, name: str | None = None) -> None:
    """Group the tasks or regions by name, and show the histogram of one name."""
    kind = _panel_for(annotation)
    if name is not None:
        from glviewer.core.analysis.latency import groups
        from glviewer.core.analysis.profiles import focus

        instance = focus.chosen(context.trace, Focus(kind.annotation, name))[0]
        context.panels.get(kind).choose(int(groups.annotations(context.trace, kind.annotation).name[instance]))
    context.panels.show(kind)


@commands.add("latency between task|region SHORTEST LONGEST")
def narrow_latency(context: Context, annotation: str, shortest: str, longest: str) -> None:
    """List only the instances that last at least the one time and less than the other."""
    durations = time_range(shortest, longest)
    context.panels.show(_panel_for(annotation)).durations = durations


commands.action("Task latency", "latency task", "Analyze", 31, needs=has_tasks)
commands.action("Region latency", "latency region", "Analyze", 32, needs=has_regions)
