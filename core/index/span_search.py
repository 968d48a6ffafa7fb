"""Finds spans, and facts about many at once. A search needs no memory for the spans that it passes by."""

import numpy as np

from glviewer.core.base.arrays import Array, Int64, in_range, joined_parts
from glviewer.core.base.jit import kernel
from glviewer.core.model.cursor import Cursor, read_span
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, MAX_STATES, Category, Role


def owners_of(trace: Trace, spans: Array) -> Array:
    return (np.searchsorted(trace.rows.first_span, spans, "right") - 1).astype(np.int32)


def rows_concerned(trace: Trace, spans: Array) -> Array:
    """The actor that owns each span, or else its link: on a processor, the actor that it ran."""
    owners = owners_of(trace, spans)
    actors = trace.rows_of(Role.ACTOR)
    return np.where(in_range(owners, actors), owners, trace.spans.link[spans])


def durations_of(trace: Trace, spans: Array) -> Array:
    return trace.spans.end[spans] - trace.spans.start[spans]


def is_whole(flags: Array) -> Array:
    """Whether the trace holds both ends of each span, region or task."""
    return flags & (CUT_START | CUT_END) == 0


def spans_lasting(trace: Trace, category: Category, at_least: int = 0, role: Role = Role.ACTOR) -> Array:
    """The spans of a category that the rows of a role own, in the order of their indices."""
    wanted = trace.category_of_state[trace.spans.kinds["state"]] == category
    parts = trace.spans.in_parts_where(wanted, trace.spans_of(trace.rows_of(role)))
    long_enough = (part[durations_of(trace, part) >= at_least] if at_least else part for part in parts)
    return joined_parts(long_enough, np.int64)


def actor_time_by_state(trace: Trace) -> Array:
    """Summed over all actors. The totals of the gap and of regions mean nothing."""
    totals = np.zeros(MAX_STATES, np.int64)
    owned = trace.spans_of(trace.rows_of(Role.ACTOR))
    _sum_by_state(trace.spans.cursor(), owned.start, owned.stop - 1, totals)
    return totals


@kernel
def _sum_by_state(spans: Cursor, first: int, stop: int, totals: Int64) -> None:
    for span in range(first, stop):
        start, end, kind = read_span(spans, span)
        totals[kind.state] += end - start
