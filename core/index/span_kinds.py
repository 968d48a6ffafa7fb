"""Counts, finds and sums spans by their kind: their state and stack."""

from itertools import pairwise
from typing import Annotated, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int32, Int64, UInt8, index_type, joined_parts, record_type
from glviewer.core.base.gallop import count_up_to
from glviewer.core.base.indexing import summed
from glviewer.core.base.jit import kernel
from glviewer.core.base.parallel import cores, on_every_core
from glviewer.core.index import overlaps
from glviewer.core.model.cursor import (
    Cursor,
    about_kind,
    first_starting_after,
    kind_in,
    kind_of,
    read_span,
    run_from,
    start_of,
)
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import GAP, MAX_STATES, WOKEN, Activity, Category, Role

# `longest` is a span. `next` chains the kinds that share a stack, counting from 1.
KIND = record_type(total="i8", count="i8", most="i8", longest="i8", stack="i4", next="i4", state="u1")
_LEAST_FOR_A_CORE = 1 << 20  # spans; fewer take less time than starting a thread


class Census(NamedTuple):
    """How many spans there are."""

    by_state: Array
    by_stack: Array  # whose own it is
    by_waker_stack: Array


class Sums(NamedTuple):
    kinds: Array  # KIND
    rows: Array  # those that have any time
    by_row: Array  # nanoseconds as [activity, place in `rows`]


def _parts(trace: Trace) -> list[tuple[int, int]]:
    """A range of spans for each core."""
    count = len(trace.spans)
    return list(pairwise(np.linspace(0, count, min(count // _LEAST_FOR_A_CORE + 1, cores()) + 1, dtype=int).tolist()))


def census(trace: Trace) -> Census:
    """For `trace.derived`."""
    kinds, counted = trace.spans.kinds, []

    def count(part: tuple[int, int]) -> None:
        counted.append(counts := np.zeros(len(kinds), np.int64))
        _count(trace.spans.cursor(), *part, counts)

    on_every_core(count, _parts(trace))
    by_kind = np.sum(counted, axis=0)
    with_stack = by_kind * ((kinds["stack"] != 0) & (kinds["state"] != GAP))
    is_woken = kinds["flags"] & WOKEN != 0
    by_stack = (summed(kinds["stack"], with_stack * whose, len(trace.stacks)) for whose in (~is_woken, is_woken))
    return Census(summed(kinds["state"], by_kind, MAX_STATES), *by_stack)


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
    kinds, others = trace.spans.kinds, []
    is_woken = kinds["flags"] & WOKEN != 0
    is_chosen = np.zeros(len(kinds), bool)
    for chosen, field, where in (
        (states, "state", True),
        (stacks, "stack", ~is_woken),
        (waker_stacks, "stack", is_woken),
    ):
        if chosen is not None:
            is_chosen |= chosen[kinds[field]] & where
    of_kinds = is_chosen, kinds["state"] != GAP
    on_every_core(
        lambda part: others.append(_mark(trace.spans.cursor(), trace.rows.first_span, *part, rows, *of_kinds, mask)),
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
    return trace.rows.name[trace.rows.first_span.searchsorted(spans, "right") - 1]


def similar_spans(trace: Trace, span: int) -> Array:
    """All that `are_similar`, row by row."""
    if trace.state_of(span).category == Category.REGION:
        tasks = trace.rows_of(Role.TASK)
        is_task = trace.region_of(span) is None
        drawn = trace.rows.first_span[tasks.start : tasks.stop] if is_task else overlaps.region_spans(trace)
        return drawn[are_similar(trace, drawn, span)]
    spans = trace.spans
    is_alike = (spans.kinds["state"] == spans.state[span]) & (spans.kinds["stack"] == spans.stack[span])
    return joined_parts(spans.in_parts_where(is_alike), index_type(len(spans)))


def sum_by_kind(trace: Trace, scope: Scope) -> Sums:
    """The time within the scope of its actors, and of what its other rows do themselves, such as collecting.

    A span that was woken counts under the stack at which its actor had stopped.
    """
    rows = np.array(trace.rows_of(Role.ACTOR), np.int64) if scope.rows is None else np.flatnonzero(scope.rows)
    rows = rows[trace.lanes.first[trace.rows.first_lane[rows]] < len(trace.spans)]  # The rest host others' spans.
    lanes = trace.rows.first_lane[rows]
    actors = trace.rows_of(Role.ACTOR)
    is_drawn = ~np.isin(trace.category_of_state, (Category.NONE, Category.REGION))
    counts = np.array([is_drawn & (trace.activity_of_state == Activity.NONE), is_drawn])
    is_actor = ((rows >= actors.start) & (rows < actors.stop)).view(np.uint8)
    wanted = np.zeros(0, np.bool_) if scope.spans is None else scope.spans
    chosen = _Chosen(
        trace.lanes.first[lanes], trace.lanes.stop[lanes], is_actor, counts, wanted, scope.start, scope.end
    )
    room = len(trace.stacks) + MAX_STATES
    while True:
        kinds = np.zeros(room, KIND)
        by_row = np.zeros((len(Activity), len(rows)), np.int64)
        heads = np.zeros(len(trace.stacks), np.int32)
        if (used := _sum(trace.spans.cursor(), chosen, trace.activity_of_state, heads, kinds, by_row)) >= 0:
            has_time = by_row.any(axis=0)
            return Sums(kinds[:used], rows[has_time].astype(np.int32), by_row[:, has_time])
        room *= 4


class _Chosen(NamedTuple):
    first: Int64  # of each lane
    stop: Int64
    is_actor: UInt8
    counts: Annotated[Bools, "2D"]  # [is_actor, state]
    spans: Bools  # empty for all
    start: int
    end: int


@kernel
def _count(spans: Cursor, first: int, stop: int, counts: Int64) -> None:
    while first < stop:
        run = run_from(spans, first)
        for index in range(min(run.size, stop - first)):
            counts[np.uint64(kind_in(run, index))] += 1
        first += run.size


@kernel
def _mark(
    spans: Cursor, first_span: Int64, first: int, stop: int, rows: Bools, is_chosen: Bools, is_drawn: Bools, mask: Bools
) -> int:
    others = 0
    for row in range(max(count_up_to(first_span, 0, len(first_span), first) - 1, 0), len(rows)):
        span = max(first_span[row], first)
        row_stop = min(first_span[row + 1], stop)
        if span >= stop:
            break
        while span < row_stop:
            run = run_from(spans, span)
            part = mask[span : min(span + run.size, row_stop)]
            for index in range(len(part)):
                kind = np.uint64(kind_in(run, index))
                part[index] = (part[index] | is_chosen[kind] | rows[row]) & is_drawn[kind]
                others += part[index] & (not rows[row])
            span += len(part)
    return others


@kernel
def _sum(
    spans: Cursor,
    chosen: _Chosen,
    activity: UInt8,
    heads: Int32,
    kinds: Annotated[Array, KIND],
    by_row: Annotated[Int64, "2D"],
) -> int:
    """Returns how many kinds there are, or -1 if they do not fit."""
    used = 0
    for lane in range(len(chosen.first)):
        first = chosen.first[lane] + 0
        stop = chosen.stop[lane] + 0
        is_from_first = first == stop or start_of(spans, first) >= chosen.start
        for span in range(first if is_from_first else first_starting_after(spans, first, stop, chosen.start) - 1, stop):
            start, end, about = read_span(spans, span)
            if start >= chosen.end:
                break
            state = about.state
            stack = about.stack
            time = min(end, chosen.end) - max(start, chosen.start)
            if time <= 0 or not chosen.counts[chosen.is_actor[lane], state]:
                continue
            if len(chosen.spans) and not chosen.spans[span]:
                continue
            if about.flags & WOKEN:
                before = about_kind(spans, kind_of(spans, span - 1))
                stack = before.stack if span > first and not before.flags & WOKEN else 0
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
