"""Turns the logs, samples and markers of a viewport's rows into shapes."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.text import printable
from glviewer.core.draw.marks import visible_marks
from glviewer.core.model.vocabulary import InstantKind
from glviewer.viewer.render.layers import SHAPE, Layer, Shape, instances
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.paint.tags import add_tag
from glviewer.viewer.timeline.state.geometry import Viewport
from glviewer.viewer.widgets.text import ellipsized

MARK_SIZE = 9
_SMALL = 0.6  # Samples, and the marks of a crowded row, are this much smaller, or they would hide its spans.
_CROWDED = 6  # A row is crowded with a mark in each stretch of this many sizes.
_MOST_NAMED_MARKERS = 16
_WIDEST_NAME = 160
_SHAPES = np.array([Shape.TRIANGLE, Shape.DOT, Shape.DIAMOND])  # by InstantKind


def add_marks(painter: Painter, viewport: Viewport, rows: Array, tops: Array, layer: Layer) -> None:
    """`tops` are those of `rows`, in framebuffer pixels."""
    trace, density = painter.trace, painter.density
    full = round(MARK_SIZE * painter.scale * density)
    marks = visible_marks(trace, rows, viewport.view.columns(layer.width), 2 * full)
    if not len(marks):
        return
    kind, x, top = trace.instants.kind[marks["instant"]], marks["x"] + layer.clip[0], tops[marks["row"]]
    is_crowded = np.bincount(marks["row"])[marks["row"]] * _CROWDED * full > layer.width
    size = np.where(is_crowded | (kind == InstantKind.SAMPLE), round(_SMALL * full), full)
    corners, colours = (x - size / 2, top, x + size / 2, top + size), np.array(painter.theme.marks, np.uint32)
    layer.shapes.append(instances(SHAPE, *corners, colour=colours[kind], shape=_SHAPES[kind]))

    markers = (kind == InstantKind.MARKER).nonzero()[0]
    for at in markers if painter.settings.span_labels and len(markers) <= _MOST_NAMED_MARKERS else ():
        name = printable(trace.strings[trace.instants.text[marks["instant"][at]]][:100])
        place = x[at] / density, (top[at] + full) / density, full / density
        add_tag(viewport, *place, ellipsized(name, _WIDEST_NAME * painter.scale), painter.theme.accent)
