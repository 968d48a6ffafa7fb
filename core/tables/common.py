"""The tables that every format has. A scope leaves lines out, and limits the times that are summed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from glviewer.core.analysis.meaning import meaning_of, user_functions
from glviewer.core.analysis.scope import Scope
from glviewer.core.analysis.span_search import owners_of
from glviewer.core.analysis.totals import time_by_activity
from glviewer.core.arrays import Array
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, NO_ROW, NO_TASK, WOKEN, Activity, InstantKind, Role
from glviewer.core.tables import scoping
from glviewer.core.tables.columns import Column, Subject, Table, Unit, computed

CUTS = ("", "start", "end", "both")
ACTIVITIES = (Activity.RUNNING, Activity.RUNNABLE, Activity.SYSCALL, Activity.WAITING)


def text_column(trace: Trace, name: str, strings: Array) -> Column:
    return Column(name, Unit.TEXT, strings, trace.strings.__getitem__)


def function_column(trace: Trace, name: str, strings: Array) -> Column:
    return replace(text_column(trace, name, strings), link=Subject.FUNCTION)


def row_column(trace: Trace, name: str, rows: Array) -> Column:
    missing = computed(len(rows), lambda at: rows[at] == NO_ROW)
    return Column(name, Unit.TEXT, rows, lambda row: "" if row == NO_ROW else trace.row_name(row), missing, Subject.ROW)


def task_column(trace: Trace, name: str, tasks: Array) -> Column:
    ids = np.append(trace.tasks.id, 0)[tasks]
    return Column(name, Unit.ID, ids, missing=tasks == NO_TASK, link=Subject.TASK, targets=tasks)


def state_column(trace: Trace, states: Array) -> Column:
    return Column("state", Unit.TEXT, states, lambda state: trace.states[state].name)


def activity_columns(time: Array, activities: Sequence[Activity] = ACTIVITIES) -> list[Column]:
    return [Column(f"{each.name.lower()}_ns", Unit.DURATION, time[each]) for each in activities]


def _timing(start: Array, end: Array, flags: Array) -> tuple[Column, ...]:
    return (
        Column("start_ns", Unit.TIME, start),
        Column("duration_ns", Unit.DURATION, end - start),
        Column("cut", Unit.TEXT, flags & (CUT_START | CUT_END), CUTS.__getitem__),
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
    tasks = trace.tasks
    table = Table.of(
        task_column(trace, "id", np.arange(len(tasks.id), dtype=np.int32)),
        text_column(trace, "name", tasks.name),
        task_column(trace, "parent", tasks.parent),
        *_timing(tasks.start, tasks.end, tasks.flags),
        row_column(trace, "row", tasks.row),
    ).about(Subject.TASK)
    return table if scope is None else table.keeping(scoping.tasks_in(trace, scope))


def regions(trace: Trace, scope: Scope | None = None) -> Table:
    regions = trace.regions
    table = Table.of(
        row_column(trace, "row", regions.row),
        text_column(trace, "name", regions.name),
        task_column(trace, "task", regions.task),
        *_timing(regions.start, regions.end, regions.flags),
    ).about(Subject.REGION)
    return table if scope is None else table.keeping(scoping.regions_in(trace, scope))


def log_instants(trace: Trace) -> Array:
    """The instants that are logs or markers."""
    kind = trace.instants.kind
    return np.flatnonzero((kind == InstantKind.LOG) | (kind == InstantKind.MARKER)).astype(np.int32)


def instant_columns(trace: Trace) -> tuple[Column, ...]:
    instants = trace.instants
    return (
        Column("time_ns", Unit.TIME, instants.time),
        row_column(trace, "row", instants.row),
        task_column(trace, "task", instants.task),
        text_column(trace, "category", instants.name),
        text_column(trace, "message", instants.text),
    )


def logs(trace: Trace, scope: Scope | None = None) -> Table:
    which = log_instants(trace)
    table = Table(instant_columns(trace), which[np.argsort(trace.instants.time[which], kind="stable")], Subject.INSTANT)
    return table if scope is None else table.keeping(scoping.instants_in(trace, scope))


def spans(trace: Trace, scope: Scope | None = None) -> Table:
    """Row by row, without the gaps. Only `lines` takes memory."""
    spans, count = trace.spans, len(trace.spans.start)
    meaning, functions = meaning_of(trace), user_functions(trace)

    def own_stack(at: Array) -> Array:
        return np.where(spans.flags[at] & WOKEN, 0, spans.stack[at])

    def duration(at: Array) -> Array:
        return spans.start.take(at + 1, mode="clip") - spans.start[at]

    tag_sets = computed(count, lambda at: meaning.tag_set_of_stack[own_stack(at)])
    columns = (
        row_column(trace, "row", computed(count, lambda at: owners_of(trace, at))),
        state_column(trace, spans.state),
        Column("start_ns", Unit.TIME, spans.start),
        Column("duration_ns", Unit.DURATION, computed(count, duration)),
        Column("cut", Unit.TEXT, computed(count, lambda at: spans.flags[at] & (CUT_START | CUT_END)), CUTS.__getitem__),
        row_column(trace, "processor", computed(count, lambda at: scoping.processors(trace, at))),
        row_column(trace, "waker", computed(count, lambda at: scoping.wakers(trace, at))),
        Column("tags", Unit.TEXT, tag_sets, lambda tags: " ".join(meaning.tag_sets[tags])),
        function_column(trace, "site", computed(count, lambda at: functions[own_stack(at)])),
    )
    return Table(columns, scoping.spans_in(trace, scope or Scope.whole(trace)), Subject.SPAN)
