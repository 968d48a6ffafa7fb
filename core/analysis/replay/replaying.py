"""Replays a trace's requests, or its run, with and without some changes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from glviewer.core.analysis.replay import targets
from glviewer.core.analysis.replay.changes import MOST, Change
from glviewer.core.analysis.replay.excerpt import Excerpt, windows
from glviewer.core.analysis.replay.jobs import Group
from glviewer.core.analysis.replay.runs import at_work_within
from glviewer.core.analysis.replay.script import Script, script_of
from glviewer.core.analysis.replay.simulation import NEVER, PROCESSORS, Do, simulate
from glviewer.core.analysis.replay.targets import CannotTell, Code
from glviewer.core.base.arrays import Array
from glviewer.core.graph.edges import NO_SPAN
from glviewer.core.graph.queues import NO_RESOURCE
from glviewer.core.index.marks import has, name_marks
from glviewer.core.model.meanings import Mark
from glviewer.core.model.processors import processor_counts
from glviewer.core.model.trace import Trace

_MOST_LOST = 0.02  # of the instances, which the replay leaves waiting for each other


@dataclass(frozen=True, eq=False)
class Supposed:
    """Changes, in terms of the trace."""

    faster: list[tuple[Code, float]] = field(default_factory=list)
    sizes: dict[int, int] = field(default_factory=dict)  # by resource
    workers: list[tuple[Group, int]] = field(default_factory=list)
    unlocked: list[int] = field(default_factory=list)  # resources
    processors: list[int] = field(default_factory=list)
    no_gc: bool = False
    unplaced: float = 0.5  # The share in the faster code of running time that no sample places.


def supposed(trace: Trace, changes: Sequence[Change]) -> Supposed:
    found = Supposed(no_gc=any(change.kind == "no-gc" for change in changes))
    codes = [targets.code_named(trace, change.function) if change.function else None for change in changes]
    for change, code in zip(changes, codes, strict=True):
        count = int(change.amount)
        if change.kind == "processors":
            if count > processor_counts(trace)[1].max() and has(name_marks(trace), Mark.SPARK).any():
                raise CannotTell("The log does not show the work of each spark. Record with that many capabilities.")
            found.processors.append(count)
        elif code and change.kind == "faster":
            found.faster.append((code, change.amount))
        elif code and change.kind == "workers":
            found.workers.append((group := targets.workers_of(trace, code), count))
            found.sizes.update({group.resource.number: count} if group.resource else {})
        elif code and change.kind == "slots":
            found.sizes.update({each.number: count for each in targets.queues_of(trace, change, code)})
        elif code:
            found.unlocked.extend(each.number for each in targets.queues_of(trace, change, code))
    return found


@dataclass(frozen=True, eq=False)
class Outcome:
    """Of one script."""

    script: Script
    time: Array  # for each step, as changed
    sizes: Array  # for each station
    reached: Array

    @property
    def latencies(self) -> Array:
        return self.reached[self.script.last] - self.reached[self.script.first]

    @property
    def is_lost(self) -> Array:
        return (self.reached[self.script.last] == NEVER) | (self.latencies < 0)


class Replay:
    """The scripts of a trace, or of windows in a large one. It does not hold the trace."""

    def __init__(
        self, trace: Trace, arriving: Array, measured: Array, groups: list[Group], most_spans: int, is_run: bool
    ) -> None:
        """`arriving` and `measured` are WORKs. A run's are cut to each window, and others must lie within it."""
        rank = len(measured) * 995 // 1000
        slow = measured[np.argpartition(measured["end"] - measured["start"], rank)[rank]]
        self.windows = windows(trace, most_spans, None if is_run else (int(slow["start"]), int(slow["end"])))
        self.scripts = list[Script]()
        self._shares = dict[tuple[int, str], Array]()
        for start, end in self.windows:
            if is_run:
                here = at_work_within(trace, measured, start, end)
            else:
                here = measured[(measured["start"] >= start) & (measured["end"] <= end)]
            excerpt = Excerpt(trace, start, end, here["row"])
            if len(excerpt.rows):
                self.scripts.append(script_of(excerpt, arriving, here, groups))
        self.scripts = [script for script in self.scripts if len(script.first)]
        self.unchanged = self.run(trace, Supposed())

    def run(self, trace: Trace, changes: Supposed) -> list[Outcome]:
        outcomes = [self._run(trace, number, changes) for number in range(len(self.scripts))]
        if sum(each.is_lost.sum() for each in outcomes) > _MOST_LOST * sum(len(each.latencies) for each in outcomes):
            raise CannotTell("The replay came to a stop, with its locks and queues waiting for each other.")
        return outcomes

    def has_unplaced(self, trace: Trace, changes: Supposed) -> bool:
        shares = (self._share(trace, number, code) for number in range(len(self.scripts)) for code, _ in changes.faster)
        return any(np.isnan(each).any() for each in shares)

    def _run(self, trace: Trace, number: int, changes: Supposed) -> Outcome:
        script = self.scripts[number]
        do = script.do.copy()
        lasts = np.isin(script.do, (Do.DELAY, Do.UNTIL, Do.GIVE))
        time = (script.time - script.collecting * changes.no_gc).astype(float)
        for code, factor in changes.faster:
            share = np.nan_to_num(self._share(trace, number, code), nan=changes.unplaced)
            time *= 1 - share + share / factor
            do[(do == Do.UNTIL) & (share > 0) & (factor != 1)] = Do.DELAY

        sizes = np.array([station.size for station in script.stations])
        sizes[PROCESSORS] = changes.processors[-1] if changes.processors else sizes[PROCESSORS]
        of_station = np.array([each.resource.number if each.resource else NO_RESOURCE for each in script.stations])
        for resource, size in changes.sizes.items():
            was = max(sizes[of_station == resource], default=size)
            time[lasts & (script.resource == resource)] *= min(was / size, 1)
            sizes[of_station == resource] = size
        for group, size in changes.workers:
            sizes[[station for station, each in script.groups.items() if np.isin(each.rows, group.rows).any()]] = size
        time[lasts & np.isin(script.resource, changes.unlocked)] = 0
        sizes[np.isin(of_station, changes.unlocked)] = MOST

        time = np.rint(time).astype(np.int64) + script.recorded * (do == Do.UNTIL)
        keeps_order = np.array([station.keeps_order for station in script.stations])
        return Outcome(script, time, sizes, simulate(do, script.target, time, script.recorded, sizes, keeps_order))

    def _share(self, trace: Trace, number: int, code: Code) -> Array:
        if (share := self._shares.get((number, code.name))) is None:
            spans = self.scripts[number].span
            share = np.zeros(len(spans), np.float32)
            share[spans != NO_SPAN] = targets.share_in(trace, code, spans[spans != NO_SPAN])
            self._shares[number, code.name] = share
        return share
