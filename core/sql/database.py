"""Runs one query. A single trace is streamed to DuckDB; each of many leaves what is needed in a temporary file."""

import contextlib
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, TypeVar

from glviewer.core.base.errors import Cancelled, TraceError
from glviewer.core.base.extras import require
from glviewer.core.base.parallel import cores
from glviewer.core.base.progress import Progress
from glviewer.core.base.text import printable
from glviewer.core.catalog.relations import relations
from glviewer.core.model.storage import budget
from glviewer.core.model.trace import Trace
from glviewer.core.sql.needs import needs_of, quoted, spellings
from glviewer.core.tables.arrow import arrow_reader
from glviewer.core.tables.columns import Table
from glviewer.core.tables.parquet import write_parquet

_LINES_IN_A_BATCH = 1 << 16
_MEMORY_FOR_A_THREAD = 100 * 10**6  # With less, DuckDB fails to sort or group even with files.
_POLL_SECONDS = 0.05
_STOPPING_SECONDS = 2.0  # Whatever takes longer waits for its output's reader, and not for DuckDB.
_SETTINGS = {"autoinstall_known_extensions": False, "python_enable_replacements": False}

Result = TypeVar("Result")


class _Stream:
    """DuckDB asks for a new stream at each scan."""

    def __init__(self, table: Table) -> None:
        self._table = table

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return arrow_reader(self._table).__arrow_c_stream__(requested_schema)


class Database:
    """Give it traces with `attach` or `add`, then `run` it."""

    def __init__(self, connection: Any, query: str, folder: Path, is_sealed: bool) -> None:
        self._connection, self._query, self._folder = connection, query, folder
        self._is_sealed = is_sealed
        self._needs = needs_of(connection, query)
        self._files: dict[str, list[Path]] = {}
        self._known: set[str] = set()  # The names of all tables, and the columns of those in the query, for errors.
        self._columns: dict[str, dict[str, None]] = {}

    def _needed(self, trace: Trace, name: str) -> Iterator[tuple[str, Table]]:
        for title, make in relations(trace, name).items():
            self._known.add(title.replace("-", "_"))
            if self._needs.includes(title):
                table = make()
                self._columns.setdefault(title, {}).update(dict.fromkeys(column.name for column in table.columns))
                yield title, self._needs.narrowed(table)

    def attach(self, trace: Trace, name: str) -> None:
        """The only trace. It is read in place."""
        for title, table in self._needed(trace, name):
            self._create_views(title, self._connection.from_arrow(_Stream(table)))

    def add(self, trace: Trace, name: str) -> None:
        """One of many, which need not stay in memory. A table or column that it lacks gets no lines, or nulls."""
        for title, table in self._needed(trace, name):
            files = self._files.setdefault(title, [])
            files.append(self._folder / f"{title}-{len(files)}.parquet")
            with open(files[-1], "wb") as out:
                write_parquet(table, out)

    def _create_views(self, title: str, relation: Any) -> None:
        for spelling in spellings(title):
            relation.create_view(spelling)

    def run(self, consume: Callable[[Any], Result], progress: Progress | None = None) -> Result:
        """`consume` gets the last statement's result as a `pyarrow.RecordBatchReader`.

        That happens on another thread, as DuckDB would not notice in time that the user has cancelled or interrupted.
        """
        pool = ThreadPoolExecutor(1)
        running = pool.submit(lambda: consume(self._reader()))
        pool.shutdown(wait=False)
        try:
            while not wait([running], _POLL_SECONDS).done:
                if progress and progress.cancelled:
                    raise Cancelled
            return running.result()
        finally:
            due = time.monotonic() + _STOPPING_SECONDS
            while not running.done() and time.monotonic() < due:
                self._connection.interrupt()
                wait([running], _POLL_SECONDS)

    def _reader(self) -> Any:
        for title, files in self._files.items():
            self._create_views(title, self._union_of(files))
        if (result := self._connection.sql(self._query)) is None:  # Such as COPY, whose work is done.
            result = self._connection.sql("SELECT true AS done")
        return result.to_arrow_reader(_LINES_IN_A_BATCH)

    def _union_of(self, files: list[Path]) -> Any:
        if self._is_sealed:  # DuckDB may open no file, so pyarrow reads them for it.
            pyarrow = require("pyarrow.dataset", "SQL", "sql")
            schema = pyarrow.unify_schemas(list(map(pyarrow.parquet.read_schema, files)), promote_options="permissive")
            return self._connection.from_arrow(pyarrow.dataset.dataset(files, schema))
        paths = ", ".join(quoted(str(path)) for path in files)
        return self._connection.sql(f"FROM read_parquet([{paths}], union_by_name = true, hive_partitioning = false)")

    def hint(self, message: str) -> str:
        """DuckDB's own suggestions know only the tables and columns that the query names."""
        if message.startswith("Catalog Error: Table"):
            return f"The tables are: {', '.join(sorted(self._known))}."
        if "Out of Memory Error" in message:
            return "The query needs more than the memory budget. Raise that in Settings or GLVIEWER_MEMORY_MB."
        if message.startswith("Binder Error") and ("not found" in message or "does not have a column" in message):
            return "\n".join(f"{title} has: {', '.join(names)}." for title, names in self._columns.items())
        return ""


@contextlib.contextmanager
def database(query: str, *, sealed: bool = False) -> Iterator[Database]:
    """Whatever DuckDB refuses inside the block becomes a `TraceError`. A `sealed` query can touch no file."""
    duckdb, pyarrow = require("duckdb", "SQL", "sql"), require("pyarrow", "SQL", "sql")
    query, made = query.encode(errors="backslashreplace").decode(), None
    with tempfile.TemporaryDirectory(prefix="glviewer-sql-") as folder:
        settings = _SETTINGS | {"temp_directory": str(Path(folder) / "spill")} | _within(budget.memory_budget())
        try:
            with duckdb.connect(config=settings) as connection:
                connection.sql("SET enable_progress_bar = false")
                if sealed:
                    connection.sql("SET enable_external_access = false")
                    connection.sql("SET lock_configuration = true")
                if not connection.extract_statements(query):
                    raise TraceError("The query is empty. Try: SELECT * FROM spans LIMIT 10")
                yield (made := Database(connection, query, Path(folder), sealed))
        except (duckdb.Error, pyarrow.ArrowException) as error:
            raise TraceError(_described(str(error), made)) from error


def _within(memory: int) -> dict[str, object]:
    """Settings with which DuckDB spills to files what does not fit in so many bytes."""
    memory = max(memory, _MEMORY_FOR_A_THREAD)
    return {"memory_limit": f"{memory}B", "threads": min(cores(), memory // _MEMORY_FOR_A_THREAD)}


def _described(message: str, made: Database | None) -> str:
    hint = made.hint(message) if made else ""
    message = message.partition("Possible solutions")[0]  # They are settings of DuckDB's own shell.
    lines = [line for line in message.splitlines() if not (hint and line.startswith(("Did you mean", "Candidate")))]
    return "\n".join(map(printable, filter(str.strip, [*lines, *hint.splitlines()])))
