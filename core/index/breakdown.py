"""Where the time of some intervals goes."""

from dataclasses import dataclass

import numpy as np

from glviewer.core.base.arrays import Array, Int64
from glviewer.core.base.room import large_zeros
from glviewer.core.index import interval_sums
from glviewer.core.index.interval_sums import BLOCK, EVERY_SPAN, Source, Stretches
from glviewer.core.index.intervals import Intervals
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Activity, Category


@dataclass(frozen=True, eq=False)
class Breakdown:
    """Nanoseconds for each group. The activities add up to the total, and so do the categories."""

    parts: tuple[tuple[Activity, Category], ...]
    time: Int64  # [group, part]

    def _sum(self, chosen: list[bool]) -> Array:
        total = np.zeros(len(self.time), np.int64)
        for part in np.flatnonzero(chosen):
            total += self.time[:, part]
        return total

    def total(self) -> Array:
        return self.time.sum(axis=1)

    def of_activity(self, activity: Activity) -> Array:
        return self._sum([own == activity for own, _ in self.parts])

    def of_category(self, category: Category) -> Array:
        return self._sum([own == category for _, own in self.parts])

    def by_category(self, group: int) -> dict[Category, int]:
        """One group's time, in the order of the categories."""
        times: dict[Category, int] = {}
        for (_, category), time in zip(self.parts, self.time[group].tolist(), strict=True):
            if time:
                times[category] = times.get(category, 0) + time
        return dict(sorted(times.items()))


def span_source(trace: Trace, scope: Scope, column_of_state: list[int]) -> Source:
    wanted = EVERY_SPAN if scope.spans is None else scope.spans
    return Source(trace.spans.cursor(), wanted, np.array(column_of_state, np.int32))


def _sums(trace: Trace, scope: Scope, intervals: Intervals, group: Array, groups: int, columns: list[int]) -> Array:
    """`group` is for each source of the intervals."""
    intervals = intervals.within(scope)
    source = span_source(trace, scope, columns)
    width = max(columns) + 1
    first, stop = intervals.slots(trace)
    may_repeat = int((stop - first).sum(dtype=np.int64)) > len(trace.spans)
    checkpoints = large_zeros(((len(trace.spans) - 1) // BLOCK + 1 if may_repeat else 0, width), np.int64)
    interval_sums.fill_checkpoints(source, checkpoints)
    sums = np.zeros((groups, width), np.int64)
    stretches = Stretches(first, stop, intervals.start, intervals.end)
    interval_sums.sum_by_group(source, stretches, group[intervals.source].astype(np.int32), checkpoints, sums)
    return sums


def breakdown(trace: Trace, scope: Scope, intervals: Intervals, group: Array, groups: int) -> Breakdown:
    """`group` says which group each of the intervals' sources belongs to."""
    pairs = [(state.activity, state.category) for state in trace.states]
    parts = sorted({pair for pair in pairs if pair[0] != Activity.NONE})
    columns = [parts.index(pair) + 1 if pair in parts else 0 for pair in pairs]
    return Breakdown(tuple(parts), _sums(trace, scope, intervals, group, groups, columns)[:, 1:])


def time_by_state(trace: Trace, scope: Scope, intervals: Intervals) -> Array:
    """Nanoseconds for each of the trace's states."""
    columns = [number if state.activity != Activity.NONE else 0 for number, state in enumerate(trace.states)]
    group = np.zeros(int(intervals.source.max(initial=0)) + 1, np.int32)
    times = np.zeros(len(columns), np.int64)
    times[1 : max(columns) + 1] = _sums(trace, scope, intervals, group, 1, columns)[0, 1:]
    return times
