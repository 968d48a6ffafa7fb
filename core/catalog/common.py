"""The tables that every format has. A scope leaves lines out, and limits the times that are summed."""

import numpy as np

from glviewer.core.base.arrays import Array, index_type
from glviewer.core.index import scoping
from glviewer.core.index.requests import requests_of
from glviewer.core.index.span_search import owners_of
from glviewer.core.model.scope import Scope
from glviewer.core.model.stack_labels import stack_labels, user_functions
from glviewer.core.model.totals import time_by_activity
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, WOKEN, Activity, Role
from glviewer.core.tables import trace_columns
from glviewer.core.tables.columns import Column, Subject, Table, Unit, computed, listed_in_parts
from glviewer.core.tables.trace_columns import (
    ACTIVITIES,
    CUTS,
    activity_columns,
    function_column,
    row_column,
    state_column,
)


def rows_table(trace: Trace, role: Role, scope: Scope | None, *columns: Column) -> Table:
    """A line for each row of a role that is in scope: its ID, then `columns`, which hold all rows of the role."""
    rows = trace.rows_of(role)
    indices = np.arange(rows.start, rows.stop, dtype=np.int32)
    ids = Column("id", Unit.ID, trace.rows.id[rows.start : rows.stop], link=Subject.ROW, targets=indices)
    table = Table.of(ids, *columns).about(Subject.ROW, indices)
    return table if scope is None else table.keeping(scoping.rows_in(trace, rows, scope))


def _times(trace: Trace, role: Role, scope: Scope | None, *activities: Activity) -> list[Column]:
    scope = scope or Scope.whole(trace)
    return activity_columns(time_by_activity(trace, trace.rows_of(role), scope.start, scope.end), activities)


def actors(trace: Trace, scope: Scope | None = None) -> Table:
    rows = trace.rows_of(Role.ACTOR)
    function = function_column(trace, "function", trace.rows.name[rows.start : rows.stop])
    return rows_table(trace, Role.ACTOR, scope, function, *_times(trace, Role.ACTOR, scope, *ACTIVITIES))


def processors(trace: Trace, scope: Scope | None = None) -> Table:
    return rows_table(trace, Role.PROCESSOR, scope, *_times(trace, Role.PROCESSOR, scope, Activity.RUNNING))


def os_threads(trace: Trace, scope: Scope | None = None) -> Table:
    times = _times(trace, Role.OS_THREAD, scope, Activity.RUNNING, Activity.SYSCALL)
    return rows_table(trace, Role.OS_THREAD, scope, *times)


def tasks(trace: Trace, scope: Scope | None = None) -> Table:
    table = Table.of(*trace_columns.task_columns(trace)).about(Subject.TASK)
    return table if scope is None else table.keeping(scoping.tasks_in(trace, scope))


def regions(trace: Trace, scope: Scope | None = None) -> Table:
    table = Table.of(*trace_columns.region_columns(trace)).about(Subject.REGION)
    return table if scope is None else table.keeping(scoping.regions_in(trace, scope))


def requests(trace: Trace, scope: Scope | None = None) -> Table:
    in_time = np.argsort(requests_of(trace).start, kind="stable").astype(np.int32)
    table = Table(trace_columns.request_columns(trace), in_time, Subject.REQUEST)
    return table if scope is None else table.keeping(scoping.requests_in(trace, scope))


def logs(trace: Trace, scope: Scope | None = None) -> Table:
    which = trace_columns.log_instants(trace)
    table = Table(
        trace_columns.instant_columns(trace),
        which[np.argsort(trace.instants.time[which], kind="stable")],
        Subject.INSTANT,
    )
    return table if scope is None else table.keeping(scoping.instants_in(trace, scope))


def spans(trace: Trace, scope: Scope | None = None) -> Table:
    """Row by row, without the gaps."""
    within, parts = scope or Scope.whole(trace), list(trace.spans.parts())
    lines = listed_in_parts(
        len(parts), lambda part: scoping.spans_in(trace, within, parts[part]), index_type(len(trace.spans))
    )
    return some_spans(trace, lines)


def some_spans(trace: Trace, lines: Array) -> Table:
    """Only `lines` takes memory."""
    spans, count = trace.spans, len(trace.spans)
    labels, functions = stack_labels(trace), user_functions(trace)

    def own_stack(at: Array) -> Array:
        return np.where(spans.flags[at] & WOKEN, 0, spans.stack[at])

    def duration(at: Array) -> Array:
        return spans.end[at] - spans.start[at]

    tag_sets = computed(count, lambda at: labels.tag_set_of_stack[own_stack(at)])
    columns: tuple[Column, ...] = (
        row_column(trace, "row", computed(count, lambda at: owners_of(trace, at))),
        state_column(trace, spans.state.as_array()),
        Column("start_ns", Unit.TIME, spans.start.as_array()),
        Column("duration_ns", Unit.DURATION, computed(count, duration)),
        Column("cut", Unit.TEXT, computed(count, lambda at: spans.flags[at] & (CUT_START | CUT_END)), CUTS.__getitem__),
        row_column(trace, "processor", computed(count, lambda at: scoping.processors(trace, at))),
        row_column(trace, "waker", computed(count, lambda at: scoping.wakers(trace, at))),
        Column("tags", Unit.TEXT, tag_sets, lambda tags: " ".join(labels.tag_sets[tags])),
        function_column(trace, "site", computed(count, lambda at: functions[own_stack(at)])),
    )
    if trace.rows_of(Role.OS_THREAD):
        columns += (row_column(trace, "thread", computed(count, lambda at: scoping.os_threads(trace, at))),)
    return Table(columns, lines, Subject.SPAN)
