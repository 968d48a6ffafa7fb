"""The tables of a trace, by name."""

from collections.abc import Callable
from importlib import import_module

from glviewer.core.analysis.scope import Scope
from glviewer.core.errors import TraceError
from glviewer.core.model.trace import Trace
from glviewer.core.tables import common, events
from glviewer.core.tables.columns import Table

TableMaker = Callable[..., Table]  # of a trace and, optionally, a scope

_COMMON: dict[str, TableMaker] = {
    "tasks": common.tasks,
    "regions": common.regions,
    "logs": common.logs,
    "spans": common.spans,
}
_BY_FORMAT: dict[str, dict[str, TableMaker]] = {
    "go": {
        "goroutines": common.actors,
        "processors": common.processors,
        "threads": common.os_threads,
        "events": events.events,
    },
}


def table_makers(trace: Trace) -> dict[str, TableMaker]:
    if trace.format == "ghc":
        return _COMMON | import_module("glviewer.core.formats.ghc.tables").TABLES
    return _COMMON | _BY_FORMAT.get(trace.format, {})


def table(trace: Trace, name: str, scope: Scope | None = None) -> Table:
    """One of the tables that `glviewer list` prints."""
    makers = table_makers(trace)
    if name not in makers:
        raise TraceError(f"This trace has no table {name!r}. Choose from: {', '.join(sorted(makers))}.")
    return makers[name](trace) if scope is None else makers[name](trace, scope)
