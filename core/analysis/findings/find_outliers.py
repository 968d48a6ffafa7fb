"""Finds tasks and regions that took far longer than others of their name."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from glviewer.core.analysis.explain.explanation import explain, mean_times
from glviewer.core.analysis.explain.sampling import main_cause
from glviewer.core.analysis.explain.subjects import Instances, finished
from glviewer.core.analysis.findings.finding import MILLISECOND, Finding, saturating
from glviewer.core.analysis.wording import percent
from glviewer.core.base.arrays import Array, offsets_of
from glviewer.core.base.units import counted, format_duration
from glviewer.core.index.requests import Requests, requests_of
from glviewer.core.model.bisection import spans_at
from glviewer.core.model.trace import Regions, Tasks, Trace
from glviewer.core.model.vocabulary import NO_TASK, LaneKind, Role

_FEWEST_INSTANCES = 10
_TIMES_THE_MEDIAN = 5
_SLOWEST_AT_LEAST = 2 * MILLISECOND  # over the median; below it lies any operating system's jitter
_LEAST_SHARE = 0.05  # of the name's total time
_NAMES_EXAMINED, _NAMES_REPORTED = 12, 3
_USUAL_EXAMINED = 5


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
    """A slow region of a slow task is one story, so it is told once: for the outer name, if that shows the delays."""
    tables = (trace.tasks, trace.regions) if len(trace.tasks.id) else (requests_of(trace), trace.regions)
    tails = sorted((tail for table in tables for tail in _tails(trace, table)), key=lambda tail: -tail.excess)
    stories: dict[_Tail, list[_Tail]] = {}  # the parts of each
    for tail in tails[:_NAMES_EXAMINED]:
        if outer := next((head for head in stories if _is_part_of(trace, tail, head)), None):
            stories[outer].append(tail)
            continue
        # An outer name's delays count from a higher median, so they may well add up to less.
        inner = [head for head in stories if 2 * tail.excess >= head.excess and _is_part_of(trace, head, tail)]
        stories[tail] = [part for head in inner for part in (head, *stories.pop(head))]
    for head in sorted(stories, key=lambda tail: -tail.excess)[:_NAMES_REPORTED]:
        yield _finding(trace, head, *stories[head])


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
    """Whether most of the inner outliers lie in the slower half of the outer name, in one task or on one actor."""
    small, large = inner.instances.table, outer.instances.table
    sample = inner.outliers[-20:]
    slower = outer.instances.indices[len(outer.instances.indices) // 2 :]
    start, end = large.start[slower], large.end[slower]
    inside = 0
    for index in sample.tolist():
        task = int(small.parent[index] if isinstance(small, Tasks) else small.task[index])
        family = [] if task == NO_TASK else [task, int(trace.tasks.parent[task])]
        around = slower[(start <= small.start[index]) & (end >= small.end[index])]
        tasks = around if isinstance(large, Tasks) else large.task[around]
        inside += bool(((large.row[around] == small.row[index]) | ((tasks != NO_TASK) & np.isin(tasks, family))).any())
    return 2 * inside >= len(sample)


def _finding(trace: Trace, tail: _Tail, *parts: _Tail) -> Finding:
    instances, durations = tail.instances, tail.instances.durations[-tail.count :]
    usual = mean_times([explain(trace, subject) for subject in instances.around_median(trace, _USUAL_EXAMINED)])
    verdict = main_cause(trace, durations, lambda rank: instances.subject(trace, rank - tail.count), usual)
    cause, spent = verdict.cause, "It spent" if tail.count == 1 else "The slow ones spent, on average, about"
    evidence = [
        f"The median is {format_duration(tail.median)} and the slowest took {format_duration(durations[-1])}. "
        f"The delays make up {percent(tail.excess, tail.total)} of the time of all {len(instances.indices):,}.",
        f"{spent} {format_duration(verdict.time / tail.count)} more {cause.text}.",
    ]
    if parts:
        names = ", ".join(f"{part.instances.noun} “{part.instances.name}”" for part in parts)
        evidence.append(f"Also slow inside them: {names}.")
    return Finding(
        kind=f"slow-{instances.noun}s",
        category=cause.category,
        title=f"{tail.count:,} of {counted(len(instances.indices), f'“{instances.title}” {instances.noun}')} took over "
        f"{int(durations[0]) // max(tail.median, 1):,} times the median",
        evidence=evidence,
        count=tail.count,
        weight=0.4 + 0.55 * saturating(tail.excess / tail.total, 0.2) * saturating(tail.excess / trace.duration, 0.05),
        span=_span_of(trace, instances.table, int(tail.outliers[verdict.example])),
        stack=cause.stack,
        subject=instances.subject(trace, verdict.example - tail.count),
        name=instances.name,
    )


def _span_of(trace: Trace, table: Tasks | Regions, index: int) -> int:
    """The span that draws a task or region. One nested too deep to have its own gets its actor's first."""
    if isinstance(table, Tasks):
        return int(trace.rows.first_span[trace.rows_of(Role.TASK)[index]])
    row = int(table.row[index])
    if isinstance(table, Requests):
        return int(spans_at(trace, np.array([row]), np.array([(table.start[index] + table.end[index]) // 2]))[0])
    for lane in trace.lanes_of(row):
        first, stop = int(trace.lanes.first[lane]), int(trace.lanes.stop[lane])
        if trace.lanes.kind[lane] == LaneKind.REGIONS:
            for found in np.flatnonzero((trace.spans.link[first:stop] == index) & (trace.spans.state[first:stop] > 0)):
                return first + int(found)
    return int(trace.rows.first_span[row])
