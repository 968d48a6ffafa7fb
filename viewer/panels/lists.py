"""The searchable tables: of actors, of logs, and any other that `glviewer list` prints."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.base.progress import Progress
from glviewer.core.base.units import counted
from glviewer.core.catalog import common, named, selections
from glviewer.core.catalog.search import searched
from glviewer.core.model.scope import Scope
from glviewer.core.model.vocabulary import Role
from glviewer.core.tables import trace_columns
from glviewer.core.tables.columns import Table
from glviewer.viewer.extensions import Panel
from glviewer.viewer.gui import imgui
from glviewer.viewer.jobs import Background
from glviewer.viewer.log_metadata import LogMetadata
from glviewer.viewer.ui.captions import scope_note
from glviewer.viewer.ui.controls import search_field
from glviewer.viewer.ui.layout import align_right, button_width, fitted_text, item_box
from glviewer.viewer.ui.table import TableView
from glviewer.viewer.ui.table_cells import OPTIONAL_OF_ACTORS, needless_columns, title_of
from glviewer.viewer.ui.table_marks import mark_states
from glviewer.viewer.ui.tooltips import hint
from glviewer.viewer.ui.widgets import Box, text

if TYPE_CHECKING:
    from glviewer.viewer.window import Window


class ListPanel(Panel):
    """A table that follows the timeline's scope, under a search box."""

    noun = "line"
    example = "duration > 5ms"
    optional: tuple[str, ...] = ()  # as in `TableView`

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.query, self._field = "", 0
        self.buttons: dict[str, Box] = {}  # Where the latest frame drew them.
        self.reset()

    def reset(self) -> None:
        """Start again with another table."""
        self.view = TableView(self.window)
        self.view.hidden, self.view.optional = needless_columns(self.window.trace), self.optional
        self._made: Background[Table] = Background(self.window.app.jobs, "Listing")
        self._found: Background[Table] = Background(self.window.app.jobs, "Searching")

    def search(self, query: str) -> None:
        self.query, self.view.first = query, 0
        self._field += 1  # A field that has the cursor would put its own text back.

    def make(self, scope: Scope) -> Table:
        """Runs in a job."""
        raise NotImplementedError

    def draw_tools(self) -> None:
        """Draw before the search box, ending with `same_line`."""

    def draw_table(self, table: Table, empty: str) -> None:
        mark_states(self.view, table)
        self.view.draw(table, empty=empty)

    @property
    def error(self) -> str | None:
        return self._made.error or self._found.error

    def _lines(self) -> Table | None:
        """The latest that are ready."""
        trace, scope, query = self.window.trace, self.window.timeline.scope, self.query.strip()
        mappings = self.window.feature(LogMetadata).mappings

        def make(_: Progress) -> Table:
            from glviewer.core.tables.metadata import with_metadata

            return with_metadata(trace, self.make(scope), mappings)

        self._made.get((scope, mappings), make)
        if (whole := self._made.latest) is None:
            return None
        self._found.get((whole, query), lambda progress: searched(trace, whole, query, mappings, progress))
        return whole if self._found.latest is None or not query else self._found.latest

    def button(self, title: str, tip: str = "") -> bool:
        pressed = imgui.button(title)
        self.buttons[tip or title] = item_box()
        hint(tip)
        return pressed

    def draw(self) -> None:
        window, table = self.window, self._lines()
        self.draw_tools()
        copy_width = button_width("Copy CSV")
        width = max(min(340 * window.scale, (imgui.get_content_region_avail().x - copy_width) * 0.5), 60)
        hints = f"Words, or a filter: {self.example}", "Words or a filter", "Search"
        query = search_field(f"search{self._field}", self.query, width, *hints)
        self.buttons["Search"] = item_box()
        if query != self.query:
            self.query, self.view.first = query, 0
        imgui.same_line()
        fitted_text(self._describe(table), window.theme.muted, copy_width + imgui.get_style().item_spacing.x)
        align_right(copy_width)
        if self.button("Copy CSV"):
            self.view.copy_csv()
        if self.error:
            text(self.error.partition("\n")[0], window.theme.error, wrap=True)
        if table is not None:
            limited = self.query.strip() or scope_note(window)
            self.draw_table(table, f"No {self.noun} matches." if limited else "This trace has none.")

    def limits(self) -> str:
        return scope_note(self.window)

    def _describe(self, table: Table | None) -> str:
        if table is None or (whole := self._made.latest) is None:
            return "" if self.error else "Working…"
        count = counted(len(whole), self.noun)
        note = self.limits()
        return (count if table is whole else f"{len(table):,} of {count}") + (f" within {note}" if note else "")


class ActorsPanel(ListPanel):
    name, title, example = "actors", "Actors", "running > 5ms"
    optional = ("flush_ns", "parent", *OPTIONAL_OF_ACTORS)

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        if kind := window.trace.kind_with(Role.ACTOR):
            self.title, self.noun = kind.title, kind.noun  # type: ignore[misc]
        self.view.sort = "running"

    def make(self, scope: Scope) -> Table:
        trace, rows = self.window.trace, self.window.trace.rows_of(Role.ACTOR)
        table = named.table(trace, self.title.lower(), scope)
        parent = trace_columns.row_column(trace, "parent", trace.rows.parent[rows.start : rows.stop])
        own = tuple(column for column in table.columns if column.name != parent.name)
        return replace(table, columns=(*own, *selections.lifetimes(trace, np.arange(rows.start, rows.stop)), parent))


class LogsPanel(ListPanel):
    name, title, noun, example = "logs", "Logs", "log", 'message ~ "^GET"'
    optional = ("task", "row")

    def make(self, scope: Scope) -> Table:
        return common.logs(self.window.trace, scope)

    def limits(self) -> str:
        note, matches_spans = super().limits(), self.window.timeline.scope.spans is not None
        return note.replace("the filter", "the matching spans") if matches_spans else note


class TablePanel(ListPanel):
    name, title, example = "table", "Tables", "column > value"

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.table_name = "regions"
        self._names: Background[list[str]] = Background(window.app.jobs)

    def choose(self, name: str) -> None:
        if name != self.table_name:
            self.table_name = name
            self.reset()

    def make(self, scope: Scope) -> Table:
        return named.table(self.window.trace, self.table_name, scope)

    def draw_tools(self) -> None:
        names = self._names.get(None, lambda _: sorted(named.table_makers(self.window.trace)))
        imgui.set_next_item_width(120 * self.window.scale)
        if imgui.begin_combo("##table", title_of(self.table_name), imgui.ComboFlags_.height_largest):
            for name in names or ():
                if imgui.selectable(title_of(name), name == self.table_name)[0]:
                    self.window.attempt(f"table {name}")
            imgui.end_combo()
        imgui.same_line()
