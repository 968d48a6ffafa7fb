"""Columns of the things that a trace holds, with the text and the links that go with each."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.index.requests import requests_of
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, NO_ROW, NO_TASK, Activity, InstantKind
from glviewer.core.tables.columns import Column, Subject, Unit, computed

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


def timing_columns(start: Array, end: Array, flags: Array) -> tuple[Column, ...]:
    return (
        Column("start_ns", Unit.TIME, start),
        Column("duration_ns", Unit.DURATION, end - start),
        Column("cut", Unit.TEXT, flags & (CUT_START | CUT_END), CUTS.__getitem__),
    )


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


def task_columns(trace: Trace) -> tuple[Column, ...]:
    tasks = trace.tasks
    return (
        task_column(trace, "id", np.arange(len(tasks.id), dtype=np.int32)),
        text_column(trace, "name", tasks.name),
        task_column(trace, "parent", tasks.parent),
        *timing_columns(tasks.start, tasks.end, tasks.flags),
        row_column(trace, "row", tasks.row),
    )


def region_columns(trace: Trace) -> tuple[Column, ...]:
    regions = trace.regions
    return (
        row_column(trace, "row", regions.row),
        text_column(trace, "name", regions.name),
        task_column(trace, "task", regions.task),
        *timing_columns(regions.start, regions.end, regions.flags),
    )


def request_columns(trace: Trace) -> tuple[Column, ...]:
    requests = requests_of(trace)
    indices = np.arange(len(requests.row), dtype=np.int32)
    return (
        Column("id", Unit.ID, indices + 1, link=Subject.REQUEST, targets=indices),
        function_column(trace, "name", requests.name),
        row_column(trace, "row", requests.row),
        *timing_columns(requests.start, requests.end, requests.flags),
        Column("queued_ns", Unit.DURATION, requests.start - requests.arrived),
        Column("latency_ns", Unit.DURATION, requests.end - requests.arrived),
    )
