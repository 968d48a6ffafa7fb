"""Turns an excerpt into a script for the simulation: the steps of each strand, in order."""

from dataclasses import dataclass

import numpy as np

from glviewer.core.analysis.replay.arrivals import closed_loops
from glviewer.core.analysis.replay.excerpt import NOWHERE, Excerpt, Stretches
from glviewer.core.analysis.replay.holds import HOLD, Station, locks_in
from glviewer.core.analysis.replay.jobs import Group, jobs_of
from glviewer.core.analysis.replay.simulation import Do
from glviewer.core.analysis.replay.steps import Phase, Steps
from glviewer.core.analysis.replay.strands import Strands, joins_of, strands_of
from glviewer.core.analysis.replay.turns import add_processors, add_turns, station_of_clients, station_of_jobs
from glviewer.core.analysis.replay.waits import add_waits
from glviewer.core.base.arrays import Array, record_type

# A request or task. It ends at `end` on `end_row`.
WORK = record_type(start="i8", end="i8", row="i4", end_row="i4", name="i4", flags="u1")


@dataclass(frozen=True, eq=False)
class Script:
    """Columns of steps. Times count from the start of the excerpt."""

    do: Array
    target: Array
    time: Array
    recorded: Array  # when its place was reached
    span: Array  # the one that it replays, or NO_SPAN
    resource: Array  # the one without which it would not take that time, or NO_RESOURCE
    collecting: Array  # the part of its time that was the collector's
    stations: list[Station]
    groups: dict[int, Group]  # by station
    clients: int  # that wait for their replies; 0 if the arrivals are open
    first: Array  # For each of the measured, the step at which it begins,
    last: Array  # that at which it ends,
    began: Array  # and the recorded times of those.
    ended: Array


def script_of(excerpt: Excerpt, arriving: Array, measured: Array, groups: list[Group]) -> Script:
    """`arriving` and `measured` are WORKs. With none arriving it is a run."""
    arriving = arriving[(arriving["start"] < excerpt.end) & (arriving["end"] > excerpt.start)]
    arrived, answered = _places(excerpt, arriving)
    is_here = (arrived != NOWHERE) & (answered != NOWHERE) & ~excerpt.is_last(arrived)
    names = arriving["name"][is_here]
    arrived = arrived[is_here]
    answered = answered[is_here]
    is_run = not is_here.any()

    locks = list(locks_in(excerpt))
    holds = np.concatenate([np.zeros(0, HOLD), *(each.holds for each in locks)])
    on_one = holds[excerpt.number_of(holds["asked"]) == excerpt.number_of(holds["released"])]
    held = Stretches(on_one["asked"], on_one["released"])
    groups = [group for group in groups if np.isin(group.rows, excerpt.rows).any()]
    jobs = [jobs_of(excerpt, group, held, not is_run) for group in groups]
    strands = strands_of(excerpt, arrived, answered, jobs, held)
    begun, done = _measurable(excerpt, strands, measured)

    named = strands.begin, strands.trigger, excerpt.waker, answered, begun, done, holds["asked"], holds["released"]
    places = np.unique(np.concatenate([excerpt.begin, excerpt.finish[excerpt.last], *named]))
    steps = Steps(excerpt, places[places != NOWHERE])
    is_left_out = strands.is_between.copy()
    is_left_out[np.concatenate([holds["wait"][holds["wait"] != NOWHERE], *(each.queued for each in jobs)])] = True
    pieces = steps.pieces(strands, is_left_out)
    processors = add_processors(steps, pieces)
    edges = add_waits(steps, strands, pieces, is_run)
    joining, joined = joins_of(excerpt, strands, edges, jobs, done if is_run else answered)
    steps.add_awaits(joining, Phase.JOIN, joined)

    loops = closed_loops(excerpt.time_of(arrived), excerpt.time_of(answered), names, excerpt.number_of(arrived))
    workers = [station_of_jobs(excerpt, strands, group, own, is_run) for group, own in zip(groups, jobs, strict=True)]
    clients = [station_of_clients(arrived[members], answered[members], size) for members, size in loops]
    stations = [processors, *locks, *workers, *clients]
    for number, station in enumerate(stations[1:], 1):
        add_turns(steps, station, number, Phase.TAKE if number <= len(locks) else Phase.START)
    _add_strands(steps, strands, np.concatenate([arrived[:0], *(arrived[members] for members, _ in loops)]))

    keys, do, target, time, recorded, span, resource, collecting = steps.in_order()
    return Script(
        *(do, target, time, recorded, span, resource, collecting),
        stations=stations,
        groups=dict(enumerate(groups, 1 + len(locks))),
        clients=sum(each.size for each in loops),
        first=keys.searchsorted(steps.key(begun, Phase.ENTER)),
        last=keys.searchsorted(steps.key(done, Phase.LEAVE)),
        began=excerpt.time_of(begun) - excerpt.start,
        ended=excerpt.time_of(done) - excerpt.start,
    )


def _places(excerpt: Excerpt, work: Array) -> tuple[Array, Array]:
    return excerpt.place(work["row"], work["start"]), excerpt.place(work["end_row"], work["end"])


def _measurable(excerpt: Excerpt, strands: Strands, work: Array) -> tuple[Array, Array]:
    """The places of those whose end follows from their beginning."""
    begun, done = _places(excerpt, work)
    kept = (begun != NOWHERE) & (done != NOWHERE) & ~excerpt.is_last(begun) & (begun != done)
    kept &= strands.root[strands.at(begun)] == strands.root[strands.before(excerpt, done)]
    return begun[kept], done[kept]


def _add_strands(steps: Steps, strands: Strands, sent_by_clients: Array) -> None:
    excerpt = steps.excerpt
    is_caused = strands.trigger != NOWHERE
    ends = np.append(strands.begin[~excerpt.is_first(strands.begin)], excerpt.finish[excerpt.last])
    steps.add(Do.STOP, ends, Phase.STOP)
    steps.add(Do.UNTIL, np.setdiff1d(strands.begin[~is_caused], sent_by_clients), Phase.TRIGGER)
    triggers, follow_arrivals = strands.trigger[is_caused], strands.follows_arrival[is_caused]
    steps.add_awaits(strands.begin[is_caused], Phase.TRIGGER, triggers, follow_arrivals)
