"""Mutator utilization: the share of the processors that the garbage collector leaves to the program."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.availability import costs_of_states
from glviewer.core.analysis.options import PERCENTILES, Options
from glviewer.core.analysis.utilization.windows import Steps, add_distribution, lowest_mean, steps_of, window_means
from glviewer.core.base.arrays import Array, Int64
from glviewer.core.base.indexing import runs
from glviewer.core.base.progress import Progress
from glviewer.core.index.pauses import are_collections, world_stops
from glviewer.core.index.span_search import owners_of
from glviewer.core.model.processors import exists, processor_counts
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import MAX_STATES, Activity, Role

_POINTS = 100
_SHORTEST_WINDOW = 1000
_DISTRIBUTION_BINS = 4096


@dataclass(frozen=True, eq=False)
class Curve:
    window: Int64  # nanoseconds
    minimum: Array  # from 0 to 1
    percentiles: Array | None  # [PERCENTILES, window]: what that share of the windows reaches or exceeds


class Window(NamedTuple):
    start: int
    end: int
    utilization: float


def _by_state(chosen: list[bool]) -> Array:
    return np.array(chosen + [False] * (MAX_STATES - len(chosen)))


def _spans_with(trace: Trace, row: int, chosen: Array) -> Array:
    spans = trace.spans
    found = [np.zeros(0, np.int64)]
    kinds = chosen[spans.kinds["state"]]
    for slots in map(trace.slots_in, trace.lanes_of(row)) if kinds.any() else ():
        shown = (spans.in_slot[part] for part in spans.parts(slots))
        found += (each[spans.by_kind(kinds)[each]] for each in shown)
    return np.concatenate(found)


def _extents(trace: Trace, spans: Array) -> Array:
    return np.stack([trace.spans.start[spans], trace.spans.start[spans + 1]])


def _miscounted(trace: Trace, working: Array) -> list[Array]:
    """What Go's own analysis adds for each processor, since it never forgets that a goroutine was a worker.

    It counts every later run of that goroutine, and a later run as a worker twice, while it takes off only one at the
    run's end. So from then on the processor seems to collect for as long as it exists.
    """
    processors = trace.rows_of(Role.PROCESSOR)
    works = [_spans_with(trace, row, working) for row in processors]
    all_work = np.sort(np.concatenate(works))
    workers, first = np.unique(owners_of(trace, all_work), return_index=True)
    after = all_work[first] + 1
    later = runs(after, np.maximum(trace.lanes.stop[trace.rows.first_lane[workers]] - after, 0))
    later = later[trace.activity_of_state[trace.spans.state[later]] == Activity.RUNNING]
    changed, in_use = processor_counts(trace)
    added = []
    for row in processors:
        own = later[trace.spans.link[later] == row]
        extents = _extents(trace, own)
        twice = working[trace.spans.state[own]]
        removed = changed[~exists(trace, row, in_use)]
        extents[1, twice] = np.append(removed, trace.end)[np.searchsorted(removed, extents[0, twice])]
        added.append(extents)
    return added


def _taken(trace: Trace, options: Options) -> list[Array]:
    """For each processor, the [starts, ends] of the times at which the collector has it. They may overlap."""
    processors = trace.rows_of(Role.PROCESSOR)
    costs = costs_of_states(trace, options.per_processor)
    counted = _by_state([cost in options.costs for cost in costs])
    taken = [_extents(trace, _spans_with(trace, row, counted)) for row in processors]
    if options.like_go and "background" in options.costs:
        more = _miscounted(trace, _by_state([cost == "background" for cost in costs]))
        taken = [np.hstack(pair) for pair in zip(taken, more, strict=True)]
    return taken


def _pauses(trace: Trace, options: Options) -> Array:
    """The [starts, ends] of the collector's own pauses: the world also stops for other reasons.

    Where the trace tells stopping the world from collecting, each processor counts only from its own halt until then.
    """
    stops = trace.derived(world_stops).spans
    return _extents(trace, stops[are_collections(trace, stops) & ("stw" in options.costs)])


def _union(extents: Array) -> Array:
    """Disjoint [starts, ends] in order."""
    starts, ends = np.sort(extents, axis=1, kind="stable")
    apart = np.flatnonzero(starts[1:] > ends[:-1])
    return np.stack([np.append(starts[:1], starts[apart + 1]), np.append(ends[apart], ends[-1:])])


def _covering(extents: Array, times: Array) -> Array:
    """How many of the extents hold each time."""
    starts, ends = np.sort(extents, axis=1, kind="stable")
    return np.searchsorted(starts, times, "right") - np.searchsorted(ends, times, "right")


def _changes(start: int, end: int, *times: Array) -> Array:
    joined = np.sort(np.concatenate([[start, end], *(each.ravel() for each in times)]).clip(start, end), kind="stable")
    return joined[np.append(True, joined[1:] != joined[:-1])]


def utilization(trace: Trace, scope: Scope, options: Options) -> list[Steps]:
    """One function of time for the whole program, or one for each stretch in which a processor exists."""
    series = _series(trace, scope, options)
    if options.like_go:  # Go takes a final stretch of zero utilization for the end of the trace.
        ends = [len(steps.time) - int(len(steps.time) > 2 and steps.level[-2] == 0) for steps in series]
        series = [Steps._make(column[:end] for column in steps) for steps, end in zip(series, ends, strict=True)]
    return series


def _series(trace: Trace, scope: Scope, options: Options) -> list[Steps]:
    processors = trace.rows_of(Role.PROCESSOR)
    changed, in_use = processor_counts(trace)
    if not options.like_go:  # Go starts where it learns the number, which in old traces is at the first collection.
        changed[0] = trace.start
    start = max(scope.start, trace.start, int(changed[0]))
    end = min(scope.end, trace.end)
    if not processors or start >= end:
        return []
    taken = _taken(trace, options)
    pauses = _pauses(trace, options)
    if not options.per_processor:
        everywhere = np.hstack([_union(extents) for extents in taken])
        times = _changes(start, end, everywhere, pauses, changed)
        level = 1 - _covering(everywhere, times) / in_use[np.searchsorted(changed, times, "right") - 1]
        return [steps_of(times, np.where(_covering(pauses, times), 0, level.clip(0, 1)))]
    series = []
    for row, extents in zip(processors, taken, strict=True):
        extents = np.hstack([extents, pauses])
        alive = np.stack([changed, np.append(changed[1:], end)])[:, exists(trace, row, in_use)]
        for first, last in _union(alive).clip(start, end).T.tolist():
            if first < last:
                times = _changes(first, last, extents)
                series.append(steps_of(times, (_covering(extents, times) == 0).astype(np.float64)))
    return series


def default_windows(series: list[Steps]) -> Array:
    """Evenly spaced on a logarithmic axis, up to the whole time."""
    if not series:
        return np.zeros(0, np.int64)
    longest = max(steps.duration for steps in series)
    shortest = _SHORTEST_WINDOW if longest > 10 * _SHORTEST_WINDOW else 1
    return np.unique(np.rint(np.geomspace(shortest, longest, _POINTS)).astype(np.int64))


def curve(series: list[Steps], windows: Array, *, percentiles: bool = False, progress: Progress | None = None) -> Curve:
    minimum = np.ones(len(windows))
    spread = np.ones((len(PERCENTILES), len(windows)))
    for point, window in enumerate(windows.tolist()):
        if progress:
            progress.report(point / len(windows))
        lowest = 1.0
        for steps in series:
            lowest = lowest_mean(steps, min(window, steps.duration), lowest)
        minimum[point] = lowest
        if percentiles:
            spread[:, point] = _percentiles(series, window, lowest)
    return Curve(windows, minimum, spread if percentiles else None)


def _percentiles(series: list[Steps], window: int, lowest: float) -> Array:
    slopes = np.zeros(_DISTRIBUTION_BINS + 2)
    for steps in series:
        if window < steps.duration:
            add_distribution(steps, window, slopes)
    below = np.cumsum(np.cumsum(slopes))
    if below[-1] < 0.5:  # The window fills the whole time, so there is only one.
        return np.full(len(PERCENTILES), lowest)
    bins = np.searchsorted(below, below[-1] * (1 - np.array(PERCENTILES) / 100))
    return np.clip(bins / _DISTRIBUTION_BINS, lowest, 1)


def worst_windows(series: list[Steps], window: int, count: int = 10) -> list[Window]:
    """The worst one, then the worst that overlaps none before it, and so on while the collector has a part in them."""
    found = [window_means(steps, min(window, steps.duration)) for steps in series]
    if not found:
        return []
    start, end, mean = map(np.concatenate, zip(*found, strict=True))
    mean = mean.round(9)
    worst: list[Window] = []
    while len(worst) < count and mean.min() < 1:
        tied = np.flatnonzero(mean == mean.min())
        at = tied[start[tied].argmin()]
        worst.append(Window(int(start[at]), int(end[at]), max(0.0, float(mean[at]))))
        mean[(start < end[at]) & (end > start[at])] = 1
    return worst
