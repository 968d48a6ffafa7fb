"""The menus and buttons by which other panels lead to a flame graph."""

from typing import TYPE_CHECKING

from glviewer.core.analysis.options import Focus
from glviewer.viewer.gui import imgui
from glviewer.viewer.panels.profile import HINTS, draw_kind_entries, short_titles, show_profile
from glviewer.viewer.ui.controls import segments, segments_width
from glviewer.viewer.ui.layout import button_width, flow, folded, folded_width
from glviewer.viewer.ui.widgets import label, text

if TYPE_CHECKING:
    from glviewer.viewer.window import Window


def profile_menu(window: "Window", focus: Focus, title: str = "Flame graph") -> None:
    """A submenu, for an open menu."""
    if imgui.begin_menu(f"{label(title)}##{focus.by}"):
        draw_kind_entries(window, focus)
        imgui.end_menu()


def profile_buttons(window: "Window", focus: Focus) -> None:
    """On a line of their own if they fit one, else as a drop-down list after the last item."""
    title, kinds = "Flame graph", short_titles(window.trace)
    width = button_width(title) + segments_width(window, kinds)

    def draw(listed: bool) -> None:
        if listed:
            draw_kind_entries(window, focus)
            return
        imgui.align_text_to_frame_padding()
        text(title, window.theme.muted)
        imgui.same_line()
        if kind := segments(window, kinds, "", HINTS):
            show_profile(window, kind, focus)

    if imgui.get_content_region_avail().x < width:
        flow(folded_width(title))
    folded(title, width, draw)
