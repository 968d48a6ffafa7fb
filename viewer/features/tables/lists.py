"""The searchable tables: of actors, of logs, and any other that `glviewer list` prints."""

from dataclasses import replace

import numpy as np

from glviewer.core.base.progress import Progress
from glviewer.core.base.units import counted
from glviewer.core.catalog import common, named, selections
from glviewer.core.catalog.search import searched
from glviewer.core.model.scope import Scope
from glviewer.core.model.vocabulary import Role
from glviewer.core.tables import trace_columns
from glviewer.core.tables.columns import Table
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.toolkit.captions import scope_note
from glviewer.viewer.toolkit.context import Context, Panel
from glviewer.viewer.toolkit.linked_table import LinkedTable
from glviewer.viewer.toolkit.table_marks import mark_states
from glviewer.viewer.widgets.controls import search_field
from glviewer.viewer.widgets.layout import align_right, button_width, fitted_text, item_box
from glviewer.viewer.widgets.table_cells import OPTIONAL_OF_ACTORS, needless_columns, title_of
from glviewer.viewer.widgets.text import text
from glviewer.viewer.widgets.tooltips import hint


class ListPanel(Panel):
    """A table that follows the timeline's scope, under a search box."""

    noun = "line"
    example = "duration > 5ms"
    optional: tuple[str, ...] = ()  # as in `LinkedTable`

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.query, self._field = "", 0
        self.buttons: dict[str, Box] = {}  # Where the latest frame drew them.
        self.reset()

    def reset(self) -> None:
        """Start again with another table."""
        self.view = LinkedTable(self.context)
        self.view.hidden, self.view.optional = needless_columns(self.context.trace), self.optional
        self._made: Background[Table] = self.context.background("Listing")
        self._found: Background[Table] = self.context.background("Searching")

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
        trace, scope, query = self.context.trace, self.context.timeline.scope, self.query.strip()
        mappings = self.context.timeline.mappings.chosen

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
        context, table = self.context, self._lines()
        self.draw_tools()
        copy_width = button_width("Copy CSV")
        width = max(min(340 * context.scale, (imgui.get_content_region_avail().x - copy_width) * 0.5), 60)
        hints = f"Words, or a filter: {self.example}", "Words or a filter", "Search"
        query = search_field(f"search{self._field}", self.query, width, *hints)
        self.buttons["Search"] = item_box()
        if query != self.query:
            self.query, self.view.first = query, 0
        imgui.same_line()
        fitted_text(self._describe(table), context.theme.muted, copy_width + imgui.get_style().item_spacing.x)
        align_right(copy_width)
        if self.button("Copy CSV"):
            self.view.copy_csv()
        if self.error:
            text(self.error.partition("\n")[0], context.theme.error, wrap=True)
        if table is not None:
            limited = self.query.strip() or scope_note(context)
            self.draw_table(table, f"No {self.noun} matches." if limited else "This trace has none.")

    def limits(self) -> str:
        return scope_note(self.context)

    def _describe(self, table: Table | None) -> str:
        if table is None or (whole := self._made.latest) is None:
            return "" if self.error else "Working…"
        count = counted(len(whole), self.noun)
        note = self.limits()
        return (count if table is whole else f"{len(table):,} of {count}") + (f" within {note}" if note else "")


class ActorsPanel(ListPanel):
    name, title, example = "actors", "Actors", "running > 5ms"
    optional = ("flush_ns", "parent", *OPTIONAL_OF_ACTORS)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        if kind := context.trace.kind_with(Role.ACTOR):
            self.title, self.noun = kind.title, kind.noun
        self.view.sort = "running"

    def make(self, scope: Scope) -> Table:
        trace, rows = self.context.trace, self.context.trace.rows_of(Role.ACTOR)
        table = named.table(trace, self.title.lower(), scope)
        parent = trace_columns.row_column(trace, "parent", trace.rows.parent[rows.start : rows.stop])
        own = tuple(column for column in table.columns if column.name != parent.name)
        return replace(table, columns=(*own, *selections.lifetimes(trace, np.arange(rows.start, rows.stop)), parent))


class LogsPanel(ListPanel):
    name, title, noun, example = "logs", "Logs", "log", 'message ~ "^GET"'
    optional = ("task", "row")

    def make(self, scope: Scope) -> Table:
        return common.logs(self.context.trace, scope)

    def limits(self) -> str:
        note, matches_spans = super().limits(), self.context.timeline.filter.spans is not None
        return note.replace("the filter", "the matching spans") if matches_spans else note


class TablePanel(ListPanel):
    name, title, example = "table", "Tables", "column > value"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.table_name = "regions"
        self._names: Background[list[str]] = context.background()

    def choose(self, name: str) -> None:
        if name != self.table_name:
            self.table_name = name
            self.reset()

    def make(self, scope: Scope) -> Table:
        return named.table(self.context.trace, self.table_name, scope)

    def draw_tools(self) -> None:
        names = self._names.get(None, lambda _: sorted(named.table_makers(self.context.trace)))
        imgui.set_next_item_width(120 * self.context.scale)
        if imgui.begin_combo("##table", title_of(self.table_name), imgui.ComboFlags_.height_largest):
            for name in names or ():
                if imgui.selectable(title_of(name), name == self.table_name)[0]:
                    self.context.attempt(f"table {name}")
            imgui.end_combo()
        imgui.same_line()
