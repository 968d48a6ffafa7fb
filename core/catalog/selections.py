"""Tables about one row, function or stretch of time."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from glviewer.core.base.arrays import Array, in_range, index_type, joined_parts
from glviewer.core.base.indexing import summed
from glviewer.core.base.text import without_receiver
from glviewer.core.catalog import common
from glviewer.core.catalog.statistics import state_columns
from glviewer.core.draw.picking import spans_between
from glviewer.core.index import scoping
from glviewer.core.index.span_kinds import Sums
from glviewer.core.index.span_search import owners_of, rows_concerned
from glviewer.core.index.stack_search import stacks_holding
from glviewer.core.index.wakeups import woken_by
from glviewer.core.model.scope import Scope
from glviewer.core.model.stack_labels import user_frame
from glviewer.core.model.totals import time_by_activity
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, NO_ROW, WOKEN, Activity, InstantKind, Role
from glviewer.core.tables import trace_columns
from glviewer.core.tables.columns import Column, Subject, Table, Unit, computed

_EVENTS = ("log", "sample", "marker", "created", "woke", "began task", "ended task")
_CREATED, _WOKE, _BEGAN, _ENDED = range(3, 7)


def span_table(trace: Trace, spans: Array) -> Table:
    """`for` is the row that a span is about: on a processor, the actor that it ran."""
    table = common.some_spans(trace, spans)
    about = trace_columns.row_column(trace, "for", computed(len(trace.spans), partial(rows_concerned, trace)))
    return replace(table, columns=(table.columns[0], about, *table.columns[1:]))


def spans_of_row(trace: Trace, row: int, scope: Scope) -> Array:
    """Those of its main lane. The scope's rows do not matter."""
    spans = spans_between(trace, trace.lanes_of(row)[0], scope.start, scope.end)
    return spans if scope.spans is None else spans[scope.spans[spans]]


def regions_of_row(trace: Trace, row: int, start: int, end: int) -> Array:
    """Those that overlap two times, outer before inner."""
    regions = trace.regions
    first, stop = np.searchsorted(regions.row, np.array([row, row + 1], np.int32))
    stop = first + np.searchsorted(regions.start[first:stop], max(end, start + 1))
    ends = regions.end[first:stop]
    return first + np.flatnonzero((ends > start) | (regions.start[first:stop] == start))


def logs_of_row(trace: Trace, row: int, start: int, end: int) -> Array:
    own = trace.instants_of(row)
    times, kinds = trace.instants.time[own.start : own.stop], trace.instants.kind[own.start : own.stop]
    return own.start + np.flatnonzero((times >= start) & (times <= end) & (kinds == InstantKind.LOG))


def instant_table(trace: Trace, instants: Array) -> Table:
    return Table(trace_columns.instant_columns(trace), instants, Subject.INSTANT)


def events_of_row(trace: Trace, row: int, scope: Scope) -> Table:
    """What a row did besides changing state: logs, samples, tasks, and whom it created or woke."""
    spans, tasks, instants, own = trace.spans, trace.tasks, trace.instants, trace.instants_of(row)
    marks = own.start + np.flatnonzero(instants.kind[own.start : own.stop] != InstantKind.DETAIL)
    woken = np.sort(woken_by(trace, row))
    others, first_task = owners_of(trace, woken), trace.rows_of(Role.TASK).start
    began = np.flatnonzero((tasks.row == row) & (tasks.flags & CUT_START == 0))
    ended = np.flatnonzero((tasks.end_row == row) & (tasks.flags & CUT_END == 0))
    verbs = np.where(woken == trace.rows.first_span[others], _CREATED, _WOKE)
    parts: list[tuple[Any, ...]] = [  # time, event, other row, name, message
        (tasks.start[began], _BEGAN, first_task + began, tasks.name[began], 0),
        (instants.time[marks], instants.kind[marks], NO_ROW, instants.name[marks], instants.text[marks]),
        (spans.start[woken], verbs, others, trace.rows.name[others], 0),
        (tasks.end[ended], _ENDED, first_task + ended, tasks.name[ended], 0),
    ]
    time, event, other, name, message = (
        np.concatenate([np.broadcast_to(part[field], len(part[0])) for part in parts]) for field in range(5)
    )

    def describe(pair: int) -> str:
        name, message = trace.strings[pair >> 32], trace.strings[pair & 0xFFFFFFFF]
        return f"{name}: {message}" if name and message else name or message

    table = Table.of(
        Column("time_ns", Unit.TIME, time),
        Column("event", Unit.TEXT, event, _EVENTS.__getitem__),
        trace_columns.row_column(trace, "row", other),
        Column("text", Unit.TEXT, name.astype(np.int64) << 32 | message, describe),
    )
    return table.keeping((time >= scope.start) & (time <= scope.end)).sorted_by("time")


def lifetimes(trace: Trace, rows: Array) -> tuple[Column, Column]:
    """When each of some actors is first seen, and for how long."""
    lanes, times = trace.rows.first_lane[rows], trace.spans.start
    first, stop = trace.lanes.first[lanes], trace.lanes.stop[lanes]
    start, end = times.take(first, mode="clip"), times.take(stop, mode="clip")
    return (
        Column("start_ns", Unit.TIME, start, missing=first == stop),
        Column("lifetime_ns", Unit.DURATION, end - start, missing=first == stop),
    )


def actor_table(trace: Trace, rows: Array, scope: Scope) -> Table:
    """Some actors, and their time in the scope's range."""
    actors = trace.rows_of(Role.ACTOR)
    rows = rows[in_range(rows, actors)]
    between = range(int(rows.min()), int(rows.max()) + 1) if len(rows) else range(0)
    spent = time_by_activity(trace, between, scope.start, scope.end)[:, rows - between.start]
    names = trace_columns.function_column(trace, "name", trace.rows.name[rows])
    table = Table.of(
        trace_columns.row_column(trace, "row", rows),
        names,
        *trace_columns.activity_columns(spent),
        *lifetimes(trace, rows),
    )
    return table.about(Subject.ROW, rows)


def spans_through(trace: Trace, function: int, scope: Scope) -> Array:
    """The spans in scope that have a function, given by its string, on their own stack."""
    spans, stacks = trace.spans, stacks_holding(trace, trace.frames.function == function)
    if not stacks.any():
        return np.zeros(0, np.int32)
    kinds = stacks[spans.kinds["stack"]] & (spans.kinds["flags"] & WOKEN == 0)
    kinds &= trace.activity_of_state[spans.kinds["state"]] != Activity.NONE
    scope = replace(scope, spans=scoping.of_kinds(trace, kinds, scope.spans))
    return joined_parts(
        (scoping.spans_in(trace, scope, part) for part in trace.spans.parts()), index_type(len(trace.spans))
    )


def samples_through(trace: Trace, function: int, scope: Scope) -> Array:
    instants, stacks = trace.instants, stacks_holding(trace, trace.frames.function == function)
    wanted = (instants.kind == InstantKind.SAMPLE) & stacks[instants.stack]
    found = np.flatnonzero(wanted & scoping.instants_in(trace, scope))
    return found[instants.time[found].argsort(kind="stable")]


def time_by_state(trace: Trace, sums: Sums) -> Table:
    """A line stands for its longest span."""
    kinds = sums.kinds[np.lexsort((-sums.kinds["most"], sums.kinds["state"]))]
    states, first = np.unique(kinds["state"], return_index=True)
    total, count = (
        summed(states.searchsorted(kinds["state"]), kinds[name], len(states)) for name in ("total", "count")
    )
    return _time_table(trace, states, total, count, kinds["longest"][first])


def time_by_stack(trace: Trace, sums: Sums) -> Table:
    """A line for each state and stack, named by its call site. It stands for its longest span."""

    def site(stack: int) -> str:
        frame = user_frame(trace, stack)
        return f"{without_receiver(frame.function)}:{frame.line}" if frame else ""

    kinds = sums.kinds
    table = _time_table(trace, kinds["state"], kinds["total"], kinds["count"], kinds["longest"])
    return replace(
        table, columns=(table.columns[0], Column("site", Unit.TEXT, kinds["stack"], site), *table.columns[1:])
    )


def _time_table(trace: Trace, states: Array, total: Array, count: Array, longest: Array) -> Table:
    table = Table.of(*state_columns(trace, states, total), Column("count", Unit.COUNT, count))
    return table.about(Subject.SPAN, longest).sorted_by("total", descending=True)


def time_by_row(trace: Trace, sums: Sums) -> Table:
    table = Table.of(
        trace_columns.row_column(trace, "row", sums.rows),
        trace_columns.function_column(trace, "name", trace.rows.name[sums.rows]),
        *trace_columns.activity_columns(sums.by_row),
        Column("total_ns", Unit.DURATION, sums.by_row.sum(axis=0)),
    )
    return table.about(Subject.ROW, sums.rows)
