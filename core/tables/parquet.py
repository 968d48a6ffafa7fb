"""Writes a table as Parquet, through the optional pyarrow."""

from typing import Any, BinaryIO

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.tables.columns import Column, Table

_LINES_IN_A_GROUP = 1 << 19


def require_pyarrow() -> Any:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise TraceError("Parquet needs pyarrow. Install it with: pip install 'glviewer[parquet]'") from None
    return pyarrow


def write_parquet(table: Table, out: BinaryIO) -> None:
    """Every column is int64, double or string, so that the files of many traces can be read as one."""
    pyarrow = require_pyarrow()

    def array(column: Column, lines: Array) -> Any:
        values, missing = column.values[lines], None if column.missing is None else column.missing[lines]
        if column.text is None:
            return pyarrow.array(values.astype(np.float64 if values.dtype.kind == "f" else np.int64), mask=missing)
        distinct, which = np.unique(values, return_inverse=True)
        texts = pyarrow.array(list(map(column.text, distinct.tolist())), pyarrow.string())
        return texts.take(pyarrow.array(which, mask=missing))

    def group(lines: Array) -> Any:
        return pyarrow.table([array(column, lines) for column in table.columns], [c.name for c in table.columns])

    with pyarrow.parquet.ParquetWriter(out, group(table.lines[:0]).schema) as writer:
        for at in range(0, len(table), _LINES_IN_A_GROUP):
            writer.write_table(group(table.lines[at : at + _LINES_IN_A_GROUP]))
