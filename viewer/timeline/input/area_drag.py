"""Dragging out a range or an area, and dragging its edges."""

from collections.abc import Callable
from typing import Literal

from glviewer.viewer.session.window_state import WindowState
from glviewer.viewer.timeline.paint.area_boxes import plot_span, shades
from glviewer.viewer.timeline.state.area import Ends, Heights, area_between, area_of_dots, scatter_of
from glviewer.viewer.timeline.state.timeline_state import TimelineState

Dragging = Callable[[float, float, bool], None]  # the pointer, and whether the button was just released
Edge = Literal["start", "end", "top", "bottom"]
_GRIP = 4  # pixels on each side of an edge
_MOST_SCROLLED = 40  # pixels in a frame
_OVERSHOOT = 0.3  # of a scatter plot's height. A box around its highest dots ends a little outside it.
_THINNEST = 0.1  # of that height. A level drag means all the dots.
_WHOLE_PLOT = -0.1, 1.1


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
        return self._drag(time, None, line, None if line is None else self._height_at(line, y))

    def of_edge(self, edge: Edge) -> Dragging:
        times, area = self._timeline.range, self._timeline.area
        assert times
        if area and edge in ("top", "bottom"):
            return self._drag(*times, area.ends[edge == "top"], area.heights and area.heights[edge == "bottom"])
        fixed = times[edge == "start"]

        def drag(x: float, y: float, released: bool) -> None:
            start, end = sorted((fixed, self._time_at(x)))
            self._show((start, end), area.ends if area else None, area.heights if area else None, released)
            if released and area and area.heights:
                self._select((start, end), area.ends, area.heights)
            elif released:
                self._timeline.select_range((start, end), area)

        return drag

    def _drag(self, time: int, other_time: int | None, line: int | None, height: float | None) -> Dragging:
        """The pointer gives the other time unless that is fixed, and the other line if there is a first.

        One that stays near the scatter plot in which it began, at `height`, draws a box around some of its dots.
        """

        def drag(x: float, y: float, released: bool) -> None:
            start, end = sorted((time, self._time_at(x) if other_time is None else other_time))
            other_line = None if line is None else self._line_near(y)
            ends, heights = None if line is None or other_line is None else (line, other_line), None
            if ends and height is not None and (other := self._height_at(ends[0], y)) is not None:
                ends = ends[0], ends[0]
                heights = (min(height, other), max(height, other)) if abs(height - other) >= _THINNEST else None
            self._show((start, end), ends, heights, released)
            if released and start < end:
                self._select((start, end), ends, heights)
            elif ends:
                self._scroll_towards(y)

        return drag

    def _select(self, times: tuple[int, int], ends: Ends | None, heights: Heights | None) -> None:
        trace, rows = self._timeline.trace, self._timeline.rows
        if ends and ends[0] == ends[1] and scatter_of(rows, ends[0]):
            self._timeline.select_range(times, area_of_dots(trace, rows, ends[0], times, heights or _WHOLE_PLOT))
        else:
            self._timeline.select_range(times, ends and area_between(trace, rows, *ends))

    def _show(self, times: tuple[int, int], ends: Ends | None, heights: Heights | None, released: bool) -> None:
        drag = self._timeline.drag
        drag.rubber_band, drag.ends, drag.heights = (None, None, None) if released else (times, ends, heights)

    def _height_at(self, line: int, y: float) -> float | None:
        """In the line's scatter plot, if it has one and `y` is in it or close by."""
        span = self._timeline.viewport and plot_span(self._timeline, self._timeline.viewport, line)
        height = (y - span[0]) / (span[1] - span[0]) if span else None
        return height if height is not None and -_OVERSHOOT <= height <= 1 + _OVERSHOOT else None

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
