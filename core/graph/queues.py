"""The record of one wait in a resource's queue, and what finding such waits has in common."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Bools, record_type
from glviewer.core.graph.edges import wakers_of
from glviewer.core.index.requests import Requests, requests_of
from glviewer.core.index.requests.signs import sort_keys
from glviewer.core.index.span_search import owners_of
from glviewer.core.model.trace import Regions, Tasks, Trace
from glviewer.core.model.vocabulary import NO_ROW

NO_RESOURCE = NO_WAIT = -1
PLENTY_OF_TASKS = 1000  # With so many there is no need to infer requests.
# `row` waited in `span` from `start`, and was in the queue up to `until`. Any time from there to `end` went to its
# own job. `holder` ended the wait, or is NO_ROW. That one had held the resource from `since`, and the wait numbered
# `previous` was the last to end before then.
WAIT = record_type(
    start="i8",
    until="i8",
    end="i8",
    since="i8",
    span="i8",
    row="i4",
    holder="i4",
    resource="i4",
    previous="i4",
)


class Kind(Enum):
    LOCK = auto()
    POOL = auto()  # of slots or connections
    WORKERS = auto()
    THUNK = auto()


class Queue(NamedTuple):
    """A resource as it is found, before the table numbers it."""

    kind: Kind | None  # None if only the number of its holders tells a lock from a pool
    waits: Array  # WAITs
    workers: Array = np.zeros(0, np.int32)
    is_saturated: bool = False  # The workers hardly ever wait for work.


def waits_from(trace: Trace, spans: Array) -> Array:
    """WAITs that are in the queue throughout, with nothing known of when the holder began."""
    waits = np.zeros(len(spans), WAIT)
    waits["span"] = spans
    waits["row"] = owners_of(trace, spans)
    waits["holder"] = wakers_of(trace, spans)
    waits["start"] = trace.spans.start[spans]
    waits["until"] = waits["end"] = trace.spans.start[spans + 1]
    waits["since"], waits["previous"] = trace.start, NO_WAIT
    return waits


def split_by(values: Array, keys: Array) -> list[Array]:
    """The values of each key, in their order."""
    order = np.argsort(keys, kind="stable")
    return np.split(values[order], np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []


def work_tables(trace: Trace) -> list[Tasks | Regions]:
    """Those that show when actors are at a piece of work. Requests are slow to infer, and tasks may tell as much."""
    tables: list[Tasks | Regions] = [trace.tasks, trace.regions]
    return (
        tables
        if len(trace.tasks.id) >= PLENTY_OF_TASKS and not trace.request_functions
        else [*tables, requests_of(trace)]
    )


def are_in_work(trace: Trace, rows: Array, times: Array) -> Bools:
    """Whether each actor, or the one that created it, was then in a request, a task or a region."""
    starts, reach = work_index(trace)
    inside = np.zeros(len(rows), bool)
    for who in rows, trace.rows.parent[rows]:
        keys = sort_keys(trace, who, times)
        inside |= keys < reach[starts.searchsorted(keys, "right")]
    return inside


def work_index(trace: Trace) -> tuple[Array, Array]:
    """The sort keys of the starts of all pieces of work and, after one for none, of the furthest end so far."""
    return trace.derived(_work_index)


def _work_index(trace: Trace) -> tuple[Array, Array]:
    starts, ends = [], []
    for table in work_tables(trace):
        # A task or region that lasts for most of the trace is an actor's life, and no piece of work.
        kept = ((2 * (table.end - table.start) < trace.duration) | isinstance(table, Requests)) & (table.row != NO_ROW)
        starts.append(sort_keys(trace, table.row[kept], table.start[kept]))
        ends.append(sort_keys(trace, table.row[kept], table.end[kept]))
    start = np.concatenate(starts)
    end = np.concatenate(ends)
    order = np.argsort(start, kind="stable")
    return start[order], np.maximum.accumulate(np.append(np.iinfo(np.int64).min, end[order]))
