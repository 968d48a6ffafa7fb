"""Text, taken safely from a trace: ImGui's own labels hide what follows `##`."""

import bisect
import re

from glviewer.core.base.text import printable
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.widgets.style import Style


def text(content: str, colour: int | None = None, wrap: bool = False) -> None:
    if colour is not None:
        imgui.push_style_color(imgui.Col_.text, colour)
    if wrap:
        imgui.push_text_wrap_pos(0.0)
    imgui.text_unformatted(printable(content))
    if wrap:
        imgui.pop_text_wrap_pos()
    if colour is not None:
        imgui.pop_style_color()


def heading(style: Style, content: str, size: float = 0.0) -> None:
    imgui.push_font(style.fonts.bold, size)
    text(content)
    imgui.pop_font()


def label(content: str) -> str:
    """Make text safe as the label of a button or menu entry, where `##` would hide the rest."""
    return printable(content).replace("#", "#\u200b")


def text_width(content: str) -> float:
    return imgui.calc_text_size(content).x


def ellipsized(content: str, width: float) -> str:
    """As much of `content` as fits, ending in an ellipsis if it was cut. A number is never cut in two."""
    if text_width(content) <= width:
        return content
    low, high = 0, min(len(content), int(width) // 2 + 1)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if text_width(content[:middle] + "…") <= width else (low, middle - 1)
    while 0 < low < len(content) and content[low].isdigit() and content[low - 1].isalnum():
        low -= 1
    return content[:low].rstrip() + "…"


def ellipsized_path(content: str, width: float) -> str:
    """Cut at the start, as the end has the file's name and the line."""
    if text_width(content) <= width:
        return content
    number = re.search(r":\d+$", content)
    starts = range(1, number.start() if number else len(content))
    return "…" + content[1 + bisect.bisect_left(starts, True, key=lambda at: text_width("…" + content[at:]) <= width) :]


def swatch(colour: int) -> None:
    """A small square of colour, to be followed by text on the same line."""
    place, line = imgui.get_cursor_screen_pos(), imgui.get_text_line_height()
    side = round(line * 0.66)
    top = round(place.y + (line - side) / 2)
    imgui.get_window_draw_list().add_rect_filled((place.x, top), (place.x + side, top + side), colour, side / 5)
    imgui.dummy((side, line))
    imgui.same_line(0, round(line / 3))


def underline(colour: int, left: float, right: float, bottom: float) -> None:
    imgui.set_mouse_cursor(imgui.MouseCursor_.hand)
    imgui.get_window_draw_list().add_rect_filled((left, bottom - 1), (right, bottom), colour)
