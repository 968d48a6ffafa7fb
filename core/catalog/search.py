"""What a table's search box does: it takes a filter, or else words to look for."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.base.arrays import Array, joined_parts
from glviewer.core.base.progress import Progress
from glviewer.core.index.string_search import strings_containing
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, Role
from glviewer.core.tables.columns import Column, Subject, Table, Unit

if TYPE_CHECKING:
    from glviewer.core.tables.metadata import Mapping

_COMPARISON = re.compile(r"(?:\(|not\s|\s)*([\w.]+)(?:\s*(?:[=~<>(]|![=~])|\s+has\s)")
_LINES_AT_ONCE = 1 << 16


def searched(
    trace: Trace, table: Table, query: str, mappings: Sequence["Mapping"] = (), progress: Progress | None = None
) -> Table:
    """The lines that match a filter. Any other query is words, each of which must be in one of a line's cells."""
    progress = progress or Progress()
    if comparison := _COMPARISON.match(query):
        from glviewer.core.filters import FilterError, where

        try:
            return where(trace, table, query, mappings, progress)
        except FilterError:
            if any(column.name in (comparison[1], f"{comparison[1]}_ns") for column in table.columns):
                raise  # Otherwise it is text that only looks like a filter, such as user=7.
    for phrase, word in re.findall(r'"([^"]+)"|(\S+)', query):
        table = _with_word(trace, table, (phrase or word).lower(), progress)
    return table


def _cell_test(trace: Trace, word: str) -> Callable[[Column, Array], Array]:
    """Which lines of a column hold `word`: in their text, as their ID, or as the name of the row that they link to."""
    in_strings, row, tasks = strings_containing(trace.strings, word), trace.find_row(word), trace.rows_of(Role.TASK)
    named = {Subject.ROW: row, Subject.TASK: row - tasks.start if row in tasks else NO_ROW}
    number = int(word) if re.fullmatch(r"[0-9]{1,18}", word) else None

    def test(column: Column, lines: Array) -> Array:
        found = np.zeros(len(lines), bool)
        if column.unit == Unit.ID and number is not None:
            found = column.values[lines] == number
        if column.link in named:
            if named[column.link] != NO_ROW:
                found |= column.linked[lines] == named[column.link]
        elif column.text == trace.strings.__getitem__:
            found = in_strings[column.values[lines]]
        elif column.text is not None:
            distinct, which = np.unique(column.values[lines], return_inverse=True)
            found = np.array([word in column.text(value).lower() for value in distinct.tolist()], bool)[which]
        return found & ~column.missing[lines] if column.missing is not None and found.any() else found

    return test


def _with_word(trace: Trace, table: Table, word: str, progress: Progress) -> Table:
    test = _cell_test(trace, word)

    def kept(at: int) -> Array:
        progress.report(at / len(table))
        lines = table.lines[at : at + _LINES_AT_ONCE]
        return lines[np.any([test(column, lines) for column in table.columns], axis=0)]

    return replace(table, lines=joined_parts(map(kept, range(0, len(table), _LINES_AT_ONCE)), table.lines.dtype))
