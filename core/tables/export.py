"""Writes a table as text for people, or as CSV or JSON for programs."""

import csv
import json
from typing import TextIO

from glviewer.core.tables.columns import Cell, Table, Unit
from glviewer.core.text import printable, spreadsheet_safe
from glviewer.core.units import NumberFormat, format_bytes, format_duration, format_time

_LINES_THAT_SET_WIDTHS = 1000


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


def write_text(table: Table, out: TextIO) -> None:
    def formatted(line: dict[str, Cell]) -> list[str]:
        return [format_cell(line[column.name], column.unit) for column in table.columns]

    def write(cells: list[str]) -> None:
        fitted = zip(cells, widths, table.columns, strict=True)
        padded = (
            cell.ljust(width) if column.unit == Unit.TEXT else cell.rjust(width) for cell, width, column in fitted
        )
        out.write("  ".join(padded).rstrip() + "\n")

    header = [printable(column.name.removesuffix("_ns")) for column in table.columns]
    sample = [header, *map(formatted, table.head(_LINES_THAT_SET_WIDTHS))]
    widths = [max(map(len, cells)) for cells in zip(*sample, strict=True)]
    write(header)
    for line in table:
        write(formatted(line))


def write_csv(table: Table, out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(spreadsheet_safe(column.name) for column in table.columns)
    for line in table:
        writer.writerow(spreadsheet_safe(cell) if isinstance(cell, str) else cell for cell in line.values())


def write_json(table: Table, out: TextIO) -> None:
    out.write("[")
    for number, line in enumerate(table):
        out.write((",\n" if number else "") + json.dumps(line))
    out.write("]\n")
