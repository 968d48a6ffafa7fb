"""Sorts the segments of a critical path into kinds that the same words describe. A long path has few kinds."""

from typing import NamedTuple

from glviewer.core.analysis.wake_walk import NO_SPAN
from glviewer.core.arrays import Array, Record, record_type
from glviewer.core.jit import helper, kernel
from glviewer.core.model.id_table import IdTable, number_of
from glviewer.core.model.vocabulary import WOKEN, Activity, Category

# For running, `before` and `stack` are where it began and ended, and `wakes` is whether it ended by waking another.
KIND = record_type(time="i8", count="i8", most="i8", longest="i4", before="i4", stack="i4", wakes="?")


class Columns(NamedTuple):
    start: Array  # the columns of Trace.spans
    state: Array
    flags: Array
    stack: Array
    category: Array  # by state
    activity: Array
    row_name: Array


@kernel
def sort_into_kinds(
    spans: Columns, steps: Array, end: Array, outer_stack: int, table: IdTable, kinds: Array, kind_of_step: Array
) -> None:
    """`outer_stack`, unless 0, is where the subject began: what its actor did outside it says nothing about it."""
    for at in range(len(steps)):
        step = steps[at]
        span, origin = step["span"], step["origin"]
        stack, before, wakes, name, state = 0, 0, False, 0, 0
        if span != NO_SPAN:
            stack, state = _own_stack(spans, span), spans.state[span]
        if spans.category[state] == Category.RUNNING:
            wakes = step["wake"] != NO_SPAN and spans.start[step["wake"]] <= spans.start[span + 1]
            stack, name = spans.stack[step["wake"] if wakes else span + 1], spans.row_name[step["row"]]
            before = _own_stack(spans, span - 1) if span else 0
            if outer_stack and origin == NO_SPAN and step["row"] == steps[-1]["row"]:
                before = outer_stack if spans.start[span] < steps[0]["start"] else before
                stack = outer_stack if spans.start[span + 1] > end[-1] else stack
        marks = step["category"] | state << 8 | wakes << 16
        if origin != NO_SPAN and origin != span:
            marks |= spans.state[origin] << 24 | spans.stack[origin] << 32
        kind_of_step[at] = number_of(table, marks ^ name * 0x1E3779B97F4A7C15, before << 32 | stack)
        kind = kinds[kind_of_step[at]]
        kind["before"], kind["stack"], kind["wakes"] = before, stack, wakes
        _count(kind, at, end[at] - step["start"])


@helper
def _own_stack(spans: Columns, span: int) -> int:
    """An actor that was just woken, or came back from a system call, is still where it was before."""
    resumed = spans.activity[spans.state[span]] == Activity.RUNNABLE and span > 0
    return spans.stack[span - 1 if resumed and (spans.flags[span] & WOKEN or not spans.stack[span]) else span]


@helper
def _count(kind: Record, segment: int, time: int) -> None:
    kind["time"] += time
    kind["count"] += 1
    if time > kind["most"]:
        kind["most"], kind["longest"] = time, segment
