"""Finds spans, and facts about many at once. A search needs no memory for the spans that it passes by."""

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int32, Int64, UInt8, in_range
from glviewer.core.base.jit import kernel
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, MAX_STATES, Category, Role

_CHUNK = 1 << 20


def _owned_by(trace: Trace, rows: range) -> range:
    return range(trace.rows.first_span[rows.start], trace.rows.first_span[rows.stop])


def owners_of(trace: Trace, spans: Array) -> Array:
    return (np.searchsorted(trace.rows.first_span, spans.astype(np.int32, copy=False), "right") - 1).astype(np.int32)


def rows_concerned(trace: Trace, spans: Array) -> Array:
    """The actor that owns each span, or else its link: on a processor, the actor that it ran."""
    owners, actors = owners_of(trace, spans), trace.rows_of(Role.ACTOR)
    return np.where(in_range(owners, actors), owners, trace.spans.link[spans])


def durations_of(trace: Trace, spans: Array) -> Array:
    return trace.spans.start[spans + 1] - trace.spans.start[spans]


def is_whole(flags: Array) -> Array:
    """Whether the trace holds both ends of each span, region or task."""
    return flags & (CUT_START | CUT_END) == 0


def spans_lasting(trace: Trace, category: Category, at_least: int = 0, role: Role = Role.ACTOR) -> Array:
    """The spans of a category that the rows of a role own, in the order of their indices."""
    spans, wanted = trace.spans, trace.category_of_state == category
    owned = _owned_by(trace, trace.rows_of(role))
    found, room = [np.zeros(0, np.int32)], np.empty(min(_CHUNK, len(owned)), np.int32)
    for first in range(owned.start, owned.stop - 1, _CHUNK):
        stop = min(first + _CHUNK, owned.stop - 1)
        found.append(room[: _select(spans.start, spans.state, wanted, at_least, first, stop, room)].copy())
    return np.concatenate(found)


def actor_time_by_state(trace: Trace) -> Array:
    """Summed over all actors. The totals of the gap and of regions mean nothing."""
    totals, owned = np.zeros(MAX_STATES, np.int64), _owned_by(trace, trace.rows_of(Role.ACTOR))
    _sum_by_state(trace.spans.start, trace.spans.state, owned.start, owned.stop - 1, totals)
    return totals


def seen_before(trace: Trace, spans: Array) -> Array:
    """For spans on main lanes: whether the same actor was in the same state, with the same stack, earlier."""
    first = trace.lanes.first[trace.rows.first_lane[owners_of(trace, spans)]]
    seen = np.zeros(len(spans), bool)
    _find_repeats(trace.spans.state, trace.spans.stack, first, spans.astype(np.int32), seen)
    return seen


@kernel
def _select(start: Int64, state: UInt8, wanted: Bools, at_least: int, first: int, stop: int, out: Int32) -> int:
    count = 0
    for span in range(first, stop):
        if wanted[state[np.uint64(span)]] and (not at_least or start[span + 1] - start[span] >= at_least):
            out[count] = span
            count += 1
    return count


@kernel
def _sum_by_state(start: Int64, state: UInt8, first: int, stop: int, totals: Int64) -> None:
    for span in range(first, stop):
        totals[state[span]] += start[span + 1] - start[span]


@kernel
def _find_repeats(state: UInt8, stack: Int32, first: Int32, spans: Int32, seen: Bools) -> None:
    for at, span in enumerate(spans):
        for earlier in range(span - 1, first[at] - 1, -1):
            if stack[earlier] == stack[span] and state[earlier] == state[span]:
                seen[at] = True
                break
