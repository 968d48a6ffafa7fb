"""The command that shows the heatmap."""

from glviewer.core.analysis.availability import has_processors
from glviewer.viewer.features.utilization.panel import MEASURES, UtilizationPanel
from glviewer.viewer.session.arguments import check_choice
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.toolkit.context import Context

commands = CommandTable()


@commands.add("utilization busy|program|collector")
def show_utilization(context: Context, measure: str) -> None:
    """Show the processor heatmap for all work, the program's or the garbage collector's."""
    check_choice("measure", measure, MEASURES)
    context.panels.show(UtilizationPanel).measure = measure


commands.action("Processor utilization", "panel utilization", "Analyze", 40, needs=has_processors)
