"""The kernels that add up spans inside intervals of a lane. They skip lanes that host other rows' spans."""

from typing import Annotated, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Bools, Int32, Int64, UInt8
from glviewer.core.base.jit import helper, kernel
from glviewer.core.model.cursor import (
    Cursor,
    Kind,
    end_of,
    first_starting_after,
    read_span,
    span_count,
    stack_of,
    start_of,
    state_of,
)
from glviewer.core.model.vocabulary import CUT_END, WOKEN, Activity

BLOCK = 256  # spans between two checkpoints
EVERY_SPAN = np.zeros(0, np.bool_)


class Source(NamedTuple):
    spans: Cursor
    wanted: Bools  # for each span, or EVERY_SPAN
    column: Int32  # for each state: where its time is added


class Stretches(NamedTuple):
    first: Int64  # slot
    stop: Int64  # slot
    start: Int64
    end: Int64


class StackRules(NamedTuple):
    activity: UInt8  # by state
    stand_in: Int32  # for each stretch: what its spans count under if they have no stack
    all_waits: bool
    own_stacks: bool  # A runnable span takes the stack at which it will resume, and not its waker's.


@kernel
def trim_overlaps(row: Int32, start: Int64, end: Int64, group: Int32, last_row: Int32, reach: Int64) -> None:
    """Move each start past what earlier intervals of its group and row cover. They come sorted by row and start."""
    for index in range(len(row)):
        own = group[index]
        if last_row[own] == row[index]:
            start[index] = max(start[index], reach[own])
        last_row[own] = row[index]
        reach[own] = max(start[index], end[index])


@helper
def _last_starting_by(source: Source, first: int, stop: int, time: int) -> int:
    """The last span of a lane that starts at or before `time`, or its first."""
    if start_of(source.spans, first) >= time and (first + 1 == stop or end_of(source.spans, first) > time):
        return first
    return first_starting_after(source.spans, first + 1, stop, time) - 1


@helper
def _overlap(source: Source, span: int, start: int, end: int) -> tuple[int, Kind]:
    """Its time between two times, or -1 if it starts after them; and its kind."""
    since, until, kind = read_span(source.spans, span)
    is_wanted = not len(source.wanted) or source.wanted[span]
    return -1 if since >= end else max(0, min(until, end) - max(since, start)) * is_wanted, kind


@kernel
def fill_checkpoints(source: Source, out: Annotated[Int64, "2D"]) -> None:
    """`out[b, column]` is the time before span `b * BLOCK`, so that a long interval costs no more than a short one."""
    for block in range(1, len(out)):
        for column in range(out.shape[1]):
            out[block, column] = out[block - 1, column]
        for span in range((block - 1) * BLOCK, block * BLOCK):
            time, kind = _overlap(source, span, 0, 1 << 62)
            out[block, source.column[kind.state]] += time


@kernel
def sum_by_group(
    source: Source, stretches: Stretches, group: Int32, checkpoints: Annotated[Int64, "2D"], out: Annotated[Int64, "2D"]
) -> None:
    for index in range(len(group)):
        first, stop = stretches.first[index], stretches.stop[index]
        start, end = stretches.start[index], stretches.end[index]
        if first >= stop or first >= span_count(source.spans):
            continue
        span = _last_starting_by(source, first, stop, start)
        while span < stop:
            time, kind = _overlap(source, span, start, end)
            if time < 0:
                break
            out[group[index], source.column[kind.state]] += time
            span += 1
            if (
                len(checkpoints)
                and span % BLOCK == 0
                and span + BLOCK < stop
                and start_of(source.spans, span + BLOCK) < end
            ):
                block = _last_starting_by(source, span, stop, end) // BLOCK
                for column in range(out.shape[1]):
                    out[group[index], column] += checkpoints[block, column] - checkpoints[span // BLOCK, column]
                span = block * BLOCK


@helper
def _stack_of(source: Source, rules: StackRules, first: int, span: int, kind: Kind) -> int:
    runnable = rules.activity[kind.state] == Activity.RUNNABLE
    if rules.own_stacks and runnable and (kind.flags & WOKEN or not kind.stack):
        return stack_of(source.spans, span - 1) if span > first else 0
    return kind.stack


@kernel
def sum_by_stack(
    source: Source, stretches: Stretches, rules: StackRules, count: Annotated[Int64, "2D"], time: Annotated[Int64, "2D"]
) -> None:
    """Fills [column, stack] for the states whose column is not negative. The stretches are sorted and disjoint."""
    lane, first_run, counted = -1, 0, -1
    for index in range(len(stretches.first)):
        first, stop = stretches.first[index], stretches.stop[index]
        start, end = stretches.start[index], stretches.end[index]
        if first >= stop or first >= span_count(source.spans):
            continue
        if first != lane:
            lane = first_run = first
            while not rules.all_waits and first_run < stop:
                if rules.activity[state_of(source.spans, first_run)] == Activity.RUNNING:
                    break
                first_run += 1
        span = max(first_run, _last_starting_by(source, first, stop, start))
        while span < stop:
            overlap, kind = _overlap(source, span, start, end)
            if overlap < 0:
                break
            column = source.column[kind.state]
            if overlap and column >= 0 and (rules.all_waits or not kind.flags & CUT_END):
                stack = _stack_of(source, rules, first, span, kind) or rules.stand_in[index]
                time[column, stack] += overlap
                count[column, stack] += span != counted
                counted = span
            span += 1


@kernel
def mark_inside(row: Int32, time: Int64, rows: Int32, start: Int64, end: Int64, inside: Bools) -> None:
    """Which instants lie in some interval. Both come sorted by row and time, and the intervals are disjoint."""
    at = 0
    for index in range(len(row)):
        while at < len(rows) and (rows[at] < row[index] or (rows[at] == row[index] and end[at] < time[index])):
            at += 1
        inside[index] = at < len(rows) and rows[at] == row[index] and start[at] <= time[index]
