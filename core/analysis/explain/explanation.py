"""Why a task, region, span or stretch of an actor's life took as long as it did."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from glviewer.core.analysis.explain.causes import Cause, rank_causes, words_for
from glviewer.core.analysis.explain.critical_path import CriticalPath, critical_path
from glviewer.core.analysis.explain.locks_and_timers import locks_and_timers
from glviewer.core.analysis.explain.subjects import Instances, Subject
from glviewer.core.analysis.explain.wake_walk import NO_SPAN
from glviewer.core.analysis.wording import damage_caveat, function_names, site_json
from glviewer.core.base.arrays import Array
from glviewer.core.base.units import format_duration
from glviewer.core.index.actors import actor_noun, processor_noun
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, NO_ROW, Category

_WORTH_A_CAVEAT = 0.1  # of the interval
_MOST_CONTRASTED = 10


@dataclass(frozen=True, eq=False)
class Explanation:
    subject: Subject
    path: CriticalPath
    causes: list[Cause]  # the largest first; their times add up to the subject's duration
    cause_of_segment: Array
    stack_of_segment: Array
    caveats: list[str]  # what the trace cannot tell
    damage: str  # the caveat that puts all of it in doubt, if there is one

    @cached_property
    def rows(self) -> Array:
        """Those on the path, the ones with most of its time first."""
        time = np.bincount(self.path.row, self.path.end - self.path.start)
        rows = np.flatnonzero(time)
        return rows[np.argsort(-time[rows], kind="stable")]

    def segment_time(self, trace: Trace, segment: int) -> str:
        """`3.77 ms`, or `3.77 ms of 3.94 ms` if only a part of its span is on the path."""
        path, span = self.path, int(self.path.span[segment])
        time = format_duration(path.end[segment] - path.start[segment])
        if span == NO_SPAN:
            return time
        start, end = trace.extent_of(span)
        return time if time == format_duration(end - start) else f"{time} of {format_duration(end - start)}"


@dataclass(frozen=True)
class Difference:
    """A cause's mean time in one instance."""

    text: str
    category: Category
    slow: float
    typical: float


@dataclass(frozen=True, eq=False)
class Contrast:
    """The slowest instances of a name beside as many from around the median."""

    instances: Instances
    slowest: list[Explanation]  # the very slowest first
    slow_mean: float
    typical_mean: float
    differences: list[Difference]  # what the slow ones have most in excess first


def explain(trace: Trace, subject: Subject) -> Explanation:
    path = critical_path(trace, subject.row, subject.start, subject.end)
    ranking = rank_causes(trace, path, subject.stack)
    damage = damage_caveat(trace, subject.start, subject.end, "this interval")
    caveats = [*filter(None, [damage]), *_caveats(trace, subject, ranking.causes)]
    return Explanation(subject, path, *ranking, caveats, damage)


def contrast(trace: Trace, instances: Instances) -> Contrast:
    """Takes the slowest tenth, up to a limit."""
    total = len(instances.indices)
    count = max(1, min(_MOST_CONTRASTED, total // 10))
    slowest = [explain(trace, instances.subject(trace, -1 - rank)) for rank in range(count)]
    typical = [explain(trace, subject) for subject in instances.around_median(trace, count)]
    categories = {cause.text: cause.category for each in (*slowest, *typical) for cause in each.causes}
    slow, usual = mean_times(slowest), mean_times(typical)
    differences = [Difference(text, kind, slow.get(text, 0), usual.get(text, 0)) for text, kind in categories.items()]
    differences.sort(key=lambda difference: (difference.typical - difference.slow, -difference.slow))
    return Contrast(instances, slowest, sum(slow.values()), sum(usual.values()), differences)


def mean_times(explanations: list[Explanation]) -> dict[str, float]:
    """By the text of each cause."""
    times = Counter[str]()
    for cause in (cause for explanation in explanations for cause in explanation.causes):
        times[cause.text] += cause.time
    return {text: time / len(explanations) for text, time in times.items()}


def _caveats(trace: Trace, subject: Subject, causes: list[Cause]) -> Iterator[str]:
    noun, enough = actor_noun(trace), max(1, _WORTH_A_CAVEAT * subject.duration)

    def matters(*categories: Category) -> bool:
        return sum(cause.time for cause in causes if cause.category in categories) >= enough

    if subject.flags & CUT_START and subject.flags & CUT_END:
        yield "It began before the trace did and had not ended with it, so only the part in the trace is explained."
    elif subject.flags & CUT_START:
        yield "It began before the trace did, so only its last part is explained."
    elif subject.flags & CUT_END:
        yield "It had not ended when the trace did, so only its first part is explained."
    if subject.first_row not in (NO_ROW, subject.row):
        first, last = trace.row_name(subject.first_row), trace.row_name(subject.row)
        yield f"It began on {first} and ended on {last}. The path leads back from {last}, and may show its other work."
    lock_of_stack = trace.derived(locks_and_timers).by_stack["lock"]
    followed = [cause for cause in causes if cause.behind != NO_SPAN]
    for_mutex = sum(cause.time for cause in followed if lock_of_stack[trace.spans.stack[cause.behind]])
    if for_mutex >= enough:
        yield "A trace shows who released a lock, but not since when they held it. That is inferred from call sites."
    if sum(cause.time for cause in followed) - for_mutex >= enough:
        yield f"A trace shows which {noun} ended a wait, but not how much of what it did before was needed for that."
    if matters(Category.LOCK, Category.CHANNEL, Category.WAIT, Category.IDLE):
        yield f"Where no other {noun} is named, the trace does not show what the wait was behind."
    if matters(Category.NETWORK):
        yield "The trace does not show what the other end of a connection was doing."
    if matters(Category.SYSCALL):
        yield "The trace does not show what the kernel or foreign code was doing during a system call."
    if matters(Category.RUNNING):
        yield "Running includes any time that the operating system gave the CPU to another process."
    if matters(Category.RUNNABLE):
        yield (
            f"A wait for a {processor_noun(trace)} means that all were busy, "
            "or that the operating system was slow to wake one."
        )


def explanation_json(trace: Trace, explanation: Explanation) -> dict[str, Any]:
    """What `glviewer explain --json` prints."""
    subject, path = explanation.subject, explanation.path
    stacks = explanation.stack_of_segment
    names = {stack: function_names(trace, stack) for stack in np.unique(stacks).tolist()}
    columns = (trace.rows.id[path.row], path.category, path.start, path.end, stacks, explanation.cause_of_segment)
    return {
        "subject": subject.title,
        "start_ns": subject.start,
        "end_ns": subject.end,
        "segments": [
            {
                "goroutine": actor,
                "state": words_for(category).state,
                "start_ns": start,
                "end_ns": end,
                "stack": names[stack],
                "cause": cause,
            }
            for actor, category, start, end, stack, cause in zip(*(each.tolist() for each in columns), strict=True)
        ],
        "causes": [
            {
                "text": cause.text,
                "state": words_for(cause.category).state,
                "duration_ns": cause.time,
                "count": cause.count,
                "site": site_json(cause.site),
                "culprit": cause.culprit,
                "waited_at": site_json(cause.waited_at),
                "stack": function_names(trace, cause.stack),
            }
            for cause in explanation.causes
        ],
        "caveats": explanation.caveats,
    }


def contrast_json(trace: Trace, found: Contrast) -> dict[str, Any]:
    return {
        "name": found.instances.name,
        "finished": len(found.instances.indices),
        "slow_mean_ns": round(found.slow_mean),
        "median_mean_ns": round(found.typical_mean),
        "slowest": [
            {
                "subject": each.subject.title,
                "goroutine": int(trace.rows.id[each.subject.row]),
                "start_ns": each.subject.start,
                "end_ns": each.subject.end,
                "main_cause": each.causes[0].text if each.causes else None,
            }
            for each in found.slowest
        ],
        "causes": [
            {"text": each.text, "slow_ns": round(each.slow), "median_ns": round(each.typical)}
            for each in found.differences
        ],
    }
