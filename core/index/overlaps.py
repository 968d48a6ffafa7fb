"""Relates stretches of time to the spans that they overlap.

Both are half-open, so those that only touch do not overlap. One with no length counts as one nanosecond.
"""

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int32, Int64, UInt8
from glviewer.core.base.indexing import runs
from glviewer.core.base.jit import helper, kernel
from glviewer.core.model.cursor import Cursor, about_kind, read_slot, span_in_slot
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import GAP, LaneKind

_Lanes = tuple[Int32, Int64, Int64, UInt8, Cursor]


def region_spans(trace: Trace) -> Array:
    """The spans that draw regions. Their links say which."""
    return trace.derived(_region_spans)


def _region_spans(trace: Trace) -> Array:
    lanes = np.flatnonzero(trace.lanes.kind == LaneKind.REGIONS)
    first = trace.lanes.first[lanes]
    sizes = np.where(first < len(trace.spans), trace.lanes.stop[lanes] - first, 0)
    spans = runs(first, sizes)
    return spans[trace.spans.state[spans] != GAP]


def _lanes(trace: Trace) -> _Lanes:
    lanes, spans = trace.lanes, trace.spans
    return trace.rows.first_lane, lanes.first, lanes.stop, lanes.kind, spans.cursor()


def mark(trace: Trace, rows: Array, start: Array, end: Array, spans: Array) -> None:
    """Set `spans` for the states that each row has from `start` to `end`. Quickest if sorted by row, then start."""
    _mark(_lanes(trace), rows, start, end, spans)


def holding(trace: Trace, rows: Array, start: Array, end: Array, spans: Array) -> Array:
    """For each row, whether one of its states from `start` to `end` is set in `spans`."""
    found = np.zeros(len(rows), bool)
    _find(_lanes(trace), rows, start, end, spans, found)
    return found


def rows_showing(trace: Trace, spans: Array) -> Array:
    """For each row, whether it owns or hosts a span that is set in `spans`."""
    found = np.zeros(len(trace.rows.id), bool)
    _find_rows(_lanes(trace), spans, found)
    return found


@helper
def _first_reaching(cursor: Cursor, low: int, high: int, time: int) -> int:
    """The first slot whose span starts at `time` or ends after it."""
    while low < high:
        middle = (low + high) >> 1
        _, start, end, _ = read_slot(cursor, middle)
        if end > time or start >= time:
            high = middle
        else:
            low = middle + 1
    return low


@kernel
def _mark(lanes: _Lanes, rows: Int32, start: Int64, end: Int64, spans: Bools) -> None:
    first_lane, first, stop, kind, cursor = lanes
    done_from = done_until = 0
    for index in range(len(rows)):
        row = rows[index]
        begin = start[index]
        until = max(end[index], start[index] + 1)
        if index and row == rows[index - 1] and done_from <= begin <= done_until:
            begin = done_until  # Nested stretches would otherwise mark the same spans again and again.
        else:
            done_from = done_until = begin
        if row < 0 or begin >= until:
            continue
        done_until = until
        for lane in range(first_lane[row], first_lane[row + 1]):
            if kind[lane] == LaneKind.REGIONS:
                break
            for slot in range(_first_reaching(cursor, first[lane], stop[lane], begin), stop[lane]):
                span, since, _, its_kind = read_slot(cursor, slot)
                if since >= until:
                    break
                spans[span] = about_kind(cursor, its_kind).state != GAP


@kernel
def _find(lanes: _Lanes, rows: Int32, start: Int64, end: Int64, spans: Bools, found: Bools) -> None:
    first_lane, first, stop, kind, cursor = lanes
    for index in range(len(rows)):
        row = rows[index]
        until = max(end[index], start[index] + 1)
        if row < 0:
            continue
        for lane in range(first_lane[row], first_lane[row + 1]):
            if kind[lane] == LaneKind.REGIONS:
                break
            for slot in range(_first_reaching(cursor, first[lane], stop[lane], start[index]), stop[lane]):
                span, since, _, _ = read_slot(cursor, slot)
                if found[index] or since >= until:
                    break
                found[index] = spans[span]


@kernel
def _find_rows(lanes: _Lanes, spans: Bools, found: Bools) -> None:
    first_lane, first, stop, _, cursor = lanes
    for row in range(len(found)):
        for lane in range(first_lane[row], first_lane[row + 1]):
            for slot in range(first[lane], stop[lane]):
                if spans[span_in_slot(cursor, slot)]:
                    found[row] = True
                    break
