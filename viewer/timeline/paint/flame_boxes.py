"""Turns the stack lanes of a viewport's rows into rectangles."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.draw import flames
from glviewer.viewer.render.layers import RECTANGLE, SHAPE, Layer, Shape, instances
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.paint.span_boxes import FRAME, NO_LABEL, colour_for
from glviewer.viewer.timeline.state.geometry import Placed, Viewport
from glviewer.viewer.timeline.state.timeline_state import TimelineState
from glviewer.viewer.widgets.theme import blend, with_opacity


def flames_in(state: TimelineState, viewport: Viewport, row: Placed) -> Array:
    """The layout has the flames of the main view; the magnifier needs its own."""
    if viewport.view is state.camera.view and row.shape.flames is not None:
        return row.shape.flames
    return flames.stack_flames(state.trace, row.entry, viewport.view.columns(max(1, int(viewport.box.width))))


def add_flames(painter: Painter, viewport: Viewport, rows: list[Placed], layer: Layer) -> tuple[Array, Array]:
    """Returns the rectangles that it added to the layer, and the subjects of their labels."""
    pitch = painter.areas.sizes.nested + 1
    theme, density = painter.theme, painter.density
    by_row = [flames_in(painter.timeline, viewport, row) for row in rows]
    found = np.concatenate(by_row, dtype=flames.FLAME, casting="no")
    edges = [(row.top + row.shape.flames_top, row.top + row.shape.height) for row in rows]
    first, last = np.repeat(edges, [len(each) for each in by_row], axis=0).T
    top = first + found["depth"] * pitch
    shown = (top + pitch > viewport.box.top) & (top < viewport.box.bottom) & (top + pitch <= last)
    found, top = found[shown], top[shown]

    kind, function = found["kind"].astype(np.int64), painter.trace.frames.function[found["frame"]].astype(np.int64)
    traced, sampled = (
        colour_for(function, np.array([blend(hue, theme.background, fade) for hue in theme.named], np.uint32))
        for fade in theme.flame_fades
    )
    colour = np.where(kind >= flames.MERGED, theme.line, np.where(kind == flames.SAMPLED, sampled, traced))
    left, right = (layer.clip[0] + np.rint(found[side] * density) for side in ("left", "right"))
    top, bottom = np.rint(top * density), np.rint((top + pitch - 1) * density)
    rectangles = instances(RECTANGLE, left, top, right - 1, bottom, colour=colour)
    layer.rectangles.append(rectangles)
    if len(lost := rectangles["box"][kind == flames.MISSING_ROOT]):
        layer.shapes.append(instances(SHAPE, *lost.T, colour=with_opacity(theme.warning, 0.38), shape=Shape.HATCH))
    legible = (kind != flames.MERGED) & (pitch > 12 * painter.scale)
    return rectangles, np.where(legible, function << 10 | kind << 2 | FRAME, NO_LABEL)
