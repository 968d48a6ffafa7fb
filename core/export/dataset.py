"""A Parquet dataset: a folder for each table, and in it a file for each trace."""

import contextlib
import hashlib
import os
import re
from pathlib import Path

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import atomic_write
from glviewer.core.base.text import printable
from glviewer.core.catalog.relations import relations
from glviewer.core.model.trace import Trace
from glviewer.core.tables.arrow import arrow_reader
from glviewer.core.tables.columns import Table
from glviewer.core.tables.parquet import require_pyarrow, write_parquet

# What can be summed from these, and `events`, which restates them, are left out. A trace has some of the rows' tables.
TABLES = (
    *("traces", "findings", "goroutines", "processors", "capabilities", "threads"),
    *("requests", "tasks", "regions", "logs", "spans", "samples", "frames", "counters", "collections", "census"),
)


def add_to_dataset(trace: Trace, name: str, folder: Path) -> None:
    """Replaces the files of any trace with the same name. None of them appears until all are written."""
    makers = relations(trace, name)
    stem = re.sub(r"[^A-Za-z0-9]+", "-", Path(name).name).strip("-")[:80] or "trace"
    file_name = f"{stem}-{hashlib.sha256(os.fsencode(name)).hexdigest()[:12]}.parquet"
    if "threads" in makers:  # The one name whose columns depend on the format.
        _refuse_another_schema(makers["threads"](), folder / "threads")
    with contextlib.ExitStack() as files:
        for title in (title for title in TABLES if title in makers):
            try:
                (folder / title).mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise TraceError(
                    f"Cannot make the dataset's folder {printable(str(folder))}: {error.strerror}."
                ) from None
            write_parquet(makers[title](), files.enter_context(atomic_write(folder / title / file_name)))


def _refuse_another_schema(table: Table, folder: Path) -> None:
    pyarrow, other = require_pyarrow(), next(folder.glob("*.parquet"), None)
    try:
        if other is None or pyarrow.parquet.read_schema(other).names == arrow_reader(table).schema.names:
            return
    except pyarrow.ArrowException as error:
        raise TraceError(f"{printable(str(other))} is not a part of a dataset: {error}") from None
    raise TraceError(f"{printable(str(folder.parent))} holds traces of another format. Give each its own dataset.")
