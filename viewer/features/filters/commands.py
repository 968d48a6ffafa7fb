"""Commands for filters."""

import contextlib
from collections.abc import Iterator
from typing import Any

from glviewer.core.base.errors import TraceError
from glviewer.core.filters import FilterError, understood
from glviewer.core.filters.building import narrowed
from glviewer.viewer.features.filters.bar import FilterBar
from glviewer.viewer.features.filters.filtering import Filtering, in_one_line
from glviewer.viewer.features.filters.saved_popup import SavedFiltersPopup
from glviewer.viewer.session.arguments import check_choice
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.toolkit.context import Context

commands = CommandTable()


@contextlib.contextmanager
def _errors_in_one_line() -> Iterator[None]:
    """The window's error bar cannot show a line of carets."""
    try:
        yield
    except FilterError as error:
        raise TraceError(in_one_line(error)) from error


@commands.add("filter [EXPR]")
def set_filter(context: Context, source: str = "") -> None:
    """Show what matches a filter. With none, show everything again."""
    with _errors_in_one_line():
        context.extension(Filtering).enter(source)
    context.extension(FilterBar).field.reset()


@commands.add("filter-toggle EXPR")
def toggle_filter(context: Context, source: str) -> None:
    """Apply a filter, or clear it if it is the one in force."""
    set_filter(context, "" if source == context.extension(Filtering).source else source)


@commands.add("filter-add EXPR")
def add_to_filter(context: Context, source: str) -> None:
    """Narrow the filter to what also matches this."""
    filtering = context.extension(Filtering)
    with _errors_in_one_line():
        source = understood(filtering.language, source)
    set_filter(context, narrowed("" if filtering.problem else filtering.source, source))


@commands.add("filter-mode [hide|highlight]")
def set_mode(context: Context, mode: str = "") -> None:
    """Hide what the filter leaves out, or only dim it."""
    check_choice("mode", mode, ("hide", "highlight", ""))
    filtering = context.extension(Filtering)
    filtering.set_hiding(mode == "hide" if mode else not filtering.hides)


@commands.add("filter-edit")
def edit(context: Context) -> None:
    """Put the cursor in the filter bar."""
    context.extension(FilterBar).field.edit()


@commands.add("filter-state")
def report(context: Context) -> dict[str, Any]:
    """Print the filter, what it matches, the saved filters and the log mappings."""
    filtering = context.extension(Filtering)
    return {
        "filter": filtering.source,
        "mode": "hide" if filtering.hides else "highlight",
        "matches": filtering.summary,
        "kinds": {each.title.lower(): each.number for each in filtering.outcome.found} if filtering.outcome else {},
        "nearest": filtering.outcome.nearest if filtering.outcome else [],
        "saved": filtering.named(),
        "metadata": {mapping.category: mapping.type for mapping in context.timeline.mappings.chosen},
    }


@commands.add("match next|previous")
def step(context: Context, direction: str) -> None:
    """Go to the next or previous span or row that the filter matches."""
    check_choice("direction", direction, ("next", "previous"))
    context.extension(Filtering).step(direction == "next")


@commands.add("filter-list")
def list_saved(context: Context) -> None:
    """Open the list of saved filters."""
    SavedFiltersPopup(context).open()


@commands.add("filter-save NAME")
def save(context: Context, name: str) -> None:
    """Keep the filter under a name, for every trace."""
    filtering = context.extension(Filtering)
    if not filtering.source:
        raise TraceError("There is no filter to save. Press / to write one.")
    filtering.save(name, filtering.source)


@commands.add("filter-load NAME")
def load(context: Context, name: str) -> None:
    """Apply a saved filter."""
    with _errors_in_one_line():
        context.extension(Filtering).load(name)
    context.extension(FilterBar).field.reset()


@commands.add("filter-delete NAME")
def delete(context: Context, name: str) -> None:
    """Forget a saved filter."""
    context.extension(Filtering).delete(name)


commands.action("Search or filter…", "filter-edit", "Rows", 30, "/ Ctrl+F")
commands.action(
    "Dim what is filtered out", "filter-mode", "Rows", 31, checked=lambda it: not it.extension(Filtering).hides
)
commands.action("Saved filters…", "filter-list", "Rows", 32)
commands.action("Clear the filter", "filter", "Rows", 33)
commands.action("Next match", "match next", "Go", 40, "N F3")
commands.action("Previous match", "match previous", "Go", 41, "Shift+N Shift+F3")
