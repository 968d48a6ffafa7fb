"""Turns a viewport's groups into instances: bands, scatter plots and packed lanes."""

from itertools import groupby

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.units import format_duration
from glviewer.core.draw.detail import STRIP as STRIP_PIECE
from glviewer.core.draw.detail import detail
from glviewer.core.draw.packing import SLOW, USUAL, IndexedLanes
from glviewer.core.draw.scatter import Scatter
from glviewer.core.model.vocabulary import NO_ROW, LaneKind, Role
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.render.layers import RECTANGLE, SHAPE, STRIP, Layer, Shape, instances
from glviewer.viewer.timeline.paint.band_strips import add_bands, mark_scale
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.paint.span_boxes import DURATION, LANE, NO_LABEL, span_boxes
from glviewer.viewer.timeline.state.entries import InGroup
from glviewer.viewer.timeline.state.geometry import Placed, Viewport
from glviewer.viewer.widgets.theme import blend

DOT_SIZE = 6
_PIXELS_FOR_A_RUN, _MOST_ROUND_DOTS = 2, 200  # A software renderer draws squares far faster.

Labelled = tuple[Array, Array]  # Rectangles, and the subjects of their labels.


def lane_box_of(viewport: Viewport, placed: Placed, which: int = 0) -> Box:
    """All of it, on screen or not. A group's band or scatter plot is its only lane."""
    lane = placed.shape.lanes[which]
    return viewport.box._replace(top=placed.top + lane.top, bottom=placed.top + lane.top + lane.height)


def scatter_points(scatter: Scatter, viewport: Viewport, box: Box, scale: float) -> tuple[Array, Array, Array]:
    """Those that are drawn: their places in the scatter's members, their x and their y."""
    view, margin = viewport.view, DOT_SIZE * scale / 2
    points = scatter.points(view.start, view.end, max(int(box.width / _PIXELS_FOR_A_RUN / scale), 1))
    x = box.left + (scatter.start[points] - view.origin - view.offset) * (box.width / view.span)
    return points, x, box.bottom - margin - scatter.height_of(scatter.duration[points]) * (box.height - 2 * margin)


def add_groups(painter: Painter, viewport: Viewport, layer: Layer) -> list[Labelled]:
    grouping, is_lens = painter.timeline.rows.grouping, viewport.view is not painter.timeline.camera.view
    places = [(place, each) for each in viewport.placed if each.entry < 0 and (place := InGroup.of(each.entry))]
    bands, labelled, rules = [], [], []
    for (head, is_head), run in groupby(places, lambda each: (each[0].head, each[0].lane < 0)):
        content, lines = grouping.content(head), list(run)
        if is_head:
            box = lane_box_of(viewport, lines[0][1])
            rules.append(box.bottom)
            if content.band:
                bands.append((content.band, box))
            elif scatter := content.scatter:
                _add_scatter(painter, viewport, layer, scatter, box, is_lens)
        elif unfolded := content.unfolded:
            boxes = {at.lane: lane_box_of(viewport, each) for at, each in lines if at.lane < len(unfolded.packing)}
            if content.band:
                labelled.append(_add_members(painter, viewport, layer, unfolded.lanes, boxes))
            else:
                palette = painter.theme.palette.copy()
                palette[USUAL] = blend(painter.theme.accent, painter.theme.background, 0.45) & 0xFFFFFF
                labelled.append(add_intervals(painter, viewport, layer, unfolded.lanes, boxes, palette))
    if rules:
        y, (left, _, right, _) = np.rint(np.array(rules) * painter.density), layer.clip
        layer.rectangles.append(instances(RECTANGLE, y * 0 + left, y, right, y + 1, colour=painter.theme.line))
    ceilings = add_bands(painter, viewport.view, layer, bands, is_lens) if bands else []
    for (_, box), ceiling in zip(bands, ceilings, strict=True):
        if ceiling and not is_lens:
            mark_scale(painter, viewport.box, box.top, f"{ceiling:,}")
    return labelled


def _add_scatter(painter: Painter, viewport: Viewport, layer: Layer, scatter: Scatter, box: Box, is_lens: bool) -> None:
    theme, density = painter.theme, painter.density
    points, x, y = scatter_points(scatter, viewport, box, painter.scale)
    duration, are_round = scatter.duration[points], len(points) <= _MOST_ROUND_DOTS
    is_slow = duration > scatter.slow_above
    if not are_round:  # Half of a thinned plot are the slowest of many, and so nearly all slow.
        is_slow &= duration >= np.partition(duration, -len(points) // 16)[-len(points) // 16]
    colour = np.where(is_slow, theme.categories[SLOW], theme.accent)
    usual = DOT_SIZE + 1 if are_round else 3 if len(points) < viewport.box.width / 2 else 2
    size = round(usual * painter.scale * density) + 2 * is_slow * (not are_round)
    left, top = np.rint(x * density - size / 2), np.rint(y * density - size / 2)
    if are_round:
        layer.shapes.append(instances(SHAPE, left, top, left + size, top + size, colour=colour, shape=Shape.DOT))
    else:
        layer.rectangles.append(instances(RECTANGLE, left, top, left + size, top + size, colour=colour))
    if not is_lens:
        mark_scale(painter, viewport.box, box.top, format_duration(scatter.longest))
        if box.height >= 3.5 * imgui.get_font_size():
            mark_scale(painter, viewport.box, box.bottom - imgui.get_font_size(), format_duration(scatter.floor))


def _detail_of(
    viewport: Viewport, layer: Layer, indexed: IndexedLanes, numbers: list[int], palette: Array
) -> tuple[Array, Array]:
    columns = viewport.view.columns(layer.width)
    return detail(indexed.categories, indexed.first[numbers], indexed.stop[numbers], columns, palette)


def _lanes_at(painter: Painter, boxes: dict[int, Box]) -> Array:
    density, legible = painter.density, 12 * painter.scale
    edges = [(round(box.top * density), round(box.bottom * density), box.height >= legible) for box in boxes.values()]
    return np.array([(top, bottom, NO_ROW, LaneKind.MAIN, Role.ACTOR, fits) for top, bottom, fits in edges], LANE)


def _add_members(
    painter: Painter, viewport: Viewport, layer: Layer, indexed: IndexedLanes, boxes: dict[int, Box]
) -> Labelled:
    """`boxes` are the places of some of the lanes, by their number."""
    theme = painter.theme
    pieces, texels = _detail_of(viewport, layer, indexed, list(boxes), theme.palette)
    lanes = _lanes_at(painter, boxes)
    made = span_boxes(painter.trace, pieces, lanes, layer.clip[0], theme.palette, theme.named_palette)
    layer.strips.append((made.runs, texels))
    layer.rectangles.append(made.rectangles)
    return made.rectangles, made.subjects


def add_intervals(
    painter: Painter, viewport: Viewport, layer: Layer, indexed: IndexedLanes, boxes: dict[int, Box], palette: Array
) -> Labelled:
    """Like `_add_members`, for lanes of `interval_lanes`. Each is labelled with its duration."""
    pieces, texels = _detail_of(viewport, layer, indexed, list(boxes), palette)
    is_wide, lane = pieces["span"] != STRIP_PIECE, _lanes_at(painter, boxes)[pieces["lane"]]
    left, right = (layer.clip[0] + np.rint(pieces[side]) for side in ("left", "right"))
    runs = instances(STRIP, left, lane["top"], right, lane["bottom"], texel=(0, 0, 0, 255))
    runs["texel"][:, 0], runs["texel"][:, 1] = pieces["left"], pieces["lane"]
    layer.strips.append((runs[~is_wide], texels))
    colour = palette[pieces["category"]] | 255 << 24
    layer.rectangles.append(instances(RECTANGLE, left, lane["top"], right - 1, lane["bottom"], colour=colour)[is_wide])
    times, span = indexed.categories.start, pieces["span"][is_wide]
    subjects = np.where(lane["legible"][is_wide], times[span + 1] - times[span] << 10 | DURATION, NO_LABEL)
    return layer.rectangles[-1], subjects
