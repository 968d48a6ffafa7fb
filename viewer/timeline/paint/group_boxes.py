"""Turns a viewport's groups into instances: bands, scatter plots and packed lanes."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.draw.packing import USUAL, IndexedLanes
from glviewer.viewer.render.box import Box
from glviewer.viewer.render.layers import RECTANGLE, Layer
from glviewer.viewer.timeline.paint.band_strips import add_bands, mark_scale
from glviewer.viewer.timeline.paint.packed_boxes import Labelled, add_packed, lanes_of
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.paint.scatter_boxes import add_scatter
from glviewer.viewer.timeline.state.entries import InGroup
from glviewer.viewer.timeline.state.geometry import Placed, Viewport
from glviewer.viewer.widgets.theme import blend

_Run = tuple[int, Box | None, dict[int, Placed]]  # A group's head, and the box of its own line or some of its lanes.


def lane_box_of(viewport: Viewport, placed: Placed) -> Box:
    """All of it, on screen or not. A group's band or scatter plot is its only lane."""
    lane = placed.shape.lanes[0]
    return viewport.box._replace(top=placed.top + lane.top, bottom=placed.top + lane.top + lane.height)


def _runs_in(viewport: Viewport) -> list[_Run]:
    places = [(place, each) for each in viewport.placed if each.entry < 0 and (place := InGroup.of(each.entry))]
    runs: list[_Run] = []
    for (head, is_head), run in groupby(places, lambda each: (each[0].head, each[0].lane < 0)):
        lines = {place.lane: each for place, each in run}
        runs.append((head, lane_box_of(viewport, lines[-1]) if is_head else None, lines))
    return runs


def _runs_of(painter: Painter, viewport: Viewport) -> list[_Run]:
    return painter.reuse.get(("groups", viewport.box, *viewport.placed), lambda: _runs_in(viewport))


def packed_span_lanes(painter: Painter, viewport: Viewport) -> Iterator[tuple[IndexedLanes, Array]]:
    """The lanes in view that actors share, with a LANE for each."""
    for head, box, lines in _runs_of(painter, viewport):
        content = painter.timeline.rows.grouping.content(head)
        if not box and content.band and (unfolded := content.unfolded):
            index, first, stop = unfolded.lanes
            numbers, lanes = lanes_of(painter, {lane: each for lane, each in lines.items() if lane < len(first)})
            yield IndexedLanes(index, first[numbers], stop[numbers]), lanes


def add_groups(painter: Painter, viewport: Viewport, layer: Layer) -> list[Labelled]:
    grouping, is_lens = painter.timeline.rows.grouping, viewport.view is not painter.timeline.camera.view
    theme, (left, _, right, _) = painter.theme, layer.clip
    bands, labelled, rules = [], [], []
    for head, box, lines in _runs_of(painter, viewport):
        content = grouping.content(head)
        if box:
            y = round(box.bottom * painter.density)
            rules.append(((left, y, right, y + 1), theme.line))
            if content.band:
                bands.append((content.band, box))
            elif scatter := content.scatter:
                add_scatter(painter, viewport, layer, scatter, box, is_lens)
        elif unfolded := content.unfolded:
            shown, palette = {lane: each for lane, each in lines.items() if lane < len(unfolded.lanes.first)}, None
            if not content.band:
                palette = theme.palette.copy()
                palette[USUAL] = blend(theme.accent, theme.background, 0.45) & 0xFFFFFF
            labelled.append(add_packed(painter, viewport.view, layer, unfolded.lanes, shown, palette))
    if rules:
        layer.rectangles.append(np.array(rules, RECTANGLE))
    ceilings = add_bands(painter, viewport.view, layer, bands, is_lens) if bands else []
    for (_, box), ceiling in zip(bands, ceilings, strict=True):
        if ceiling and not is_lens:
            mark_scale(painter, viewport.box, box.top, f"{ceiling:,}")
    return labelled
