"""The selection, the range and the area as JSON data. They go by names and times, which outlast any numbering."""

from typing import Any

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.draw.picking import spans_between
from glviewer.core.index.requests import request_at, requests_of
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW
from glviewer.viewer.timeline.state.area import Area
from glviewer.viewer.timeline.state.entries import REQUESTS, header_of
from glviewer.viewer.timeline.state.entry_names import finder, name_of
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.timeline.state.timeline_state import TimelineState

_MOST_SPANS_SELECTED = 1 << 20


def checked_time(value: Any) -> int:
    return max(-(2**60), min(int(value), 2**60))


def save(timeline: TimelineState) -> dict[str, Any]:
    times = timeline.range and {"start_ns": timeline.range[0], "end_ns": timeline.range[1]}
    return {
        "selection": timeline.selection and _save_hit(timeline.trace, timeline.selection),
        "range": times,
        "area": timeline.area and _save_area(timeline, timeline.area),
    }


def restore(timeline: TimelineState, state: dict[str, Any]) -> None:
    timeline.selection = _restore_hit(timeline, state["selection"]) if state.get("selection") else None
    times, area = state.get("range"), _restore_area(timeline, state["area"]) if state.get("area") else None
    chosen = (checked_time(times["start_ns"]), checked_time(times["end_ns"])) if times else None
    timeline.select_range(chosen, area, announce=False)


def _save_hit(trace: Trace, hit: Hit) -> dict[str, Any]:
    saved: dict[str, Any] = {"row": trace.row_name(hit.row), "time_ns": int(hit.time)}
    if hit.instant is not None:
        return saved | {"instant": int(trace.instants.kind[hit.instant])}
    if hit.request is not None:
        return saved | {"request": True}
    if len(hit.spans):
        start, end = hit.extent(trace)
        saved |= {"lane": int(hit.lane - trace.lanes_of(hit.row).start), "start_ns": start, "end_ns": end}
        return saved | {"merged": hit.span is None}
    return saved


def _restore_hit(timeline: TimelineState, saved: dict[str, Any]) -> Hit | None:
    trace, time = timeline.trace, checked_time(saved["time_ns"])
    if (row := trace.find_row(saved["row"])) == NO_ROW:
        return None
    if "instant" in saved:
        own = trace.instants_of(row)
        here = slice(own.start, own.stop)
        same = (trace.instants.time[here] == time) & (trace.instants.kind[here] == int(saved["instant"]))
        return Hit(row, time, instant=own.start + int(same.argmax())) if same.any() else Hit(row)
    if saved.get("request") and _may_find_requests(timeline) and (request := request_at(trace, row, time)) is not None:
        return Hit.of_request(trace, request)
    if not 0 <= (place := int(saved.get("lane", -1))) < len(trace.lanes_of(row)):
        return Hit(row, time)
    lane, most = trace.lanes_of(row)[place], _MOST_SPANS_SELECTED if saved.get("merged") else 1
    spans = spans_between(trace, lane, checked_time(saved["start_ns"]), checked_time(saved["end_ns"]), most)
    return Hit(row, time, lane, spans.astype(np.int64))


def _may_find_requests(timeline: TimelineState) -> bool:
    """A trace that is soon replaced again is not worth the wait."""
    return REQUESTS in timeline.rows.grouping.groups or timeline.rows.grouping.lacks_requests


def _as_text(numbers: Array) -> str:
    """A saved file may have only so many commas."""
    return " ".join(map(str, numbers.tolist()))


def _save_area(timeline: TimelineState, area: Area) -> dict[str, Any]:
    trace, ids = timeline.trace, {}
    for kind, rows in zip(trace.row_kinds, trace.rows_by_kind, strict=True):
        if (chosen := area.rows[rows.start : rows.stop]).any():
            ids[kind.prefix] = _as_text(trace.rows.id[rows.start : rows.stop][chosen])
    starts = _as_text(requests_of(trace).start[area.requests]) if len(area.requests) else ""
    ends = [name_of(trace, timeline.rows, entry) for entry in area.ends]
    return {"rows": ids, "requests": starts, "ends": ends, "heights": area.heights}


def _restore_area(timeline: TimelineState, saved: dict[str, Any]) -> Area:
    trace, find = timeline.trace, finder(timeline.trace, timeline.rows)
    mask, requests = np.zeros(len(trace.rows.id), np.bool_), np.zeros(0, np.int64)
    for kind, rows in zip(trace.row_kinds, trace.rows_by_kind, strict=True):
        ids = np.array(saved["rows"].get(kind.prefix, "").split(), np.int64)
        mask[rows.start : rows.stop] = np.isin(trace.rows.id[rows.start : rows.stop], ids)
    if saved.get("requests") and _may_find_requests(timeline):
        requests = np.flatnonzero(np.isin(requests_of(trace).start, np.array(saved["requests"].split(), np.int64)))
    first, last = (header_of(REQUESTS) if (entry := find(name)) is None else entry for name in saved["ends"])
    low, high = map(float, saved.get("heights") or (0, 0))
    return Area(mask, requests, (first, last), (low, high) if low < high else None)
