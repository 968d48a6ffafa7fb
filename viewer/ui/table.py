"""A sortable view of a `Table`. It scrolls by whole lines, as ImGui's float offsets fail at a million of them."""

import io
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import printable
from glviewer.core.tables.columns import Column, Subject, Table, Unit
from glviewer.core.tables.export import format_cell, write_csv
from glviewer.viewer.gui import imgui
from glviewer.viewer.jobs import Background
from glviewer.viewer.theme import blend, with_opacity
from glviewer.viewer.ui import icons, links, tooltips
from glviewer.viewer.ui.clipboard import copy, copy_item
from glviewer.viewer.ui.links import Link
from glviewer.viewer.ui.table_cells import Shown, fitted, link_at, own_titles, shown_cells, title_of
from glviewer.viewer.ui.widgets import Box, ellipsized, text, text_width

if TYPE_CHECKING:
    from glviewer.viewer.window import Window

_MOST_COPIED = 2_000_000
_MOST_TEXTS_SORTED = 1_000_000
# Optional columns go before text is cut below the first width, and bars before it is cut below the second.
_READABLE_TEXT, _NARROW_TEXT, _NARROWEST_TEXT = 200, 130, 80
_FEWEST_LINES = 3  # With less room than that, the panel scrolls.
_LINES_A_NOTCH = 3
_LEFT, _RIGHT = imgui.MouseButton_.left, imgui.MouseButton_.right

Decorator = Callable[[int, Box], float]


def as_csv(table: Table) -> str:
    if len(table) > _MOST_COPIED:
        raise TraceError(f"{len(table):,} lines are too many to copy. Narrow the table, or use `glviewer list`.")
    out = io.StringIO()
    write_csv(table, out)
    return out.getvalue()


def sorted_table(table: Table, name: str, descending: bool) -> Table:
    column = table.column(name)
    if column.text and column.link != Subject.ROW and len(table) > _MOST_TEXTS_SORTED:
        values = np.sort(column.values[table.lines])
        if np.count_nonzero(values[1:] != values[:-1]) > _MOST_TEXTS_SORTED:
            raise TraceError("This column has too many different texts to sort. Narrow the table first.")
    return table.sorted_by(name, descending)


class TableView:
    """Keep one for each table on screen, and pass the same `Table` object for as long as its contents stay."""

    def __init__(
        self,
        window: "Window",
        sort: str = "",
    ) -> None:
        self.window = window
        self.sort, self.descending = sort, True  # A column's name; empty for the table's own order.
        self.selected: int | None = None  # a position
        self.first = 0  # The line at the top.
        self.shown: Table | None = None  # In the order of the latest frame.
        self.titles: Mapping[str, str] = {}  # Headings that replace the columns' names.
        self.hidden: Sequence[str] = ()  # Columns that are copied but not shown.
        self.optional: Sequence[str] = ()  # Columns that are left out, first to last, where room is short.
        # By column: (position, the cell's box) -> how far to indent the text. It may draw a bar or swatch in the box.
        self.decorators: dict[str, Decorator] = {}
        self._sorted: Background[tuple[Table, Table]] = Background(window.app.jobs, "Sorting")
        self._columns: list[Column] = []
        self._page: dict[str, list[Shown]] = {}
        self._positions: list[int] = []
        self._count = 0  # How many lines a page has room for.
        self._page_key: object = None
        self._measured_for: object = None
        self._wanted: dict[str, float] = {}
        self._indents: dict[str, float] = {}
        self._has_bars = True  # Whether there is room to decorate the columns of numbers.
        self._dragged: dict[str, float] = {}
        self._edges: list[float] = []
        self._top = self._pitch = self._wheel = self._grip = 0.0

    def height_for(self, lines: int) -> float:
        """Of a view that shows so many lines."""
        return (lines + 1) * (imgui.get_text_line_height() + round(6 * self.window.scale))

    def place_of(self, line: int, column: str) -> tuple[float, float]:
        """A point on the text of a cell in the latest frame. Line -1 is the heading."""
        at = next(at for at, each in enumerate(self._columns) if each.name in (column, f"{column}_ns"))
        inset = 10 * self.window.scale
        x = self._edges[at] + inset if self._columns[at].unit == Unit.TEXT else self._edges[at + 1] - inset
        return x, self._top + (0.5 if line < 0 else line - self.first + 1.5) * self._pitch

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
        """Fills the room left, or is as tall as its lines up to `most_lines`.

        `on_click` gets the position of a line that was clicked beside its links; by default the line's subject opens.
        `menu` adds entries to a line's context menu. `is_sorted` says that the caller has obeyed `sort` itself.
        """
        shown = self.shown = table if is_sorted else self._in_order(table)
        if self._sorted.error and self.sort:
            self.window.report_error(self._sorted.error)
            self.sort = ""
        if not len(shown):
            text(empty, self.window.theme.muted, wrap=True)
            return
        self._columns = [column for column in shown.columns if column.name not in self.hidden]
        self._pitch, bar, room = self.height_for(0), imgui.get_style().scrollbar_size, imgui.get_content_region_avail()
        if most_lines:
            height = self.height_for(min(len(shown), most_lines))
        else:
            height = max(room.y, self.height_for(min(len(shown), _FEWEST_LINES)))
        self._read_page(shown, int(height // self._pitch))
        scrolls = self.height_for(len(shown)) > height
        widths = self._fit_columns(room.x - bar * scrolls)
        if sum(widths) > room.x - bar * scrolls:
            # A horizontal scrollbar: it adds to a height that is counted in lines, and else takes from the lines.
            height += bar if most_lines else 0
            scrolls = self.height_for(len(shown)) + bar > height
        flags = imgui.WindowFlags_.horizontal_scrollbar | imgui.WindowFlags_.no_nav
        imgui.push_id(str(id(self)))
        imgui.set_next_window_content_size((sum(widths), 1))
        corner, fitting = imgui.get_cursor_screen_pos(), 1
        if visible := imgui.begin_child("lines", (max(room.x - bar * scrolls, 1), height), 0, flags):
            left, size = imgui.get_cursor_screen_pos().x, imgui.get_window_size()
            inner = height - bar * (sum(widths) > size.x)
            fitting = max(1, int(inner // self._pitch) - 1)
            self._top, self._edges = corner.y, list(itertools.accumulate(widths, initial=left))
            box = Box(corner.x, corner.y, corner.x + size.x, corner.y + inner)
            self._draw_lines(shown, box._replace(top=box.top + self._pitch), on_click, menu)
            self._draw_heading(shown, box)
            if scrolls and imgui.is_window_hovered():
                self._read_wheel()
        imgui.end_child()
        if scrolls:
            imgui.same_line(0, 0)
            self._draw_scrollbar(len(shown), fitting, height)
        imgui.pop_id()
        if visible:
            self.first = max(0, min(self.first, len(shown) - fitting))

    def _sorts_by(self, column: Column) -> bool:
        return column.name in (self.sort, f"{self.sort}_ns")

    def _in_order(self, table: Table) -> Table:
        name, descending = self.sort, self.descending
        if not any(map(self._sorts_by, table.columns)):
            return table
        self._sorted.get((table, name, descending), lambda _: (table, sorted_table(table, name, descending)))
        source, ordered = self._sorted.latest or (None, table)
        # Until the new order is ready, the old lines of the same columns flicker less than unsorted ones.
        return ordered if source is not None and source.columns is table.columns else table

    def _read_page(self, table: Table, count: int) -> None:
        style = self.window.settings.numbers
        self.first = max(0, min(self.first, len(table) - 1))
        if self._page_key == (key := (table, self.first, count, style, self.window.scale, tuple(self.hidden))):
            return
        if self._measured_for != (kind := ([column.name for column in table.columns], style, self.window.scale)):
            self._measured_for, self._wanted, self._indents = kind, {}, {}
        if count < self._count:  # Lines that no longer fit give their width back.
            self._wanted = {}
        self._count = count
        lines = table.lines[self.first : self.first + count]
        self._page_key, self._positions = key, lines.tolist()
        self._page = {column.name: shown_cells(column, lines, style) for column in self._columns}
        for name, cells in self._page.items():  # Widths only grow, so that scrolling is calm.
            self._wanted[name] = max(self._wanted.get(name, 0), *(cell.width for cell in cells), 0)

    def _title(self, column: Column) -> str:
        nouns = self.window.trace.derived(own_titles)
        title = printable(self.titles.get(column.name) or nouns.get(column.name) or title_of(column.name))
        if not self._sorts_by(column):
            return title
        return f"{title} {icons.DOWN if self.descending else icons.UP}"

    def _width_of(self, column: Column, text_limit: float = math.inf) -> float:
        """What the column asks for, if its text may be cut at `text_limit`."""
        if column.name in self._dragged:
            return self._dragged[column.name]
        scale, indent, is_text = self.window.scale, self._indents.get(column.name, 0), column.unit == Unit.TEXT
        content = self._wanted[column.name] + (indent if self._has_bars and not is_text else 0)
        width = math.ceil(max(content, text_width(self._title(column))) + 14 * scale)
        return min(width, text_limit * scale + indent) if is_text else width

    def _fit_columns(self, room: float) -> list[float]:
        """Leaves out optional columns as needed, and returns the widths of the rest."""
        self._has_bars = True
        scale, readable = self.window.scale, {each.name: self._width_of(each, _READABLE_TEXT) for each in self._columns}
        for name in self.optional:
            if sum(readable.values()) > room:
                readable.pop(name, None)
        self._columns = [column for column in self._columns if column.name in readable]
        least = self._least_widths(room)
        widths = fitted([self._width_of(column) for column in self._columns], least, room)
        spare = max(0, int(room - sum(widths)))
        free = [at for at, column in enumerate(self._columns) if column.name not in self._dragged]
        for at in free:
            widths[at] += int(min(spare // len(free), 36 * scale))
        return widths

    def _least_widths(self, room: float) -> list[float]:
        """Bars and then text give way, if that keeps every number in sight. Otherwise the table scrolls sideways."""
        for has_bars, text_limit in ((True, _NARROW_TEXT), (False, _NARROW_TEXT), (False, _NARROWEST_TEXT)):
            self._has_bars = has_bars
            if sum(least := [self._width_of(column, text_limit) for column in self._columns]) <= room:
                return least
        self._has_bars = True
        return [self._width_of(column, _NARROW_TEXT) for column in self._columns]

    def _draw_heading(self, table: Table, box: Box) -> None:
        theme, draw, pad = self.window.theme, imgui.get_window_draw_list(), round(6 * self.window.scale)
        bottom = box.top + self._pitch
        draw.add_rect_filled((box.left, box.top), (box.right, bottom), theme.raised)
        draw.add_rect_filled((box.left, bottom - 1), (box.right, bottom), theme.line)
        for at, (column, left, right) in enumerate(zip(self._columns, self._edges, self._edges[1:], strict=False)):
            imgui.set_cursor_screen_pos((left, box.top))
            if imgui.invisible_button(f"sort{at}", (max(right - left - pad, 1), self._pitch)):
                again = self._sorts_by(column)
                biggest_first = column.unit in (Unit.DURATION, Unit.COUNT, Unit.BYTES)
                self.sort, self.descending, self.first = column.name, not self.descending if again else biggest_first, 0
            lit = imgui.is_item_hovered()
            if lit and imgui.is_mouse_released(_RIGHT):
                links.open_menu(self.window, lambda: self._table_entries(table))
            title = ellipsized(self._title(column), right - left - 2 * pad)
            x = left + pad if column.unit == Unit.TEXT else right - pad - text_width(title)
            draw.add_text((x, box.top + pad // 2), theme.text if lit else theme.muted, title)
            imgui.set_cursor_screen_pos((right - pad, box.top))
            imgui.invisible_button(f"edge{at}", (pad, self._pitch))
            if imgui.is_item_hovered() or imgui.is_item_active():
                imgui.set_mouse_cursor(imgui.MouseCursor_.resize_ew)
                draw.add_rect_filled((right - 2, box.top), (right, bottom), theme.accent)
            if imgui.is_item_active() and imgui.is_mouse_dragging(_LEFT, 1):
                self._dragged[column.name] = max(imgui.get_mouse_pos().x - left, 5 * pad)

    def _draw_lines(
        self, table: Table, box: Box, on_click: Callable[[int], None] | None, menu: Callable[[int], None] | None
    ) -> None:
        theme, draw, pad = self.window.theme, imgui.get_window_draw_list(), round(6 * self.window.scale)
        mouse, positions = imgui.get_mouse_pos(), self._positions
        over = imgui.is_window_hovered() and box.holds(mouse.x, mouse.y)
        hovered = int((mouse.y - box.top) // self._pitch) if over else -1
        tops = [box.top + line * self._pitch for line in range(len(positions))]
        for line, (position, top) in enumerate(zip(positions, tops, strict=True)):
            tint = 0.26 if position == self.selected else 0.12 if line == hovered else 0
            if tint or (self.first + line) % 2:
                colour = with_opacity(theme.accent, tint) if tint else with_opacity(theme.text, 0.03)
                draw.add_rect_filled((box.left, top), (box.right, top + self._pitch), colour)
        faint, on_link, at_mouse = blend(theme.muted, theme.surface, 0.35), False, None
        for column, left, right in zip(self._columns, self._edges, self._edges[1:], strict=False):
            if right < box.left or left > box.right:
                continue
            is_text = column.unit == Unit.TEXT
            decorate = self.decorators.get(column.name) if is_text or self._has_bars else None
            linked = column.link is not None or column.unit == Unit.TIME
            for line, (cell, top) in enumerate(zip(self._page[column.name], tops, strict=True)):
                indent = decorate(positions[line], Box(left, top, right, top + self._pitch)) if decorate else 0
                if indent and not is_text:
                    self._indents[column.name] = indent  # A bar shrinks with its panel.
                elif indent:
                    self._indents[column.name] = max(self._indents.get(column.name, 0), indent)
                    self._wanted[column.name] = max(self._wanted[column.name], cell.width + indent)
                room = right - left - 2 * pad - indent
                content = cell.text if cell.width <= room else ellipsized(cell.text, room)
                x = left + pad + indent if is_text or cell.width > room else right - pad - cell.width
                colour = theme.accent if linked else faint if cell.value == 0 and column.unit != Unit.ID else theme.text
                draw.add_text((x, top + pad // 2), colour, content)
                if line == hovered and left <= mouse.x < right:
                    at_mouse, end = (column, cell), x + min(cell.width, room)
                    if on_link := x - 2 <= mouse.x <= end + 2 and link_at(column, positions[line]) is not None:
                        links.underline(colour, x, end, top + self._pitch - pad // 2)
                    if cell.width > room or (isinstance(cell.value, str) and content != printable(cell.value)):
                        tooltips.show_text(cell.value if isinstance(cell.value, str) else cell.text)
        if not 0 <= hovered < len(positions):
            return
        position = positions[hovered]
        if imgui.is_mouse_clicked(_LEFT):
            self._click(table, position, link_at(at_mouse[0], position) if at_mouse and on_link else None, on_click)
        elif imgui.is_mouse_released(_RIGHT):
            self.selected = position
            links.open_menu(self.window, lambda: self._line_entries(table, position, at_mouse, menu))

    def _click(self, table: Table, position: int, link: Link | None, on_click: Callable[[int], None] | None) -> None:
        self.selected = position
        zoom = imgui.get_io().key_ctrl or imgui.is_mouse_double_clicked(_LEFT)
        if link is None and on_click:
            on_click(position)
        elif link := link or _subject_of(table, position):
            links.follow(self.window, link, zoom)
        elif time := next((column for column in table.columns if column.unit == Unit.TIME), None):
            rows = (link_at(column, position) for column in table.columns if column.link == Subject.ROW)
            self._show_moment(link_at(time, position), [row.target for row in rows if row])
        self.window.redraw()

    def _show_moment(self, time: Link | None, rows: list[int]) -> None:
        if time:
            self.window.timeline.show_time(time.target)
            if rows:
                self.window.timeline.show_row(rows[0], time=time.target)

    def _line_entries(
        self, table: Table, position: int, at: tuple[Column, Shown] | None, menu: Callable[[int], None] | None
    ) -> None:
        window = self.window
        if link := (at and link_at(at[0], position)) or _subject_of(table, position):
            links.menu_entries(window, link)
            imgui.separator()
        if menu:
            menu(position)
            imgui.separator()
        if at and (value := at[1].value) is not None:
            whole = format_cell(value, at[0].unit, window.settings.numbers)
            links.copy_entries(window, whole, None if isinstance(value, str) or whole == str(value) else value)
        copy_item(window, "Copy the line as CSV", lambda: as_csv(replace(table, lines=np.array([position]))))
        self._table_entries(table)

    def _table_entries(self, table: Table) -> None:
        copy_item(self.window, "Copy the table as CSV", lambda: as_csv(table))

    def copy_csv(self) -> None:
        if (table := self.shown) is not None:
            copy(self.window, lambda: as_csv(table))

    def _read_wheel(self) -> None:
        state = imgui.get_io()
        if not state.key_shift:  # With Shift, ImGui scrolls sideways.
            imgui.internal.set_key_owner(imgui.Key.mouse_wheel_y, imgui.get_id("wheel"))
            self._wheel -= state.mouse_wheel * _LINES_A_NOTCH
            self.first, self._wheel = self.first + int(self._wheel), self._wheel - int(self._wheel)

    def _draw_scrollbar(self, count: int, fitting: int, height: float) -> None:
        theme, style, corner = self.window.theme, imgui.get_style(), imgui.get_cursor_screen_pos()
        imgui.invisible_button("scrollbar", (style.scrollbar_size, height))
        top, track, last = corner.y + self._pitch, height - self._pitch, max(count - fitting, 1)
        length = min(max(track * fitting / count, 2 * style.grab_min_size), track - 1)
        offset, mouse = (track - length) * min(max(self.first, 0), last) / last, imgui.get_mouse_pos().y - top
        if imgui.is_item_activated():
            self._grip = mouse - offset if offset <= mouse <= offset + length else length / 2
        if imgui.is_item_active():
            offset = min(max(mouse - self._grip, 0), track - length)
            self.first = round(offset / (track - length) * last)
        colour = theme.muted if imgui.is_item_active() or imgui.is_item_hovered() else theme.line
        ends = (corner.x + 3, top + offset), (corner.x + style.scrollbar_size - 1, top + offset + length)
        imgui.get_window_draw_list().add_rect_filled(*ends, colour, style.scrollbar_size)


def _subject_of(table: Table, position: int) -> Link | None:
    if table.subject is None:
        return None
    index = table.index_at(position)
    return None if table.subject == Subject.FUNCTION and not index else Link(table.subject, index)
