"""Walks the critical paths of many intervals, and sums them into an account that adds up to their durations."""

import numpy as np

from glviewer.core.analysis.account.entries import Summing
from glviewer.core.analysis.account.samples import sampled_stacks, were_interrupted
from glviewer.core.analysis.account.workload import Workload
from glviewer.core.base.arrays import Array, offsets_of
from glviewer.core.graph.queues import NO_RESOURCE, Kind, split_by
from glviewer.core.graph.resources import resources_of
from glviewer.core.graph.walk import walk
from glviewer.core.index.marks import has, row_marks
from glviewer.core.index.requests.signs import sort_keys
from glviewer.core.model.meanings import Mark
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW

_MOST_STEPS = 120_000  # for all cells. That many take about a fifth of a second.
_FEWEST_PATHS = 32  # of a cell, however long they are. It takes that many to tell how long they are.


def account_of(trace: Trace, workload: Workload) -> Array:
    """ENTRYs whose `time` is whole nanoseconds and adds up to each cell's. They have the stacks of samples.

    In a convoy of n waiters each path has n steps. So where there are too many steps, one path stands for each band
    of similar durations in a cell.
    """
    intervals, durations, of_a_run = workload.intervals, workload.latencies, workload.is_run
    cell = np.repeat(np.arange(len(workload.cells), dtype=np.int32), workload.counts)
    cells = split_by(np.flatnonzero(durations > 0), cell[durations > 0])
    chosen = [_sample(trace, intervals, members, _MOST_STEPS // len(cells)) for members in cells]
    picked, time_weight, count_weight = map(
        np.concatenate, zip(*chosen, (cell[:0], durations[:0], durations[:0]), strict=True)
    )
    summing = Summing(trace, intervals[picked], cell[picked], workload.outer_stack[picked])
    for steps in walk(trace, intervals[picked], of_a_run):
        if of_a_run:
            _credit_holders(trace, steps)
        summing.add(steps, time_weight[steps["interval"]], count_weight[steps["interval"]])
    entries = with_samples(trace, summing.entries)
    entries["interval"] = picked[entries["interval"]]
    for members in split_by(np.arange(len(entries)), entries["cell"]):
        entries["time"][members] = np.diff(np.rint(np.cumsum(entries["time"][members])), prepend=0)
    return entries


def _sample(trace: Trace, intervals: Array, members: Array, most_steps: int) -> tuple[Array, Array, Array]:
    """Some of the members, and for each the factor for its time and the number that it stands for."""
    durations = intervals["end"][members] - intervals["start"][members]
    members = members[np.argsort(durations, kind="stable")]
    durations = np.sort(durations)
    # The bands are even in a blend of count and time, so the few that hold much of the time each have their own.
    reached = offsets_of(durations, np.int64)
    place = (np.arange(len(members)) / len(members) + reached[:-1] / reached[-1]) / 2

    def in_bands(count: int) -> tuple[Array, Array, Array]:
        band = np.arange(len(members)) if count >= len(members) else (place * count).astype(np.int64)
        edges = np.flatnonzero(np.diff(band, prepend=-1, append=-1))
        middle = (edges[:-1] + edges[1:]) // 2
        return members[middle], np.diff(reached[edges]) / durations[middle], np.diff(edges)

    if len(members) <= _FEWEST_PATHS:
        return in_bands(_FEWEST_PATHS)
    tried = intervals[in_bands(_FEWEST_PATHS)[0]]
    steps_each = sum(map(len, walk(trace, tried))) / len(tried)
    return in_bands(max(int(most_steps / steps_each), _FEWEST_PATHS))


def _credit_holders(trace: Trace, steps: Array) -> None:
    """Time in which an actor on a run's path holds what others queue for belongs to that resource.

    Those others could have worked meanwhile, and the run would be that much shorter.
    """
    waits, keys = trace.derived(_by_holder)
    if len(waits):
        middle = (steps["start"] + steps["end"]) // 2
        ended = waits[keys.searchsorted(sort_keys(trace, steps["row"], middle)).clip(max=len(waits) - 1)]
        holds = (ended["holder"] == steps["row"]) & (np.maximum(ended["since"], ended["start"]) <= middle)
        holds &= (middle < ended["until"]) & (steps["resource"] != ended["resource"])
        holds &= np.isin(steps["resource"], [NO_RESOURCE, *_of_workers(trace)])
        steps["outer"][holds], steps["resource"][holds] = steps["resource"][holds], ended["resource"][holds]
        steps["release"][holds] = trace.spans.stack[ended["span"][holds] + 1]


def _of_workers(trace: Trace) -> list[int]:
    return [each.number for each in resources_of(trace).all if each.kind == Kind.WORKERS]


def _by_holder(trace: Trace) -> tuple[Array, Array]:
    """The waits that had a holder, by that and their end, and their sort keys."""
    waits = resources_of(trace).waits
    waits = waits[(waits["holder"] != NO_ROW) & (waits["resource"] != NO_RESOURCE)]
    waits = waits[~(has(row_marks(trace, waits["holder"]), Mark.MAIN) & np.isin(waits["resource"], _of_workers(trace)))]
    keys = sort_keys(trace, waits["holder"], waits["end"])
    return waits[np.argsort(keys)], np.sort(keys)


def with_samples(trace: Trace, entries: Array) -> Array:
    """Divides each entry that has a run among the stacks of its samples."""
    place, stack, count = sampled_stacks(trace, entries)
    totals = np.bincount(place, count, len(entries))
    divided = entries[place]
    rest = entries[totals == 0]
    divided["run_stack"], divided["samples"] = stack, count
    for name in ("time", "votes", "idle", "count"):
        divided[name] *= count / totals[place]
    rest["interruptions"] = rest["count"] * were_interrupted(trace, rest)
    return np.append(divided, rest)
