"""Checks what the rest of the program assumes of a trace. Kernels index with these columns and check no bounds."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any

import numpy as np

from glviewer.core.arrays import Array
from glviewer.core.jit import kernel
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import GAP, MAX_STATES, InstantKind, LaneKind, Role


def first_violation(trace: Trace) -> str | None:
    """What is wrong with the trace, or None. Each check relies on those before it."""
    return next((claim for claim, holds in _claims(trace) if not holds), None)


def _within(values: Array, low: int, stop: int) -> bool:
    return not len(values) or (int(values.min()) >= low and int(values.max()) < stop)


def _sorted(values: Array) -> bool:
    return bool((values[1:] >= values[:-1]).all())


def _sorted_within(group: Array, values: Array) -> bool:
    return _sorted(group) and bool(((values[1:] >= values[:-1]) | (group[1:] != group[:-1])).all())


def _are_offsets(offsets: Array, count: int, total: int) -> bool:
    return len(offsets) == count + 1 and offsets[0] == 0 and offsets[-1] == total and _sorted(offsets)


def _same_lengths(table: Any, *apart_from: str) -> bool:
    return len({len(getattr(table, field.name)) for field in fields(table) if field.name not in apart_from}) == 1


def _claims(trace: Trace) -> Iterator[tuple[str, bool]]:
    rows, lanes, spans = trace.rows, trace.lanes, trace.spans
    regions, tasks, instants, frames, stacks = trace.regions, trace.tasks, trace.instants, trace.frames, trace.stacks
    yield "the trace's range is ordered", 0 <= trace.start <= trace.end < 2**62
    yield "state 0 is the gap", 0 < len(trace.states) <= MAX_STATES and not trace.states[GAP].category
    yield "a table's columns are equally long", all(map(_same_lengths, (spans, regions, tasks, instants, frames)))
    yield (
        "row and lane columns match",
        _same_lengths(rows, "first_lane", "first_span") and _same_lengths(lanes, "hosted"),
    )

    strings, row_count, task_count = len(trace.strings.offsets) - 1, len(rows.id), len(tasks.id)
    yield "strings have offsets", strings > 0 and _are_offsets(trace.strings.offsets, strings, len(trace.strings.data))
    yield "stacks have offsets", _are_offsets(stacks.offsets, max(1, len(stacks.incomplete)), len(stacks.frames))
    yield "stacks have flags", len(stacks.incomplete) == len(stacks)
    yield "stacks name frames", _within(stacks.frames, 0, len(frames.function))
    for column in (frames.function, frames.file, rows.name, regions.name, tasks.name, instants.name, instants.text):
        yield "names are strings", _within(column, 0, strings)
    for column in (rows.stack, spans.stack, regions.stack, tasks.stack, instants.stack):
        yield "stacks exist", _within(column, 0, len(stacks))
    for column, low in ((rows.parent, -1), (tasks.row, -1), (tasks.end_row, -1), (regions.row, 0), (instants.row, 0)):
        yield "rows exist", _within(column, low, row_count)
    for column in (tasks.parent, regions.task, instants.task):
        yield "tasks exist", _within(column, -1, task_count)
    for column in (spans.start, regions.start, regions.end, tasks.start, tasks.end, instants.time):
        yield "times lie in the trace", _within(column, trace.start, trace.end + 1)

    yield "rows have kinds", row_count > 0 and _within(rows.kind, 0, len(trace.row_kinds))
    yield "rows are sorted", _sorted_within(rows.kind, rows.id)
    yield "no row is its own ancestor", _is_forest(rows.parent, np.zeros(row_count, np.int32))
    yield "rows own the lanes", _are_offsets(rows.first_lane, row_count, len(lanes.first))
    yield "every row has a lane", bool(np.diff(rows.first_lane).all())
    yield "rows own the spans", _are_offsets(rows.first_span, row_count, len(spans.start))
    yield "spans have states", _within(spans.state, 0, len(trace.states))
    yield "lanes have kinds", _within(lanes.kind, 0, len(LaneKind))
    yield "hosted spans exist", _within(lanes.hosted, 0, len(spans.start) - 1)
    lane_columns = (rows.first_lane, rows.first_span, lanes.first, lanes.stop, lanes.kind, lanes.hosted)
    yield (
        "lanes tile the spans, in order and without overlap",
        _lanes_are_sound(*lane_columns, spans.start, spans.state, spans.link, len(regions.row)),
    )
    yield "regions are sorted", _sorted_within(regions.row, regions.start) and _within(regions.depth, 0, 2**31)
    yield (
        "nothing ends before it starts",
        bool((regions.end >= regions.start).all() and (tasks.end >= tasks.start).all()),
    )
    yield "each task has a row", len(trace.rows_of(Role.TASK)) == task_count and _sorted(tasks.id)
    yield "a task's parent comes before it", bool((tasks.parent < np.arange(task_count)).all())
    yield "instants are sorted", _sorted_within(instants.row, instants.time)
    yield "instants have kinds", _within(instants.kind, 0, len(InstantKind))
    for counter in trace.counters:
        yield "counters are sorted", 0 < len(counter.time) == len(counter.value) and _sorted(counter.time)


@kernel
def _is_forest(parent: Array, reached_from: Array) -> bool:
    for first in range(len(parent)):
        row = first
        while row >= 0 and not reached_from[row]:
            reached_from[row] = first + 1
            row = parent[row]
        if row >= 0 and reached_from[row] == first + 1:
            return False
    return True


@kernel
def _lanes_are_sound(
    first_lane: Array,
    first_span: Array,
    first: Array,
    stop: Array,
    kind: Array,
    hosted: Array,
    start: Array,
    state: Array,
    link: Array,
    region_count: int,
) -> bool:
    owned, next_hosted = len(start), len(start)
    for row in range(len(first_lane) - 1):
        next_owned = first_span[row]
        for lane in range(first_lane[row], first_lane[row + 1]):
            if stop[lane] < first[lane] or (kind[lane] == LaneKind.MAIN) != (lane == first_lane[row]):
                return False
            if first[lane] >= owned and stop[lane] > first[lane]:
                if first[lane] != next_hosted or stop[lane] > owned + len(hosted):
                    return False
                next_hosted, busy_until = stop[lane], 0
                for span in hosted[first[lane] - owned : stop[lane] - owned]:
                    if state[span] == GAP or start[span] < busy_until:
                        return False
                    busy_until = start[span + 1]
            elif stop[lane] > first[lane] or first[lane] == next_owned < first_span[row + 1]:
                if first[lane] != next_owned or stop[lane] >= first_span[row + 1] or state[stop[lane]] != GAP:
                    return False
                next_owned = stop[lane] + 1
                in_regions = kind[lane] == LaneKind.REGIONS
                for span in range(first[lane], stop[lane]):
                    lowest = 0 if in_regions and state[span] != GAP else -1
                    if not lowest <= link[span] < (region_count if in_regions else len(first_lane) - 1):
                        return False
                    if start[span + 1] < start[span]:
                        return False
        if next_owned != first_span[row + 1]:
            return False
    return next_hosted == owned + len(hosted)
