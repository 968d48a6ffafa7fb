"""The timeline's scrollbar."""

from typing import TYPE_CHECKING

from glviewer.viewer.gui import imgui
from glviewer.viewer.theme import with_opacity
from glviewer.viewer.ui.widgets import Box

if TYPE_CHECKING:
    from glviewer.viewer.timeline.timeline import Timeline


def thumb_of(timeline: "Timeline") -> Box:
    track, (position, size) = timeline.areas.scrollbar, timeline.scroll.thumb
    height = min(max(size * track.height, 28 * timeline.window.scale), track.height)
    top = track.top + position * (track.height - height)
    return Box(track.left, top, track.right, top + height)


def draw_scrollbar(timeline: "Timeline", draw: imgui.ImDrawList, active: bool) -> None:
    if timeline.scroll.thumb[1] < 1:
        thumb, theme, inset = thumb_of(timeline), timeline.window.theme, round(3 * timeline.window.scale)
        colour = theme.muted if active else with_opacity(theme.muted, 0.5)
        draw.add_rect_filled((thumb.left + inset, thumb.top), (thumb.right - inset + 1, thumb.bottom), colour, inset)
