"""Numbered lines of source, with figures in the margin. The work follows the lines in sight."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from glviewer.core.base.text import printable
from glviewer.core.source.colours import Piece
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.widgets.style import SMALL_FONT_SIZE, Style
from glviewer.viewer.widgets.text import text_width
from glviewer.viewer.widgets.theme import with_opacity

_TAB = 4  # characters
_LONGEST_LINE = 500  # characters
_FIGURE_WIDTH = 66
_LINE_HEIGHT = 18
_FAINTEST = 0.08  # the opacity behind a figure
_STRONGEST = 0.5
_SETTLING_FRAMES = 3  # A new dock has its size only after some.


class Figure(NamedTuple):
    text: str
    share: float  # of the largest in its column
    colour: int


class Listing:
    def __init__(self, style: Style) -> None:
        self.style = style
        self.boxes: dict[int, Box] = {}  # of the latest frame, by line number
        self.hovered: int | None = None
        self.is_margin_hovered = False
        self._to_centre = self._window = 0
        self._widest = 0.0

    def centre(self) -> None:
        """Scroll to the marked line."""
        self._to_centre, self._widest = _SETTLING_FRAMES, 0.0

    def draw(
        self,
        lines: Sequence[Sequence[Piece]],
        marked: int,
        headings: Sequence[str],
        margin: Mapping[int, Sequence[Figure | None]],
    ) -> None:
        """Fills the rest of the panel. `margin` has a figure under each of the `headings`, by line number."""
        scale = self.style.scale
        step, column = round(_LINE_HEIGHT * scale), round(_FIGURE_WIDTH * scale)
        self._draw_headings(headings, column)
        imgui.push_style_color(imgui.Col_.child_bg, self.style.theme.background)
        flags = imgui.WindowFlags_.horizontal_scrollbar | imgui.WindowFlags_.no_nav
        self.boxes, self.hovered = {}, None
        if self._window != (window := imgui.get_id("listing")):  # A maximised panel is another, with its own scrolling.
            self._window = window
            self.centre()
        if imgui.begin_child("listing", window_flags=flags):
            imgui.dummy((self._widest, len(lines) * step))
            height, scroll = imgui.get_window_height(), imgui.get_scroll_y()
            if self._to_centre:
                self._to_centre -= 1
                imgui.set_scroll_y(max(min(marked, len(lines)) - 1 - int(height * 0.4 // step), 0) * step)
            (left, top), width = imgui.get_window_pos(), imgui.get_window_width()
            for at in range(int(scroll // step), min(int((scroll + height) // step) + 1, len(lines))):
                y = round(top + at * step - scroll)
                self.boxes[at + 1] = Box(left, y, left + width, y + step)
            self._read_mouse(left + len(headings) * column)
            self._draw_margin(margin, marked, column)
            self._draw_code(lines, marked, left + len(headings) * column)
        imgui.end_child()
        imgui.pop_style_color()

    def _draw_headings(self, headings: Sequence[str], column: int) -> None:
        imgui.push_font(None, SMALL_FONT_SIZE)
        left, top = imgui.get_cursor_screen_pos()
        for number, heading in enumerate(headings, 1):
            x = round(left + number * column - text_width(heading) - 6 * self.style.scale)
            imgui.get_window_draw_list().add_text((x, top), self.style.theme.muted, heading)
        if headings:
            imgui.dummy((1, imgui.get_text_line_height() - 3 * self.style.scale))
        imgui.pop_font()

    def _read_mouse(self, margin_end: float) -> None:
        if imgui.is_window_hovered() and not imgui.is_any_item_hovered():
            x, y = imgui.get_mouse_pos()
            self.hovered = next((line for line, box in self.boxes.items() if box.top <= y < box.bottom), None)
            self.is_margin_hovered = x < margin_end

    def _draw_margin(self, margin: Mapping[int, Sequence[Figure | None]], marked: int, column: int) -> None:
        theme, scale, draw = self.style.theme, self.style.scale, imgui.get_window_draw_list()
        imgui.push_font(None, SMALL_FONT_SIZE)
        for line, box in self.boxes.items():
            if line in (marked, self.hovered):
                tint = with_opacity(theme.accent, 0.2 if line == marked else 0.06)
                draw.add_rect_filled((box.left, box.top), (box.right, box.bottom), tint)
            for number, figure in enumerate(margin.get(line, ()), 1):
                if figure:
                    end = box.left + number * column - 2 * scale
                    corners = (end - column + 4 * scale, box.top + scale), (end, box.bottom - scale)
                    heat = _FAINTEST + (_STRONGEST - _FAINTEST) * figure.share**0.5
                    draw.add_rect_filled(*corners, with_opacity(figure.colour, heat), 2 * scale)
                    x, y = end - 4 * scale - text_width(figure.text), box.top + (box.height - imgui.get_font_size()) / 2
                    draw.add_text((round(x), round(y)), theme.text, figure.text)
        imgui.pop_font()

    def _draw_code(self, lines: Sequence[Sequence[Piece]], marked: int, left: float) -> None:
        """The numbers stay put while the code scrolls sideways."""
        theme, draw = self.style.theme, imgui.get_window_draw_list()
        imgui.push_font(self.style.fonts.code, 0.0)
        cell, scroll = text_width("0"), imgui.get_scroll_x()
        start = left + (len(str(len(lines))) + 3) * cell
        for line, box in self.boxes.items():
            y, number = round(box.top + (box.height - imgui.get_font_size()) / 2), str(line)
            ink = theme.accent if line == marked else theme.muted
            draw.add_text((round(start - (len(number) + 2) * cell), y), ink, number)
            draw.push_clip_rect((start, box.top), (box.right, box.bottom), True)
            x, used = start - scroll, 0
            for content, syntax in lines[line - 1]:
                if used >= _LONGEST_LINE:
                    break
                indent = used % _TAB
                shown = printable((" " * indent + content[: _LONGEST_LINE - used]).expandtabs(_TAB)[indent:])
                draw.add_text((x, y), theme.syntax[syntax], shown)
                x, used = x + text_width(shown), used + len(shown)
            draw.pop_clip_rect()
            self._widest = max(self._widest, x + scroll + cell - box.left)
        imgui.pop_font()
