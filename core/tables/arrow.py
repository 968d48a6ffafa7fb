"""A table as Arrow batches, through the optional pyarrow.

Every column is int64, double or string, so that the tables of many traces can be read as one. Arrays are made from
buffers, as `pyarrow.array` would first import pandas.
"""

from typing import Any

import numpy as np

from glviewer.core.base.arrays import Array, offsets_of
from glviewer.core.base.extras import require
from glviewer.core.base.indexing import distinct_values
from glviewer.core.tables.columns import Column, Table

_LINES_IN_A_BATCH = 1 << 17


def arrow_reader(table: Table) -> Any:
    """A `pyarrow.RecordBatchReader` that converts lines as they are asked for."""
    pyarrow = require("pyarrow", "Arrow", "parquet")
    names = [column.name for column in table.columns]

    def batch(first: int, count: int = _LINES_IN_A_BATCH) -> Any:
        lines = table.lines[first : first + count]
        return pyarrow.RecordBatch.from_arrays([_array(pyarrow, column, lines) for column in table.columns], names)

    batches = map(batch, range(0, len(table), _LINES_IN_A_BATCH))
    return pyarrow.RecordBatchReader.from_batches(batch(0, 0).schema, batches)


def _array(pyarrow: Any, column: Column, lines: Array) -> Any:
    values, missing = column.values[lines], None if column.missing is None else column.missing[lines]
    if column.text is None:
        return _numbers(pyarrow, values, missing)
    distinct, which = distinct_values(values)
    encoded = [column.text(value).encode(errors="backslashreplace") for value in distinct.tolist()]
    buffers = offsets_of(np.array(list(map(len, encoded)), np.int32)), b"".join(encoded)
    texts = pyarrow.Array.from_buffers(pyarrow.string(), len(encoded), [None, *map(pyarrow.py_buffer, buffers)])
    return texts.take(_numbers(pyarrow, which, missing))


def _numbers(pyarrow: Any, values: Array, missing: Array | None) -> Any:
    values = np.ascontiguousarray(values, np.float64 if values.dtype.kind == "f" else np.int64)
    present = None if missing is None else pyarrow.py_buffer(np.packbits(~missing, bitorder="little"))
    kind = pyarrow.from_numpy_dtype(values.dtype)
    return pyarrow.Array.from_buffers(kind, len(values), [present, pyarrow.py_buffer(values)])
