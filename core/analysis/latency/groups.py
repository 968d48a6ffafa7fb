"""Actors grouped by function, and tasks, regions and requests grouped by name."""

from dataclasses import dataclass

import numpy as np

from glviewer.core.analysis.options import Annotation
from glviewer.core.base.arrays import Array, Int32, Int64, offsets_of
from glviewer.core.index import intervals, scoping
from glviewer.core.index.actors import pools_of
from glviewer.core.index.breakdown import Breakdown, breakdown
from glviewer.core.index.requests import arrivals_of, requests_of
from glviewer.core.index.scoping import actors_in
from glviewer.core.index.span_search import is_whole
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Regions, Tasks, Trace

_BINS_IN_A_DECADE = (50, 20, 10, 5, 2)
_MOST_BINS = 64
_IN_SCOPE = {"task": scoping.tasks_in, "region": scoping.regions_in, "request": scoping.requests_in}


@dataclass(frozen=True, eq=False)
class FunctionGroups:
    name: Int32  # string for each group; `group_title` tells what to call it
    count: Array
    time: Breakdown
    rows: Int32  # the actors that live in the scope
    group_of_row: Array  # for each of `rows`

    def members(self, group: int) -> Array:
        return self.rows[self.group_of_row == group]


@dataclass(frozen=True, eq=False)
class NameGroups:
    """Durations are latencies. An instance that the trace's edge cuts counts with the time that the trace shows."""

    annotation: Annotation
    name: Int32  # string for each group
    count: Array
    finished: Array
    total: Array
    time: Breakdown
    durations: Array  # group after group, ascending in each
    first_duration: Array  # one more than there are groups
    instances: Array  # the tasks or regions in the scope
    group_of_instance: Array  # for each of `instances`

    def members(self, group: int) -> Array:
        return self.instances[self.group_of_instance == group]

    def durations_of(self, group: int) -> Array:
        return self.durations[self.first_duration[group] : self.first_duration[group + 1]]

    def percentile(self, percent: float) -> Array:
        """For each group, by nearest rank: always a duration that occurred."""
        rank = np.maximum(np.ceil(np.round(self.count * percent / 100, 6)).astype(np.int64), 1)
        return self.durations[self.first_duration[:-1] + rank - 1]


@dataclass(frozen=True, eq=False)
class Histogram:
    """Bin `i` counts the durations from `edges[i]` up to, but not including, `edges[i + 1]`."""

    edges: Int64
    counts: Array


def grouped(trace: Trace, names: Array) -> tuple[Array, Array, Array]:
    """The distinct names, their counts, and each element's group. It needs no sort."""
    counts = np.bincount(names, minlength=len(trace.strings))
    distinct = np.flatnonzero(counts).astype(np.int32)
    return distinct, counts[distinct], (np.cumsum(counts > 0, dtype=np.int32) - 1)[names]


def by_function(trace: Trace, scope: Scope) -> FunctionGroups:
    rows = actors_in(trace, scope)
    name, count, group = grouped(trace, pools_of(trace).of_row[rows])
    time = breakdown(trace, scope, intervals.of_rows(trace, rows), group, len(name))
    return FunctionGroups(name, count, time, rows, group)


def annotations(trace: Trace, annotation: Annotation) -> Tasks | Regions:
    return requests_of(trace) if annotation == "request" else trace.tasks if annotation == "task" else trace.regions


def in_scope(trace: Trace, scope: Scope, annotation: Annotation) -> Array:
    return _IN_SCOPE[annotation](trace, scope)


def intervals_of(trace: Trace, annotation: Annotation, instances: Array) -> intervals.Intervals:
    table = annotations(trace, annotation)
    if isinstance(table, Tasks):
        return intervals.of_tasks(trace, instances)
    return intervals.of_regions(table, instances)._replace(start=arrivals_of(table)[instances])


def by_name(trace: Trace, scope: Scope, annotation: Annotation) -> NameGroups:
    """The scope chooses instances but does not cut them, so that their times add up to their durations."""
    table = annotations(trace, annotation)
    instances = np.flatnonzero(in_scope(trace, scope, annotation))
    name, count, group = grouped(trace, table.name[instances])
    durations = table.end[instances] - arrivals_of(table)[instances]
    finished = np.bincount(group[is_whole(table.flags[instances])], minlength=len(name))
    first = offsets_of(count, np.int64)
    bits = max(int(durations.max(initial=0)).bit_length(), 1)
    if bits + len(name).bit_length() < 63:  # Sorting one packed key is many times quicker.
        durations = np.sort(group.astype(np.int64) << bits | durations) & (1 << bits) - 1
    else:
        durations = durations[np.lexsort((durations, group))]
    total = np.diff(offsets_of(durations, np.int64)[first])
    time = breakdown(trace, Scope.whole(trace), intervals_of(trace, annotation, instances), group, len(name))
    return NameGroups(annotation, name, count, finished, total, time, durations, first, instances, group)


def histogram(durations: Array) -> Histogram:
    """Logarithmic bins with round edges, for ascending durations. The first bin also takes any stray short ones."""
    if not len(durations):
        return Histogram(np.zeros(1, np.int64), np.zeros(0, np.int64))
    shortest = max(int(durations[0]), int(durations[len(durations) // 1000]) // 2)
    longest = int(durations[-1])
    low = np.log10(max(shortest, 1))
    high = np.log10(longest + 1)
    steps = next((steps for steps in _BINS_IN_A_DECADE if (high - low) * steps <= _MOST_BINS), 1)
    exponents = np.arange(int(low * steps) - 1, int(high * steps) + 3) / steps
    scale = 10.0 ** (np.floor(exponents) - 2)
    edges = np.unique(np.append(0, np.rint(np.rint(10**exponents / scale) * scale).clip(0, 2**62)).astype(np.int64))
    edges = edges[np.searchsorted(edges, shortest, "right") - 1 : np.searchsorted(edges, longest, "right") + 1]
    edges[0] = min(edges[0], durations[0])
    return Histogram(edges, np.diff(np.searchsorted(durations, edges)))
