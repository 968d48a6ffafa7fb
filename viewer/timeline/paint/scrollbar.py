"""The timeline's scrollbar."""

from glviewer.viewer.render.box import Box
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.state.timeline_state import TimelineState
from glviewer.viewer.widgets.theme import with_opacity


def thumb_of(state: TimelineState, scale: float) -> Box:
    track, (position, size) = state.areas.scrollbar, state.scroll.thumb
    height = min(max(size * track.height, 28 * scale), track.height)
    top = track.top + position * (track.height - height)
    return Box(track.left, top, track.right, top + height)


def draw_scrollbar(painter: Painter, active: bool) -> None:
    if painter.timeline.scroll.thumb[1] < 1:
        thumb, theme, inset = thumb_of(painter.timeline, painter.scale), painter.theme, round(3 * painter.scale)
        colour = theme.muted if active else with_opacity(theme.muted, 0.5)
        painter.draw.add_rect_filled(
            (thumb.left + inset, thumb.top), (thumb.right - inset + 1, thumb.bottom), colour, inset
        )
