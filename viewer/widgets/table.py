"""A sortable view of a `Table`. It scrolls by whole lines, as ImGui's float offsets fail at a million of them."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from glviewer.core.base.text import printable
from glviewer.core.tables.columns import Column, Table, Unit
from glviewer.viewer.platform import internals
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.widgets import icons, tooltips
from glviewer.viewer.widgets.style import Style
from glviewer.viewer.widgets.table_cells import Link, Shown, fitted, link_at, shown_cells, title_of
from glviewer.viewer.widgets.text import ellipsized, text, text_width, underline
from glviewer.viewer.widgets.theme import blend, with_opacity

# Optional columns go before text is cut below the first width, and bars before it is cut below the second.
_READABLE_TEXT = 200
_NARROW_TEXT = 130
_NARROWEST_TEXT = 80
_FEWEST_LINES = 3  # With less room than that, the panel scrolls.
_LINES_A_NOTCH = 3
_LEFT = imgui.MouseButton_.left
_RIGHT = imgui.MouseButton_.right

Decorator = Callable[[int, Box], float]


class Click(NamedTuple):
    position: int | None  # of the line; None for the heading
    is_right: bool
    cell: tuple[Column, Shown] | None = None
    link: Link | None = None  # if the pointer was on one's text


class TableView:
    """Keep one for each table on screen, and pass the same `Table` object for as long as its contents stay."""

    def __init__(self, style: Style, sort: str = "") -> None:
        self.style = style
        self.sort, self.descending = sort, True  # A column's name; empty for the table's own order.
        self.selected: int | None = None  # a position
        self.first = 0  # The line at the top.
        self.shown: Table | None = None  # In the order of the latest frame.
        self.titles: Mapping[str, str] = {}  # Headings that replace the columns' names.
        self.usual_titles: Mapping[str, str] = {}  # The same, where `titles` has none.
        self.hidden: Sequence[str] = ()  # Columns that are copied but not shown.
        self.optional: Sequence[str] = ()  # Columns that are left out, first to last, where room is short.
        # By column: (position, the cell's box) -> how far to indent the text. It may draw a bar or swatch in the box.
        self.decorators: dict[str, Decorator] = {}  # By column, for the next draw only.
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

    def forget_table(self) -> None:
        """The next is about other things, whatever their positions. The sorting, widths and place stay."""
        self.selected = self.shown = self._page_key = self._measured_for = None
        self._columns, self._page, self._positions, self.decorators = [], {}, [], {}

    def show_line(self, line: int) -> None:
        """Scroll as far as it takes."""
        self.first = min(max(self.first, line - max(self._count - 2, 0)), line)

    def height_for(self, lines: int) -> float:
        """Of a view that shows so many lines."""
        return (lines + 1) * (imgui.get_text_line_height() + round(6 * self.style.scale))

    def place_of(self, line: int, column: str) -> tuple[float, float]:
        """A point on the text of a cell in the latest frame. Line -1 is the heading."""
        at = next(at for at, each in enumerate(self._columns) if each.name in (column, f"{column}_ns"))
        inset = 10 * self.style.scale
        x = self._edges[at] + inset if self._columns[at].unit == Unit.TEXT else self._edges[at + 1] - inset
        return x, self._top + (0.5 if line < 0 else line - self.first + 1.5) * self._pitch

    def draw_sorted(self, shown: Table, most_lines: int = 0, empty: str = "Nothing to list.") -> Click | None:
        """Fills the room left, or is as tall as its lines up to `most_lines`. The caller obeys `sort`."""
        self.shown, click = shown, None
        if not len(shown):
            text(empty, self.style.theme.muted, wrap=True)
            return None
        self._columns = [column for column in shown.columns if not (column.name in self.hidden or column.for_scripts)]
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
            click = self._draw_lines(box._replace(top=box.top + self._pitch))
            click = self._draw_heading(box) or click
            if scrolls and imgui.is_window_hovered():
                self._read_wheel()
        imgui.end_child()
        if scrolls:
            imgui.same_line(0, 0)
            self._draw_scrollbar(len(shown), fitting, height)
        imgui.pop_id()
        if visible:
            self.first = max(0, min(self.first, len(shown) - fitting))
        return click

    def _sorts_by(self, column: Column) -> bool:
        return column.name in (self.sort, f"{self.sort}_ns")

    def _read_page(self, table: Table, count: int) -> None:
        numbers = self.style.numbers
        self.first = max(0, min(self.first, len(table) - 1))
        if self._page_key == (key := (table, self.first, count, numbers, self.style.scale, tuple(self.hidden))):
            return
        if self._measured_for != (kind := ([column.name for column in table.columns], numbers, self.style.scale)):
            self._measured_for, self._wanted, self._indents = kind, {}, {}
        if count < self._count:  # Lines that no longer fit give their width back.
            self._wanted = {}
        self._count = count
        lines = table.lines[self.first : self.first + count]
        self._page_key, self._positions = key, lines.tolist()
        self._page = {column.name: shown_cells(column, lines, numbers) for column in self._columns}
        for name, cells in self._page.items():  # Widths only grow, so that scrolling is calm.
            self._wanted[name] = max(self._wanted.get(name, 0), *(cell.width for cell in cells), 0)

    def _title(self, column: Column) -> str:
        title = printable(self.titles.get(column.name) or self.usual_titles.get(column.name) or title_of(column.name))
        if not self._sorts_by(column):
            return title
        return f"{title} {icons.DOWN if self.descending else icons.UP}"

    def _width_of(self, column: Column, text_limit: float = math.inf) -> float:
        """What the column asks for, if its text may be cut at `text_limit`."""
        if column.name in self._dragged:
            return self._dragged[column.name]
        scale, indent, is_text = self.style.scale, self._indents.get(column.name, 0), column.unit == Unit.TEXT
        content = self._wanted[column.name] + (indent if self._has_bars and not is_text else 0)
        width = math.ceil(max(content, text_width(self._title(column))) + 14 * scale)
        return min(width, text_limit * scale + indent) if is_text else width

    def _fit_columns(self, room: float) -> list[float]:
        """Leaves out optional columns as needed, and returns the widths of the rest."""
        self._has_bars = True
        scale, readable = self.style.scale, {each.name: self._width_of(each, _READABLE_TEXT) for each in self._columns}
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

    def _draw_heading(self, box: Box) -> Click | None:
        theme, draw, pad = self.style.theme, imgui.get_window_draw_list(), round(6 * self.style.scale)
        bottom, click = box.top + self._pitch, None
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
                click = Click(None, is_right=True)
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
        return click

    def _draw_lines(self, box: Box) -> Click | None:
        theme, draw, pad = self.style.theme, imgui.get_window_draw_list(), round(6 * self.style.scale)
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
                        underline(colour, x, end, top + self._pitch - pad // 2)
                    if cell.width > room or (isinstance(cell.value, str) and content != printable(cell.value)):
                        tooltips.show_text(cell.value if isinstance(cell.value, str) else cell.text)
        is_left = imgui.is_mouse_clicked(_LEFT)
        if not (0 <= hovered < len(positions) and (is_left or imgui.is_mouse_released(_RIGHT))):
            return None
        self.selected = position = positions[hovered]
        return Click(position, not is_left, at_mouse, link_at(at_mouse[0], position) if at_mouse and on_link else None)

    def _read_wheel(self) -> None:
        state = imgui.get_io()
        if not state.key_shift:  # With Shift, ImGui scrolls sideways.
            internals.keep_wheel_from_scrolling()
            self._wheel -= state.mouse_wheel * _LINES_A_NOTCH
            self.first, self._wheel = self.first + int(self._wheel), self._wheel - int(self._wheel)

    def _draw_scrollbar(self, count: int, fitting: int, height: float) -> None:
        theme, style, corner = self.style.theme, imgui.get_style(), imgui.get_cursor_screen_pos()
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
