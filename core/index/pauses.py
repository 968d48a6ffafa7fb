"""Times at which the whole program, or one processor, stands still, and who brought that about."""

from dataclasses import dataclass

import numpy as np

from glviewer.core.base.arrays import Array, in_range
from glviewer.core.index.actors import of_the_runtime
from glviewer.core.index.marks import has, state_marks
from glviewer.core.index.span_search import owners_of, spans_lasting
from glviewer.core.model.meanings import Mark
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, Category, Role


@dataclass(frozen=True, eq=False)
class Pauses:
    """Spans in time order, during which actors make no progress whatever their own state says."""

    spans: Array
    start: Array
    end: Array

    @staticmethod
    def of(trace: Trace, spans: Array, first: Array | None = None) -> "Pauses":
        """`first` is the span with which each begins, if that may be an earlier one."""
        start = trace.spans.start[spans if first is None else first]
        end = trace.spans.start[spans + 1]
        order = np.argsort(start, kind="stable")
        order = order[end[order] > start[order]]
        return Pauses(spans[order], start[order], np.maximum.accumulate(end[order]))

    @property
    def durations(self) -> Array:
        return self.end - self.start

    def at(self, time: Array) -> Array:
        """The position of the pause that is on at each time, or -1."""
        last = np.searchsorted(self.start, time, "right") - 1
        return np.where(time < np.append(self.end, 0)[last], last, -1)

    def time_within(self, start: Array, end: Array) -> Array:
        """How much of each interval they cover."""
        if not len(self.spans):
            return np.zeros(len(start), np.int64)
        until = np.minimum(self.end, np.append(self.start[1:], self.end[-1]))
        covered = np.cumsum(until - self.start)

        def before(time: Array) -> Array:
            last = np.searchsorted(self.start, time, "right") - 1
            return np.where(last < 0, 0, covered[last] - np.maximum(until[last] - time, 0))

        return before(end) - before(start)


def world_stops(trace: Trace) -> Pauses:
    """A runtime with no row for them, such as GHC's, stops the world for the whole of each collection.

    That holds even for a processor that takes no part. Its concurrent collector stops the world only to synchronize.
    """
    if trace.kind_with(Role.STOP_THE_WORLD):
        return Pauses.of(trace, spans_lasting(trace, Category.STOP_THE_WORLD, role=Role.STOP_THE_WORLD))
    collections = spans_lasting(trace, Category.GC, 1, Role.GC)
    stopping, syncs = (spans_lasting(trace, Category.STOP_THE_WORLD, 1, role) for role in (Role.GC, Role.OTHER))
    # Stopping the world for a collection belongs to that collection's pause.
    spans = np.concatenate([collections, np.setdiff1d(stopping, collections - 1), syncs])
    return Pauses.of(trace, spans, spans - np.isin(spans - 1, stopping))


def are_collections(trace: Trace, stops: Array) -> Array:
    """Which of these world stops are the collector's."""
    return has(state_marks(trace)[trace.spans.state[stops]], Mark.COLLECTS)


def starters(trace: Trace, stops: Array) -> Array:
    """The program's own actor that asked for each of these world stops, or NO_ROW."""
    rows = trace.spans.link[stops]
    actors = trace.rows_of(Role.ACTOR)
    known = in_range(rows, actors)
    known[known] = ~of_the_runtime(trace, rows[known])
    return np.where(known, rows, NO_ROW)


def flushes_by_processor(trace: Trace) -> dict[int, Pauses]:
    spans = spans_lasting(trace, Category.FLUSH, role=Role.PROCESSOR)
    owner = owners_of(trace, spans)
    return {row: Pauses.of(trace, spans[owner == row]) for row in np.unique(owner).tolist()}


def last_to_stop(trace: Trace, world: Pauses, which: Array) -> Array:
    """For each of these pauses that went mostly into waiting for one actor to stop, that actor. Else NO_ROW."""
    stops, start = world.spans[which], world.start[which]
    is_slow = 2 * (trace.spans.start[stops] - start) > world.end[which] - start
    return np.where(is_slow, trace.spans.link[stops - 1], NO_ROW)
