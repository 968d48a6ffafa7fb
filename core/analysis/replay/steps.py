"""Collects the steps of a script in any order, and sorts them by place."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.replay.excerpt import Excerpt
from glviewer.core.analysis.replay.simulation import Do
from glviewer.core.analysis.replay.strands import Strands
from glviewer.core.base.arrays import Array, Bools
from glviewer.core.graph.edges import NO_SPAN
from glviewer.core.graph.queues import NO_RESOURCE
from glviewer.core.index.marks import has, state_marks
from glviewer.core.index.pauses import Pauses, world_stops
from glviewer.core.model.meanings import Mark
from glviewer.core.model.trace import Trace


class Phase(IntEnum):
    """The order of the steps at one place. Those of one phase stay in the order in which they are added."""

    JOIN = 0
    GIVE = 1
    LEAVE = 2  # What has happened at a place has happened by here.
    STOP = 3
    TRIGGER = 4
    START = 5
    ENTER = 6  # A strand that begins at a place is under way here.
    TAKE = 7
    BODY = 8


class Pieces(NamedTuple):
    """Spans, cut wherever something else happens in them."""

    begin: Array
    finish: Array
    position: Array  # the span's
    strand: Array


class Steps:
    def __init__(self, excerpt: Excerpt, places: Array) -> None:
        """`places` are all those at which a step may be, sorted."""
        self.excerpt = excerpt
        self._places = places
        self._parts = list[tuple[Array, ...]]()

    def pieces(self, strands: Strands, is_left_out: Bools) -> Pieces:
        begin, finish = self._places[:-1], self._places[1:]
        position = self.excerpt.at(begin)
        kept = (self.excerpt.number_of(begin) == self.excerpt.number_of(finish)) & ~is_left_out[position]
        return Pieces(begin[kept], finish[kept], position[kept], strands.at(begin[kept]))

    def key(self, places: Array, phase: Phase | Array) -> Array:
        return self._places.searchsorted(places) * len(Phase) + phase

    def add(
        self,
        do: Do | Array,
        places: Array,
        phase: Phase,
        time: Array | int = 0,
        *,
        target: Array | int = 0,
        span: Array | int = NO_SPAN,
        resource: Array | int = NO_RESOURCE,
        collecting: Array | int = 0,
    ) -> None:
        columns = self.key(places, phase), do, target, time, span, resource, collecting
        self._parts.append(tuple(np.broadcast_to(each, len(places)) for each in columns))

    def add_awaits(self, places: Array, phase: Phase, awaited: Array, goes_on: Bools | bool = False) -> None:
        """Where two strands meet at an awaited place, it is in the one that `goes_on` or else in the one that ends."""
        is_first = self.excerpt.is_first(awaited)
        is_last = self.excerpt.is_last(awaited)
        phases = np.where((goes_on | is_first) & ~is_last, Phase.ENTER, Phase.LEAVE)
        self.add(Do.AWAIT, places, phase, target=self.key(awaited, phases))

    def add_timed(
        self,
        do: Do,
        places: Array,
        phase: Phase,
        times: tuple[Array, Array],
        target: int = 0,
        resource: int = NO_RESOURCE,
        span: Array | int = NO_SPAN,
    ) -> None:
        """Steps that last from one time to another."""
        time = times[1] - times[0]
        self.add(do, places, phase, time, target=target, span=span, resource=resource, collecting=self.paused(*times))

    def paused(self, start: Array, end: Array) -> Array:
        """How much of each time the collector stopped the world."""
        return self.excerpt.trace.derived(_collections).time_within(start, end)

    def in_order(self) -> tuple[Array, ...]:
        """The keys, and then the columns of `Script`."""
        keys, *columns = map(np.concatenate, zip(*self._parts, strict=True))
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        do, target, time, *rest = (column[order] for column in columns)
        target[do == Do.AWAIT] = keys.searchsorted(target[do == Do.AWAIT])
        is_waking = ((do == Do.DELAY) | (do == Do.TAKE)) & (keys % len(Phase) == Phase.BODY) & (rest[0] == NO_SPAN)
        waits = np.flatnonzero((do == Do.AWAIT) & (keys % len(Phase) == Phase.BODY))
        others = np.flatnonzero(~is_waking)
        time[waits] = others[others.searchsorted(waits, "right")] - waits - 1
        recorded = self.excerpt.time_of(self._places[keys // len(Phase)]) - self.excerpt.start
        return keys, do.astype(np.uint8), target.astype(np.int32), time, recorded, *rest


def _collections(trace: Trace) -> Pauses:
    pauses = trace.derived(world_stops)
    kept = has(state_marks(trace)[trace.spans.state[pauses.spans]], Mark.COLLECTS)
    return Pauses(pauses.spans[kept], pauses.start[kept], pauses.end[kept])
