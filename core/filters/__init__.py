"""Filters: one language for the window and for tables. Every failure is a `FilterError` that points at its place."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from glviewer.core.base.progress import Progress
from glviewer.core.filters.syntax import (
    MAX_LENGTH,
    WORD_FIELD,
    Comparison,
    FilterError,
    fields_in,
    lone_word,
    parse,
    quoted,
    tokens_of,
    with_words,
    words_in,
)
from glviewer.core.index import overlaps
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Trace
from glviewer.core.tables.columns import Table
from glviewer.core.tables.metadata import Mapping

if TYPE_CHECKING:
    from glviewer.core.filters.language import Language

__all__ = ["FilterError", "check", "language_of", "scope_of", "understood", "where"]

_LONGEST_NAME = 500  # characters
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
    words, is_one_word = words_in(node), lone_word(source) is not None
    names_spans = any(language.spans().own_name(field) for field in fields_in(node))
    searching = with_words(node, _as_search)
    spans = language.spans().mask_of(searching) if names_spans or words else None
    rows = None if names_spans else language.rows().mask_of(with_words(node, partial(_as_row_name, language)))

    def evaluate() -> Scope:
        if rows and all(language.search(word).is_whole_rows for word in words):
            return Scope(trace.start, trace.end, language.search(words[0]).rows if is_one_word else rows())
        assert spans
        mask = language.search(words[0]).spans if is_one_word else spans()
        return Scope(trace.start, trace.end, overlaps.rows_showing(trace, mask), mask)

    return evaluate


def _as_search(word: Comparison) -> Comparison:
    return Comparison(
        word.field._replace(text=WORD_FIELD), word.operator._replace(kind="operator", text="="), word.value
    )


def _as_row_name(language: "Language", word: Comparison) -> Comparison:
    """The name of a field needs no quotes if it also names something in the trace, as `running` does."""
    if language.rows().find(word.value) and language.search(word.value.text).is_named:
        return Comparison(word.field, word.operator, word.value._replace(kind="string"))
    return word


def understood(language: "Language", source: str) -> str:
    """A filter as it is; or in quotes, if it is no filter but a name such as `chan receive` or `main.(*shop).sign`."""
    if lone_word(source) is None and any(source.strip() == state.name for state in language.trace.states[1:]):
        return quoted(source.strip())  # `log flush` would ask for a log.
    try:
        check(language, source)
    except FilterError:
        tokens = tokens_of(source[:MAX_LENGTH])
        has_signs = any(token.kind in ("operator", "keyword", "string", "name", "unclosed") for token in tokens)
        is_an_attempt = has_signs or tokens[0].kind != "word" or language.spans().find(tokens[0])
        if len(source) > _LONGEST_NAME or (is_an_attempt and not language.search(source.strip()).is_named):
            raise
        return quoted(source.strip())
    return source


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
