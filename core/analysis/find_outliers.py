"""Finds tasks and regions that took far longer than others of their name."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from glviewer.core.analysis.explanation import MOST_CONTRASTED, contrast
from glviewer.core.analysis.finding import MILLISECOND, Finding, saturating
from glviewer.core.analysis.subjects import Instances, finished
from glviewer.core.analysis.wording import percent
from glviewer.core.arrays import Array, offsets_of
from glviewer.core.model.trace import Regions, Tasks, Trace
from glviewer.core.model.vocabulary import NO_TASK, LaneKind, Role
from glviewer.core.units import counted, format_duration

_FEWEST_INSTANCES = 10
_TIMES_THE_MEDIAN = 5
_SLOWEST_AT_LEAST = 2 * MILLISECOND  # over the median; below it lies any operating system's jitter
_LEAST_SHARE = 0.05  # of the name's total time
_NAMES_EXAMINED, _NAMES_REPORTED = 12, 3


@dataclass(frozen=True, eq=False)
class _Tail:
    instances: Instances
    count: int
    median: int
    excess: int  # the outliers' time over the median
    total: int

    @property
    def outliers(self) -> Array:
        return self.instances.indices[-self.count :]


def slow_outliers(trace: Trace) -> Iterator[Finding]:
    """A slow region of a slow task is one story, so it is told once, for the name that lost most time."""
    tails = sorted((*_tails(trace, trace.tasks), *_tails(trace, trace.regions)), key=lambda tail: -tail.excess)
    stories: list[list[_Tail]] = []
    for tail in tails[:_NAMES_EXAMINED]:
        story = next((story for story in stories if _is_part_of(trace, tail, story[0])), None)
        if story:
            story.append(tail)
        else:
            stories.append([tail])
    for story in stories[:_NAMES_REPORTED]:
        yield _finding(trace, *story)


def _tails(trace: Trace, table: Tasks | Regions) -> list[_Tail]:
    indices = np.flatnonzero(finished(trace, table))
    names, durations = table.name[indices], table.end[indices] - table.start[indices]
    counts, longest = np.bincount(names), np.zeros(int(names.max(initial=-1)) + 1, np.int64)
    np.maximum.at(longest, names, durations)
    candidate = (counts >= _FEWEST_INSTANCES) & (longest >= _SLOWEST_AT_LEAST)
    kept = np.flatnonzero(candidate[names])
    small = np.uint16 if candidate.sum() < 1 << 16 else np.int32  # numpy sorts 16 bits in linear time.
    by_name = kept[np.argsort((np.cumsum(candidate) - 1).astype(small)[names[kept]], kind="stable")]
    first = offsets_of(counts[candidate], np.int64)
    tails = []
    for number, name in enumerate(np.flatnonzero(candidate).tolist()):
        members = by_name[first[number] : first[number + 1]]
        members = members[np.argsort(durations[members])]
        own = durations[members]
        median, upper_quartile = int(own[len(own) // 2]), int(own[len(own) * 3 // 4])
        # The quartile keeps a name whose instances come in all sizes from counting as one with outliers.
        limit = max(_TIMES_THE_MEDIAN * median, 2 * upper_quartile, median + MILLISECOND)
        slow = own[np.searchsorted(own, limit) :]
        excess, total = int(slow.sum()) - median * len(slow), int(own.sum())
        if len(slow) and slow[-1] >= median + _SLOWEST_AT_LEAST and excess >= _LEAST_SHARE * total:
            instances = Instances(trace.strings[name], table, indices[members])
            tails.append(_Tail(instances, len(slow), median, excess, total))
    return tails


def _is_part_of(trace: Trace, inner: _Tail, outer: _Tail) -> bool:
    """Whether most of the inner outliers lie inside an outer one, in the same task or on the same actor."""
    small, large = inner.instances.table, outer.instances.table
    sample = inner.outliers[-20:]
    start, end, row = large.start[outer.outliers], large.end[outer.outliers], large.row[outer.outliers]
    tasks = outer.outliers if isinstance(large, Tasks) else large.task[outer.outliers]
    inside = 0
    for index in sample.tolist():
        task = int(small.parent[index] if isinstance(small, Tasks) else small.task[index])
        family = [] if task == NO_TASK else [task, int(trace.tasks.parent[task])]
        related = (row == small.row[index]) | ((tasks != NO_TASK) & np.isin(tasks, family))
        inside += bool((related & (start <= small.start[index]) & (end >= small.end[index])).any())
    return 2 * inside >= len(sample)


def _finding(trace: Trace, tail: _Tail, *parts: _Tail) -> Finding:
    instances = tail.instances
    compared = contrast(trace, instances, min(tail.count, MOST_CONTRASTED))
    worst, cause = compared.slowest[0].subject, compared.differences[0]
    evidence = [
        f"The median is {format_duration(tail.median)} and the slowest took {format_duration(worst.duration)}. "
        f"The delays make up {percent(tail.excess, tail.total)} of the time of all {len(instances.indices):,}.",
        f"The slowest {_each(len(compared.slowest))}{format_duration(cause.slow - cause.typical)} more {cause.text}.",
    ]
    if parts:
        names = ", ".join(f"{part.instances.noun} “{part.instances.name}”" for part in parts)
        evidence.append(f"Also slow inside them: {names}.")
    causes = (each for explanation in compared.slowest for each in explanation.causes)
    return Finding(
        kind=f"slow-{instances.noun}s",
        category=cause.category,
        title=f"{tail.count:,} of {counted(len(instances.indices), f'“{instances.name}” {instances.noun}')} took over "
        f"{int(instances.durations[-tail.count]) // max(tail.median, 1):,} times the median",
        evidence=evidence,
        count=tail.count,
        weight=0.4 + 0.55 * saturating(tail.excess / tail.total, 0.2),
        span=_span_of(trace, instances.table, int(instances.indices[-1])),
        stack=next(each.stack for each in causes if each.text == cause.text) if cause.slow else 0,
        subject=worst,
        name=instances.name,
    )


def _each(count: int) -> str:
    return "spent " if count == 1 else f"{count} spent, on average, "


def _span_of(trace: Trace, table: Tasks | Regions, index: int) -> int:
    """The span that draws a task or region. One nested too deep to have its own gets its actor's first."""
    if isinstance(table, Tasks):
        return int(trace.rows.first_span[trace.rows_of(Role.TASK)[index]])
    row = int(table.row[index])
    for lane in trace.lanes_of(row):
        first, stop = int(trace.lanes.first[lane]), int(trace.lanes.stop[lane])
        if trace.lanes.kind[lane] == LaneKind.REGIONS:
            for found in np.flatnonzero((trace.spans.link[first:stop] == index) & (trace.spans.state[first:stop] > 0)):
                return first + int(found)
    return int(trace.rows.first_span[row])
