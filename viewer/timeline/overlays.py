"""What lies over all rows: collections and pauses, and hatching where the trace cannot be trusted."""

from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.draw.detail import STRIP as STRIP_PIECE
from glviewer.core.draw.detail import detail
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.render.layers import RECTANGLE, SHAPE, Layer, Shape, instances
from glviewer.viewer.theme import with_opacity

if TYPE_CHECKING:
    from glviewer.viewer.timeline.timeline import Timeline


def overlays_of(timeline: "Timeline") -> list[Layer]:
    layers = [_collections(timeline)] if timeline.window.settings.overlays else []
    if damaged := sorted((each.start, each.end) for each in timeline.trace.warnings if each.end > each.start):
        layers.append(_hatching(timeline, damaged))
    return layers


def _collections(timeline: "Timeline") -> Layer:
    window, trace, areas = timeline.window, timeline.trace, timeline.areas
    layer = Layer.within(areas.canvas._replace(top=areas.bands.bottom), window.surface.density, opacity=0.28)
    left, top, _, bottom = layer.clip
    lanes = [trace.lanes_of(row)[0] for role in (Role.GC, Role.STOP_THE_WORLD) for row in trace.rows_of(role)]
    first, stop, palette = trace.lanes.first[lanes], trace.lanes.stop[lanes], window.theme.palette
    pieces, texels = detail(window.document.index, first, stop, timeline.camera.view.columns(layer.width), palette)
    texels[..., 0][texels[..., 0] > 0] |= 255 << 24
    runs, wide = pieces[pieces["span"] == STRIP_PIECE], pieces[pieces["span"] != STRIP_PIECE]
    corners = left + wide["left"], top, left + wide["right"], bottom
    colour = palette[wide["category"]] | with_opacity(0, layer.opacity)
    layer.rectangles.append(instances(RECTANGLE, *corners, colour=colour))
    layer.add_strips(texels, runs[["lane", "left", "right"]].tolist())
    return layer


def _hatching(timeline: "Timeline", damaged: list[tuple[int, int]]) -> Layer:
    window, view = timeline.window, timeline.camera.view
    layer = Layer.within(timeline.areas.canvas, window.surface.density)
    left, top, _, bottom = layer.clip
    start, end = left + np.clip([[view.fraction_of(time) for time in each] for each in damaged], -1, 2).T * layer.width
    end = np.maximum(end, start + 3)
    start[1:] = np.maximum(start[1:], np.maximum.accumulate(end)[:-1])  # Overlaps would hatch twice as dark.
    colour = with_opacity(window.theme.warning, 0.3)
    layer.shapes.append(instances(SHAPE, start, top, np.maximum(start, end), bottom, colour=colour, shape=Shape.HATCH))
    return layer
