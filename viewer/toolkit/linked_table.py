"""A table that sorts in a job, and whose lines lead to the timeline and have menus."""

import io
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from glviewer.core.base.errors import TraceError
from glviewer.core.tables.columns import Column, Subject, Table, Unit
from glviewer.core.tables.export import format_cell, write_csv
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.toolkit import links
from glviewer.viewer.toolkit.context import Context, FollowsTrace
from glviewer.viewer.toolkit.menus import copy_item
from glviewer.viewer.widgets.table import TableView
from glviewer.viewer.widgets.table_cells import Link, Shown, link_at, own_titles

_MOST_COPIED = 2_000_000
_MOST_TEXTS_SORTED = 1_000_000


def as_csv(table: Table) -> str:
    if len(table) > _MOST_COPIED:
        raise TraceError(f"{len(table):,} lines are too many to copy. Narrow the table, or use `glviewer list`.")
    out = io.StringIO()
    write_csv(table, out)
    return out.getvalue()


def sorted_table(table: Table, name: str, descending: bool) -> Table:
    column = table.column(name)
    may_have_many = column.text and column.link != Subject.ROW and len(table) > _MOST_TEXTS_SORTED
    if may_have_many and len(column.distinct(table.lines)) > _MOST_TEXTS_SORTED:
        raise TraceError("This column has too many different texts to sort. Narrow the table first.")
    return table.sorted_by(name, descending)


class LinkedTable(TableView, FollowsTrace):
    def __init__(self, context: Context, sort: str = "") -> None:
        super().__init__(context.style, sort)
        self.context, self.usual_titles = context, context.trace.derived(own_titles)
        self._sorted: Background[tuple[Table, Table]] = context.background("Sorting")
        context.followers.add(self)

    def trace_changing(self) -> None:
        self.forget_table()

    def draw(
        self,
        table: Table,
        on_click: Callable[[int], None] | None = None,
        *,
        most_lines: int = 0,
        menu: Callable[[int], None] | None = None,
        empty: str = "Nothing to list.",
        is_sorted: bool = False,
    ) -> None:
        """`on_click` gets the position of a line that was clicked beside its links; by default its subject opens.

        `menu` adds entries to a line's context menu. `is_sorted` says that the caller has obeyed `sort` itself.
        """
        shown = table if is_sorted else self._in_order(table)
        if self._sorted.error and self.sort:
            self.context.report_error(self._sorted.error)
            self.sort = ""
        click = self.draw_sorted(shown, most_lines, empty)
        self.decorators.clear()  # They refer to the panel, which a cycle would keep with its trace.
        if not click:
            return
        if click.position is None:
            self.context.popups.open_menu(partial(self._table_entries, shown))
        elif click.is_right:
            self.context.popups.open_menu(partial(self._line_entries, shown, click.position, click.cell, menu))
        elif click.link or on_click or _leads_somewhere(shown, click.position):
            self._click(shown, click.position, click.link, on_click)
        elif click.cell and (value := click.cell[1].value) is not None:
            links.copy_clicked(self.context, format_cell(value, click.cell[0].unit, self.context.settings.numbers))

    def _in_order(self, table: Table) -> Table:
        name, descending = self.sort, self.descending
        if not any(map(self._sorts_by, table.columns)):
            return table
        self._sorted.get((table, name, descending), lambda _: (table, sorted_table(table, name, descending)))
        source, ordered = self._sorted.latest or (None, table)
        # Until the new order is ready, the old lines of the same columns flicker less than unsorted ones.
        return ordered if source is not None and source.columns is table.columns else table

    def _click(self, table: Table, position: int, link: Link | None, on_click: Callable[[int], None] | None) -> None:
        zoom = imgui.get_io().key_ctrl or imgui.is_mouse_double_clicked(0)
        if link is None and on_click:
            on_click(position)
        elif link := link or _subject_of(table, position):
            links.follow(self.context, link, zoom)
        elif time := next((column for column in table.columns if column.unit == Unit.TIME), None):
            rows = (link_at(column, position) for column in table.columns if column.link == Subject.ROW)
            self._show_moment(link_at(time, position), [row.target for row in rows if row])
        self.context.redraw()

    def _show_moment(self, time: Link | None, rows: list[int]) -> None:
        if time:
            self.context.timeline.show_time(time.target)
            if rows:
                self.context.timeline.show_row(rows[0], time=time.target)

    def _line_entries(
        self, table: Table, position: int, at: tuple[Column, Shown] | None, menu: Callable[[int], None] | None
    ) -> None:
        context = self.context
        if link := (at and link_at(at[0], position)) or _subject_of(table, position):
            links.menu_entries(context, link)
            imgui.separator()
        if menu:
            menu(position)
            imgui.separator()
        if at and (value := at[1].value) is not None:
            whole = format_cell(value, at[0].unit, context.settings.numbers)
            links.copy_entries(context, whole, None if isinstance(value, str) or whole == str(value) else value)
        copy_item(context, "Copy the line as CSV", lambda: as_csv(replace(table, lines=np.array([position]))))
        self._table_entries(table)

    def _table_entries(self, table: Table) -> None:
        copy_item(self.context, "Copy the table as CSV", lambda: as_csv(table))

    def copy_csv(self) -> None:
        if (table := self.shown) is not None:
            self.context.copy(lambda: as_csv(table))


def _leads_somewhere(table: Table, position: int) -> bool:
    return _subject_of(table, position) is not None or any(column.unit == Unit.TIME for column in table.columns)


def _subject_of(table: Table, position: int) -> Link | None:
    if table.subject is None:
        return None
    index = table.index_at(position)
    return None if table.subject == Subject.FUNCTION and not index else Link(table.subject, index)
