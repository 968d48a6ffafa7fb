"""Commands for the panels of time by function, latency and utilization."""

from typing import TYPE_CHECKING

from glviewer.core.analysis.availability import has_processors, has_regions, has_tasks
from glviewer.core.analysis.options import Focus
from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import parse_time
from glviewer.viewer.commands.arguments import check_choice, switch, time_range
from glviewer.viewer.commands.registry import action, command
from glviewer.viewer.panels.functions import FunctionsPanel
from glviewer.viewer.panels.latency import LatencyPanel, RegionLatencyPanel, TaskLatencyPanel
from glviewer.viewer.panels.mmu import MmuPanel
from glviewer.viewer.panels.utilization import MEASURES, UtilizationPanel

if TYPE_CHECKING:
    from glviewer.viewer.window import Window


@command("functions [NAME]")
def show_functions(window: "Window", name: str = "") -> None:
    """Group the goroutines or threads by function, and show the time of one group."""
    if name:
        from glviewer.core.analysis.profiles.focus import chosen

        row = chosen(window.trace, Focus("function", name))[0]
        window.panels.get(FunctionsPanel).function = int(window.trace.rows.name[row])
    window.panels.show(FunctionsPanel)


def _panel_for(annotation: str) -> type[LatencyPanel]:
    if annotation not in ("task", "region"):
        raise TraceError(f"Expected task or region, not {annotation!r}.")
    return TaskLatencyPanel if annotation == "task" else RegionLatencyPanel


@command("latency task|region [NAME]")
def show_latency(window: "Window", annotation: str, name: str | None = None) -> None:
    """Group the tasks or regions by name, and show the histogram of one name."""
    kind = _panel_for(annotation)
    if name is not None:
        from glviewer.core.analysis.latency import groups
        from glviewer.core.analysis.profiles import focus

        instance = focus.chosen(window.trace, Focus(kind.annotation, name))[0]
        window.panels.get(kind).choose(int(groups.annotations(window.trace, kind.annotation).name[instance]))
    window.panels.show(kind)


@command("latency between task|region SHORTEST LONGEST")
def narrow_latency(window: "Window", annotation: str, shortest: str, longest: str) -> None:
    """List only the instances that last at least the one time and less than the other."""
    durations = time_range(shortest, longest)
    window.panels.show(_panel_for(annotation)).durations = durations


@command("mmu option NAME [on|off]")
def set_mmu_option(window: "Window", name: str, state: str = "") -> None:
    """Switch stw, background, assist, sweep, per-processor, percentiles or like-go for the utilization curve."""
    panel = window.panels.get(MmuPanel)
    check_choice("option", name, panel.switches())
    panel.set_switch(name, switch(state, panel.switches()[name]))
    window.panels.show(MmuPanel)


@command("mmu window TIME")
def choose_window(window: "Window", time: str) -> None:
    """List the windows of this length with the lowest mutator utilization."""
    if parse_time(time) <= 0:
        raise TraceError("A window must be longer than zero.")
    panel = window.panels.show(MmuPanel)
    panel.chosen_window, panel.marked = parse_time(time), None


@command("mmu worst NUMBER")
def show_worst(window: "Window", number: str) -> None:
    """Zoom to one of the listed worst windows, counting from 1."""
    panel = window.panels.get(MmuPanel)
    listed = {str(rank): each for rank, each in enumerate(panel.worst.latest or (), 1)}
    if number not in listed:
        raise TraceError(f"There is no worst window {number!r}: the mutator utilization panel lists {len(listed)}.")
    panel.marked = listed[number]
    window.timeline.show_range(panel.marked.start, panel.marked.end, 0.25)


@command("utilization busy|program|collector")
def show_utilization(window: "Window", measure: str) -> None:
    """Show the processor heatmap for all work, the program's or the garbage collector's."""
    check_choice("measure", measure, MEASURES)
    window.panels.show(UtilizationPanel).measure = measure


action("Time by function", "functions", "Analyze", 30)
action("Task latency", "latency task", "Analyze", 31, needs=has_tasks)
action("Region latency", "latency region", "Analyze", 32, needs=has_regions)
action("Mutator utilization", "panel mmu", "Analyze", 36, needs=has_processors)
action("Processor utilization", "panel utilization", "Analyze", 37, needs=has_processors)
