"""Counts what a filter matched, and steps through it."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.units import counted
from glviewer.core.index.scoping import CHUNK
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Trace


def describe(trace: Trace, scope: Scope) -> str:
    """`12 spans`, `3 goroutines`."""
    if scope.spans is not None:
        return counted(int(np.count_nonzero(scope.spans)), "span")
    rows = np.ones(len(trace.rows.id), bool) if scope.rows is None else scope.rows
    counts = [int(np.count_nonzero(rows[each.start : each.stop])) for each in trace.rows_by_kind]
    nouns = [kind.noun for kind, count in zip(trace.row_kinds, counts, strict=True) if count]
    return counted(sum(counts), nouns[0] if len(nouns) == 1 else "row")


def next_span(trace: Trace, matches: Array, time: int, span: int, forward: bool) -> int | None:
    """The match after or before `span`, which starts at `time`, in the order of start and then number. It wraps."""
    sign, best, first_of_all = 1 if forward else -1, [], []
    for first in range(0, len(matches), CHUNK):
        found = np.flatnonzero(matches[first : first + CHUNK])[::sign] + first
        starts, numbers = sign * trace.spans.start[found], sign * found
        beyond = np.flatnonzero((starts > sign * time) | ((starts == sign * time) & (numbers > sign * span)))
        if len(beyond):
            nearest = beyond[starts[beyond].argmin()]
            best.append((starts[nearest], numbers[nearest]))
        elif len(found):
            first_of_all.append((starts.min(), numbers[starts.argmin()]))
    return sign * int(min(best or first_of_all)[1]) if best or first_of_all else None


def next_row(matches: Array, row: int, forward: bool) -> int | None:
    found = np.flatnonzero(matches)
    if not len(found):
        return None
    place = np.searchsorted(found, row, "right") if forward else np.searchsorted(found, row) - 1
    return int(found[place % len(found)])
