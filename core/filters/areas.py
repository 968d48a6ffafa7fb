"""What analyses look at when the user has selected some rows for a time."""

import numpy as np

from glviewer.core.base.arrays import Array, in_range
from glviewer.core.filters import relations
from glviewer.core.index import overlaps, scoping, span_kinds
from glviewer.core.index.requests import requests_of
from glviewer.core.index.span_search import rows_concerned
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Role


def has_only_actors(trace: Trace, rows: Array, requests: Array) -> bool:
    """Then `within_area` reads no span, and is quick."""
    actors = trace.rows_of(Role.ACTOR)
    return not (len(requests) or rows[: actors.start].any() or rows[actors.stop :].any())


def within_area(trace: Trace, scope: Scope, rows: Array, requests: Array) -> Scope:
    """Narrowed to a mask of rows and to some requests.

    A processor or thread stands for the spans that it ran, and a task or request for the spans that worked on it.
    """
    spans = scope.spans
    if not has_only_actors(trace, rows, requests):
        spans = _spans_shown(trace, scope, rows, requests)
        if scope.spans is not None:
            spans &= scope.spans
        rows = rows | overlaps.rows_showing(trace, spans)
    return Scope(scope.start, scope.end, rows if scope.rows is None else rows & scope.rows, spans)


def _spans_shown(trace: Trace, scope: Scope, rows: Array, requests: Array) -> Array:
    tasks = trace.rows_of(Role.TASK)
    chosen_tasks = rows[tasks.start : tasks.stop] & scoping.meets(trace.tasks.start, trace.tasks.end, scope)
    spans = relations.spans_of_tasks(trace, chosen_tasks)
    if len(requests):
        table = requests_of(trace)
        overlaps.mark(trace, table.row[requests], table.start[requests], table.end[requests], spans)
    hosts = np.array(
        [row for role in (Role.PROCESSOR, Role.OS_THREAD) for row in trace.rows_of(role) if rows[row]], "i4"
    )
    overlaps.mark(trace, hosts, np.full(len(hosts), scope.start), np.full(len(hosts), scope.end), spans)
    # Some readers give a processor its own copy of each run, whose link is the actor.
    processors = trace.rows_of(Role.PROCESSOR)
    first, stop = trace.rows.first_span[[processors.start, processors.stop]]
    own = first + np.flatnonzero(spans[first:stop])
    runs = own[in_range(rows_concerned(trace, own), trace.rows_of(Role.ACTOR))]
    overlaps.mark(trace, rows_concerned(trace, runs), *span_kinds.extents_of(trace, runs), spans)
    span_kinds.mark_spans(trace, spans, rows)
    return spans
