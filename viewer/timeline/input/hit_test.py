"""From a place on a viewport to what is drawn there."""

import numpy as np

from glviewer.core.draw.category_index import drawn_spans
from glviewer.core.draw.flame_extents import flame_extent
from glviewer.core.draw.marks import visible_marks
from glviewer.core.draw.picking import REACH, pick, spans_between
from glviewer.viewer.timeline.paint.flame_boxes import flames_in
from glviewer.viewer.timeline.paint.group_boxes import lane_box_of
from glviewer.viewer.timeline.paint.mark_boxes import MARK_SIZE
from glviewer.viewer.timeline.paint.scatter_boxes import DOT_SIZE, scatter_points
from glviewer.viewer.timeline.paint.tracks import Tracks
from glviewer.viewer.timeline.state.entries import REQUESTS, InGroup
from glviewer.viewer.timeline.state.geometry import Placed, Viewport
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.timeline.state.timeline_state import TimelineState


def hit_under_pointer(timeline: TimelineState, tracks: Tracks, scale: float) -> Hit | None:
    main, lens, areas = timeline.viewport, timeline.magnifier.viewport, timeline.areas
    if main and timeline.pointer and not timeline.drag.is_active and timeline.pointer[0] < main.box.right:
        x, y = timeline.pointer
        if any(box.top <= y < box.bottom for box in (areas.bands, areas.pinned, areas.rows)):
            return _hit_at(timeline, lens if lens and lens.box.holds(x, y) else main, x, y, scale)
        if hit := tracks.hit_at(x, y):
            return hit
    return timeline.menu[0] if timeline.menu else None


def _member_at(
    timeline: TimelineState, viewport: Viewport, placed: Placed, place: InGroup, x: float, y: float, scale: float
) -> Hit | None:
    """Under a dot of a scatter plot, or in a packed lane."""
    trace, content, member = timeline.trace, timeline.rows.grouping.content(place.head), None
    time, pixel = viewport.time_at(x + 0.5), viewport.view.span / viewport.box.width
    if place.lane >= 0:
        if (unfolded := content.unfolded) and place.lane < len(unfolded.packing):
            member = unfolded.packing.member_near(place.lane, time, int(REACH * pixel))
    elif content.band is None and (scatter := content.scatter):
        points, xs, ys = scatter_points(scatter, viewport, lane_box_of(viewport, placed), scale)
        distance = np.hypot(xs - x, ys - y)
        if distance.min(initial=np.inf) <= DOT_SIZE * scale:
            member = int(scatter.members[points[distance.argmin()]])
    if member is None:
        return None
    if place.section == REQUESTS:
        return Hit.of_request(trace, member)
    row = int(content.groups.row[member])
    lane = trace.lanes_of(row)[0]
    if content.band is None:
        return Hit(row, time, lane, spans_between(trace, lane, trace.start, trace.end + 1, 1))
    return Hit(row, time, lane, pick(trace, lane, time, pixel, drawn_spans(timeline.trace, timeline.index)))


def _hit_at(timeline: TimelineState, viewport: Viewport, x: float, y: float, scale: float) -> Hit | None:
    placed = viewport.at(y)
    if placed is None or placed.entry < 0:
        place = InGroup.of(placed.entry) if placed and x >= viewport.box.left else None
        return _member_at(timeline, viewport, placed, place, x, y, scale) if placed and place else None
    row, shape, trace, time = placed.entry, placed.shape, timeline.trace, viewport.time_at(x + 0.5)
    if x < viewport.box.left:
        return Hit(row, viewport.view.start)
    x, y, mark_size = x - viewport.box.left, y - placed.top, round(MARK_SIZE * scale)
    if y < mark_size:
        marks = visible_marks(
            trace, np.array([row], np.int32), viewport.view.columns(int(viewport.box.width)), 2 * mark_size
        )
        if len(near := marks[abs(marks["x"] - x) <= mark_size / 2]):
            return Hit(row, int(trace.instants.time[near["instant"][0]]), instant=int(near["instant"][0]))
    if shape.flames is not None and y >= shape.flames_top:
        found, depth = (
            flames_in(timeline, viewport, placed),
            (y - shape.flames_top) // (timeline.areas.sizes.nested + 1),
        )
        found = found[(found["depth"] == depth) & (found["left"] <= x) & (x < found["right"])]
        if not len(found):
            return Hit(row, time)
        columns = viewport.view.columns(max(1, int(viewport.box.width)))
        return Hit(row, time, flame=found[0], flame_extent=flame_extent(trace, row, found[0], columns))
    lane = next(lane for lane in reversed(shape.lanes) if lane.top <= y)
    if lane.number < 0:
        held = timeline.holdings.span_at(row, time) if timeline.holdings else None
        return Hit(row, time) if held is None else Hit.of_span(trace, held, row, time)
    spans = pick(
        trace, lane.number, time, viewport.view.span / viewport.box.width, drawn_spans(timeline.trace, timeline.index)
    )
    return Hit(row, time, lane.number, spans)
