"""Blocks of wrapped text that can be clicked as a whole, and what goes in them."""

import contextlib
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from glviewer.core.base.text import printable
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.widgets.style import SMALL_FONT_SIZE, Style
from glviewer.viewer.widgets.text import text, text_width
from glviewer.viewer.widgets.theme import with_opacity

_BREAK = re.compile(r" (?![nµm]?s\b)")


@dataclass
class Card:
    """Known once the block has ended."""

    hovered: bool = False
    clicked: bool = False


@contextlib.contextmanager
def card(style: Style, stripe: int | None = None, chosen: bool = False, padding: float = 4) -> Iterator[Card]:
    """`stripe` is the colour of a bar down its left side."""
    state, scale, draw = Card(), style.scale, imgui.get_window_draw_list()
    left, top = imgui.get_cursor_screen_pos()
    right, inset = left + imgui.get_content_region_avail().x, (0 if stripe is None else round(12 * scale))
    imgui.push_style_var(imgui.StyleVar_.item_spacing, (round(8 * scale), round(3 * scale)))
    imgui.set_cursor_screen_pos((left + inset, top + round(padding * scale)))
    imgui.begin_group()
    yield state
    imgui.end_group()
    bottom = imgui.get_item_rect_max().y + round(padding * scale)
    corners = (left - 4 * scale, top), (right + 4 * scale, bottom)
    state.hovered = imgui.is_window_hovered() and imgui.is_mouse_hovering_rect(*corners)
    if state.hovered:
        imgui.set_mouse_cursor(imgui.MouseCursor_.hand)
        state.clicked = imgui.is_mouse_clicked(imgui.MouseButton_.left) and not imgui.is_any_item_hovered()
    if state.hovered or chosen:
        draw.add_rect_filled(*corners, with_opacity(style.theme.accent, 0.14 if state.hovered else 0.09), 4 * scale)
    if stripe is not None:
        draw.add_rect_filled((left, top + padding * scale), (left + 4 * scale, bottom - padding * scale), stripe, 2)
    imgui.set_cursor_screen_pos((left, bottom))
    imgui.dummy((0, 0))
    imgui.pop_style_var()


def paragraph(content: str, colour: int | None = None) -> None:
    """Wrapped between words. ImGui would also break a function's name at its dots, and a figure from its unit."""
    font = imgui.get_font().font_id, imgui.get_font_size()
    wrapped = _wrapped(printable(content), imgui.get_content_region_avail().x, font)
    imgui.push_style_color(imgui.Col_.text, imgui.get_color_u32(imgui.Col_.text) if colour is None else colour)
    imgui.push_text_wrap_pos(0.0)  # For a word that is wider than a line.
    imgui.text_unformatted(wrapped)
    imgui.pop_text_wrap_pos()
    imgui.pop_style_color()


@functools.lru_cache(512)
def _wrapped(content: str, width: float, font: object) -> str:
    """`font` only keys the cache."""
    lines: list[str] = []
    for word in _BREAK.split(content):
        if lines and text_width(f"{lines[-1]} {word}") < width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return "\n".join(lines)


def section(style: Style, title: str) -> None:
    imgui.dummy((0, 2 * style.scale))
    imgui.separator()
    wrapped_heading(style, title)


def wrapped_heading(style: Style, title: str, size: float = 0.0) -> None:
    imgui.push_font(style.fonts.bold, size)
    paragraph(title)
    imgui.pop_font()


def small_print(style: Style, content: str) -> None:
    imgui.push_font(None, SMALL_FONT_SIZE)
    paragraph(content, style.theme.muted)
    imgui.pop_font()


def figure(style: Style, content: str, width: float, colour: int | None = None, bold: bool = False) -> None:
    """Right-aligned in a column of `width`, to be followed by more on the same line."""
    imgui.push_font(style.fonts.bold if bold else None, 0.0)
    imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + max(round(width * style.scale - text_width(content)), 0))
    text(content, colour)
    imgui.pop_font()
    imgui.same_line()


def meter(style: Style, share: float, colour: int) -> None:
    """Across the rest of the line."""
    (left, top), width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
    height, draw = round(5 * style.scale), imgui.get_window_draw_list()
    draw.add_rect_filled((left, top), (left + width, top + height), with_opacity(style.theme.line, 0.4), height / 2)
    draw.add_rect_filled((left, top), (left + max(share * width, height), top + height), colour, height / 2)
    imgui.dummy((width, height))
