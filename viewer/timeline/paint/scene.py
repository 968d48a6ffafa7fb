"""One viewport in one frame: a layer for the GPU, and labels for ImGui."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.draw.detail import begin_detail
from glviewer.core.draw.packing import IndexedLanes
from glviewer.core.draw.resolved import resolved_spans
from glviewer.core.model.vocabulary import CUT_END, CUT_START
from glviewer.viewer.render.layers import SHAPE, Layer, Shape
from glviewer.viewer.timeline.paint.flame_boxes import add_flames
from glviewer.viewer.timeline.paint.group_boxes import add_groups, packed_span_lanes
from glviewer.viewer.timeline.paint.holding_boxes import add_holdings
from glviewer.viewer.timeline.paint.labels import write_labels
from glviewer.viewer.timeline.paint.mark_boxes import add_marks
from glviewer.viewer.timeline.paint.packed_boxes import Labelled
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.paint.span_boxes import LANE, span_boxes
from glviewer.viewer.timeline.state.geometry import Viewport


class _Shown(NamedTuple):
    """What a viewport shows, whatever the time in view."""

    lanes: Array  # LANE
    first: Array  # each lane's slots
    stop: Array
    marked_rows: Array  # those that have instants
    mark_tops: Array


def scene_of(painter: Painter, viewport: Viewport) -> "Scene":
    key = "scene", viewport.box, viewport.view, *viewport.placed
    scene = painter.kept(key, lambda: Scene(painter, replace(viewport, tags=[])))
    viewport.tags += scene.tags
    return scene


class Scene:
    """Other cores work on its spans until `layer` is asked for."""

    def __init__(self, painter: Painter, viewport: Viewport) -> None:
        self._painter, self._viewport = painter, viewport
        self._layer = layer = Layer.within(viewport.box, painter.density)
        self._labelled: list[Labelled] = []
        self._shown = shown = painter.reuse.get(("shown", viewport.box, *viewport.placed), self._find_shown)
        if len(shown.lanes):
            columns, palette = viewport.view.columns(layer.width), painter.theme.palette
            self._finish_detail = begin_detail(painter.timeline.index, shown.first, shown.stop, columns, palette)
        if len(shown.marked_rows):
            add_marks(painter, viewport, shown.marked_rows, shown.mark_tops, layer)
        add_holdings(painter, viewport, layer)
        if painter.timeline.rows.is_grouped:
            self._labelled += add_groups(painter, viewport, layer)
        if stacked := [row for row in viewport.placed if row.shape.flames is not None and len(row.shape.flames)]:
            self._labelled.append(add_flames(painter, viewport, stacked, layer))
        self.tags = viewport.tags

    @cached_property
    def layer(self) -> Layer:
        if len(self._shown.lanes):
            self._add_spans(*self._finish_detail())
        return self._layer

    @cached_property
    def resolved(self) -> list[tuple[Array, Array]]:
        """The pieces of the spans that can be told apart, with the LANEs that they refer to."""
        shown, columns = self._shown, self._viewport.view.columns(self._layer.width)
        own = IndexedLanes(self._painter.timeline.index, shown.first, shown.stop)
        sets = [(own, shown.lanes), *packed_span_lanes(self._painter, self._viewport)]
        return [(resolved_spans(indexed, columns), lanes) for indexed, lanes in sets if len(lanes)]

    def draw_labels(self, viewport: Viewport) -> None:
        """`viewport` is this frame's, whose tags the labels avoid."""
        painter = self._painter
        if self._labelled and painter.settings.span_labels:
            key = self, painter.labels_all, *painter.veiled, *viewport.tags
            painter.kept(key, lambda: write_labels(painter, viewport, self._labelled))

    def _find_shown(self) -> _Shown:
        trace, box, density = self._painter.trace, self._viewport.box, self._painter.density
        rows = [each for each in self._viewport.placed if each.entry >= 0]
        numbers, lanes, legible_height = [], [], 12 * self._painter.scale
        for row, row_top, shape in rows:
            for number, kind, top, height in shape.lanes:
                if number >= 0 and box.top - height < row_top + top < box.bottom:
                    edges = round((row_top + top) * density), round((row_top + top + height) * density)
                    lanes.append((*edges, row, kind, shape.role, height >= legible_height))
                    numbers.append(number)
        entries = np.array([row.entry for row in rows], np.int32)
        marked = trace.instants.row.searchsorted(entries) < trace.instants.row.searchsorted(entries, "right")
        tops = np.array([row.top for row in rows])[marked] * density
        first, stop = trace.lanes.first[numbers], trace.lanes.stop[numbers]
        return _Shown(np.array(lanes, LANE), first, stop, entries[marked], tops)

    def _add_spans(self, pieces: Array, texels: Array) -> None:
        trace, layer, theme = self._painter.trace, self._layer, self._painter.theme
        if not len(pieces):
            return
        boxes = span_boxes(trace, pieces, self._shown.lanes, layer.clip[0], theme.palette, theme.named_palette)
        layer.strips.append((boxes.runs, texels))
        if len(boxes.rectangles):
            layer.rectangles.append(boxes.rectangles)
            self._labelled.insert(0, (boxes.rectangles, boxes.subjects))
            if len(cut := boxes.cuts.nonzero()[0]):
                self._tear_edges(boxes.rectangles["box"][cut].tolist(), boxes.cuts[cut].tolist())

    def _tear_edges(self, boxes: list[list[float]], cuts: list[int]) -> None:
        """Of the spans that the trace does not hold whole."""
        painter, (first, _, last, _) = self._painter, self._layer.clip
        tooth, colour, teeth = 5 * painter.scale * painter.density, painter.theme.background, []
        for (left, top, right, bottom), cut in zip(boxes, cuts, strict=True):
            if cut & CUT_START and left + tooth > first:
                teeth.append(((left, top, left + tooth, bottom), colour, Shape.TORN_LEFT))
            if cut & CUT_END and right - tooth < last:
                teeth.append(((right - tooth, top, right, bottom), colour, Shape.TORN_RIGHT))
        self._layer.shapes.insert(0, np.array(teeth, SHAPE))  # under the marks
