"""Buttons and fields that panels share."""

import contextlib
from collections.abc import Iterator, Mapping

from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.layout import button_width, flow
from glviewer.viewer.widgets.style import Style
from glviewer.viewer.widgets.text import label, text_width
from glviewer.viewer.widgets.theme import blend
from glviewer.viewer.widgets.tooltips import hint


def lit_button(style: Style, title: str, lit: bool) -> bool:
    imgui.push_style_color(imgui.Col_.button, blend(style.theme.raised, style.theme.accent, 0.4 * lit))
    clicked = imgui.button(title)
    imgui.pop_style_color()
    return clicked


def segments(
    style: Style, titles: Mapping[str, str], chosen: str, hints: Mapping[str, str] | None = None
) -> str | None:
    """A row of buttons of which one is lit. Returns the key of the one that was clicked."""
    clicked = None
    for number, (key, title) in enumerate(titles.items()):
        if number:
            flow(button_width(title), 2 * style.scale)
        if lit_button(style, f"{label(title)}##{key}", key == chosen):
            clicked = key
        hint((hints or {}).get(key, ""))
    return clicked


def segments_width(style: Style, titles: Mapping[str, str]) -> float:
    return sum(button_width(title) + 2 * style.scale for title in titles.values())


def option(title: str, checked: bool, explanation: str, beside: bool) -> bool:
    """A checkbox, `beside` the last item or else under it. Returns whether it was clicked."""
    if beside:
        imgui.same_line(0, 2 * imgui.get_style().item_spacing.x)
    clicked = imgui.checkbox(title, checked)[0]
    hint(explanation)
    return clicked


def option_width(title: str) -> float:
    """With the space before it."""
    style = imgui.get_style()
    return imgui.get_frame_height() + style.item_inner_spacing.x + text_width(title) + 2 * style.item_spacing.x


def search_field(name: str, content: str, width: float, *hints: str) -> str:
    """Returns the new content. While it is empty, it shows the first of `hints` that fits."""
    fitting = (shown for each in hints if button_width(shown := f"{icons.SEARCH}  {each}") <= width)
    imgui.set_next_item_width(width)
    return imgui.input_text_with_hint(f"##{name}", next(fitting, icons.SEARCH), content)[1]


@contextlib.contextmanager
def tab_bar(name: str) -> Iterator[None]:
    """For tabs within a panel. They scroll where room is short, as shortened titles cannot be told apart."""
    imgui.push_style_color(imgui.Col_.tab_selected, imgui.get_color_u32(imgui.Col_.header))
    imgui.begin_tab_bar(name, imgui.TabBarFlags_.fitting_policy_scroll)
    yield
    imgui.end_tab_bar()
    imgui.pop_style_color()
