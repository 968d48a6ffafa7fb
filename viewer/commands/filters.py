"""Commands for filters and for log metadata."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from glviewer.core.base.errors import TraceError
from glviewer.core.filters import FilterError, check
from glviewer.core.filters.building import narrowed
from glviewer.core.tables.metadata import Mapping
from glviewer.viewer.commands.arguments import check_choice
from glviewer.viewer.commands.registry import action, command
from glviewer.viewer.filtering import Filtering, in_one_line
from glviewer.viewer.log_metadata import LogMetadata
from glviewer.viewer.ui.filter_bar import FilterBar
from glviewer.viewer.ui.metadata_popup import MetadataPopup
from glviewer.viewer.ui.saved_filters_popup import SavedFiltersPopup

if TYPE_CHECKING:
    from glviewer.viewer.window import Window


@contextlib.contextmanager
def _errors_in_one_line() -> Iterator[None]:
    """The window's error bar cannot show a line of carets."""
    try:
        yield
    except FilterError as error:
        raise TraceError(in_one_line(error)) from error


@command("filter [EXPR]")
def set_filter(window: "Window", source: str = "") -> None:
    """Show what matches a filter. With none, show everything again."""
    with _errors_in_one_line():
        window.feature(Filtering).apply(source)
    window.feature(FilterBar).field.reset()


@command("filter-add EXPR")
def add_to_filter(window: "Window", source: str) -> None:
    """Narrow the filter to what also matches this."""
    filtering = window.feature(Filtering)
    with _errors_in_one_line():
        check(filtering.language, source)
    set_filter(window, narrowed("" if filtering.problem else filtering.source, source))


@command("filter-mode [hide|highlight]")
def set_mode(window: "Window", mode: str = "") -> None:
    """Hide what the filter leaves out, or only dim it."""
    check_choice("mode", mode, ("hide", "highlight", ""))
    filtering = window.feature(Filtering)
    filtering.set_hiding(mode == "hide" if mode else not filtering.hides)


@command("filter-edit")
def edit(window: "Window") -> None:
    """Put the cursor in the filter bar."""
    window.feature(FilterBar).field.edit()


@command("filter-state")
def report(window: "Window") -> dict[str, Any]:
    """Print the filter, what it matches, the saved filters and the log mappings."""
    filtering = window.feature(Filtering)
    return {
        "filter": filtering.source,
        "mode": "hide" if filtering.hides else "highlight",
        "matches": filtering.summary,
        "saved": filtering.named(),
        "metadata": {mapping.category: mapping.type for mapping in window.feature(LogMetadata).mappings},
    }


@command("match next|previous")
def step(window: "Window", direction: str) -> None:
    """Go to the next or previous span or row that the filter matches."""
    check_choice("direction", direction, ("next", "previous"))
    window.feature(Filtering).step(direction == "next")


@command("filter-list")
def list_saved(window: "Window") -> None:
    """Open the list of saved filters."""
    window.popup = SavedFiltersPopup(window)


@command("filter-save NAME")
def save(window: "Window", name: str) -> None:
    """Keep the filter under a name, for every trace."""
    filtering = window.feature(Filtering)
    if not filtering.source:
        raise TraceError("There is no filter to save. Press / to write one.")
    filtering.save(name, filtering.source)


@command("filter-load NAME")
def load(window: "Window", name: str) -> None:
    """Apply a saved filter."""
    with _errors_in_one_line():
        window.feature(Filtering).load(name)
    window.feature(FilterBar).field.reset()


@command("filter-delete NAME")
def delete(window: "Window", name: str) -> None:
    """Forget a saved filter."""
    window.feature(Filtering).delete(name)


@command("map [CATEGORY=TYPE]")
def map_category(window: "Window", mapping: str = "") -> None:
    """Make a log category an id, number, duration or text of tasks and regions. With none, open the dialog."""
    if mapping:
        window.feature(LogMetadata).set(Mapping.parse(mapping))
    else:
        window.popup = MetadataPopup(window)


@command("unmap CATEGORY")
def unmap_category(window: "Window", category: str) -> None:
    """Stop treating a log category as metadata."""
    window.feature(LogMetadata).remove(category)


action("Filter…", "filter-edit", "Rows", 30, "/ Ctrl+F")
action("Dim what is filtered out", "filter-mode", "Rows", 31, checked=lambda it: not it.feature(Filtering).hides)
action("Saved filters…", "filter-list", "Rows", 32)
action("Clear the filter", "filter", "Rows", 33)
action("Next match", "match next", "Go", 40, "N F3")
action("Previous match", "match previous", "Go", 41, "Shift+N Shift+F3")
action("Log metadata…", "map", "Analyze", 40)
