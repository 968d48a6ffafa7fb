"""Measures the rows and places the parts of the timeline."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from glviewer.core.draw.flames import stack_flames
from glviewer.core.draw.picking import spans_between
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import LaneKind, Role
from glviewer.viewer.render.box import Box
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.paint.tracks import Track, track_heights
from glviewer.viewer.timeline.state.entries import FOCUS_HEADER, InGroup
from glviewer.viewer.timeline.state.geometry import Areas, Lane, Placed, RowShape, Sizes, Viewport
from glviewer.viewer.timeline.state.rows import RowList

_ALWAYS_SHOWN_REGION_LANES = 3  # Deeper lanes take room only while they have something in view.
_SHAPES_KEPT = 2000
# In a lower timeline they give way to the rows.
_LEAST_FOR_PLOTS = 380
_LEAST_FOR_OVERVIEW = 320
_LEAST_FOR_BANDS = 230


def _packed_lane_of(trace: Trace, rows: RowList, row: int, lane: int | None) -> int | None:
    return rows.packed_lane_of(row) if lane in (None, trace.lanes_of(row)[0]) else None


def canvas_edges(whole: Box, has_labels: bool, scale: float) -> tuple[float, float]:
    """Between the gutter and the scrollbar."""
    left = whole.left + round(min((250 if has_labels else 84) * scale, whole.width * 0.3))
    return left, max(whole.right - round(12 * scale), left + 1)


class Layout:
    """Made anew in each frame."""

    def __init__(self, painter: Painter, whole: Box, tracks: Sequence[Track] = ()) -> None:
        self._painter, self._scale = painter, painter.scale
        self.sizes = painter.reuse.get("sizes", lambda: Sizes.of(painter.settings.compact, painter.scale))
        self._header = painter.reuse.get("header", lambda: RowShape(self.sizes.header))
        key = "shapes", painter.timeline.rows.version, painter.settings.stacks, *painter.timeline.rows.with_stacks
        self._steady: dict[int, RowShape] = painter.reuse.get(key, dict)  # No view changes these.
        if len(self._steady) > _SHAPES_KEPT:
            self._steady.clear()
        self._shapes: dict[int, RowShape] = {}  # The others.
        left, right = canvas_edges(whole, painter.settings.labels, painter.scale)
        self._columns = painter.timeline.camera.view.columns(int(right - left))
        plots = (
            len(painter.timeline.plots)
            if painter.settings.plots and whole.height >= _LEAST_FOR_PLOTS * self._scale
            else 0
        )
        room = whole.height * 0.2
        plot_height = round(min(max(room // max(plots, 1), 22 * painter.scale), 34 * painter.scale))
        plot_count = min(plots, int(room // plot_height))

        top, boxes = whole.top, []
        overview = round(32 * self._scale) if whole.height >= _LEAST_FOR_OVERVIEW * self._scale else 0
        bands = sum(self.shape_of(row).height for row in painter.timeline.rows.bands)
        bands *= whole.height >= _LEAST_FOR_BANDS * self._scale
        pinned = min(sum(self.shape_of(row).height for row in painter.timeline.rows.pinned), whole.height // 2)
        track_sizes = track_heights(tracks, whole.height, self._scale)
        for height in (overview, round(24 * self._scale), bands, plot_count * plot_height, *track_sizes, pinned):
            boxes.append(Box(left, top, right, top + height))
            top += height + (round(3 * self._scale) if height and len(boxes) > 1 else 0)
        boxes.append(Box(left, top, right, top + self.sizes.header * (painter.timeline.rows.focus is not None)))
        top = boxes[-1].bottom
        overview_box, axis, bands_box, plots_box, *track_boxes, pinned_box, focus = boxes
        rows = Box(left, top, right, max(whole.bottom, top + 1))
        fixed = overview_box, axis, bands_box, plots_box, pinned_box, focus
        self.areas = Areas(self.sizes, plot_height, whole, *fixed, rows, tuple(track_boxes))

    def place_rows(self) -> Viewport:
        """Scroll, and return the bands, the pinned rows and the rest as one."""
        state, areas = self._painter.timeline, self.areas
        # A banner moves all of the timeline. That must not scroll its first line out of sight.
        by_bars = areas.whole.top - state.areas.whole.top if state.scroll.thumb[0] == 0 else 0
        state.scroll.origin_moved(areas.rows.top - state.areas.rows.top - by_bars)
        pointer = state.pointer[1] - areas.rows.top if state.pointer and not state.drag.is_active else None
        state.scroll.arrange(areas.rows.height, lambda entry: self.shape_of(entry).height, pointer)
        scrolled = [Placed(entry, areas.rows.top + top, self.shape_of(entry)) for entry, top in state.scroll.shown]
        fixed = (areas.bands, state.rows.bands), (areas.pinned, state.rows.pinned), (areas.focus, [FOCUS_HEADER])
        parts = [Viewport(box, state.camera.view, self._stacked(rows, box)) for box, rows in fixed]
        parts.append(Viewport(areas.rows, state.camera.view, scrolled))
        placed = [each for part in parts for each in part.placed]
        packed_lane_of = partial(_packed_lane_of, state.trace, state.rows)
        return Viewport(areas.canvas, state.camera.view, placed, parts, packed_lane_of=packed_lane_of)

    def _stacked(self, rows: list[int], box: Box) -> list[Placed]:
        placed, top = [], box.top
        for row in rows:
            if top < box.bottom:
                placed.append(Placed(row, top, self.shape_of(row)))
                top += placed[-1].shape.height
        return placed

    def shape_of(self, entry: int) -> RowShape:
        if shape := self._steady.get(entry) or self._shapes.get(entry):
            return shape
        shape = self._measure(entry) if entry >= 0 else self._measure_other(InGroup.of(entry))
        follows_view = entry >= 0 and (self._wants_stacks(entry) or self._has_deep_lanes(entry))
        (self._shapes if follows_view else self._steady)[entry] = shape
        return shape

    def _has_deep_lanes(self, row: int) -> bool:
        return len(self._painter.trace.lanes_of(row)) > 1 + _ALWAYS_SHOWN_REGION_LANES

    def _measure_other(self, place: InGroup | None) -> RowShape:
        if not place:
            return self._header
        sizes, painter = self.sizes, self._painter
        top, height = 0, sizes.main
        if place.lane < 0:
            usual = round(painter.timeline.rows.grouping.head_height(place.section, place.group) * self._scale)
            top, height = sizes.gap, (sizes.header if painter.settings.compact else usual) - 2 * sizes.gap - 1
        lanes, below = (Lane(-1, LaneKind.MAIN, top, height),), sizes.gap + (place.lane < 0)
        return painter.reuse.get(lanes, lambda: RowShape(top + height + below, lanes))

    def _measure(self, row: int) -> RowShape:
        """The same object as in the last frame, unless it changed."""
        numbers = self._painter.trace.lanes_of(row)
        while len(numbers) > 1 + _ALWAYS_SHOWN_REGION_LANES and not self._has_spans_in_view(numbers[-1]):
            numbers = numbers[:-1]
        shape = self._painter.reuse.get(numbers, lambda: self._stack_lanes(row, numbers))
        if not (self._wants_stacks(row) and self._painter.can_draw_stacks()):
            return shape
        return self._painter.kept((shape, self._columns), lambda: self._with_flames(row, shape))

    def _with_flames(self, row: int, shape: RowShape) -> RowShape:
        sizes, flames = self.sizes, stack_flames(self._painter.trace, row, self._columns)
        below = (int(flames["depth"].max()) + 1) * (sizes.nested + 1) + sizes.gap if len(flames) else 0
        return replace(shape, height=shape.height + below, flames=flames, flames_top=shape.height + 1 - sizes.gap)

    def _stack_lanes(self, row: int, numbers: range) -> RowShape:
        painter, sizes = self._painter, self.sizes
        trace, top, lanes = painter.trace, 0, []
        for number in numbers:
            kind = int(trace.lanes.kind[number])
            height = round(15 * self._scale) if row in painter.timeline.rows.bands else sizes[kind]
            lanes.append(Lane(number, kind, top, height))
            top += height + 1
        if trace.kind_of(row).role == Role.OS_THREAD:
            lanes.append(Lane(-1, LaneKind.STATUS, top, sizes.status))
            top += sizes.status + 1
        return RowShape(top - 1 + sizes.gap, tuple(lanes), trace.kind_of(row).role)

    def _wants_stacks(self, row: int) -> bool:
        rows = self._painter.timeline.rows
        return row not in rows.bands and (self._painter.settings.stacks or row in rows.with_stacks)

    def _has_spans_in_view(self, lane: int) -> bool:
        trace, view = self._painter.trace, self._painter.timeline.camera.view
        return trace.lanes.kind[lane] != LaneKind.REGIONS or bool(
            len(spans_between(trace, lane, view.start, view.end, 4))
        )
