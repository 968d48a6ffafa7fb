"""Typed values of tasks and regions, read from the logs of one category that were written inside them."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from glviewer.core.arrays import Array
from glviewer.core.errors import TraceError
from glviewer.core.jit import kernel
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import InstantKind
from glviewer.core.tables.columns import Column, Subject, Table, Unit, computed
from glviewer.core.tables.export import format_cell
from glviewer.core.units import NumberFormat

TYPES = ("id", "number", "duration", "text")

# The fields of the filter language and the columns of tables, which a category must not hide.
_TAKEN = frozenset(
    """activity capability category cut depth duration during end file function goroutine has id interacts_with kind log
    message name parent processor region row runnable running site span stack start state syscall tag tags task thread
    time waiting waker wakes woken_by""".split()  # noqa: SIM905
)
_NANOSECONDS_IN = {"ns": 1, "us": 10**3, "µs": 10**3, "μs": 10**3, "ms": 10**6, "s": 10**9, "m": 6 * 10**10}
_NANOSECONDS_IN["h"] = 60 * _NANOSECONDS_IN["m"]
_DURATION_PART = re.compile(r"(\d{1,19}(?:\.\d{1,19})?) ?(ns|[uµμm]s|[smh])")
_DURATION = re.compile(rf"-?(?:{_DURATION_PART.pattern}){{1,6}}")
_LARGEST = 2**63 - 1
_ZERO = ord("0")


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
    return table.with_columns(*(_at(column_of(trace, table.subject, each), table.indices) for each in latest))


def _at(column: Column, indices: Array | None) -> Column:
    if indices is None or (missing := column.missing) is None:
        return column
    values = computed(len(indices), lambda at: column.values[indices[at]])
    return Column(
        column.name, column.unit, values, column.text, computed(len(indices), lambda at: missing[indices[at]])
    )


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
    unit, values, readable = _typed(trace, instants.text[logs], mapping.type)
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


def _typed(trace: Trace, messages: Array, type: str) -> tuple[Unit, Array, Array]:
    """Their unit and values, and which could be read."""
    as_text = Unit.TEXT, messages, np.ones(len(messages), bool)
    if type == "text":
        return as_text
    data, offsets = trace.strings.data, trace.strings.offsets
    values = np.empty(len(messages), np.int64)
    _read_digits(data, offsets, messages, values)
    readable = values >= 0
    others = np.flatnonzero(~readable)
    distinct, which = np.unique(messages[others], return_inverse=True)
    numbers, view = [], data.data
    for first, stop in zip(offsets[distinct].tolist(), offsets[distinct + 1].tolist(), strict=True):
        numbers.append(_READERS[type](bytes(view[first:stop])))
        if type == "id" and numbers[-1] is None:  # IDs that are not all integers, such as UUIDs, stay text.
            return as_text
    if numbers:
        read = np.array([number or 0 for number in numbers])
        values = values.astype(read.dtype)
        values[others], readable[others] = read[which], np.array([number is not None for number in numbers])[which]
    return {"id": Unit.ID, "number": Unit.COUNT, "duration": Unit.DURATION}[type], values, readable


@kernel
def _read_digits(data: Array, offsets: Array, strings: Array, values: Array) -> None:
    """The usual case: up to 18 digits and nothing else. Any other string gives -1."""
    for index in range(len(strings)):
        first, stop = offsets[strings[index]], offsets[strings[index] + 1]
        value: Any = 0 if 0 < stop - first <= 18 else -1
        while first < stop and value >= 0:
            digit = np.int64(data[first]) - _ZERO
            value, first = 10 * value + digit if 0 <= digit <= 9 else -1, first + 1
        values[index] = value


def _integer(text: bytes) -> int | None:
    digits = text.strip().removeprefix(b"-")
    if not digits.isdigit() or len(digits) > 19:
        return None
    number = int(text)
    return number if abs(number) <= _LARGEST else None


def _number(text: bytes) -> int | float | None:
    if (whole := _integer(text)) is not None:
        return whole
    try:
        return float(text) if math.isfinite(float(text)) else None
    except ValueError:
        return None


def _duration(message: bytes) -> int | None:
    """As Go prints one, such as `1m30.5s`, or bare nanoseconds."""
    text = message.decode(errors="replace").strip()
    if not _DURATION.fullmatch(text):
        return _integer(message)
    total = round(sum(Decimal(number) * _NANOSECONDS_IN[unit] for number, unit in _DURATION_PART.findall(text)))
    return None if total > _LARGEST else -total if text.startswith("-") else total


_READERS: dict[str, Callable[[bytes], int | float | None]] = {"id": _integer, "number": _number, "duration": _duration}


def enclosing_regions(trace: Trace) -> Array:
    """For each instant, the innermost region of its row that holds it, or -1."""
    return trace.derived(_enclosing_regions)


def _enclosing_regions(trace: Trace) -> Array:
    regions, instants = trace.regions, trace.instants
    found, pending = np.empty(len(instants.row), np.int32), np.empty(len(regions.row), np.int32)
    _enclose(regions.row, regions.start, regions.end, instants.row, instants.time, pending, found)
    return found


@kernel
def _enclose(row: Array, start: Array, end: Array, at_row: Array, time: Array, pending: Array, found: Array) -> None:
    region = depth = 0
    for at in range(len(time)):
        while region < len(row) and (row[region], start[region]) <= (at_row[at], time[at]):
            pending[depth] = region
            depth, region = depth + 1, region + 1
        while depth and (row[pending[depth - 1]] != at_row[at] or end[pending[depth - 1]] < time[at]):
            depth -= 1
        found[at] = pending[depth - 1] if depth else -1
