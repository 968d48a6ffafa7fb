"""The tables of a trace, by name."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from glviewer.core.base.errors import TraceError
from glviewer.core.catalog import common, events
from glviewer.core.catalog.listing import Listing
from glviewer.core.formats.format import on_first_call
from glviewer.core.formats.loading import FORMATS
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Trace
from glviewer.core.tables.columns import Table

TableMaker = Callable[..., Table]  # of a trace and, optionally, a scope

_COMMON: dict[str, TableMaker] = {
    "tasks": common.tasks,
    "regions": common.regions,
    "requests": common.requests,
    "logs": common.logs,
    "spans": common.spans,
}
# Those that a `Format` may add.
OWN_TABLES: dict[str, TableMaker] = {
    "actors": common.actors,
    "processors": common.processors,
    "OS threads": common.os_threads,
    "model events": events.events,
    "capabilities": on_first_call(f"{__package__}.eventlog:capabilities"),
    "Haskell threads": on_first_call(f"{__package__}.eventlog:threads"),
    "blocks": on_first_call(f"{__package__}.eventlog:blocks"),
    "log events": on_first_call(f"{__package__}.eventlog:events"),
    **{name: on_first_call(f"{__package__}.rts:{name}") for name in ("collections", "census", "bands", "sparks")},
    "spark fates": on_first_call(f"{__package__}.rts:spark_fates"),
}


def _plain_makers(trace: Trace) -> dict[str, TableMaker]:
    return _COMMON | {name: OWN_TABLES[key] for name, key in FORMATS[trace.format].tables.items()}


def table_makers(trace: Trace) -> dict[str, TableMaker]:
    from glviewer.core.catalog.analyses import TABLES

    return TABLES | _plain_makers(trace)


def all_table_names() -> list[str]:
    """Of any format."""
    from glviewer.core.catalog.analyses import TABLES

    return sorted({*TABLES, *_COMMON, *(name for each in FORMATS.values() for name in each.tables)})


def table(trace: Trace, name: str, scope: Scope | None = None) -> Listing:
    """One of the tables that `glviewer list` prints."""
    maker = _plain_makers(trace).get(name) or table_makers(trace).get(name)  # Only an analysis imports the analyses.
    if maker is None:
        raise TraceError(f"This trace has no table {name!r}. Choose from: {', '.join(sorted(table_makers(trace)))}.")
    made = maker(trace) if scope is None else maker(trace, scope)
    return Listing.from_table(trace, _in_own_words(made, FORMATS[trace.format].column_names))


def _in_own_words(made: Table, names: Mapping[str, str]) -> Table:
    released = [replace(column, for_scripts=True) for column in made.columns if column.name in names]
    own = [replace(column, name=names[column.name]) if column.name in names else column for column in made.columns]
    return replace(made, columns=(*own, *released)) if released else made
