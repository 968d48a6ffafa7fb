"""Relates stretches of time to the spans that they overlap.

Both are half-open, so those that only touch do not overlap. One with no length counts as one nanosecond.
"""

import numpy as np

from glviewer.core.arrays import Array, offsets_of, side_by_side
from glviewer.core.jit import helper, kernel
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import GAP, LaneKind


def region_spans(trace: Trace) -> Array:
    """The spans that draw regions. Their links say which."""
    return trace.derived(_region_spans)


def _region_spans(trace: Trace) -> Array:
    lanes = np.flatnonzero(trace.lanes.kind == LaneKind.REGIONS)
    first = trace.lanes.first[lanes]
    sizes = np.where(first < len(trace.spans.start), trace.lanes.stop[lanes] - first, 0)
    offsets = offsets_of(sizes)
    spans = np.arange(offsets[-1], dtype=np.int32) + np.repeat(first - offsets[:-1], sizes)
    return spans[trace.spans.state[spans] != GAP]


def _lanes(trace: Trace) -> tuple[Array, ...]:
    lanes, spans = trace.lanes, trace.spans
    return trace.rows.first_lane, lanes.first, lanes.stop, lanes.kind, lanes.hosted, spans.start, spans.state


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


class Coverage:
    """The time that some spans cover, as sorted stretches that lie apart."""

    def __init__(self, trace: Trace, spans: Array) -> None:
        opens, closes = np.empty((2, np.count_nonzero(spans) + 1), np.int64)
        count = _collect(trace.spans.start, spans, opens, closes)
        opens, closes = opens[:count], closes[:count]
        side_by_side(
            opens.sort, closes.sort
        )  # Which end belongs to which start makes no difference to what is covered.
        apart = np.ones(count + 1, bool)
        apart[1:-1] = opens[1:] > closes[:-1]
        self._opens, self._closes = opens[apart[:-1]], closes[apart[1:]]
        # For each slice of time, the first stretch that closes after it begins. It shortens each search to a few steps.
        self._shift = (trace.end // (len(self._opens) + 1)).bit_length()
        self._guide = np.searchsorted(self._closes, np.arange((trace.end >> self._shift) + 2) << self._shift, "right")

    def overlaps(self, start: Array, end: Array) -> Array:
        """The times must lie in the trace."""
        found = np.empty(len(start), bool)
        _overlap(start, end, self._opens, self._closes, self._guide, self._shift, found)
        return found


@helper
def _span_at(hosted: Array, times: Array, slot: int) -> int:
    return slot if slot < len(times) else hosted[slot - len(times)]


@helper
def _first_reaching(hosted: Array, times: Array, low: int, high: int, time: int) -> int:
    """The first slot whose span starts at `time` or ends after it."""
    while low < high:
        middle = (low + high) >> 1
        span = _span_at(hosted, times, middle)
        if times[span + 1] > time or times[span] >= time:
            high = middle
        else:
            low = middle + 1
    return low


@kernel
def _mark(lanes: tuple[Array, ...], rows: Array, start: Array, end: Array, spans: Array) -> None:
    first_lane, first, stop, kind, hosted, times, state = lanes
    done_from = done_until = 0
    for index in range(len(rows)):
        row, begin, until = rows[index], start[index], max(end[index], start[index] + 1)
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
            for slot in range(_first_reaching(hosted, times, first[lane], stop[lane], begin), stop[lane]):
                span = _span_at(hosted, times, slot)
                if times[span] >= until:
                    break
                spans[span] = state[span] != GAP


@kernel
def _find(lanes: tuple[Array, ...], rows: Array, start: Array, end: Array, spans: Array, found: Array) -> None:
    first_lane, first, stop, kind, hosted, times, _ = lanes
    for index in range(len(rows)):
        row, until = rows[index], max(end[index], start[index] + 1)
        if row < 0:
            continue
        for lane in range(first_lane[row], first_lane[row + 1]):
            if kind[lane] == LaneKind.REGIONS:
                break
            for slot in range(_first_reaching(hosted, times, first[lane], stop[lane], start[index]), stop[lane]):
                span = _span_at(hosted, times, slot)
                if found[index] or times[span] >= until:
                    break
                found[index] = spans[span]


@kernel
def _find_rows(lanes: tuple[Array, ...], spans: Array, found: Array) -> None:
    first_lane, first, stop, _, hosted, times, _ = lanes
    for row in range(len(found)):
        for lane in range(first_lane[row], first_lane[row + 1]):
            for slot in range(first[lane], stop[lane]):
                if spans[_span_at(hosted, times, slot)]:
                    found[row] = True
                    break


@kernel
def _collect(times: Array, spans: Array, opens: Array, closes: Array) -> int:
    count = 0
    for span in range(len(spans) - 1):
        opens[count], closes[count] = times[span], max(times[span + 1], times[span] + 1)
        count += spans[span]
    return count


@kernel
def _overlap(start: Array, end: Array, opens: Array, closes: Array, guide: Array, shift: int, found: Array) -> None:
    for index in range(len(start)):
        time = start[index]
        at, high = guide[time >> shift], guide[(time >> shift) + 1]
        while at < high:
            middle = (at + high) >> 1
            if closes[middle] > time:
                high = middle
            else:
                at = middle + 1
        found[index] = at < len(closes) and opens[at] < max(end[index], time + 1)
