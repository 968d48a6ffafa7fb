"""Commands for the mutator utilization curve."""

from glviewer.core.analysis.availability import has_processors
from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import parse_time
from glviewer.viewer.features.mmu.panel import MmuPanel
from glviewer.viewer.session.arguments import check_choice, switch
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.toolkit.context import Context

commands = CommandTable()


@commands.add("mmu option NAME [on|off]")
def set_mmu_option(context: Context, name: str, state: str = "") -> None:
    """Switch stw, background, assist, sweep, per-processor, percentiles or like-go for the utilization curve."""
    panel = context.panels.get(MmuPanel)
    check_choice("option", name, panel.switches())
    panel.set_switch(name, switch(state, panel.switches()[name]))
    context.panels.show(MmuPanel)


@commands.add("mmu window TIME")
def choose_window(context: Context, time: str) -> None:
    """List the windows of this length with the lowest mutator utilization."""
    if parse_time(time) <= 0:
        raise TraceError("A window must be longer than zero.")
    panel = context.panels.show(MmuPanel)
    panel.chosen_window, panel.marked = parse_time(time), None


@commands.add("mmu worst NUMBER")
def show_worst(context: Context, number: str) -> None:
    """Zoom to one of the listed worst windows, counting from 1."""
    panel = context.panels.get(MmuPanel)
    listed = {str(rank): each for rank, each in enumerate(panel.worst.latest or (), 1)}
    if number not in listed:
        raise TraceError(f"There is no worst window {number!r}: the mutator utilization panel lists {len(listed)}.")
    panel.marked = listed[number]
    context.timeline.show_range(panel.marked.start, panel.marked.end, 0.25)


commands.action("Mutator utilization", "panel mmu", "Analyze", 41, needs=has_processors)
