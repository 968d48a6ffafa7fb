"""Outlines the spans that have the state and stack of the hovered one."""

import numpy as np

from glviewer.core.index.span_kinds import are_similar, is_distinctive
from glviewer.viewer.render.layers import RECTANGLE, Layer, instances
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.paint.scene import Scene
from glviewer.viewer.widgets.theme import blend

_NARROWEST_WITH_SIDES = 6  # pixels; sides would hide the colour of a narrower span


def similar_outlines(painter: Painter, scene: Scene) -> list[Layer]:
    timeline, span = painter.timeline, painter.timeline.similar_to
    hovered = timeline.hover.span if timeline.hover and timeline.is_steady else None  # They would flicker in a move.
    if hovered is not None and is_distinctive(painter.trace, hovered):
        span = hovered
    return [] if span is None else [painter.kept((scene, "similar", span), lambda: _outlines(painter, scene, span))]


def _outlines(painter: Painter, scene: Scene, span: int) -> Layer:
    layer, line = Layer(scene.layer.clip), max(round(painter.scale * painter.density), 1)
    colour = blend(painter.theme.text, painter.theme.background, 0.08)
    for pieces, lanes in scene.resolved:
        pieces = pieces[are_similar(painter.trace, pieces["span"], span)]
        left, right = layer.clip[0] + np.rint(pieces["left"]), layer.clip[0] + np.rint(pieces["right"])
        top, bottom = lanes["top"][pieces["lane"]], lanes["bottom"][pieces["lane"]]
        is_wide = right - left >= _NARROWEST_WITH_SIDES * line
        edges = [(left, top, right, top + line), (left, bottom - line, right, bottom)]
        edges += [(x[is_wide], top[is_wide], x[is_wide] + line, bottom[is_wide]) for x in (left, right - line)]
        layer.rectangles.append(instances(RECTANGLE, *map(np.concatenate, zip(*edges, strict=True)), colour=colour))
    return layer
