"""The steps of a script for the waits that are no turn in a queue.

for another strand with the same root          a dependency on it
for any other actor                            the steps of its critical path, as delays
for a regular timer, or for input to a run     a wait for the clock
anything else                                  a delay
"""

import numpy as np

from glviewer.core.analysis.replay.excerpt import NOWHERE, Excerpt
from glviewer.core.analysis.replay.simulation import Do
from glviewer.core.analysis.replay.steps import Phase, Pieces, Steps
from glviewer.core.analysis.replay.strands import Strands
from glviewer.core.analysis.replay.turns import takes_processor
from glviewer.core.base.arrays import Array, Bools
from glviewer.core.graph.edges import NO_SPAN
from glviewer.core.graph.queues import NO_RESOURCE, Kind, split_by
from glviewer.core.graph.resources import resources_of
from glviewer.core.graph.sites import idle_stacks
from glviewer.core.graph.uses import REMOTE
from glviewer.core.graph.walk import INTERVAL, walk
from glviewer.core.index.marks import has
from glviewer.core.model.meanings import Mark
from glviewer.core.model.vocabulary import Activity, Category

_FEWEST_TICKS = 8  # Fewer may be regular by chance.
_MOST_BORROWED = 4  # steps of critical paths for each span. Past that, waits are plain delays.


def add_waits(steps: Steps, strands: Strands, pieces: Pieces, is_run: bool) -> Array:
    """Returns the positions of the waits that became dependencies."""
    excerpt, trace = steps.excerpt, steps.excerpt.trace
    is_other = ~takes_processor(excerpt) & (excerpt.activity != Activity.RUNNABLE)
    begin, finish, position, strand = (column[is_other[pieces.position]] for column in pieces)
    waker = excerpt.waker[position]
    sends = excerpt.sends[position]
    resource = _locks_of_spans(excerpt)[position]
    is_collecting = excerpt.category[position] == Category.GC
    is_collecting |= has(excerpt.marks[position], Mark.ALLOCATES | Mark.FORCES_GC)

    waker_root = strands.root[np.where(sends, strands.at(waker), strands.before(excerpt, waker))]
    depends = (waker != NOWHERE) & (waker_root == strands.root[strand]) & (resource == NO_RESOURCE)
    depends &= ~excerpt.is_remote[position] & ~is_collecting
    ends = depends & (finish == excerpt.finish[position])
    steps.add_awaits(begin[ends], Phase.BODY, waker[ends], sends[ends])
    # The receiver could not have had the value before it was sent. A job's trigger says so already.
    meets = ends & sends & (strands.begin[strands.at(waker)] != waker) & ~excerpt.is_cut[position]
    steps.add_awaits(waker[meets], Phase.JOIN, begin[meets], goes_on=True)

    is_borrowed = ~depends & excerpt.may_be_handed[position] & strands.is_needed[strand]
    is_borrowed &= (waker != NOWHERE) | (resource != NO_RESOURCE)
    is_borrowed[is_borrowed] = _borrow(steps, begin[is_borrowed], finish[is_borrowed])

    rest = ~depends & ~is_borrowed
    is_timed = _are_ticks(excerpt)
    own = position[rest]
    if is_run:
        is_timed |= (idle_stacks(trace)[excerpt.stack] & excerpt.blocks) | (excerpt.category == Category.IDLE)
    start = excerpt.time_of(begin[rest])
    end = excerpt.time_of(finish[rest])
    paused = steps.paused(start, end) * has(excerpt.marks[own], Mark.FOREIGN)  # Such a call may ask for a collection.
    do = np.where(is_timed[own], Do.UNTIL, Do.DELAY)
    collecting = np.where(is_collecting[rest], end - start, paused)
    steps.add(
        do, begin[rest], Phase.BODY, end - start, span=excerpt.span[own], resource=resource[rest], collecting=collecting
    )
    return position[ends]


def _locks_of_spans(excerpt: Excerpt) -> Array:
    """The lock or pool that each waits for, or NO_RESOURCE."""
    numbers = np.full(len(excerpt.span) + 1, NO_RESOURCE)  # NOWHERE finds the last.
    for each in resources_of(excerpt.trace).all:
        if each.kind in (Kind.LOCK, Kind.POOL):
            numbers[excerpt.find(each.waits["span"])] = each.number
    return numbers


def _borrow(steps: Steps, begin: Array, finish: Array) -> Bools:
    """Adds the critical paths of some waits as delays. Returns for which there was room."""
    excerpt = steps.excerpt
    intervals = np.zeros(len(begin), INTERVAL)
    intervals["start"] = excerpt.time_of(begin)
    intervals["end"] = excerpt.time_of(finish)
    intervals["row"] = excerpt.rows[excerpt.number_of(begin)]
    intervals["task"] = NO_SPAN
    parts = list[Array]()
    done = len(begin)
    for part in walk(excerpt.trace, intervals):
        parts.append(part.copy())
        if sum(map(len, parts)) > _MOST_BORROWED * len(excerpt.span) + len(part):
            done = int(part["interval"][-1])
            break
    path = np.concatenate(parts)
    path = path[path["interval"] < done][::-1]
    time = path["end"] - path["start"]
    collecting = np.where(path["category"] == Category.GC, time, steps.paused(path["start"], path["end"]))
    is_blocked = path["category"] == Category.NETWORK  # A library's own actor waits for the reply to a call.
    steps.add(
        Do.DELAY,
        begin[path["interval"]],
        Phase.BODY,
        time,
        span=np.where(has(path["marks"], REMOTE & ~Mark.POOL) & is_blocked, path["caller"], path["span"]),
        resource=path["resource"],
        collecting=collecting,
    )
    return np.arange(len(begin)) < done


def _are_ticks(excerpt: Excerpt) -> Bools:
    """The waits for a timer whose ends are more regular than their lengths, as with a ticker or a rate limit."""
    is_timer = excerpt.waits & (excerpt.waker == NOWHERE) & ~excerpt.is_cut & ~excerpt.is_remote & (excerpt.stack != 0)
    waits = np.flatnonzero(is_timer & np.isin(excerpt.category, (Category.SLEEP, Category.CHANNEL)))
    are_ticks = np.zeros(len(excerpt.span), bool)
    for own in split_by(waits, excerpt.stack[waits]):
        if len(own) >= _FEWEST_TICKS:
            lengths = excerpt.finish[own] - excerpt.begin[own]
            periods = np.diff(np.sort(excerpt.time_of(excerpt.finish[own])))
            are_ticks[own] = 2 * periods.std() * lengths.mean() < lengths.std() * periods.mean()
    return are_ticks
