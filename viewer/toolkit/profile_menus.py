"""The menus and buttons that lead to a flame graph."""

from glviewer.core.analysis.availability import offered_profiles
from glviewer.core.analysis.options import KINDS, Focus
from glviewer.core.model.trace import Trace
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.toolkit.context import Context
from glviewer.viewer.widgets.controls import segments, segments_width
from glviewer.viewer.widgets.layout import button_width, flow, folded, folded_width
from glviewer.viewer.widgets.text import label, text

SHORT_TITLES = {
    "critical": "Critical paths",
    "sched": "Scheduler",
    "sync": "Sync",
    "net": "Network",
    "syscall": "Syscalls",
    "cpu": "CPU",
    "wall": "On + off CPU",
}
HINTS = {name: kind.about for name, kind in KINDS.items()}


def show_profile(context: Context, kind: str, focus: Focus | None) -> None:
    context.attempt(f"profile {kind}", focus=focus)


def short_titles(trace: Trace, chosen: str = "") -> dict[str, str]:
    return {kind: title for kind, title in SHORT_TITLES.items() if kind == chosen or kind in offered_profiles(trace)}


def draw_kind_entries(context: Context, focus: Focus | None) -> None:
    """For an open menu."""
    for name in offered_profiles(context.trace):
        if imgui.menu_item_simple(KINDS[name].title):
            show_profile(context, name, focus)


def profile_menu(context: Context, focus: Focus, title: str = "Flame graph") -> None:
    """A submenu, for an open menu."""
    if imgui.begin_menu(f"{label(title)}##{focus.by}"):
        draw_kind_entries(context, focus)
        imgui.end_menu()


def profile_buttons(context: Context, focus: Focus) -> None:
    """On a line of their own if they fit one, else as a drop-down list after the last item."""
    title, kinds = "Flame graph", short_titles(context.trace)
    width = button_width(title) + segments_width(context.style, kinds)

    def draw(listed: bool) -> None:
        if listed:
            draw_kind_entries(context, focus)
            return
        imgui.align_text_to_frame_padding()
        text(title, context.theme.muted)
        imgui.same_line()
        if kind := segments(context.style, kinds, "", HINTS):
            show_profile(context, kind, focus)

    if imgui.get_content_region_avail().x < width:
        flow(folded_width(title))
    folded(title, width, draw)
