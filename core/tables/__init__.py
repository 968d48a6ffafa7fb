"""The tables of a trace, by name."""

from collections.abc import Callable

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
_GO: dict[str, TableMaker] = {
    "goroutines": common.actors,
    "processors": common.processors,
    "threads": common.os_threads,
    "events": events.events,
}


def _plain_makers(trace: Trace) -> dict[str, TableMaker]:
    if trace.format != "ghc":
        return _COMMON | _GO
    from glviewer.core.formats.ghc.tables import TABLES

    return _COMMON | TABLES


def table_makers(trace: Trace) -> dict[str, TableMaker]:
    from glviewer.core.tables.analyses import TABLES

    return TABLES | _plain_makers(trace)


def table(trace: Trace, name: str, scope: Scope | None = None) -> Table:
    """One of the tables that `glviewer list` prints."""
    maker = _plain_makers(trace).get(name) or table_makers(trace).get(name)  # Only an analysis imports the analyses.
    if maker is None:
        raise TraceError(f"This trace has no table {name!r}. Choose from: {', '.join(sorted(table_makers(trace)))}.")
    return maker(trace) if scope is None else maker(trace, scope)
