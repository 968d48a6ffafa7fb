"""The commands that show sparks."""

from glviewer.core.analysis.availability import has_sparks
from glviewer.viewer.features.sparks.panel import SparksPanel
from glviewer.viewer.features.sparks.track import SparkPlots
from glviewer.viewer.session.arguments import switch
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.toolkit.context import Context

commands = CommandTable()


@commands.add("sparks")
def show_sparks(context: Context) -> None:
    """Show what became of each capability's sparks, and plot them on the timeline."""
    context.extension(SparkPlots).is_shown = True
    context.panels.show(SparksPanel)


@commands.add("spark-plots [on|off]")
def show_plots(context: Context, word: str = "") -> None:
    """Show or hide the plots of sparks on the timeline."""
    plots = context.extension(SparkPlots)
    plots.is_shown = switch(word, plots.is_shown)


commands.action("Sparks", "sparks", "Analyze", 45, needs=has_sparks)
commands.action(
    "Sparks on the timeline", "spark-plots", needs=has_sparks, checked=lambda it: it.extension(SparkPlots).is_shown
)
