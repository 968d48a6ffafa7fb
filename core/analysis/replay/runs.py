"""Chooses the actors whose progress stands for a run. A wait that is cut off could never shorten in a replay."""

import numpy as np

from glviewer.core.analysis.account.diagnosis import diagnosis_of
from glviewer.core.analysis.account.workload import Workload
from glviewer.core.analysis.replay.script import WORK
from glviewer.core.base.arrays import Array, Bools, in_range
from glviewer.core.graph.edges import spans_before, waiting_states
from glviewer.core.index.actors import pools_of
from glviewer.core.index.intervals import actor_rows
from glviewer.core.index.requests.signs import lives_of
from glviewer.core.index.span_search import durations_of
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, WOKEN, Role

_MOST_HOPS = 4  # as from main to one that closes a channel, and on to the workers


def at_work(trace: Trace, run: Workload) -> Array:
    """As WORKs. Actors that still wait when the trace ends give way to those that hold them up."""
    rows = run.intervals["row"]
    diagnosis = diagnosis_of(trace)
    lives = lives_of(trace, rows)
    last = spans_before(trace, rows, lives["end"])
    if diagnosis and ((lives["flags"] & CUT_END != 0) & _waits(trace, last)).all():
        first = diagnosis.bounds[0]
        has_workers = first.resource and len(first.resource.workers)
        rows = first.resource.workers if first.resource and has_workers else np.unique(first.entries["row"])
    return _lives(trace, rows)


def at_work_within(trace: Trace, work: Array, start: int, end: int) -> Array:
    """For a window. Actors whose wait outlasts it give way to the pools of those that end that wait."""
    pools = pools_of(trace).of_row
    for _ in range(_MOST_HOPS):
        work = work[(work["start"] < end) & (work["end"] > start)]
        last = spans_before(trace, work["row"], np.minimum(work["end"], end))
        is_held_up = _waits(trace, last) & (durations_of(trace, last) > end - start) & (work["end"] > end)
        if not is_held_up.all():
            return work[~is_held_up]
        wakers = trace.spans.link[last + 1][trace.spans.flags[last + 1] & WOKEN != 0]
        wakers = wakers[in_range(wakers, trace.rows_of(Role.ACTOR))]
        if not len(wakers):
            break
        actors = actor_rows(trace)
        work = _lives(trace, actors[np.isin(pools[actors], pools[wakers])])
    return work[:0]


def _waits(trace: Trace, spans: Array) -> Bools:
    return waiting_states(trace)[trace.spans.state[spans]]


def _lives(trace: Trace, rows: Array) -> Array:
    lives = lives_of(trace, rows)
    work = np.zeros(len(lives), WORK)
    work["start"] = lives["arrived"]
    work["end"] = lives["end"]
    work["row"] = work["end_row"] = lives["row"]
    return work
