"""A query's result for the window: it can be sorted, and its lines lead back into the trace."""

import functools
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import Progress
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import GAP, NO_ROW, Role
from glviewer.core.sql.database import database
from glviewer.core.sql.results import tables_of
from glviewer.core.tables.columns import Cell, Column, Subject, Table, Unit, computed

MOST_LINES = 100_000
_OF_ROWS = ("row", "processor", "thread", "waker", "by")


class Answer(NamedTuple):
    table: Table
    is_whole: bool  # False if it has more than MOST_LINES


def answer(trace: Trace, name: str, query: str, progress: Progress) -> Answer:
    """The query can touch no file, and stops when the job is cancelled."""
    with database(query, sealed=True) as tables:
        tables.attach(trace, name)
        parts = tables.run(_first_parts, progress)
    names: list[str] = []
    columns = []
    for same in zip(*(part.columns for part in parts), strict=True):
        cells = np.concatenate([each.values for each in same])[:MOST_LINES].tolist()
        names.append(same[0].name)
        repeat = f" ({count})" if (count := names.count(names[-1])) > 1 else ""
        columns.append(replace(_typed(trace, same[0], cells), name=names[-1] + repeat))
    return Answer(Table.of(*columns), sum(map(len, parts)) <= MOST_LINES)


def _first_parts(result: Any) -> list[Table]:
    parts: list[Table] = []
    for part in tables_of(result):
        parts.append(part)
        if sum(map(len, parts)) > MOST_LINES:
            break
    return parts


def _typed(trace: Trace, column: Column, cells: list[Cell]) -> Column:
    missing = np.array([cell is None for cell in cells], bool)
    if column.unit != Unit.TEXT:
        values = np.array([cell or 0 for cell in cells])
        return replace(column, values=values.astype(float) if values.dtype == object else values, missing=missing)
    places: dict[Cell, int] = {}
    values = np.array([places.setdefault(cell, len(places)) for cell in cells], np.int32)
    texts = [str(cell or "") for cell in places]
    column = replace(column, values=values, text=texts.__getitem__, missing=missing)
    if column.name not in _OF_ROWS:
        return column
    row_of = functools.cache(lambda value: trace.find_row(texts[value]))
    rows = computed(len(values), lambda at: np.array(list(map(row_of, values[at].tolist())), np.int32))
    return replace(column, link=Subject.ROW, targets=rows)


def subject_of(trace: Trace, line: Mapping[str, Cell]) -> tuple[Subject, int]:
    """The task with a line's `id` and start, or else the span of its `row` at its `start_ns` or `time_ns`."""
    time, duration = line.get("start_ns", line.get("time_ns")), line.get("duration_ns")
    task = trace.find_row(f"task{line.get('id')}") - trace.rows_of(Role.TASK).start
    tasks = trace.tasks
    if task >= 0 and tasks.start[task] == time and line.get("name") in (None, trace.strings[tasks.name[task]]):
        return Subject.TASK, task
    if (row := trace.find_row(str(line.get("row")))) == NO_ROW:
        raise TraceError("To lead to a span, a line needs the columns `row` and `start_ns`.")
    if not isinstance(time, int | float):
        return Subject.ROW, row
    holding = []
    for lane in trace.lanes_of(row):
        if (slots := trace.slots_in(lane)).start < len(trace.spans):
            moment = int(min(max(time, -1), trace.end + 1))
            first, stop = (
                trace.spans.first_starting_after(slots, each) for each in (moment - (moment == time), moment)
            )
            near = range(max(min(first, stop - 1), slots.start), stop)
            holding += [span for span in near if trace.spans.state[span] != GAP]
    exact = (span for span in holding if duration is not None and np.diff(trace.extent_of(span))[0] == duration)
    span = next(exact, holding[0] if holding else None)
    return (Subject.ROW, row) if span is None else (Subject.SPAN, span)
