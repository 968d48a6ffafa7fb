"""A Parquet dataset: a folder for each table, and in it a file for each trace."""

import contextlib
import hashlib
import os
import re
from pathlib import Path

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import atomic_write
from glviewer.core.base.heap import give_back_freed_memory
from glviewer.core.base.text import printable
from glviewer.core.catalog.relations import relations
from glviewer.core.model.identity import identity_of
from glviewer.core.model.trace import Trace
from glviewer.core.tables.arrow import arrow_reader
from glviewer.core.tables.columns import Table
from glviewer.core.tables.parquet import require_pyarrow, write_parquet

# What can be summed from these, and `events`, which restates them, are left out. A trace has some of the rows' tables.
TABLES = (
    *("traces", "goroutines", "processors", "capabilities", "threads"),
    *("requests", "tasks", "regions", "logs", "spans", "samples", "frames", "counters", "collections", "census"),
    "findings",  # last, as the diagnosis keeps its indexes in memory
)


def add_to_dataset(trace: Trace, name: str, folder: Path, is_chosen: bool = False) -> str:
    """Returns its value of the column `trace`, which is `name` unless another trace has that.

    It replaces only its own earlier files, and if its name `is_chosen`, only those under that name. None of its files
    appears until all are written.
    """
    identity = _digest(f"{identity_of(trace)} {name if is_chosen else ''}")
    stem = re.sub(r"[^A-Za-z0-9]+", "-", Path(name).name).strip("-")[:80] or "trace"
    file_name, released_name = f"{stem}-{identity}.parquet", f"{stem}-{_digest(name)}.parquet"
    makers = relations(trace, name)
    if "threads" in makers:  # The one name whose columns depend on the format.
        _refuse_another_schema(makers["threads"](), folder / "threads")
    titles = [title for title in TABLES if title in makers]
    try:
        for title in titles:
            (folder / title).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TraceError(f"Cannot make the dataset's folder {printable(str(folder))}: {error.strerror}.") from None
    released = folder / "traces" / released_name  # The first release named files by `name` alone.
    is_same = released.exists() and _describes(released, trace)
    if (released.exists() and not is_same) or not _claim(folder / "traces" / f".{_digest(name)}.name", identity):
        name = f"{name}#{identity[:8]}"
        makers = relations(trace, name)
    with contextlib.ExitStack() as files:
        for title in titles:
            write_parquet(makers[title](), files.enter_context(atomic_write(folder / title / file_name)))
            require_pyarrow().default_memory_pool().release_unused()
            give_back_freed_memory()
    earlier = [*folder.glob(f"*/*-{identity}.parquet"), *(folder.glob(f"*/{released_name}") if is_same else ())]
    for path in earlier:
        if path.name != file_name:
            path.unlink(missing_ok=True)
    return name


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]


def _claim(path: Path, identity: str) -> bool:
    """Whether the name that this hidden file stands for is the trace's. Of two that ask at once, one gets it."""
    try:
        with open(path, "x") as file:
            file.write(identity)
    except FileExistsError:
        return path.read_bytes() == identity.encode()
    return True


def _describes(path: Path, trace: Trace) -> bool:
    pyarrow = require_pyarrow()
    with contextlib.suppress(pyarrow.ArrowException, LookupError):
        return pyarrow.parquet.read_table(path)["duration_ns"].to_pylist() == [trace.duration]
    return False


def _refuse_another_schema(table: Table, folder: Path) -> None:
    pyarrow, other = require_pyarrow(), next(folder.glob("*.parquet"), None)
    try:
        if other is None or pyarrow.parquet.read_schema(other).names == arrow_reader(table).schema.names:
            return
    except pyarrow.ArrowException as error:
        raise TraceError(f"{printable(str(other))} is not a part of a dataset: {error}") from None
    raise TraceError(f"{printable(str(folder.parent))} holds traces of another format. Give each its own dataset.")
