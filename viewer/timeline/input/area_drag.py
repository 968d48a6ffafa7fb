"""Dragging out a range or an area, and dragging its edges."""

from collections.abc import Callable
from typing import Literal

from glviewer.viewer.session.window_state import WindowState
from glviewer.viewer.timeline.paint.area_boxes import shades
from glviewer.viewer.timeline.state.area import area_between
from glviewer.viewer.timeline.state.timeline_state import TimelineState

Dragging = Callable[[float, float, bool], None]  # the pointer, and whether the button was just released
Edge = Literal["start", "end", "top", "bottom"]
_GRIP = 4  # pixels on each side of an edge
_MOST_SCROLLED = 40  # pixels in a frame


def edge_at(timeline: TimelineState, x: float, y: float, scale: float) -> Edge | None:
    viewport, lens, grip = timeline.viewport, timeline.magnifier.viewport, _GRIP * scale
    if not (viewport and timeline.range and viewport.box.left <= x < viewport.box.right):
        return None
    if lens and lens.box.holds(x, y):
        return None
    shaded = shades(timeline, viewport)
    from_start, from_end = (abs(x - viewport.x_of(time)) for time in timeline.range)
    is_beside = timeline.areas.axis.holds(x, y) or any(box.top <= y < box.bottom for box, _, _ in shaded)
    if is_beside and min(from_start, from_end) <= grip:
        return "start" if from_start < from_end else "end"
    for box, has_top, has_bottom in shaded:
        if box.left <= x < box.right and has_top and abs(y - box.top) <= grip:
            return "top"
        if box.left <= x < box.right and has_bottom and abs(y - box.bottom) <= grip:
            return "bottom"
    return None


class AreaDrag:
    def __init__(self, timeline: TimelineState, window: WindowState) -> None:
        self._timeline, self._window = timeline, window

    def anew(self, x: float, y: float) -> Dragging:
        """From among the rows it takes those that it crosses, and from above them all."""
        areas = self._timeline.areas
        is_in_rows = any(box.top <= y < box.bottom for box in (areas.pinned, areas.rows))
        time, line = self._time_at(x), self._line_near(y) if is_in_rows else None
        return self._drag(time, None, line)

    def of_edge(self, edge: Edge) -> Dragging:
        times, area = self._timeline.range, self._timeline.area
        assert times
        if area and edge in ("top", "bottom"):
            return self._drag(*times, area.ends[edge == "top"])
        fixed = times[edge == "start"]

        def drag(x: float, y: float, released: bool) -> None:
            start, end = sorted((fixed, self._time_at(x)))
            self._show((start, end), area.ends if area else None, released)
            if released:
                self._timeline.select_range((start, end), area)

        return drag

    def _drag(self, time: int, other_time: int | None, line: int | None) -> Dragging:
        """The pointer gives the other time unless that is fixed, and the other line if there is a first."""
        timeline = self._timeline

        def drag(x: float, y: float, released: bool) -> None:
            start, end = sorted((time, self._time_at(x) if other_time is None else other_time))
            other_line = None if line is None else self._line_near(y)
            ends = None if line is None or other_line is None else (line, other_line)
            self._show((start, end), ends, released)
            if released and start < end:
                timeline.select_range((start, end), ends and area_between(timeline.trace, timeline.rows, *ends))
            elif ends:
                self._scroll_towards(y)

        return drag

    def _show(self, times: tuple[int, int], ends: tuple[int, int] | None, released: bool) -> None:
        self._timeline.drag.rubber_band, self._timeline.drag.ends = (None, None) if released else (times, ends)

    def _time_at(self, x: float) -> int:
        box, lens = self._timeline.areas.rows, self._timeline.magnifier.viewport
        if lens and lens.box.left <= x < lens.box.right:
            return lens.time_at(x)
        return self._timeline.camera.view.time_at(min(max((x - box.left) / box.width, 0), 1))

    def _line_near(self, y: float) -> int | None:
        timeline = self._timeline
        if not timeline.viewport:
            return None
        _, pinned, _, scrolled = timeline.viewport.parts
        lines = pinned.placed if y < scrolled.box.top and pinned.placed else scrolled.placed
        return next((each.entry for each in reversed(lines) if each.top <= y), lines[0].entry) if lines else None

    def _scroll_towards(self, y: float) -> None:
        """The further the pointer is beyond the rows, the faster."""
        timeline, box = self._timeline, self._timeline.areas.rows
        position, size = timeline.scroll.thumb
        beyond = y - box.bottom + 8 if y > box.bottom - 8 and position < 1 else min(y - box.top, 0) * (position > 0)
        if beyond and size < 1 and not timeline.areas.pinned.top <= y < timeline.areas.pinned.bottom:
            timeline.scroll.by(min(max(beyond / 2, -_MOST_SCROLLED), _MOST_SCROLLED))
            self._window.redraw(1)
