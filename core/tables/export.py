"""Writes a table as text for people, or as CSV or JSON for programs. `more` are further parts of the same table."""

import csv
import itertools
import json
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from types import SimpleNamespace
from typing import TextIO

from glviewer.core.base.arrays import Array
from glviewer.core.base.text import printable, spreadsheet_safe
from glviewer.core.base.units import NumberFormat, format_bytes, format_duration, format_time
from glviewer.core.tables.columns import Cell, Column, Table, Unit

_LINES_AT_ONCE = 4096
_WIDEST = 80


def format_cell(cell: Cell, unit: Unit, style: NumberFormat = "si") -> str:
    if cell is None or isinstance(cell, str):
        return printable(cell or "")
    if unit == Unit.DURATION:
        return format_duration(cell, style)
    if unit == Unit.TIME:
        return format_time(int(cell))
    if unit == Unit.BYTES:
        return format_bytes(cell, style)
    return str(cell) if unit == Unit.ID else f"{cell:,}"


def _written(table: Table, more: Iterable[Table], write: Callable[[Cell, Column], str]) -> Iterator[list[list[str]]]:
    """Some lines at a time, as a list for each column. Each distinct text is written once."""

    def cells(column: Column, lines: Array) -> list[str]:
        cells = column.cells(lines)
        if column.text is None:
            return [write(cell, column) for cell in cells]
        return list(map({cell: write(cell, column) for cell in set(cells)}.__getitem__, cells))

    for part in itertools.chain([table], more):
        for at in range(0, len(part), _LINES_AT_ONCE):
            yield [cells(column, part.lines[at : at + _LINES_AT_ONCE]) for column in part.columns]


def write_text(table: Table, out: TextIO, more: Iterable[Table] = ()) -> None:
    """The first lines set the widths of the columns."""
    table = replace(table, columns=tuple(column for column in table.columns if not column.for_scripts))
    header = [printable(column.name.removesuffix("_ns")) for column in table.columns]
    blocks = _written(table, more, lambda cell, column: format_cell(cell, column.unit))
    first: list[list[str]] = next(blocks, [[] for _ in header])
    first = [[name, *cells] for name, cells in zip(header, first, strict=True)]
    widths = [min(max(map(len, cells)), _WIDEST) for cells in first]
    layout = "  ".join(
        f"{{:{'<' if column.unit == Unit.TEXT else '>'}{width}}}"
        for column, width in zip(table.columns, widths, strict=True)
    )
    for block in itertools.chain([first], blocks):
        out.write("".join(line.rstrip() + "\n" for line in map(layout.format, *block)))


def write_csv(table: Table, out: TextIO, more: Iterable[Table] = ()) -> None:
    def written(cell: Cell, _: Column) -> str:
        return spreadsheet_safe(cell) if isinstance(cell, str) else "" if cell is None else str(cell)

    # Before Python 3.11.8, a cell with a carriage return is only quoted if lines end with one too.
    writer = csv.writer(SimpleNamespace(write=lambda line: out.write(line[:-2] + "\n")), lineterminator="\r\n")
    writer.writerow(spreadsheet_safe(column.name) for column in table.columns)
    for block in _written(table, more, written):
        writer.writerows(zip(*block, strict=True))


def write_json(table: Table, out: TextIO, more: Iterable[Table] = ()) -> None:
    def written(cell: Cell, _: Column) -> str:
        if not isinstance(cell, int | float | None):
            return json.dumps(cell)
        return "null" if cell is None or not math.isfinite(cell) else str(cell).lower()

    layout = ", ".join(json.dumps(column.name).replace("%", "%%") + ": %s" for column in table.columns)
    out.write("[")
    for number, block in enumerate(_written(table, more, written)):
        lines = map(f"{{{layout}}}".__mod__, zip(*block, strict=True))
        out.write((",\n" if number else "") + ",\n".join(lines))
    out.write("]\n")


TEXT_WRITERS = {"table": write_text, "csv": write_csv, "json": write_json}
