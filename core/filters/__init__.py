"""Filters: one language for the window and for tables. Every failure is a `FilterError` that points at its place."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from glviewer.core.base.progress import Progress
from glviewer.core.filters.syntax import FilterError, fields_in, parse
from glviewer.core.index import overlaps
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Trace
from glviewer.core.tables.columns import Table
from glviewer.core.tables.metadata import Mapping

if TYPE_CHECKING:
    from glviewer.core.filters.language import Language

__all__ = ["FilterError", "check", "language_of", "scope_of", "where"]

AnyTable = TypeVar("AnyTable", bound=Table)


def language_of(trace: Trace, mappings: Sequence[Mapping] = (), progress: Progress | None = None) -> "Language":
    # Imported on first use, as a window starts without a filter.
    from glviewer.core.filters.language import Language

    return Language(trace, mappings, progress)


@contextlib.contextmanager
def _pointing_into(source: str) -> Iterator[None]:
    try:
        yield
    except FilterError as error:
        error.source = source
        raise


def _compile(language: "Language", source: str) -> Callable[[], Scope]:
    trace, node = language.trace, parse(source)
    if node is None:
        return lambda: Scope.whole(trace)
    if any(language.spans().own_name(field) for field in fields_in(node)):
        spans = language.spans().mask_of(node)
        return lambda: Scope(trace.start, trace.end, overlaps.rows_showing(trace, spans()), spans())
    rows = language.rows().mask_of(node)
    return lambda: Scope(trace.start, trace.end, rows())


def check(language: "Language", source: str) -> None:
    """Raise what is wrong with a filter for the window, without evaluating it."""
    with _pointing_into(source):
        _compile(language, source)


def scope_of(trace: Trace, source: str, mappings: Sequence[Mapping] = (), progress: Progress | None = None) -> Scope:
    """The rows that match, or, if the filter names a field of spans, the spans that match and the rows showing them."""
    with _pointing_into(source), contextlib.closing(language_of(trace, mappings, progress)) as language:
        return _compile(language, source)()


def where(
    trace: Trace, table: AnyTable, source: str, mappings: Sequence[Mapping] = (), progress: Progress | None = None
) -> AnyTable:
    """The lines of a table that match."""
    with _pointing_into(source):
        node = parse(source)
        if node is None:
            return table
        with contextlib.closing(language_of(trace, mappings, progress)) as language:
            return table.keeping(language.of_table(table).mask_of(node)())
