"""Orders of rows, and which rows are busy. Each takes time in proportion to the rows or spans, so run it as a job."""

from collections.abc import Callable

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int32, Int64
from glviewer.core.base.jit import kernel
from glviewer.core.draw.category_index import CategoryIndex, first_ending_after
from glviewer.core.model.cursor import Cursor, flags_of, link_of, read_slot
from glviewer.core.model.totals import time_by_activity
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, WOKEN, Activity, Category, Role


def _by_id(trace: Trace) -> Array:
    return np.arange(len(trace.rows.id))


def _by_creation(trace: Trace) -> Array:
    lanes = trace.rows.first_lane[:-1]
    first = trace.lanes.first[lanes]
    filled = np.flatnonzero(trace.lanes.stop[lanes] > first)
    times = np.full(len(lanes), trace.end)
    times[filled] = trace.spans.start[trace.spans.in_slot[first[filled]]]
    return times


def _by_cpu_time(trace: Trace) -> Array:
    return -time_by_activity(trace, range(len(trace.rows.id)), trace.start, trace.end)[Activity.RUNNING]


def _by_family(trace: Trace) -> Array:
    return _depth_first_ranks(trace.rows.parent, np.full(len(trace.rows.id), NO_ROW, np.int32))


def _by_relatedness(trace: Trace) -> Array:
    """Each actor stands under the one that woke it most, or else under its creator."""
    partner, actors = trace.rows.parent.copy(), trace.rows_of(Role.ACTOR)
    spans, scratch = trace.spans, np.zeros(len(partner), np.int32)
    _find_partners(actors.start, actors.stop, trace.rows.first_span, spans.cursor(), scratch, partner)
    parent = partner.copy()
    _break_cycles(parent, scratch)
    return _depth_first_ranks(parent, partner)


SORT_KEYS: dict[str, Callable[[Trace], Array]] = {
    "id": _by_id,
    "creation": _by_creation,
    "family": _by_family,
    "relatedness": _by_relatedness,
    "cpu": _by_cpu_time,
}


def sorted_rows(trace: Trace, key: str) -> Array:
    """All rows, still grouped by kind."""
    return np.lexsort((SORT_KEYS[key](trace), trace.rows.kind)).astype(np.int32)


def _depth_first_ranks(parent: Array, favourite: Array) -> Array:
    """Children follow their parent by ID, but its `favourite` first."""
    ranks, first_child, sibling = (np.full(len(parent), NO_ROW, np.int32) for _ in range(3))
    _rank_depth_first(parent, favourite, first_child, sibling, ranks)
    return ranks


@kernel
def _rank_depth_first(parent: Int32, favourite: Int32, first_child: Int32, sibling: Int32, ranks: Int32) -> None:
    row = NO_ROW
    for each in range(len(parent) - 1, -1, -1):
        if parent[each] == NO_ROW:
            sibling[each], row = row, each
        elif favourite[parent[each]] != each:
            sibling[each], first_child[parent[each]] = first_child[parent[each]], each
    for each in range(len(parent)):
        if parent[each] != NO_ROW and favourite[parent[each]] == each:
            sibling[each], first_child[parent[each]] = first_child[parent[each]], each
    for rank in range(len(parent)):
        ranks[row] = rank
        if first_child[row] != NO_ROW:
            row = first_child[row]
            continue
        while sibling[row] == NO_ROW and parent[row] != NO_ROW:
            row = parent[row]
        row = sibling[row]


@kernel
def _find_partners(first: int, stop: int, first_span: Int64, spans: Cursor, votes: Int32, partner: Int32) -> None:
    for row in range(first, stop):
        most, wakeups = 0, range(first_span[row] + 1, first_span[row + 1])  # The first span is its creation.
        for span in wakeups:
            waker = link_of(spans, span)
            if flags_of(spans, span) & WOKEN and waker != NO_ROW and waker != row:
                votes[waker] += 1
                if votes[waker] > most:
                    most, partner[row] = votes[waker], waker
        for span in wakeups:
            if flags_of(spans, span) & WOKEN and link_of(spans, span) != NO_ROW:
                votes[link_of(spans, span)] = 0


@kernel
def _break_cycles(parent: Int32, reached_from: Int32) -> None:
    for first in range(len(parent)):
        row = first
        while row != NO_ROW and not reached_from[row]:
            reached_from[row] = first + 1
            row = parent[row]
        if row != NO_ROW and reached_from[row] == first + 1:
            parent[row] = NO_ROW


def busy_rows(trace: Trace, index: CategoryIndex, start: int, end: int) -> Array:
    """For each row, whether it does anything but wait between `start` and `end`."""
    lanes, busy = trace.rows.first_lane[:-1], np.zeros(len(trace.rows.id), np.bool_)
    activity = trace.activity_of_state[trace.spans.kinds["state"]]
    is_busy = (activity != Activity.WAITING) & ~np.isin(index.category, (Category.NONE, Category.IDLE))
    _find_busy(index.for_a_thread(), trace.lanes.first[lanes], trace.lanes.stop[lanes], is_busy, start, end, busy)
    return busy


@kernel
def _find_busy(
    index: CategoryIndex, first: Int64, stop: Int64, is_busy: Bools, start: int, end: int, busy: Bools
) -> None:
    for row in range(len(first)):
        for slot in range(first_ending_after(index, first[row] + 0, stop[row] + 0, start, 0.0), stop[row]):
            _, since, _, kind = read_slot(index.spans, slot)
            if since >= end or is_busy[kind]:
                busy[row] = since < end
                break
