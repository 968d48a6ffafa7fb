"""The steps of a script that take turns: at a processor, a lock, a slot, a worker or a client."""

import numpy as np

from glviewer.core.analysis.replay.excerpt import NOWHERE, Excerpt
from glviewer.core.analysis.replay.handovers import handovers_of, others_holding
from glviewer.core.analysis.replay.holds import HOLD, Station
from glviewer.core.analysis.replay.jobs import Group, Jobs
from glviewer.core.analysis.replay.simulation import PROCESSORS, Do
from glviewer.core.analysis.replay.steps import Phase, Pieces, Steps
from glviewer.core.analysis.replay.strands import Strands
from glviewer.core.base.arrays import Array, Bools
from glviewer.core.graph.edges import NO_SPAN
from glviewer.core.graph.queues import NO_RESOURCE
from glviewer.core.index.marks import has
from glviewer.core.model.meanings import Mark
from glviewer.core.model.processors import processor_counts
from glviewer.core.model.vocabulary import Activity, Category

_SHORT_CALL = 100_000  # A system call keeps its processor for about this long.


def takes_processor(excerpt: Excerpt) -> Bools:
    runs = (excerpt.activity == Activity.RUNNING) & ~has(excerpt.marks, Mark.FILLS_IDLE_TIME)
    is_short = (excerpt.activity == Activity.SYSCALL) & (excerpt.finish - excerpt.begin < _SHORT_CALL)
    return runs | (is_short & np.append(runs[1:], False))


def add_processors(steps: Steps, pieces: Pieces) -> Station:
    """The steps of all that runs, or is ready to."""
    excerpt, (begin, finish, position, strand) = steps.excerpt, pieces
    since, counts = processor_counts(excerpt.trace)
    size = max(int(counts[max(int(since.searchsorted(excerpt.end)) - 1, 0)]), 1)
    start = excerpt.time_of(begin)
    end = excerpt.time_of(finish)
    runs = takes_processor(excerpt)[position]
    is_ready = excerpt.activity[position] == Activity.RUNNABLE

    follows = np.append(False, (finish[:-1] == begin[1:]) & (strand[:-1] == strand[1:]))
    goes_on = runs & follows & np.roll(runs, 1)
    first = np.flatnonzero(runs & ~goes_on)
    last = np.flatnonzero(runs & ~np.roll(goes_on, -1))
    fits = others_holding(start[first], end[last]) < size  # At its start a trace cannot tell who had one.
    do = np.where(np.repeat(fits, last + 1 - first), Do.RUN, Do.DELAY)
    times = (end - start)[runs]
    collecting = np.where(excerpt.category[position[runs]] == Category.GC, times, steps.paused(start[runs], end[runs]))
    steps.add(do, begin[runs], Phase.BODY, times, span=excerpt.span[position[runs]], collecting=collecting)

    first, last = first[fits], last[fits]
    has_waited = follows[first] & is_ready[first - 1]
    ready, given = handovers_of(start[first - has_waited], start[first], end[last], size)
    until = end.copy()
    until[first[has_waited] - 1] = ready[has_waited]
    is_delayed = is_ready & (start < until)
    queues = until < end
    lingers = given > end[last]
    steps.add_timed(Do.DELAY, begin[is_delayed], Phase.BODY, (start[is_delayed], until[is_delayed]))
    steps.add(Do.TAKE, begin[queues], Phase.BODY, (end - until)[queues], target=PROCESSORS)
    steps.add_timed(Do.GIVE, begin[last[lingers]], Phase.BODY, (end[last[lingers]], given[lingers]), PROCESSORS)
    return Station(None, size, np.zeros(0, HOLD))


def add_turns(steps: Steps, station: Station, number: int, phase: Phase) -> None:
    """A lock is taken where it is asked for, and a worker or a client where its job begins."""
    excerpt = steps.excerpt
    resource = station.resource.number if station.resource else NO_RESOURCE
    place = station.holds["asked" if phase == Phase.TAKE else "granted"]
    holds = station.holds[~excerpt.is_last(place)]
    place = place[~excerpt.is_last(place)]
    asked, granted, released = (excerpt.time_of(holds[edge]) for edge in ("asked", "granted", "released"))
    asked = np.minimum(asked, granted)
    is_empty = holds["released"] == holds["granted"]
    ready, given = handovers_of(asked, granted, released, station.size)
    is_delayed = asked < ready
    delays = asked[is_delayed], ready[is_delayed]
    steps.add_timed(Do.DELAY, place[is_delayed], phase, delays, 0, resource, _unseen_holds(excerpt, holds, *delays))
    steps.add(Do.TAKE, place, phase, granted - ready - is_empty, target=number)  # In a tie, an empty one is first.
    for own, at, when in (is_empty, place, phase), (~is_empty, holds["released"], Phase.GIVE):
        lingering = released[own], given[own]
        steps.add_timed(Do.GIVE, at[own], when, lingering, number, resource, _unseen_holds(excerpt, holds, *lingering))


def _unseen_holds(excerpt: Excerpt, holds: Array, start: Array, end: Array) -> Array:
    """For times in which a unit seemed free, what the actor that ended the next wait was doing, or NO_SPAN.

    It had more than the simulation knows of: it was one of several readers, or had taken many units at once.
    """
    waits = holds["wait"][holds["wait"] != NOWHERE]
    waits = waits[excerpt.waker[waits] != NOWHERE]
    if not len(waits):
        return np.full(len(start), NO_SPAN)
    ends = excerpt.time_of(excerpt.finish[waits])
    following = waits[np.argsort(ends)[np.sort(ends).searchsorted(end).clip(max=len(waits) - 1)]]
    return excerpt.span[excerpt.at(excerpt.place(excerpt.waker_row[following], (start + end) // 2))]


def station_of_jobs(excerpt: Excerpt, strands: Strands, group: Group, jobs: Jobs, is_run: bool) -> Station:
    """The stages of a run wait for each other's jobs in the recorded order, so that must be kept."""
    holds = np.zeros(len(jobs.begin), HOLD)
    trigger = strands.trigger[strands.at(jobs.begin)]
    holds["asked"] = np.where(trigger == NOWHERE, jobs.begin, trigger)
    holds["granted"] = jobs.begin
    holds["released"], holds["wait"] = jobs.finish, NOWHERE
    at_once = others_holding(excerpt.time_of(jobs.begin), excerpt.time_of(jobs.finish)).max(initial=0) + 1
    return Station(group.resource, max(group.size, at_once), holds, keeps_order=is_run)


def station_of_clients(arrived: Array, ended: Array, count: int) -> Station:
    """All the requests queue for a client from the start. Its time to think is then that of a hand-over."""
    holds = np.zeros(len(arrived), HOLD)
    holds["granted"], holds["released"], holds["wait"] = arrived, ended, NOWHERE
    return Station(None, count, holds)
