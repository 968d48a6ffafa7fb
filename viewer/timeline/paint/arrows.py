"""Outlines the hovered and selected spans, and draws arrows for who woke them and whom they woke."""

from glviewer.viewer.render.box import Box
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.paint.tags import add_tag, draw_tags
from glviewer.viewer.timeline.state.entries import REQUESTS
from glviewer.viewer.timeline.state.geometry import Viewport
from glviewer.viewer.timeline.state.hit import Hit


def _flame_lane(painter: Painter, viewport: Viewport, row: int, depth: int) -> Box | None:
    pitch = painter.areas.sizes.nested + 1
    for part in viewport.parts or [viewport]:
        for entry, row_top, shape in part.placed:
            inset = shape.flames_top + depth * pitch
            if entry == row and shape.flames is not None and inset + pitch <= shape.height:
                top, bottom = max(row_top + inset, part.box.top), min(row_top + inset + pitch - 1, part.box.bottom)
                return part.box._replace(top=top, bottom=bottom) if top < bottom else None
    return None


def _outline(painter: Painter, viewport: Viewport, hit: Hit, colour: int, thickness: float) -> None:
    lanes = [viewport.lane_box(hit.row, hit.lane)] if len(hit.spans) or hit.request is not None else []
    if hit.request is not None and (packed := painter.timeline.rows.grouping.lane_of(REQUESTS, hit.request)):
        lanes.append(viewport.lane_box(packed))
    if hit.flame is not None:
        lanes.append(_flame_lane(painter, viewport, hit.row, int(hit.flame["depth"])))
    for lane in filter(None, lanes):
        left, right = (round(viewport.x_of(time)) for time in hit.extent(painter.trace))
        painter.draw.add_rect((left - 1, lane.top - 1), (max(right, left + 2), lane.bottom + 1), colour, 0.0, thickness)


def draw_arrow(painter: Painter, viewport: Viewport, time: int, source: int, target: int, colour: int) -> None:
    """From one row to another at a time. An end that is off screen stops at the edge, with its row's name."""
    draw, scale, x = painter.draw, painter.scale, round(viewport.x_of(time)) + 0.5
    lanes = {row: viewport.lane_box(row) for row in (source, target)}
    if source == target or not any(lanes.values()) or not viewport.box.left <= x <= viewport.box.right:
        return
    ends = []
    for row, other in ((source, target), (target, source)):
        if lane := lanes[row]:
            ends.append((lane.top + lane.bottom) / 2)
            continue
        rows = painter.timeline.rows
        find = rows.index_near if rows.is_grouped and rows.focus is None else rows.index_of
        here, there = (find(rows.packed_lane_of(each) or each) for each in (other, row))
        is_above = here is not None and there is not None and there < here
        top = max(viewport.box.top, painter.areas.rows.top)
        ends.append(top + 10 * scale if is_above else viewport.box.bottom - 10 * scale)
        add_tag(viewport, x, ends[-1], 7 * scale, painter.trace.row_name(row), colour)
    (start, end), size = ends, 4.5 * scale
    back = end - size * 1.7 if end > start else end + size * 1.7
    for ink, grow in ((painter.theme.background, scale), (colour, 0.0)):
        draw.add_line((x, start), (x, back), ink, 1.5 * scale + 2 * grow)
        draw.add_circle_filled((x, start), 2.5 * scale + grow, ink)
        tip = end + (grow if end > start else -grow) * 2
        corners = (x - size - grow * 1.5, back), (x + size + grow * 1.5, back)
        draw.add_triangle_filled(*(corners if end > start else corners[::-1]), (x, tip), ink)


def draw_marked(painter: Painter, viewport: Viewport) -> None:
    colour = painter.theme.text
    for hit, wakeups, thickness in zip(
        (painter.timeline.hover, painter.timeline.selection), painter.wakeups, (1.0, 2.0), strict=True
    ):
        if hit:
            _outline(painter, viewport, hit, colour, thickness)
            if hit is painter.timeline.hover and not painter.timeline.is_steady:
                continue  # Each row that passed would start a job.
            for time, waker, woken in wakeups.of(painter.trace, hit, viewport.view.start, viewport.view.end):
                draw_arrow(painter, viewport, time, waker, woken, colour)
    draw_tags(painter, viewport)
