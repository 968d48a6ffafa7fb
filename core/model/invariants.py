"""Checks what the rest of the program assumes of a trace. Kernels index with these columns and check no bounds."""

from collections.abc import Iterator
from dataclasses import fields
from enum import IntEnum
from typing import Any

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int32, Int64, UInt8
from glviewer.core.base.jit import kernel
from glviewer.core.base.parallel import in_parallel
from glviewer.core.model.annotations import MAX_REGION_DEPTH
from glviewer.core.model.cursor import (
    Cursor,
    about_kind,
    kind_in,
    link_in,
    read_slot,
    run_from,
    span_count,
    start_in,
    state_of,
)
from glviewer.core.model.draft import MAX_TIME
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import (
    CUT_END,
    CUT_START,
    GAP,
    MAX_STATES,
    WOKEN,
    Activity,
    Category,
    InstantKind,
    LaneKind,
    Role,
)

Claims = Iterator[tuple[str, bool]]

# The columns of each table that are not int32.
_TYPES = {
    "rows": {"kind": "u1", "id": "i8", "first_span": "i8"},
    "lanes": {"kind": "u1", "first": "i8", "stop": "i8"},
    "regions": {"start": "i8", "end": "i8", "flags": "u1"},
    "tasks": {"id": "i8", "start": "i8", "end": "i8", "flags": "u1"},
    "instants": {"time": "i8", "kind": "u1", "value": "i8"},
    "strings": {"data": "u1", "offsets": "i8"},
    "frames": {"address": "i8"},
    "stacks": {"offsets": "i8", "incomplete": "?"},
}


def first_violation(trace: Trace) -> str | None:
    """The first claim about the trace that does not hold, or None. Each check relies on those before it."""
    groups = (_shapes, _vocabulary, _references, _rows_and_lanes, _annotations)
    return next((claim for group in groups for claim, holds in group(trace) if not holds), None)


def _within(values: Array, low: int, stop: int) -> bool:
    return not len(values) or (int(values.min()) >= low and int(values.max()) < stop)


def _sorted(values: Array) -> bool:
    return bool((values[1:] >= values[:-1]).all())


def _sorted_within(group: Array, values: Array) -> bool:
    return _sorted(group) and bool(((values[1:] >= values[:-1]) | (group[1:] != group[:-1])).all())


def _are_offsets(offsets: Array, count: int, total: int) -> bool:
    return len(offsets) == count + 1 and int(offsets[0]) == 0 and int(offsets[-1]) == total and _sorted(offsets)


def _same_lengths(table: Any, *apart_from: str) -> bool:
    return len({len(getattr(table, field.name)) for field in fields(table) if field.name not in apart_from}) == 1


def _is_column(column: object, dtype: str | None) -> bool:
    if not isinstance(column, np.ndarray) or column.ndim != 1:
        return False
    return column.dtype.kind in "biuf" if dtype is None else column.dtype == dtype and column.flags.aligned


def _are(kind: type, *values: object) -> bool:
    return all(isinstance(value, kind) for value in values)


def _are_members(enumeration: type[IntEnum], values: list[Any]) -> bool:
    return _are(int, *values) and set(values) <= set(enumeration)


def _shapes(trace: Trace) -> Claims:
    for name, types in _TYPES.items():
        table = getattr(trace, name)
        for field in fields(table):
            yield (
                f"{name}.{field.name} has its type",
                _is_column(getattr(table, field.name), types.get(field.name, "i4")),
            )
    for table in (trace.regions, trace.tasks, trace.instants, trace.frames):
        yield "a table's columns are equally long", _same_lengths(table)
    yield "row columns match", _same_lengths(trace.rows, "first_lane", "first_span")
    yield "lane columns match", _same_lengths(trace.lanes)
    for counter in trace.counters:
        yield "counters have their types", _is_column(counter.time, "i8") and _is_column(counter.value, "i8")
        yield "counters have points", 0 < len(counter.time) == len(counter.value)


def _vocabulary(trace: Trace) -> Claims:
    states, kinds = trace.states, trace.row_kinds
    yield "the format is named", _are(str, trace.format, trace.version)
    yield (
        "the trace's range is ordered",
        _are(int, trace.start, trace.end) and 0 <= trace.start <= trace.end <= MAX_TIME,
    )
    yield "there are states", 0 < len(states) <= MAX_STATES and _are(str, *(state.name for state in states))
    yield "states have categories", _are_members(Category, [state.category for state in states])
    yield "states have activities", _are_members(Activity, [state.activity for state in states])
    yield "state 0 is the gap", not states[GAP].category and not states[GAP].activity
    yield "kinds of row have roles", len(kinds) < 255 and _are_members(Role, [kind.role for kind in kinds])
    yield "kinds of row have names", all(_are(str, kind.noun, kind.title, kind.prefix) for kind in kinds)
    roles = [kind.role for kind in kinds if kind.role != Role.OTHER]
    yield (
        "kinds of row are distinct",
        len(set(roles)) == len(roles) and len({kind.prefix for kind in kinds}) == len(kinds),
    )
    yield "facts are counts", _are(str, *trace.facts) and _are(int, *trace.facts.values())
    for counter in trace.counters:
        yield "counters are named", _are(str, counter.name, counter.plot) and counter.unit in ("bytes", "count")
    for warning in trace.warnings:
        yield "warnings have a text and times", _are(str, warning.text) and _are(int, warning.start, warning.end)
        yield "a warning's range is ordered", 0 <= warning.start <= warning.end <= MAX_TIME


def _references(trace: Trace) -> Claims:
    rows, spans, regions, tasks, instants = trace.rows, trace.spans, trace.regions, trace.tasks, trace.instants
    strings, frames, stacks = trace.strings, trace.frames, trace.stacks
    column: Array
    yield "strings have offsets", _are_offsets(strings.offsets, max(1, len(strings.offsets) - 1), len(strings.data))
    yield (
        "stacks have offsets",
        len(stacks.incomplete) > 0 and _are_offsets(stacks.offsets, len(stacks.incomplete), len(stacks.frames)),
    )
    yield "string 0 and stack 0 are empty", not strings.offsets[1] and not stacks.offsets[1]
    yield "stacks have flags", _within(stacks.incomplete.view(np.uint8), 0, 2)
    yield "stacks name frames", _within(stacks.frames, 0, len(frames.function))
    for column in (frames.function, frames.file, rows.name, regions.name, tasks.name, instants.name, instants.text):
        yield "names are strings", _within(column, 0, len(strings))
    for column in (rows.stack, spans.kinds["stack"], regions.stack, tasks.stack, instants.stack):
        yield "stacks exist", _within(column, 0, len(stacks))
    for column, low in ((rows.parent, -1), (tasks.row, -1), (tasks.end_row, -1), (regions.row, 0), (instants.row, 0)):
        yield "rows exist", _within(column, low, len(rows.id))
    for column in (tasks.parent, regions.task, instants.task):
        yield "tasks exist", _within(column, -1, len(tasks.id))
    counted = (counter.time for counter in trace.counters)
    for column in (regions.start, regions.end, tasks.start, tasks.end, instants.time, *counted):
        yield "times lie in the trace", _within(column, trace.start, trace.end + 1)
    yield "spans have states", _within(spans.kinds["state"], 0, len(trace.states))
    for column, most in ((spans.kinds["flags"], WOKEN), (regions.flags, 0), (tasks.flags, 0)):
        yield "flags are known", _within(column, 0, (CUT_START | CUT_END | most) + 1)


def _rows_and_lanes(trace: Trace) -> Claims:
    rows = trace.rows
    lanes = trace.lanes
    spans = trace.spans
    count = len(trace.rows.id)
    yield "rows have kinds", count > 0 and _within(rows.kind, 0, len(trace.row_kinds))
    yield "rows are sorted", _sorted_within(rows.kind, rows.id)
    yield "rows are distinct", not ((rows.id[1:] == rows.id[:-1]) & (rows.kind[1:] == rows.kind[:-1])).any()
    for kind, of_kind in zip(trace.row_kinds, trace.rows_by_kind, strict=True):
        yield "a kind without numbers has one row", kind.numbered or len(of_kind) <= 1
    yield "no row is its own ancestor", _is_forest(rows.parent, np.zeros(count, np.int32))
    yield "rows own the lanes", _are_offsets(rows.first_lane, count, len(lanes.first))
    yield "every row has a lane", bool(np.diff(rows.first_lane).all())
    yield "rows own the spans", _are_offsets(rows.first_span, count, len(spans))
    yield "lanes have kinds", _within(lanes.kind, 0, len(LaneKind))
    is_main = lanes.kind == LaneKind.MAIN
    yield "a row's first lane is its main one", bool(is_main[rows.first_lane[:-1]].all()) and is_main.sum() == count
    layout = (rows.first_lane, rows.first_span, lanes.first, lanes.stop, lanes.kind)
    yield "lanes tile the spans", _lanes_tile(*layout, spans.cursor(), spans.slots)
    in_regions, in_hosts = np.zeros((2, MAX_STATES), np.bool_)
    holds: dict[str, bool] = {}
    in_parallel(
        lambda: holds.update(owned=_spans_are_sound(*layout, spans.cursor(), trace.regions.row, in_regions)),
        lambda: holds.update(hosted=_hosting_is_sound(lanes.first, lanes.stop, spans.cursor(), in_hosts)),
    )
    yield "a lane's spans are in order, and link to rows or to their regions", holds["owned"]
    for edge in (lanes.first[lanes.first < len(spans)], lanes.stop[lanes.stop < len(spans)]):
        yield "times lie in the trace", _within(spans.start[edge], trace.start, trace.end + 1)
    yield "hosted spans do not overlap", holds["hosted"]
    yield "hosted spans are neither gaps nor regions", not in_hosts[GAP] and not (in_hosts & in_regions).any()


def _annotations(trace: Trace) -> Claims:
    regions = trace.regions
    tasks = trace.tasks
    instants = trace.instants
    task_rows = trace.rows_of(Role.TASK)
    yield "regions are sorted", _sorted_within(regions.row, regions.start)
    yield (
        "nothing ends before it starts",
        bool((regions.end >= regions.start).all() and (tasks.end >= tasks.start).all()),
    )
    yield "regions have depths", _within(regions.depth, 0, MAX_REGION_DEPTH + 1)
    lanes_before = np.append(0, np.cumsum(trace.lanes.kind == LaneKind.REGIONS))[trace.rows.first_lane]
    has_lane = regions.depth < np.diff(lanes_before)[regions.row]
    yield "regions have lanes", bool((has_lane | (regions.depth == MAX_REGION_DEPTH)).all())
    yield "each task has a row", np.array_equal(trace.rows.id[task_rows.start : task_rows.stop], tasks.id)
    yield (
        "a task's row has its span",
        bool((np.diff(trace.rows.first_span[task_rows.start : task_rows.stop + 1]) >= 2).all()),
    )
    yield "a task's parent comes before it", bool((tasks.parent < np.arange(len(tasks.id))).all())
    yield "instants are sorted", _sorted_within(instants.row, instants.time)
    yield "instants have kinds", _within(instants.kind, 0, len(InstantKind))
    yield "samples stand for a time", _within(instants.value[instants.kind == InstantKind.SAMPLE], 0, MAX_TIME)
    for counter in trace.counters:
        yield "counters are sorted", _sorted(counter.time)


@kernel
def _is_forest(parent: Int32, reached_from: Int32) -> bool:
    for first in range(len(parent)):
        row = first
        while row >= 0 and not reached_from[row]:
            reached_from[row] = first + 1
            row = parent[row]
        if row >= 0 and reached_from[row] == first + 1:
            return False
    return True


@kernel
def _lanes_tile(
    first_lane: Int32, first_span: Int64, first: Int64, stop: Int64, kind: UInt8, spans: Cursor, slots: int
) -> bool:
    owned = next_hosted = span_count(spans)
    for row in range(len(first_lane) - 1):
        next_owned = first_span[row]
        row_end = first_span[row + 1]
        for lane in range(first_lane[row], first_lane[row + 1]):
            if stop[lane] > first[lane] >= owned:
                if first[lane] != next_hosted or kind[lane] != LaneKind.MAIN:
                    return False
                next_hosted = stop[lane]
            elif first[lane] != next_owned or stop[lane] < next_owned:
                return False
            elif stop[lane] < row_end and state_of(spans, stop[lane]) == GAP:
                next_owned = stop[lane] + 1
            elif stop[lane] > next_owned:  # Only a lane without spans may lack its closing gap.
                return False
        if next_owned != row_end:
            return False
    return next_hosted == slots


@kernel
def _spans_are_sound(
    first_lane: Int32,
    first_span: Int64,
    first: Int64,
    stop: Int64,
    kind: UInt8,
    spans: Cursor,
    region_row: Int32,
    in_regions: Bools,
) -> bool:
    """Also marks the states that occur in region lanes."""
    row_count = len(first_lane) - 1
    is_bad = False
    for row in range(row_count):
        for lane in range(first_lane[row], first_lane[row + 1]):
            if first[lane] >= first_span[row + 1] or state_of(spans, stop[lane]) != GAP:
                continue  # It is hosted or has no spans.
            span, reached = first[lane], 0
            while span <= stop[lane]:
                run = run_from(spans, span)
                for index in range(min(run.size, stop[lane] + 1 - span)):
                    start = start_in(run, index)
                    link = link_in(run, index)
                    state = GAP
                    if kind[lane] == LaneKind.REGIONS:
                        state = about_kind(spans, kind_in(run, index)).state
                        in_regions[state] = True
                    if state == GAP:
                        is_bad |= link >= row_count
                    else:
                        is_bad |= not 0 <= link < len(region_row) or region_row[link] != row
                    is_bad |= start < reached
                    reached = start
                span += run.size
    return not is_bad


@kernel
def _hosting_is_sound(first: Int64, stop: Int64, spans: Cursor, in_hosts: Bools) -> bool:
    """Also marks the states that are hosted."""
    is_bad = False
    for lane in range(len(first)):
        busy_until = 0
        for slot in range(max(first[lane], span_count(spans)), stop[lane]):
            _, start, end, kind = read_slot(spans, slot)
            in_hosts[about_kind(spans, kind).state] = True
            is_bad |= start < busy_until
            busy_until = end
    return not is_bad
