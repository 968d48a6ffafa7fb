"""The tables as SQL and datasets have them: those of `list`, and some that are made for joining."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from glviewer.core.catalog import named
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, WOKEN, InstantKind, Role
from glviewer.core.tables.columns import Column, Table, Unit, computed
from glviewer.core.tables.trace_columns import function_column, row_column, text_column


def _spans(trace: Trace) -> Table:
    """A woken span holds its waker's stack, which goes into a column of its own."""
    spans = trace.spans

    def stack_column(name: str, flag: int) -> Column:
        stacks = computed(len(spans), lambda at: np.where(spans.flags[at] & WOKEN == flag, spans.stack[at], 0))
        return Column(name, Unit.ID, stacks, missing=computed(len(stacks), lambda at: stacks[at] == 0))

    table: Table = named.table(trace, "spans")
    if not trace.rows_of(Role.OS_THREAD):  # All traces of a dataset need the same columns.
        nowhere = computed(len(spans), lambda at: np.full(len(at), NO_ROW, np.int32))
        table = table.with_columns(row_column(trace, "thread", nowhere))
    return table.with_columns(stack_column("stack", 0), stack_column("waker_stack", WOKEN))


def _frames(trace: Trace) -> Table:
    stacks, frames = trace.stacks, trace.frames
    stack = np.repeat(np.arange(len(stacks)), np.diff(stacks.offsets))
    return Table.of(
        Column("stack", Unit.ID, stack),
        Column("depth", Unit.COUNT, np.arange(len(stack)) - stacks.offsets[stack]),
        function_column(trace, "function", frames.function[stacks.frames]),
        text_column(trace, "file", frames.file[stacks.frames]),
        Column("line", Unit.ID, frames.line[stacks.frames]),
    )


def _samples(trace: Trace) -> Table:
    instants = trace.instants
    columns = (
        Column("time_ns", Unit.TIME, instants.time),
        row_column(trace, "row", instants.row),
        Column("weight_ns", Unit.DURATION, instants.value),
        Column("stack", Unit.ID, instants.stack, missing=instants.stack == 0),
    )
    return Table(columns, np.flatnonzero(instants.kind == InstantKind.SAMPLE))


def _counters(trace: Trace) -> Table:
    counters, none = trace.counters, np.zeros(0, np.int64)
    which = np.repeat(np.arange(len(counters), dtype=np.int32), [len(each.time) for each in counters])
    return Table.of(
        Column("plot", Unit.TEXT, which, lambda at: counters[at].plot),
        Column("name", Unit.TEXT, which, lambda at: counters[at].name),
        Column("time_ns", Unit.TIME, np.concatenate([none, *(each.time for each in counters)])),
        Column("value", Unit.COUNT, np.concatenate([none, *(each.value for each in counters)])),
    )


def _of_records(records: Iterable[dict[str, Any]], **types: type) -> Table:
    def column(name: str, cells: list[Any]) -> Column:
        missing = np.array([cell is None for cell in cells], bool)
        if types[name] is str:
            return Column(name, Unit.TEXT, np.arange(len(cells)), lambda at: cells[at] or "", missing)
        return Column(name, Unit.COUNT, np.array([cell or 0 for cell in cells], types[name]), missing=missing)

    listed = list(records)
    return Table.of(*(column(name, [record.get(name) for record in listed]) for name in types))


def _findings(trace: Trace) -> Table:
    from glviewer.core.analysis.findings.ranking import finding_json, findings

    records = (finding_json(trace, finding) | {"rank": rank} for rank, finding in enumerate(findings(trace), 1))
    texts = dict.fromkeys(("severity", "kind", "cause", "culprit", "title", "advice", "row"), str)
    return _of_records(records, rank=int, **texts, start_ns=int, share=float)


def _traces(trace: Trace) -> Table:
    from glviewer.core.analysis.summary import summary

    record = summary(trace) | {"warnings": len(trace.warnings)}
    return _of_records([record], format=str, version=str, wall_start=str, duration_ns=int, warnings=int)


_FOR_JOINING = {
    "spans": _spans,
    "frames": _frames,
    "samples": _samples,
    "counters": _counters,
    "findings": _findings,
    "traces": _traces,
}


def relations(trace: Trace, name: str) -> dict[str, Callable[[], Table]]:
    """What makes each table, with a last column `trace` that holds `name`."""

    def make(maker: Callable[[Trace], Table]) -> Table:
        table = maker(trace)
        zeros = computed(len(table.columns[0].values), lambda at: np.zeros(len(at), np.uint8))
        return replace(table, columns=(*table.columns, Column("trace", Unit.TEXT, zeros, lambda _: name)))

    listed: dict[str, Callable[[Trace], Table]] = {
        title: partial(named.table, name=title) for title in named.table_makers(trace)
    }
    return {title: partial(make, maker) for title, maker in (listed | _FOR_JOINING).items()}
