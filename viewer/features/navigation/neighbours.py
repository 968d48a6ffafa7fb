"""What lies next to the selection, in time or on screen."""

import numpy as np

from glviewer.core.draw.category_index import drawn_spans
from glviewer.core.draw.picking import next_span, span_at
from glviewer.core.index.span_kinds import extents_of
from glviewer.core.index.wakeups import woken_by
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Activity, InstantKind, LaneKind, Role
from glviewer.viewer.timeline.state.area import line_number
from glviewer.viewer.timeline.state.entries import REQUESTS, InGroup
from glviewer.viewer.timeline.state.following import line_of
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.timeline.state.timeline_state import TimelineState

_MOST_LINES_PASSED = 10_000  # Shared lanes with nothing in view. So many take some tens of milliseconds.


def in_time(timeline: TimelineState, hit: Hit, forward: bool) -> Hit | None:
    """The next or previous span of its lane, mark of its row, or task or request of its name."""
    trace, view = timeline.trace, timeline.camera.target
    if hit.instant is not None:
        own = trace.instants_of(hit.row)
        others = np.arange(hit.instant + 1, own.stop) if forward else np.arange(own.start, hit.instant)[::-1]
        drawn = others[trace.instants.kind[others] != InstantKind.DETAIL]
        return Hit(hit.row, int(trace.instants.time[drawn[0]]), instant=int(drawn[0])) if len(drawn) else None
    if hit.request is not None or hit.row in trace.rows_of(Role.TASK):
        return _of_same_name(timeline, hit, forward)
    lane = hit.lane if len(hit.spans) else trace.lanes_of(hit.row)[0]
    if hit.is_more_than_a_row:
        time = hit.extent(trace)[forward]
    elif (span := _nearest(timeline, lane, min(max(hit.time, view.start), view.end))) is not None:
        return _on_lane(trace, hit.row, lane, span)
    else:
        time = view.start if forward else view.end
    span = next_span(trace, lane, time, forward, drawn_spans(timeline.trace, timeline.index))
    return None if span is None else _on_lane(trace, hit.row, lane, span)


def _on_lane(trace: Trace, row: int, lane: int, span: int, time: int | None = None) -> Hit:
    return Hit(row, trace.extent_of(span)[0] if time is None else time, lane, np.array([span], np.int64))


def _of_same_name(timeline: TimelineState, hit: Hit, forward: bool) -> Hit | None:
    trace, section = timeline.trace, REQUESTS if hit.request is not None else int(timeline.trace.rows.kind[hit.row])
    if not (groups := timeline.rows.grouping.groups.get(section)):
        return None
    own = hit.row - trace.rows_of(Role.TASK).start if hit.request is None else hit.request
    members = groups.members(int(groups.group[own]))
    if (passing := timeline.filter.rows) is not None:
        members = members[passing[groups.row[members]] | (members == own)]
    members = members[groups.extents(members)[0].argsort(kind="stable")]
    place = int((members == own).argmax()) + (1 if forward else -1)
    if not 0 <= place < len(members):
        return None
    if section == REQUESTS:
        return Hit.of_request(trace, int(members[place]))
    return Hit.of_span(trace, int(trace.rows.first_span[groups.row[members[place]]]))


def on_screen(timeline: TimelineState, hit: Hit, down: bool) -> Hit | None:
    """What the line above or below shows at the same time, or else nearest to it in view."""
    trace, rows, view, step = timeline.trace, timeline.rows, timeline.camera.target, 1 if down else -1
    time = hit.time
    if not view.start <= time < view.end or (len(hit.spans) and time == hit.extent(trace)[0]):
        start, end = np.clip(hit.extent(trace), view.start, view.end).tolist()
        time = (start + end) // 2
    is_region, lane = len(hit.spans) and trace.lanes.kind[hit.lane] == LaneKind.REGIONS, hit.lane + step
    if is_region and lane in trace.lanes_of(hit.row) and (span := span_at(trace, lane, time)) is not None:
        return _on_lane(trace, hit.row, lane, span, time)
    fixed, entry = rows.bands + rows.pinned, line_of(timeline, hit)
    own = line_number(rows, hit.row if entry is None else entry)
    for number in range(own + step, len(fixed) + len(rows.entries) if down else -1, step)[:_MOST_LINES_PASSED]:
        entry = fixed[number] if number < len(fixed) else int(rows.entries[number - len(fixed)])
        if found := _on_row(timeline, entry, time) if entry >= 0 else _on_shared_lane(timeline, entry, time):
            return found
    return None


def _on_row(timeline: TimelineState, row: int, time: int) -> Hit:
    lane = timeline.trace.lanes_of(row)[0]
    span = _nearest(timeline, lane, time)
    return Hit(row, time) if span is None else _on_lane(timeline.trace, row, lane, span, time)


def _on_shared_lane(timeline: TimelineState, entry: int, time: int) -> Hit | None:
    if not (place := InGroup.of(entry)) or place.lane < 0:
        return None
    content, view = timeline.rows.grouping.content(entry), timeline.camera.target
    member = content.unfolded and content.unfolded.packing.member_near(place.lane, time, int(view.span))
    if member is None:
        return None
    start, end = (int(times[0]) for times in content.groups.extents(np.array([member])))
    if end <= view.start or start >= view.end:
        return None
    if place.section == REQUESTS:
        return Hit.of_request(timeline.trace, member)
    return _on_row(timeline, int(content.groups.row[member]), time)


def _nearest(timeline: TimelineState, lane: int, time: int) -> int | None:
    """Of the spans that are drawn in view."""
    trace, view, drawn = timeline.trace, timeline.camera.target, drawn_spans(timeline.trace, timeline.index)
    if (span := span_at(trace, lane, time)) is not None and drawn[span]:
        return span
    near = {}
    for forward in (False, True):
        if (span := next_span(trace, lane, time, forward, drawn)) is not None:
            start, end = trace.extent_of(span)
            if start < view.end and end > view.start:
                near[span] = max(start - time, time - end)
    return min(near, key=near.__getitem__, default=None)


def can_wake(trace: Trace, hit: Hit) -> bool:
    span = hit.span
    is_run = span is not None and trace.state_of(span).activity == Activity.RUNNING
    return span is not None and is_run and trace.owner_of(span) in trace.rows_of(Role.ACTOR)


def woken(trace: Trace, hit: Hit) -> Hit | None:
    """The first span that it made runnable from `hit.time` on, or else the last before. It reads every span."""
    if hit.span is None or not can_wake(trace, hit):
        return None
    spans = woken_by(trace, trace.owner_of(hit.span))
    times, (start, end) = extents_of(trace, spans)[0], trace.extent_of(hit.span)
    inside = (times >= start) & (times <= end)
    spans, times = spans[inside], times[inside]
    return (
        Hit.of_span(trace, int(spans[min(int(times.searchsorted(hit.time)), len(spans) - 1)])) if len(spans) else None
    )
