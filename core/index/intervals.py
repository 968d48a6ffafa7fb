"""Stretches of rows' time: what a goroutine group, a set of regions or a set of tasks covers."""

from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Int32, Int64
from glviewer.core.index.interval_sums import trim_overlaps
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Regions, Trace
from glviewer.core.model.vocabulary import NO_ROW, Role


class Intervals(NamedTuple):
    row: Int32
    start: Int64
    end: Int64
    source: Int32  # the position of its row, region or task among those that were asked for

    def take(self, which: Array) -> "Intervals":
        return Intervals._make(column[which] for column in self)

    def within(self, scope: Scope) -> "Intervals":
        clipped = self._replace(start=np.maximum(self.start, scope.start), end=np.minimum(self.end, scope.end))
        kept = clipped.start < clipped.end
        if scope.rows is not None:
            kept &= scope.rows[self.row]
        return clipped if kept.all() else clipped.take(np.flatnonzero(kept))

    def disjoint(self) -> "Intervals":
        """Sorted by row and time, with each moment of a row in only one of them."""
        same_row = self.row[1:] == self.row[:-1]
        in_order = np.where(same_row, self.start[1:] >= self.start[:-1], self.row[1:] > self.row[:-1]).all()
        ordered = self if in_order else self.take(np.lexsort((self.start, self.row)))
        return _trimmed(ordered, np.zeros(len(self.row), np.int32), 1)

    def slots(self, trace: Trace) -> tuple[Array, Array]:
        """The first and stop slots of each one's main lane."""
        lanes = trace.rows.first_lane[self.row]
        return trace.lanes.first[lanes], trace.lanes.stop[lanes]


def _trimmed(ordered: Intervals, group: Array, groups: int) -> Intervals:
    start = ordered.start.copy()
    trim_overlaps(ordered.row, start, ordered.end, group, np.full(groups, NO_ROW, np.int32), np.zeros(groups, np.int64))
    return ordered._replace(start=start).take(np.flatnonzero(start < ordered.end))


def actor_rows(trace: Trace) -> Array:
    rows = trace.rows_of(Role.ACTOR)
    return np.arange(rows.start, rows.stop, dtype=np.int32)


def of_rows(trace: Trace, rows: Array) -> Intervals:
    start, end = (np.full(len(rows), time, np.int64) for time in (trace.start, trace.end))
    return Intervals(np.asarray(rows, np.int32), start, end, np.arange(len(rows), dtype=np.int32))


def of_regions(table: Regions, regions: Array) -> Intervals:
    return Intervals(table.row[regions], table.start[regions], table.end[regions], np.arange(len(regions), dtype="i4"))


def of_tasks(trace: Trace, tasks: Array) -> Intervals:
    """A task's time is that of its regions, and all that of an actor which both began and ended it.

    An actor that begins a task and leaves it to others, such as a dispatcher, goes on to unrelated work.
    """
    table, regions = trace.tasks, trace.regions
    position = np.full(len(table.id) + 1, -1, np.int32)  # NO_TASK finds the last.
    position[tasks] = np.arange(len(tasks), dtype=np.int32)
    owner = np.where(table.row == table.end_row, table.row, NO_ROW).astype(np.int32)
    inside = np.flatnonzero((position[regions.task] >= 0) & (np.append(owner, NO_ROW)[regions.task] != regions.row))
    task = regions.task[inside]
    start = np.maximum(regions.start[inside], table.start[task])
    end = np.minimum(regions.end[inside], table.end[task])
    elsewhere = _trimmed(Intervals(regions.row[inside], start, end, position[task]), position[task], len(tasks))
    owned = tasks[owner[tasks] != NO_ROW]
    at_home = Intervals(owner[owned], table.start[owned], table.end[owned], position[owned])
    return Intervals._make(map(np.append, list[Array](at_home), list[Array](elsewhere)))
