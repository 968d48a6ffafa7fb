"""What lies over all rows: collections and pauses, and hatching where the trace cannot be trusted."""

import numpy as np

from glviewer.core.draw.detail import STRIP as STRIP_PIECE
from glviewer.core.draw.detail import detail
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.render.layers import RECTANGLE, SHAPE, Layer, Shape, instances
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.widgets.theme import with_opacity


def overlays_of(painter: Painter) -> list[Layer]:
    layers = [_collections(painter)] if painter.settings.overlays else []
    if damaged := sorted((each.start, each.end) for each in painter.trace.warnings if each.end > each.start):
        layers.append(_hatching(painter, damaged))
    return layers


def _collections(painter: Painter) -> Layer:
    trace, areas = painter.trace, painter.areas
    layer = Layer.within(areas.canvas._replace(top=areas.bands.bottom), painter.density, opacity=0.28)
    left, top, _, bottom = layer.clip
    lanes = [trace.lanes_of(row)[0] for role in (Role.GC, Role.STOP_THE_WORLD) for row in trace.rows_of(role)]
    first, stop, palette = trace.lanes.first[lanes], trace.lanes.stop[lanes], painter.theme.palette
    pieces, texels = detail(
        painter.timeline.document.index, first, stop, painter.timeline.camera.view.columns(layer.width), palette
    )
    texels[..., 0][texels[..., 0] > 0] |= 255 << 24
    runs, wide = pieces[pieces["span"] == STRIP_PIECE], pieces[pieces["span"] != STRIP_PIECE]
    corners = left + wide["left"], top, left + wide["right"], bottom
    colour = palette[wide["category"]] | with_opacity(0, layer.opacity)
    layer.rectangles.append(instances(RECTANGLE, *corners, colour=colour))
    layer.add_strips(texels, runs[["lane", "left", "right"]].tolist())
    return layer


def _hatching(painter: Painter, damaged: list[tuple[int, int]]) -> Layer:
    view = painter.timeline.camera.view
    layer = Layer.within(painter.areas.canvas, painter.density)
    left, top, _, bottom = layer.clip
    start, end = left + np.clip([[view.fraction_of(time) for time in each] for each in damaged], -1, 2).T * layer.width
    end = np.maximum(end, start + 3)
    start[1:] = np.maximum(start[1:], np.maximum.accumulate(end)[:-1])  # Overlaps would hatch twice as dark.
    colour = with_opacity(painter.theme.warning, 0.3)
    layer.shapes.append(instances(SHAPE, start, top, np.maximum(start, end), bottom, colour=colour, shape=Shape.HATCH))
    return layer
