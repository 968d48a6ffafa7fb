"""Commands that open the searchable tables."""

from glviewer.core.analysis.availability import has_tasks
from glviewer.core.catalog import named
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.features.tables.lists import ActorsPanel, ListPanel, LogsPanel, TablePanel
from glviewer.viewer.features.tables.trees import CreationPanel, TasksPanel
from glviewer.viewer.session.arguments import check_choice
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.toolkit.context import Context

commands = CommandTable()


@commands.add("table [NAME] [SEARCH]")
def table(context: Context, name: str = "", query: str = "") -> None:
    """Show one of the tables of `glviewer list`, with only the lines that match some words or a filter."""
    if name:
        check_choice("table", name, sorted(named.table_makers(context.trace)))
    panel = context.panels.show(TablePanel)
    if name:
        panel.choose(name)
        panel.search(query)


def _add_list(name: str, kind: type[ListPanel], summary: str) -> None:
    def show(context: Context, query: str = "") -> None:
        context.panels.show(kind).search(query)

    show.__doc__ = summary
    commands.add(f"list {name} [SEARCH]")(show)


_add_list("actors", ActorsPanel, "List the goroutines, or an eventlog's threads.")
_add_list("creation", CreationPanel, "Show which goroutine or thread created which.")
_add_list("tasks", TasksPanel, "Show the tree of tasks.")
_add_list("logs", LogsPanel, "List the logs.")


def _actors_title(trace: Trace) -> str:
    kind = trace.kind_with(Role.ACTOR)
    return f"{kind.noun.capitalize() if kind else 'Goroutine'} table"


commands.action("Goroutine table", "panel actors", "Analyze", 50, own_title=_actors_title)
commands.action("Creation tree", "panel creation", "Analyze", 51)
commands.action("Tasks", "panel tasks", "Analyze", 52, needs=has_tasks)
commands.action("Logs", "panel logs", "Analyze", 53, "L")
commands.action("All tables", "table", "Analyze", 54)
