"""Counts, finds and sums spans by their kind: their state and stack."""

from itertools import pairwise
from typing import Annotated, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int32, Int64, UInt8, record_type
from glviewer.core.base.gallop import count_up_to
from glviewer.core.base.jit import kernel
from glviewer.core.base.parallel import cores, on_every_core
from glviewer.core.index import overlaps
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import GAP, MAX_STATES, WOKEN, Activity, Category, Role

# `longest` is a span. `next` chains the kinds that share a stack, counting from 1.
KIND = record_type(total="i8", count="i8", most="i8", longest="i4", stack="i4", next="i4", state="u1")
_LEAST_FOR_A_CORE = 1 << 20  # spans; fewer take less time than starting a thread


class _Spans(NamedTuple):
    start: Int64
    state: UInt8
    flags: UInt8
    stack: Int32


class Census(NamedTuple):
    """How many spans there are."""

    by_state: Array
    by_stack: Array  # whose own it is
    by_waker_stack: Array


class Sums(NamedTuple):
    kinds: Array  # KIND
    rows: Array  # those that have any time
    by_row: Array  # nanoseconds as [activity, place in `rows`]


def _columns(trace: Trace) -> _Spans:
    return _Spans(trace.spans.start, trace.spans.state, trace.spans.flags, trace.spans.stack)


def _parts(trace: Trace) -> list[tuple[int, int]]:
    """A range of spans for each core."""
    count = len(trace.spans.start)
    return list(pairwise(np.linspace(0, count, min(count // _LEAST_FOR_A_CORE + 1, cores()) + 1, dtype=int).tolist()))


def census(trace: Trace) -> Census:
    """For `trace.derived`."""
    counted = []

    def count(part: tuple[int, int]) -> None:
        by_state, by_stack = np.zeros(MAX_STATES, np.int64), np.zeros((2, len(trace.stacks)), np.int64)
        _count(_columns(trace), *part, by_state, by_stack)
        counted.append((by_state, *by_stack))

    on_every_core(count, _parts(trace))
    return Census(*(np.sum(each, axis=0) for each in zip(*counted, strict=True)))


def mark_spans(
    trace: Trace,
    mask: Array,
    rows: Array,
    states: Array | None = None,
    stacks: Array | None = None,
    waker_stacks: Array | None = None,
) -> int:
    """Set `mask` for the spans that belong to one of `rows`, or have one of the states or stacks. All are masks.

    Returns how many spans of other rows are set afterwards.
    """
    by_stack = np.zeros((2, len(trace.stacks)), np.bool_)
    by_stack[0], by_stack[1] = (False if each is None else each for each in (stacks, waker_stacks))
    by_state, others = np.zeros(MAX_STATES, np.bool_) if states is None else states, []
    on_every_core(
        lambda part: others.append(
            _mark(_columns(trace), trace.rows.first_span, *part, rows, by_state, by_stack, mask)
        ),
        _parts(trace),
    )
    return sum(others)


def extents_of(trace: Trace, spans: Array) -> tuple[Array, Array]:
    return trace.spans.start[spans], trace.spans.start[spans + 1]


def is_distinctive(trace: Trace, span: int) -> bool:
    """Whether more than its colour tells it from other spans: a stack, or a name."""
    return bool(trace.spans.stack[span]) or trace.state_of(span).category == Category.REGION


def are_similar(trace: Trace, spans: Array, span: int) -> Array:
    """Which of `spans` have the state and stack of `span`; or the name, if it draws a region or task."""
    found = trace.spans.state[spans] == trace.spans.state[span]
    if trace.state_of(span).category != Category.REGION:
        return found & (trace.spans.stack[spans] == trace.spans.stack[span])
    found[found] = _names(trace, spans[found], span) == name_of(trace, span)
    return found


def name_of(trace: Trace, span: int) -> int:
    """The string of the region or task that a span draws."""
    return int(_names(trace, np.array([span]), span)[0])


def _names(trace: Trace, spans: Array, like: int) -> Array:
    if trace.region_of(like) is not None:
        return trace.regions.name[trace.spans.link[spans]]
    return trace.rows.name[trace.rows.first_span.searchsorted(spans.astype(np.int32), "right") - 1]


def similar_spans(trace: Trace, span: int) -> Array:
    """All that `are_similar`, row by row."""
    if trace.state_of(span).category == Category.REGION:
        tasks = trace.rows_of(Role.TASK)
        is_task = trace.region_of(span) is None
        drawn = trace.rows.first_span[tasks.start : tasks.stop] if is_task else overlaps.region_spans(trace)
        return drawn[are_similar(trace, drawn, span)].astype(np.int32)
    found = {}

    def find(part: tuple[int, int]) -> None:
        room = np.empty(part[1] - part[0], np.int32)  # Only what is written takes memory.
        found[part] = room[: _select(_columns(trace), *part, span, room)]

    on_every_core(find, _parts(trace))
    return np.concatenate([found[part] for part in sorted(found)])


def sum_by_kind(trace: Trace, scope: Scope) -> Sums:
    """The time within the scope of its actors, and of what its other rows do themselves, such as collecting.

    A span that was woken counts under the stack at which its actor had stopped.
    """
    rows = np.array(trace.rows_of(Role.ACTOR), np.int64) if scope.rows is None else np.flatnonzero(scope.rows)
    rows = rows[trace.lanes.first[trace.rows.first_lane[rows]] < len(trace.spans.start)]  # The rest host others' spans.
    lanes, actors = trace.rows.first_lane[rows], trace.rows_of(Role.ACTOR)
    is_drawn = ~np.isin(trace.category_of_state, (Category.NONE, Category.REGION))
    counts = np.array([is_drawn & (trace.activity_of_state == Activity.NONE), is_drawn])
    is_actor = ((rows >= actors.start) & (rows < actors.stop)).view(np.uint8)
    wanted = np.zeros(0, np.bool_) if scope.spans is None else scope.spans
    chosen = _Chosen(
        trace.lanes.first[lanes], trace.lanes.stop[lanes], is_actor, counts, wanted, scope.start, scope.end
    )
    room = len(trace.stacks) + MAX_STATES
    while True:
        kinds, by_row = np.zeros(room, KIND), np.zeros((len(Activity), len(rows)), np.int64)
        heads = np.zeros(len(trace.stacks), np.int32)
        if (used := _sum(_columns(trace), chosen, trace.activity_of_state, heads, kinds, by_row)) >= 0:
            has_time = by_row.any(axis=0)
            return Sums(kinds[:used], rows[has_time].astype(np.int32), by_row[:, has_time])
        room *= 4


class _Chosen(NamedTuple):
    first: Int32  # of each lane
    stop: Int32
    is_actor: UInt8
    counts: Annotated[Bools, "2D"]  # [is_actor, state]
    spans: Bools  # empty for all
    start: int
    end: int


@kernel
def _count(spans: _Spans, first: int, stop: int, by_state: Int64, by_stack: Annotated[Int64, "2D"]) -> None:
    for span in range(np.uint64(first), np.uint64(stop)):
        state, stack = spans.state[span], np.uint64(spans.stack[span])
        by_state[state] += 1
        if stack and state != GAP:
            by_stack[np.uint64(spans.flags[span] & WOKEN != 0), stack] += 1


@kernel
def _mark(
    spans: _Spans,
    first_span: Int32,
    first: int,
    stop: int,
    rows: Bools,
    by_state: Bools,
    by_stack: Annotated[Bools, "2D"],
    mask: Bools,
) -> int:
    others = 0
    for row in range(max(count_up_to(first_span, 0, len(first_span), first) - 1, 0), len(rows)):
        if first_span[row] >= stop:
            break
        own = range(np.uint64(max(first_span[row], first)), np.uint64(min(first_span[row + 1], stop)))
        if rows[row]:
            for span in own:
                mask[span] = spans.state[span] != GAP
            continue
        for span in own:
            state, is_woken = spans.state[span], np.uint64(spans.flags[span] & WOKEN != 0)
            is_set = (mask[span] | by_state[state] | by_stack[is_woken, np.uint64(spans.stack[span])]) & (state != GAP)
            mask[span] = is_set
            others += is_set
    return others


@kernel
def _select(spans: _Spans, first: int, stop: int, like: int, found: Int32) -> int:
    state, stack, count = spans.state[like], spans.stack[like], 0
    for span in range(np.uint64(first), np.uint64(stop)):
        if spans.state[span] == state and spans.stack[span] == stack:
            found[count] = span
            count += 1
    return count


@kernel
def _sum(
    spans: _Spans,
    chosen: _Chosen,
    activity: UInt8,
    heads: Int32,
    kinds: Annotated[Array, KIND],
    by_row: Annotated[Int64, "2D"],
) -> int:
    """Returns how many kinds there are, or -1 if they do not fit."""
    used = 0
    for lane in range(len(chosen.first)):
        first, stop = chosen.first[lane] + 0, chosen.stop[lane] + 0
        for span in range(max(count_up_to(spans.start, first, stop, chosen.start) - 1, first), stop):
            if spans.start[span] >= chosen.end:
                break
            state, stack = spans.state[span], spans.stack[span]
            time = min(spans.start[span + 1], chosen.end) - max(spans.start[span], chosen.start)
            if time <= 0 or not chosen.counts[chosen.is_actor[lane], state]:
                continue
            if len(chosen.spans) and not chosen.spans[span]:
                continue
            if spans.flags[span] & WOKEN:
                stack = spans.stack[span - 1] if span > first and not spans.flags[span - 1] & WOKEN else 0
            at = heads[stack] + 0
            while at and kinds[at - 1]["state"] != state:
                at = kinds[at - 1]["next"] + 0
            if not at:
                if used == len(kinds):
                    return -1
                kinds[used]["state"], kinds[used]["stack"], kinds[used]["next"] = state, stack, heads[stack]
                at = used = used + 1
                heads[stack] = at
            kind = kinds[at - 1]
            kind["total"] += time
            kind["count"] += 1
            if time > kind["most"]:
                kind["most"], kind["longest"] = time, span
            by_row[activity[state], lane] += time
    return used
