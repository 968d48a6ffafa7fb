"""Turns lanes that are not the trace's own into instances: those of an unfolded group, and a thread's processors."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.draw.detail import detail
from glviewer.core.draw.packing import IndexedLanes
from glviewer.core.model.vocabulary import NO_ROW, LaneKind, Role
from glviewer.viewer.render.layers import Layer
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.paint.span_boxes import LANE, span_boxes
from glviewer.viewer.timeline.state.camera import View
from glviewer.viewer.timeline.state.geometry import Placed

Labelled = tuple[Array, Array]  # Rectangles, and the subjects of their labels.


def add_packed(
    painter: Painter, view: View, layer: Layer, indexed: IndexedLanes, lines: dict[int, Placed], palette: Array | None
) -> Labelled:
    """Each of `lines` shows the lane of its number as its last. Those of `interval_lanes` need a `palette`."""
    trace, theme, left = painter.trace, painter.theme, layer.clip[0]
    numbers, lanes = lanes_of(painter, lines)
    index, first, stop = indexed
    colours, intervals = (theme.palette, None) if palette is None else (palette, index.spans)
    pieces, texels = detail(index, first[numbers], stop[numbers], view.columns(layer.width), colours)
    made = span_boxes(trace, pieces, lanes, left, colours, theme.named_palette, intervals)
    layer.strips.append((made.runs, texels))
    layer.rectangles.append(made.rectangles)
    return made.rectangles, made.subjects


def lanes_of(painter: Painter, lines: dict[int, Placed]) -> tuple[Array, Array]:
    """Their numbers, and a LANE for each."""
    return painter.reuse.get(("packed", *lines.items()), lambda: _lanes_of(painter, lines))


def _lanes_of(painter: Painter, lines: dict[int, Placed]) -> tuple[Array, Array]:
    lanes = []
    for _, row_top, shape in lines.values():
        top, height = row_top + shape.lanes[-1].top, shape.lanes[-1].height
        edges = round(top * painter.density), round((top + height) * painter.density)
        lanes.append((*edges, NO_ROW, LaneKind.MAIN, Role.ACTOR, height >= 12 * painter.scale))
    return np.array(list(lines), np.int64), np.array(lanes, LANE)
