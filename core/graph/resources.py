"""The table of resources: each lock, pool and group of workers, with who queued for it and who held it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int32, Int64
from glviewer.core.base.parallel import in_parallel
from glviewer.core.graph.edges import spans_where, unfinished_spans, unfinished_waits, waiting_states
from glviewer.core.graph.holders import find_holders, sections_of
from glviewer.core.graph.locks import find_locks
from glviewer.core.graph.processors import occupancy_of
from glviewer.core.graph.queues import NO_RESOURCE, NO_WAIT, WAIT, Kind, Queue, are_in_work, waits_from, work_index
from glviewer.core.graph.sections import Section
from glviewer.core.graph.sites import sites_of
from glviewer.core.graph.uses import AT_WORK, REMOTE, Use, uses_of
from glviewer.core.graph.workers import find_workers
from glviewer.core.index.marks import has, marks_at, stack_marks
from glviewer.core.index.requests.signs import lives_of
from glviewer.core.index.span_search import owners_of
from glviewer.core.model.meanings import Mark
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW


@dataclass(frozen=True, eq=False)
class Resource:
    number: int
    kind: Kind
    size: int  # how many can hold it at once
    waits: Array  # WAITs, by their end
    stack: int  # at which most of the waiting was
    sections: dict[int, Section]  # for each stack that releases it
    workers: Array  # rows
    is_saturated: bool  # The workers hardly ever wait for work.

    @property
    def queued(self) -> Array:
        """For each wait, the time in the queue."""
        return self.waits["until"] - self.waits["start"]


@dataclass(frozen=True, eq=False)
class Resources:
    all: list[Resource]
    waits: Array  # of all, one resource after another; and then unfinished joins, of NO_RESOURCE
    spans: Int64  # those of `waits`, sorted
    wait_of_span: Int64  # for each of `spans`, its place in `waits`
    saturated_of_row: Int32  # the number of the saturated workers that a row is one of, or NO_RESOURCE


def resources_of(trace: Trace) -> Resources:
    return trace.derived(_resources)


def _resources(trace: Trace) -> Resources:
    in_parallel(partial(sites_of, trace), lambda: (work_index(trace), occupancy_of(trace)))
    queues = list(find_locks(trace))
    is_taken = np.zeros(len(trace.stacks), bool)
    for queue in queues:
        is_taken[trace.spans.stack[queue.waits["span"]]] = True
    is_taken[0] = False
    queues += find_workers(trace, is_taken)

    joins = _unfinished_joins(trace, np.concatenate([np.zeros(0, np.int64), *(each.waits["span"] for each in queues)]))
    waits = np.zeros(sum(len(queue.waits) for queue in queues) + len(joins), WAIT)
    saturated_of_row = np.full(len(trace.rows.id), NO_RESOURCE, np.int32)
    resources = list[Resource]()
    first = 0
    for queue in queues:
        own = waits[first : first + len(queue.waits)]
        np.take(queue.waits, np.argsort(queue.waits["end"], kind="stable"), out=own)
        own["resource"] = len(resources)
        saturated_of_row[queue.workers] = len(resources) if queue.is_saturated else NO_RESOURCE
        resources.append(_resource(trace, len(resources), queue._replace(waits=own)))
        own["previous"][own["previous"] != NO_WAIT] += first
        first += len(own)
    waits[first:] = joins
    by_span = np.argsort(waits["span"], kind="stable")
    return Resources(resources, waits, waits["span"][by_span], by_span, saturated_of_row)


def _unfinished_joins(trace: Trace, known: Array) -> Array:
    """WAITs that the trace's end cuts off, each with the last of the actor's children that is still at work."""
    spans = np.setdiff1d(unfinished_waits(trace), known)
    waits = waits_from(trace, spans)
    marks = marks_at(trace, trace.spans.state[spans], trace.spans.stack[spans])
    last = unfinished_spans(trace)
    uses = uses_of(trace, trace.spans.state[last], trace.spans.stack[last], np.zeros(len(last)))
    children = owners_of(trace, last[np.isin(uses, (*AT_WORK, Use.PACE)) | np.isin(last, known)])
    child_of_row = np.full(len(trace.rows.id) + 1, NO_ROW, np.int32)  # NO_ROW finds the last.
    child_of_row[trace.rows.parent[children]] = children
    waits["holder"], waits["resource"] = child_of_row[waits["row"]], NO_RESOURCE
    waits = waits[(waits["holder"] != NO_ROW) & ~has(marks, REMOTE)]
    is_join = has(stack_marks(trace)[trace.spans.stack[waits["span"]]], Mark.JOIN)
    return waits[is_join | are_in_work(trace, waits["row"], waits["start"])]


def _resource(trace: Trace, number: int, queue: Queue) -> Resource:
    kind = queue.kind
    waits = queue.waits
    sections = dict[int, Section]()
    size = alive_at_once(trace, queue.workers) if kind == Kind.WORKERS else 1
    if kind not in (Kind.WORKERS, Kind.THUNK):
        sections = sections_of(trace, waits)
        find_holders(trace, waits, sections, kind == Kind.LOCK)
    if kind in (None, Kind.POOL):
        size = _holders_at_once(waits)
    stacks = trace.spans.stack[waits["span"]]
    stack = int(np.bincount(stacks, (waits["until"] - waits["start"] + 1) * (stacks != 0), 1).argmax())
    if kind == Kind.POOL and has(stack_marks(trace), Mark.STREAMS)[stack]:
        size = _calls_at_once(trace, waits)
    kind = kind or (Kind.POOL if size > 1 else Kind.LOCK)
    return Resource(number, kind, size, waits, stack, sections, queue.workers, queue.is_saturated)


def alive_at_once(trace: Trace, rows: Array) -> int:
    lives = lives_of(trace, rows)
    return _overlap(lives["arrived"], lives["end"], lives["end"])


def _holders_at_once(waits: Array) -> int:
    """Whenever one is handed over, all are in use."""
    ended = waits[waits["holder"] != NO_ROW]
    return _overlap(ended["since"], ended["end"], ended["end"])


def awaits_reply(trace: Trace) -> Bools:
    """For each stack, whether it is in a remote call that is past any pool."""
    return has(stack_marks(trace), Mark.CALL) & ~has(stack_marks(trace), Mark.POOL)


def _calls_at_once(trace: Trace, waits: Array) -> int:
    """One reader frees all of a connection's streams, so only the calls under way tell how many there are."""
    calls = spans_where(trace, waiting_states(trace), awaits_reply(trace))
    return _overlap(trace.spans.start[calls], trace.spans.start[calls + 1], (waits["start"] + waits["end"]) // 2)


def _overlap(start: Array, end: Array, moments: Array) -> int:
    """How many of the intervals usually hold the instant before one of the moments. Not every one may be known."""
    holding = np.sort(start).searchsorted(moments) - np.sort(end).searchsorted(moments)
    return max(int(np.percentile(holding, 75, method="higher")), 1) if len(moments) else 1
