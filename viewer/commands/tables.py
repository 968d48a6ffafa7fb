"""Commands that open the searchable tables."""

from typing import TYPE_CHECKING

from glviewer.core.analysis.availability import has_tasks
from glviewer.core.catalog import named
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.commands.arguments import check_choice
from glviewer.viewer.commands.registry import action, command
from glviewer.viewer.panels.lists import ActorsPanel, ListPanel, LogsPanel, TablePanel
from glviewer.viewer.panels.trees import CreationPanel, TasksPanel

if TYPE_CHECKING:
    from glviewer.viewer.window import Window


@command("table [NAME] [SEARCH]")
def table(window: "Window", name: str = "", query: str = "") -> None:
    """Show one of the tables of `glviewer list`, with only the lines that match some words or a filter."""
    if name:
        check_choice("table", name, sorted(named.table_makers(window.trace)))
    panel = window.panels.show(TablePanel)
    if name:
        panel.choose(name)
        panel.search(query)


def _add_list(name: str, kind: type[ListPanel], summary: str) -> None:
    def show(window: "Window", query: str = "") -> None:
        window.panels.show(kind).search(query)

    show.__doc__ = summary
    command(f"list {name} [SEARCH]")(show)


_add_list("actors", ActorsPanel, "List the goroutines, or an eventlog's threads.")
_add_list("creation", CreationPanel, "Show which goroutine or thread created which.")
_add_list("tasks", TasksPanel, "Show the tree of tasks.")
_add_list("logs", LogsPanel, "List the logs.")


def _actors_title(window: "Window") -> str:
    kind = window.trace.kind_with(Role.ACTOR)
    return f"{kind.noun.capitalize() if kind else 'Goroutine'} table"


action("Goroutine table", "panel actors", "Analyze", 22, own_title=_actors_title)
action("Creation tree", "panel creation", "Analyze", 22)
action("Tasks", "panel tasks", "Analyze", 23, needs=has_tasks)
action("Logs", "panel logs", "Analyze", 24, "L")
action("All tables", "table", "Analyze", 25)
