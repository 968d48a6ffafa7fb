"""The tooltips of panels and dialogs."""

from collections.abc import Sequence

from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.widgets.style import FONT_SIZE, Style
from glviewer.viewer.widgets.text import text, text_width

LONGEST_TEXT = 2000  # Characters that are shown of one text. All are copied.
_WIDTH = 32  # in font heights


def show_text(content: str) -> None:
    if imgui.begin_tooltip():
        imgui.push_text_wrap_pos(min(_WIDTH * imgui.get_font_size(), imgui.get_main_viewport().size.x * 0.9))
        text(content[:LONGEST_TEXT])
        imgui.pop_text_wrap_pos()
        imgui.end_tooltip()


def hint(explanation: str) -> None:
    """For the last item, once the pointer rests on it."""
    if explanation and imgui.is_item_hovered(imgui.HoveredFlags_.for_tooltip):
        show_text(explanation)


def show_figures(style: Style, title: str, lines: Sequence[tuple[str, str]], footer: str = "") -> None:
    imgui.push_font(None, FONT_SIZE)
    if imgui.begin_tooltip():
        text(title)
        indent = max((text_width(name) for name, _ in lines), default=0) + 24 * style.scale
        for name, value in lines:
            text(name, style.theme.muted)
            imgui.same_line(indent)
            text(value)
        if footer:
            text(footer, style.theme.muted)
        imgui.end_tooltip()
    imgui.pop_font()
