"""Which rows, tasks, regions, instants and spans a scope holds."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.parallel import on_every_core
from glviewer.core.base.room import large_zeros
from glviewer.core.index import overlaps
from glviewer.core.index.requests import requests_of
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import GAP, NO_ROW, WOKEN, Activity, Role

CHUNK = 1 << 17  # Spans to handle at once, so that temporary arrays stay in the processor's cache.


def processors(trace: Trace, spans: Array | slice) -> Array:
    """The processor that each span ran on, or NO_ROW."""
    link = trace.spans.link[spans]
    rows = trace.rows_of(Role.PROCESSOR)
    running = (trace.activity_of_state == Activity.RUNNING).take(trace.spans.state[spans])
    return np.where(running & (link >= rows.start) & (link < rows.stop), link, NO_ROW)


def os_threads(trace: Trace, spans: Array | slice) -> Array:
    """The OS thread that each span ran or made its call on, or NO_ROW."""
    place = trace.derived(_thread_places)[spans].astype(np.int32)
    return np.where(place, place + (trace.rows_of(Role.OS_THREAD).start - 1), NO_ROW)


def _thread_places(trace: Trace) -> Array:
    """For each span, which thread's row shows it, counting from 1."""
    threads = trace.rows_of(Role.OS_THREAD)
    places = large_zeros(len(trace.spans), np.min_scalar_type(len(threads)))

    def mark(row: int) -> None:
        for part in trace.spans.parts(trace.slots_in(trace.lanes_of(row)[0])):
            places[trace.spans.in_slot[part]] = row - threads.start + 1

    on_every_core(mark, threads)
    return places


def wakers(trace: Trace, spans: Array | slice) -> Array:
    """For each wait, and the runnable span after it, the row that ended the wait; else NO_ROW."""
    at = np.arange(spans.start, spans.stop) if isinstance(spans, slice) else spans
    woken = at + (trace.activity_of_state == Activity.WAITING).take(trace.spans.state[spans])
    return np.where(trace.spans.flags.take(woken) & WOKEN, trace.spans.link.take(woken), NO_ROW)


def of_kinds(trace: Trace, kinds: Array, among: Array | None = None) -> Array:
    """For each span, whether it is of one of these kinds and `among` some."""
    mask = trace.spans.new_mask()
    column = trace.spans.by_kind(kinds)
    for part in trace.spans.parts():
        if among is None or among[part].any():
            mask[part] = column[part] if among is None else column[part] & among[part]
    return mask


def spread(trace: Trace, of_rows: Array, part: slice) -> Array:
    """For each span of `part`, the value of the row that owns it."""
    first_span = trace.rows.first_span
    low, high = np.searchsorted(first_span, [part.start, part.stop - 1], "right")
    return np.repeat(of_rows[low - 1 : high], np.diff(first_span[low - 1 : high + 1].clip(part.start, part.stop)))


def meets(start: Array, end: Array, scope: Scope) -> Array:
    """What only touches the range is outside it, unless it has no length."""
    return ((start < scope.end) & (end > scope.start)) | ((start == end) & (start >= scope.start) & (end <= scope.end))


def rows_in(trace: Trace, rows: range, scope: Scope) -> Array:
    """For each of `rows`, whether the filter lets it through and it exists in the range."""
    inside = np.ones(len(rows), bool) if scope.rows is None else scope.rows[rows.start : rows.stop].copy()
    if scope.start > trace.start or scope.end < trace.end:
        lanes = trace.rows.first_lane[rows.start : rows.stop]
        first, stop, times = trace.lanes.first[lanes], trace.lanes.stop[lanes], trace.spans.start
        own = np.flatnonzero((first < stop) & (first < len(times)))
        inside[own] &= meets(times[first[own]], times[stop[own]], scope)
    return inside


def regions_in(trace: Trace, scope: Scope) -> Array:
    regions = trace.regions
    return meets(regions.start, regions.end, scope) & _passing_regions(trace, scope)


def _passing_regions(trace: Trace, scope: Scope) -> Array:
    """A region passes if its own span does, or one of its row's that it overlaps."""
    regions = trace.regions
    passes = np.ones(len(regions.row), bool) if scope.rows is None else scope.rows[regions.row]
    if scope.spans is not None:
        held = overlaps.holding(trace, regions.row, regions.start, regions.end, scope.spans)
        drawn = overlaps.region_spans(trace)
        held[trace.spans.link[drawn[scope.spans[drawn]]]] = True
        passes &= held
    return passes


def requests_in(trace: Trace, scope: Scope) -> Array:
    requests = requests_of(trace)
    inside = meets(requests.start, requests.end, scope)
    if scope.rows is not None:
        inside &= scope.rows[requests.row]
    if scope.spans is not None:
        inside &= overlaps.holding(trace, requests.row, requests.start, requests.end, scope.spans)
    return inside


def tasks_in(trace: Trace, scope: Scope) -> Array:
    """A task passes the filter if its own row does, one of its regions, or the row that began it while it lasts."""
    tasks = trace.tasks
    rows = trace.rows_of(Role.TASK)
    inside = meets(tasks.start, tasks.end, scope)
    if scope.rows is None and scope.spans is None:
        return inside
    passes = np.ones(len(rows), bool) if scope.rows is None else scope.rows[rows.start : rows.stop].copy()
    by_creator = tasks.row != NO_ROW if scope.rows is None else np.append(scope.rows, False)[tasks.row]
    if scope.spans is not None:
        passes &= scope.spans[trace.rows.first_span[rows.start : rows.stop]]
        by_creator &= overlaps.holding(trace, tasks.row, tasks.start, tasks.end, scope.spans)
    passes = np.append(passes | by_creator, False)
    passes[trace.regions.task[_passing_regions(trace, scope)]] = True
    return inside & passes[:-1]


def instants_in(trace: Trace, scope: Scope) -> Array:
    instants = trace.instants
    inside = (instants.time >= scope.start) & (instants.time <= scope.end)
    if scope.rows is not None:
        inside &= scope.rows[instants.row]
    if scope.spans is not None and inside.any():
        # Nothing is logged during a wait. If one begins at the same time stamp, the log is from the run before it.
        acting = ~np.isin(trace.activity_of_state, (Activity.WAITING, Activity.RUNNABLE))
        spans = of_kinds(trace, acting[trace.spans.kinds["state"]], scope.spans)
        inside &= overlaps.holding(trace, instants.row, instants.time - 1, instants.time + 1, spans)
    return inside


def spans_in(trace: Trace, scope: Scope, part: slice) -> Array:
    """Those among one of `Spans.parts`: the spans themselves, not a mask."""
    spans = trace.spans
    if scope.spans is not None and not scope.spans[part].any():
        return np.zeros(0, np.int64)
    found = spans.where(spans.kinds["state"] != GAP, range(part.start, part.stop))
    if scope.spans is not None:
        found = found[scope.spans[found]]
    if scope.rows is not None:
        found = found[spread(trace, scope.rows, part)[found - part.start]]
    if scope.start > trace.start or scope.end < trace.end:
        found = found[meets(spans.start[found], spans.end[found], scope)]
    return found


def actors_in(trace: Trace, scope: Scope) -> Array:
    actors = trace.rows_of(Role.ACTOR)
    return (actors.start + np.flatnonzero(rows_in(trace, actors, scope))).astype(np.int32)
