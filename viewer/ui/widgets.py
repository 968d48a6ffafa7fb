"""Small pieces that all of the interface uses. They take text from a trace safely; ImGui's own labels do not."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from glviewer.core.base.text import printable
from glviewer.viewer.gui import imgui
from glviewer.viewer.jobs import describe_failure

if TYPE_CHECKING:
    from glviewer.viewer.window import Window

BARE_WINDOW = (
    imgui.WindowFlags_.no_decoration
    | imgui.WindowFlags_.no_move
    | imgui.WindowFlags_.no_background
    | imgui.WindowFlags_.no_docking
    | imgui.WindowFlags_.no_bring_to_front_on_focus
    | imgui.WindowFlags_.no_focus_on_appearing
    | imgui.WindowFlags_.no_scroll_with_mouse
    | imgui.WindowFlags_.no_nav
)


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x < self.right and self.top <= y < self.bottom


class _Containment(contextlib.AbstractContextManager[None]):
    def __init__(self, report: Callable[[str], None]) -> None:
        self._report, self._state = report, imgui.internal.ErrorRecoveryState()
        imgui.internal.error_recovery_store_state(self._state)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if not isinstance(error, Exception):
            return False
        io = imgui.get_io()
        io.config_error_recovery_enable_tooltip, io.config_error_recovery_enable_debug_log = False, True
        imgui.internal.error_recovery_try_to_recover_state(self._state)
        io.config_error_recovery_enable_tooltip, io.config_error_recovery_enable_debug_log = True, False
        self._report(describe_failure(error))
        return True


def contained(report: Callable[[str], None]) -> contextlib.AbstractContextManager[None]:
    """Turn an exception into a message, and close whatever ImGui windows and tables it left open.

    One can guard several blocks in turn, if they all begin in the same ImGui window.
    """
    return _Containment(report)


@contextlib.contextmanager
def bare_window(name: str, box: Box) -> Iterator[None]:
    """An ImGui window with no look of its own, behind all others."""
    imgui.set_next_window_pos((box.left, box.top))
    imgui.set_next_window_size((box.width, box.height))
    imgui.push_style_var(imgui.StyleVar_.window_padding, (0, 0))
    imgui.push_style_var(imgui.StyleVar_.window_border_size, 0)
    imgui.begin(name, None, BARE_WINDOW)
    imgui.pop_style_var(2)
    yield
    imgui.end()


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


def heading(window: "Window", content: str, size: float = 0.0) -> None:
    imgui.push_font(window.fonts.bold, size)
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


def swatch(colour: int) -> None:
    """A small square of colour, to be followed by text on the same line."""
    place, line = imgui.get_cursor_screen_pos(), imgui.get_text_line_height()
    side = round(line * 0.66)
    top = round(place.y + (line - side) / 2)
    imgui.get_window_draw_list().add_rect_filled((place.x, top), (place.x + side, top + side), colour, side / 5)
    imgui.dummy((side, line))
    imgui.same_line(0, round(line / 3))


def command_item(window: "Window", title: str, line: str, enabled: bool = True, checked: bool = False) -> None:
    """A menu entry that runs a command."""
    if imgui.menu_item(f"{label(title)}##{label(line)}", "", checked, enabled)[0]:
        window.attempt(line)
