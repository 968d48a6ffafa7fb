"""The wake-up graph: each wait points at the span in which another actor ended it.

    g1  ──run──┐ wait ┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┐runnable┌──run──
    g2      ┄┄┄┄┄┄┄┄┐runnable┌───run────┴─────
                                        wakes g1

The span after a wait names the waker and the time, so an edge is a search in one lane and takes no memory. The
graph's kernels read spans only through the helpers here.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int32, Int64, UInt8, joined_parts
from glviewer.core.base.jit import helper, kernel
from glviewer.core.index.marks import has, stack_marks
from glviewer.core.model import cursor
from glviewer.core.model.cursor import Cursor
from glviewer.core.model.meanings import Mark
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, NO_ROW, WOKEN, Activity, Category, Role

NO_SPAN = -1
_LONGEST_STRIDE = 128  # slots. A hint that is further off is no help.


class Ending(IntEnum):
    """What ended a wait."""

    UNKNOWN = 0  # The runtime did, or nothing did before the trace ended.
    ACTOR = 1
    TIMER = 2


class Graph(NamedTuple):
    spans: Cursor
    first_lane: Int32  # by row
    lane_first: Int64
    lane_stop: Int64
    category: UInt8  # by state
    activity: UInt8
    runs_timer: Bools  # by stack
    first_actor: int
    stop_actor: int


def graph_of(trace: Trace) -> Graph:
    return trace.derived(_graph)._replace(spans=trace.spans.cursor())  # Threads that share a cursor slow each other.


def _graph(trace: Trace) -> Graph:
    spans = trace.spans
    lanes = trace.lanes
    actors = trace.rows_of(Role.ACTOR)
    return Graph(
        spans.cursor(),
        *(trace.rows.first_lane, lanes.first, lanes.stop),
        *(trace.category_of_state, trace.activity_of_state, has(stack_marks(trace), Mark.TIMER)),
        *(actors.start, actors.stop),
    )


def wakers_of(trace: Trace, waits: Array) -> Int32:
    """The actor that ended each wait, or NO_ROW."""
    wakers = np.empty(len(waits), np.int32)
    _find_wakers(graph_of(trace), waits.astype(np.int64, copy=False), wakers)
    return wakers


def spans_before(trace: Trace, rows: Array, times: Array) -> Int64:
    """The last span of each row that starts before its time, or NO_SPAN. It may have ended by then."""
    spans = np.empty(len(rows), np.int64)
    _find_spans(graph_of(trace), rows.astype(np.int32), times.astype(np.int64), spans)
    return spans


def spans_where(trace: Trace, states: Bools, stacks: Bools, until: int | None = None) -> Int64:
    """The actors' spans with one of these states and one of these stacks, by row and time."""
    spans, kinds = trace.spans, trace.spans.kinds
    parts = spans.in_parts_where(
        states[kinds["state"]] & stacks[kinds["stack"]], trace.spans_of(trace.rows_of(Role.ACTOR))
    )
    return joined_parts((part[spans.start[part] < until] if until else part for part in parts), np.int64)


def last_spans(trace: Trace) -> Int64:
    """Of each actor that has any."""
    actors = trace.rows_of(Role.ACTOR)
    lanes = trace.rows.first_lane[actors.start : actors.stop]
    stop = trace.lanes.stop[lanes]
    return stop[stop > trace.lanes.first[lanes]] - 1


def unfinished_spans(trace: Trace) -> Int64:
    """The actors' spans that the trace's end cuts off."""
    last = last_spans(trace)
    return last[trace.spans.flags[last] & CUT_END != 0]


def waiting_states(trace: Trace) -> Bools:
    """Those that another actor may end."""
    may_be_caused = np.isin(trace.category_of_state, (Category.LOCK, Category.CHANNEL, Category.WAIT))
    return may_be_caused & (trace.activity_of_state == Activity.WAITING)


def unfinished_waits(trace: Trace) -> Int64:
    """The waits for another actor that the trace's end cuts off."""
    last = unfinished_spans(trace)
    return last[waiting_states(trace)[trace.spans.state[last]]]


@helper
def start_of(graph: Graph, span: int) -> int:
    return cursor.start_of(graph.spans, span)


@helper
def end_of(graph: Graph, span: int) -> int:
    return cursor.end_of(graph.spans, span)


@helper
def state_of(graph: Graph, span: int) -> int:
    return cursor.state_of(graph.spans, span)


@helper
def stack_of(graph: Graph, span: int) -> int:
    return cursor.stack_of(graph.spans, span)


@helper
def link_of(graph: Graph, span: int) -> int:
    return cursor.link_of(graph.spans, span)


@helper
def flags_of(graph: Graph, span: int) -> int:
    return cursor.flags_of(graph.spans, span)


@helper
def read_span(graph: Graph, span: int) -> tuple[int, int, cursor.Kind]:
    """Its start, end and kind, in one look-up."""
    return cursor.read_span(graph.spans, span)


@helper
def category_of(graph: Graph, span: int) -> int:
    return graph.category[state_of(graph, span)]


@helper
def activity_of(graph: Graph, span: int) -> int:
    return graph.activity[state_of(graph, span)]


@helper
def first_slot(graph: Graph, row: int) -> int:
    """Of its main lane. An actor's slots are its spans."""
    return graph.lane_first[graph.first_lane[row]]


@helper
def stop_slot(graph: Graph, row: int) -> int:
    return graph.lane_stop[graph.first_lane[row]]


@helper
def span_in(graph: Graph, slot: int) -> int:
    return cursor.span_in_slot(graph.spans, slot)


@helper
def slot_before(graph: Graph, row: int, time: int, hint: int) -> int:
    """The last slot of a row that starts before `time`, or else the one before its first.

    It is quickest to find a little before the slot `hint`.
    """
    low = first_slot(graph, row) + 0
    high = stop_slot(graph, row) + 0
    probe = hint + 1
    stride = 2
    while low <= probe < high and stride <= _LONGEST_STRIDE:
        if cursor.start_of_slot(graph.spans, probe) < time:
            low = probe + 1
        else:
            high = probe
        probe -= stride
        stride = 2 * stride
    if high - low > _LONGEST_STRIDE:  # A search of the whole lane begins with the same probes, which stay in the cache.
        low = first_slot(graph, row) + 0
        high = stop_slot(graph, row) + 0
    return cursor.first_starting_after(graph.spans, low, high, time - 1) - 1


@helper
def cause_of(graph: Graph, woken: int) -> int:
    """The actor that made a span runnable, unless it only ran a timer; else NO_ROW."""
    run = cursor.run_from(graph.spans, woken)
    row = cursor.link_in(run, 0)
    kind = cursor.about_kind(graph.spans, cursor.kind_in(run, 0))
    is_known = kind.flags & WOKEN and graph.first_actor <= row < graph.stop_actor
    return row if is_known and not graph.runs_timer[kind.stack] else NO_ROW


@helper
def waits_for_actor(graph: Graph, span: int) -> bool:
    """Whoever delivers the end of a sleep, a network wait or a wait for the collector did not cause it."""
    state = state_of(graph, span)
    category = graph.category[state]
    may_be_caused = category == Category.LOCK or category == Category.CHANNEL or category == Category.WAIT
    return may_be_caused and graph.activity[state] == Activity.WAITING


@helper
def waker_of(graph: Graph, span: int) -> int:
    return cause_of(graph, span + 1) if waits_for_actor(graph, span) else NO_ROW


@helper
def by_timer(graph: Graph, wait: int, woken: int) -> bool:
    """Nothing but a timer sends on a channel from outside every actor. A trace without stacks cannot tell."""
    from_nobody = link_of(graph, woken) == NO_ROW and category_of(graph, wait) == Category.CHANNEL
    ran_timer = graph.runs_timer[stack_of(graph, woken)] or (from_nobody and stack_of(graph, wait) != 0)
    return flags_of(graph, woken) & WOKEN != 0 and ran_timer


@helper
def ending_of(graph: Graph, span: int) -> int:
    if waker_of(graph, span) != NO_ROW:
        return Ending.ACTOR.value
    return Ending.TIMER.value if waits_for_actor(graph, span) and by_timer(graph, span, span + 1) else 0


@kernel
def _find_wakers(graph: Graph, waits: Int64, wakers: Int32) -> None:
    for at in range(len(waits)):
        wakers[at] = waker_of(graph, waits[at])


@kernel
def _find_spans(graph: Graph, rows: Int32, times: Int64, spans: Int64) -> None:
    for at in range(len(rows)):
        slot = slot_before(graph, rows[at], times[at], NO_SPAN)
        spans[at] = span_in(graph, slot) if slot >= first_slot(graph, rows[at]) else NO_SPAN
