"""SQL over the trace's tables."""

from glviewer.viewer.features.sql.panel import SqlPanel
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.toolkit.context import Context, Feature

commands = CommandTable()


@commands.add("sql [QUERY]")
def sql(context: Context, query: str = "") -> None:
    """Run a query in the SQL panel. A line with the columns `row` and `start_ns` leads to its span."""
    panel = context.panels.show(SqlPanel)
    if query:
        panel.run(query)


commands.action("SQL", "sql", "Analyze", 55)
FEATURE = Feature(commands, panels=[SqlPanel])
