"""A query's result in the plain types of the other tables."""

import json
import math
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import numpy as np

from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import printable
from glviewer.core.tables.columns import Column, Table, Unit

_TIMES = ("start_ns", "end_ns", "time_ns", "opened_ns", "closed_ns")
_IDS = ("id", "task", "parent", "stack", "waker_stack", "line", "capability", "thread")


def with_plain_numbers(reader: Any) -> Any:
    """DuckDB's sums are 128 bits wide, which Arrow hands over as decimals. Few readers of Parquet take them."""
    import pyarrow

    def plain(field: Any) -> Any:
        if not pyarrow.types.is_decimal(field.type):
            return field
        return field.with_type(pyarrow.float64() if field.type.scale else pyarrow.int64())

    return reader.cast(pyarrow.schema(map(plain, reader.schema)))


def tables_of(reader: Any, nested: bool = False) -> Iterator[Table]:
    """A table for each batch, and at least one. Lists and structs become JSON text, unless they may stay `nested`."""
    import pyarrow

    def column(field: Any, cells: list[Any]) -> Column:
        kind, name = field.type, field.name
        if pyarrow.types.is_integer(kind):
            unit = _unit(name)
        elif pyarrow.types.is_floating(kind) or pyarrow.types.is_decimal(kind):
            unit, cells = _unit(name), _plain(cells)
        else:
            unit, cells = Unit.TEXT, cells if pyarrow.types.is_string(kind) else _plain(cells)
            if not nested:
                cells = list(map(_as_text, cells))
        return Column(name, unit, np.fromiter(cells, object, len(cells)))

    def table(columns: list[list[Any]]) -> Table:
        return Table.of(*map(column, reader.schema, columns))

    parts = (table(list(map(_cells, batch.schema.names, batch.columns))) for batch in reader if batch.num_rows)
    yield next(parts, None) or table([[] for _ in reader.schema])
    yield from parts


def _cells(name: str, values: Any) -> list[Any]:
    try:
        kind = _without_nanoseconds(values.type)
        return (values if kind == values.type else values.cast(kind)).to_pylist()
    except (ValueError, OverflowError, NotImplementedError) as error:
        raise TraceError(printable(f"Cannot show the column {name}: {error}. Cast it, as with ::VARCHAR.")) from error


def _without_nanoseconds(kind: Any) -> Any:
    """Python's times end at microseconds, so finer ones become text."""
    import pyarrow

    def field(each: Any) -> Any:
        return each.with_type(_without_nanoseconds(each.type))

    if getattr(kind, "unit", None) == "ns":
        return pyarrow.string()
    if pyarrow.types.is_struct(kind):
        return pyarrow.struct(map(field, kind))
    if pyarrow.types.is_map(kind):
        return pyarrow.map_(field(kind.key_field), field(kind.item_field))
    if pyarrow.types.is_list(kind) or pyarrow.types.is_fixed_size_list(kind):
        return pyarrow.list_(field(kind.value_field), getattr(kind, "list_size", -1))
    return kind


def _unit(name: str) -> Unit:
    if name.endswith("_ns"):
        return Unit.TIME if name in _TIMES else Unit.DURATION
    return Unit.ID if name in _IDS else Unit.COUNT


def _as_text(cell: Any) -> str | None:
    return cell if isinstance(cell, str | None) else json.dumps(cell, ensure_ascii=False)


def _plain(cell: Any) -> Any:
    """As JSON can hold it."""
    if isinstance(cell, list | tuple):
        return list(map(_plain, cell))
    if isinstance(cell, dict):
        return {key: _plain(value) for key, value in cell.items()}
    if isinstance(cell, Decimal):
        return int(cell) if cell == int(cell) else float(cell)
    if isinstance(cell, float):
        return cell if math.isfinite(cell) else None
    return cell if isinstance(cell, int | str | None) else str(cell)
