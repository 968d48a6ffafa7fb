"""Writes Parquet, through the optional pyarrow."""

from typing import Any, BinaryIO

from glviewer.core.base.extras import require
from glviewer.core.tables.arrow import arrow_reader
from glviewer.core.tables.columns import Table, Unit


def require_pyarrow() -> Any:
    return require("pyarrow.parquet", "Parquet", "parquet")


def write_parquet(table: Table, out: BinaryIO) -> None:
    require_pyarrow()
    # Times seldom repeat, so trying a dictionary on them is wasted work.
    repeating = [column.name for column in table.columns if column.unit not in (Unit.TIME, Unit.DURATION)]
    write_batches(arrow_reader(table), out, repeating)


def write_batches(reader: Any, out: BinaryIO, repeating: list[str] | bool = True) -> None:
    """Each batch of a `pyarrow.RecordBatchReader` becomes a row group."""
    with require_pyarrow().parquet.ParquetWriter(out, reader.schema, use_dictionary=repeating) as writer:
        for batch in reader:
            writer.write_batch(batch)
