"""The tables that every format has."""

import numpy as np

from glviewer.core.analysis.totals import time_by_activity
from glviewer.core.arrays import Array
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, NO_ROW, NO_TASK, Activity, InstantKind, Role
from glviewer.core.tables.columns import Column, Table, Unit


def text_column(trace: Trace, name: str, strings: Array) -> Column:
    return Column(name, Unit.TEXT, strings, trace.strings.__getitem__)


def row_column(trace: Trace, name: str, rows: Array) -> Column:
    return Column(name, Unit.TEXT, rows, lambda row: "" if row == NO_ROW else trace.row_name(row), rows == NO_ROW)


def task_column(trace: Trace, name: str, tasks: Array) -> Column:
    return Column(name, Unit.ID, np.append(trace.tasks.id, 0)[tasks], missing=tasks == NO_TASK)


def _timing(start: Array, end: Array, flags: Array) -> tuple[Column, ...]:
    return (
        Column("start_ns", Unit.TIME, start),
        Column("duration_ns", Unit.DURATION, end - start),
        Column("cut", Unit.TEXT, flags & (CUT_START | CUT_END), ("", "start", "end", "both").__getitem__),
    )


def _rows(trace: Trace, role: Role, activities: tuple[Activity, ...], *more: Column) -> Table:
    rows = trace.rows_of(role)
    totals = time_by_activity(trace, rows, trace.start, trace.end)
    times = (Column(f"{activity.name.lower()}_ns", Unit.DURATION, totals[activity]) for activity in activities)
    return Table.of(Column("id", Unit.ID, trace.rows.id[rows.start : rows.stop]), *more, *times)


def actors(trace: Trace) -> Table:
    rows = trace.rows_of(Role.ACTOR)
    function = text_column(trace, "function", trace.rows.name[rows.start : rows.stop])
    return _rows(trace, Role.ACTOR, tuple(Activity)[1:], function)


def processors(trace: Trace) -> Table:
    return _rows(trace, Role.PROCESSOR, (Activity.RUNNING,))


def os_threads(trace: Trace) -> Table:
    return _rows(trace, Role.OS_THREAD, (Activity.RUNNING, Activity.SYSCALL))


def tasks(trace: Trace) -> Table:
    table = trace.tasks
    return Table.of(
        Column("id", Unit.ID, table.id),
        text_column(trace, "name", table.name),
        task_column(trace, "parent", table.parent),
        *_timing(table.start, table.end, table.flags),
        row_column(trace, "row", table.row),
    )


def regions(trace: Trace) -> Table:
    table = trace.regions
    return Table.of(
        row_column(trace, "row", table.row),
        text_column(trace, "name", table.name),
        task_column(trace, "task", table.task),
        *_timing(table.start, table.end, table.flags),
    )


def logs(trace: Trace) -> Table:
    table = trace.instants
    which = np.flatnonzero(np.isin(table.kind, (InstantKind.LOG, InstantKind.MARKER)))
    which = which[np.argsort(table.time[which], kind="stable")]
    return Table.of(
        Column("time_ns", Unit.TIME, table.time[which]),
        row_column(trace, "row", table.row[which]),
        task_column(trace, "task", table.task[which]),
        text_column(trace, "category", table.name[which]),
        text_column(trace, "message", table.text[which]),
    )
