"""Typed values of tasks and regions, read from the logs of one category that were written inside them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glviewer.core.base.arrays import Array, Int32, Int64
from glviewer.core.base.errors import TraceError
from glviewer.core.base.jit import kernel
from glviewer.core.base.units import NumberFormat
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import InstantKind
from glviewer.core.tables.columns import Column, Subject, Table, Unit
from glviewer.core.tables.export import format_cell
from glviewer.core.tables.log_values import typed_values

TYPES = ("id", "number", "duration", "text")

# The fields of the filter language and the columns of tables, which a category must not hide.
_TAKEN = frozenset(
    """activity capability category cut depth duration during end file foreign function goroutine has id interacts_with
    kind label log message name parent processor region row runnable running site span stack start state syscall tag
    tags task thread time waiting waker wakes woken_by""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Mapping:
    category: str
    type: str  # one of TYPES

    @staticmethod
    def parse(text: str) -> "Mapping":
        """From `order=id`."""
        category, equals, type = text.rpartition("=")
        if not equals or type.lower() not in TYPES:
            raise TraceError(f"{text!r} is not CATEGORY=TYPE, with one of these types: {', '.join(TYPES)}.")
        return Mapping(category, type.lower())

    def __str__(self) -> str:
        return f"{self.category}={self.type}"

    @property
    def field(self) -> str:
        """Its name in filters and tables."""
        name = self.category.removesuffix("_ns")
        return f"log_{name}" if not name or name.lower() in _TAKEN else name


def log_categories(trace: Trace) -> dict[str, Array]:
    """The logs of each category, the commonest first."""
    return trace.derived(_log_categories)


def _log_categories(trace: Trace) -> dict[str, Array]:
    logs = np.flatnonzero(trace.instants.kind == InstantKind.LOG)
    logs = logs[np.argsort(trace.instants.name[logs], kind="stable")]
    names, firsts, counts = np.unique(trace.instants.name[logs], return_index=True, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return {trace.strings[names[at]]: logs[firsts[at] : firsts[at] + counts[at]] for at in order}


def with_metadata(trace: Trace, table: Table, mappings: Sequence[Mapping]) -> Table:
    """A table of tasks or regions with a column for each mapping. Any other table is returned as it is."""
    if table.subject not in (Subject.TASK, Subject.REGION):
        return table
    latest = {mapping.field: mapping for mapping in mappings}.values()
    columns = [column_of(trace, table.subject, mapping) for mapping in latest]
    return table.with_columns(*(columns if table.indices is None else (each.taken(table.indices) for each in columns)))


def metadata_of(
    trace: Trace, subject: Subject, index: int, mappings: Sequence[Mapping], style: NumberFormat = "si"
) -> list[tuple[str, str]]:
    """The values that one task or region has, by name and for people."""
    columns = [(mapping.field, column_of(trace, subject, mapping)) for mapping in mappings]
    cells = [(name, column.cells(np.array([index]))[0], column.unit) for name, column in columns]
    return [(name, format_cell(cell, unit, style)) for name, cell, unit in cells if cell is not None]


def column_of(trace: Trace, subject: Subject, mapping: Mapping) -> Column:
    """For every task or region, the value of its last log of the category that has the mapping's type."""
    known = trace.derived(_known_columns)
    if mapping not in known:
        known[mapping] = _columns(trace, mapping)
    return known[mapping][subject]


def _known_columns(_: Trace) -> dict[Mapping, dict[Subject, Column]]:
    return {}


def _columns(trace: Trace, mapping: Mapping) -> dict[Subject, Column]:
    instants = trace.instants
    logs = log_categories(trace).get(mapping.category, np.zeros(0, np.intp))
    logs = logs[np.argsort(instants.time[logs], kind="stable")]
    unit, values, readable = typed_values(trace, instants.text[logs], mapping.type)
    logs, values = logs[readable], values[readable]

    def column(owners: Array, count: int) -> Column:
        last = np.full(count + 1, -1)  # The extra one takes the logs that have no owner.
        np.maximum.at(last, owners[logs], np.arange(len(logs)))
        name = mapping.field + ("_ns" if unit == Unit.DURATION else "")
        text = trace.strings.__getitem__ if unit == Unit.TEXT else None
        return Column(name, unit, np.append(values, values.dtype.type(0))[last[:-1]], text, last[:-1] < 0)

    return {
        Subject.TASK: column(instants.task, len(trace.tasks.id)),
        Subject.REGION: column(enclosing_regions(trace), len(trace.regions.row)),
    }


def enclosing_regions(trace: Trace) -> Array:
    """For each instant, the innermost region of its row that holds it, or -1."""
    return trace.derived(_enclosing_regions)


def _enclosing_regions(trace: Trace) -> Array:
    regions, instants = trace.regions, trace.instants
    found, pending = np.empty(len(instants.row), np.int32), np.empty(len(regions.row), np.int32)
    _enclose(regions.row, regions.start, regions.end, instants.row, instants.time, pending, found)
    return found


@kernel
def _enclose(row: Int32, start: Int64, end: Int64, at_row: Int32, time: Int64, pending: Int32, found: Int32) -> None:
    region = depth = 0
    for at in range(len(time)):
        while region < len(row) and (row[region], start[region]) <= (at_row[at], time[at]):
            pending[depth] = region
            depth, region = depth + 1, region + 1
        while depth and (row[pending[depth - 1]] != at_row[at] or end[pending[depth - 1]] < time[at]):
            depth -= 1
        found[at] = pending[depth - 1] if depth else -1
