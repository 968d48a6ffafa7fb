"""The command that shows time by function."""

from glviewer.core.analysis.options import Focus
from glviewer.core.index.actors import pools_of
from glviewer.viewer.features.functions.panel import FunctionsPanel
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.toolkit.context import Context

commands = CommandTable()


@commands.add("functions [NAME]")
def show_functions(context: Context, name: str = "") -> None:
    """Group the goroutines or threads by function, and show the time of one group."""
    if name:
        from glviewer.core.analysis.profiles.focus import chosen

        row = chosen(context.trace, Focus("function", name))[0]
        context.panels.get(FunctionsPanel).function = int(pools_of(context.trace).of_row[row])
    context.panels.show(FunctionsPanel)


commands.action("Time by function", "functions", "Analyze", 33)
