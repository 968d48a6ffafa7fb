"""Why a task, region, span or stretch of an actor's life took as long as it did."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from glviewer.core.analysis.account.entries import Summing
from glviewer.core.analysis.explain.causes import Cause, causes_of, words_for
from glviewer.core.analysis.explain.subjects import Subject
from glviewer.core.analysis.wording import damage_caveat, function_names, site_json
from glviewer.core.base.arrays import Array, joined_parts, record_type
from glviewer.core.base.room import large_zeros
from glviewer.core.base.units import format_duration
from glviewer.core.graph.edges import NO_SPAN
from glviewer.core.graph.queues import NO_RESOURCE
from glviewer.core.graph.walk import INTERVAL, walk
from glviewer.core.index.actors import actor_noun, processor_noun
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, NO_ROW, Category

_WORTH_A_CAVEAT = 0.1  # of the interval
_SEGMENT = record_type(start="i8", end="i8", span="i8", origin="i8", wake="i8", row="i4", entry="i4", category="u1")


@dataclass(frozen=True, eq=False)
class CriticalPath:
    """Segments in time order, with fields of the walk's STEP. None is empty, and each ends where the next starts."""

    start: Array
    end: Array
    row: Array
    span: Array
    origin: Array
    wake: Array
    category: Array

    def __len__(self) -> int:
        return len(self.start)

    def ends_in_wakeup(self, trace: Trace, segments: Array) -> Array:
        """Whether each ends as its actor wakes or creates another. Else the path moves on because one began to wait."""
        wake = self.wake[segments]
        return (wake != NO_SPAN) & (trace.spans.start[wake] == self.end[segments])


@dataclass(frozen=True, eq=False)
class Explanation:
    subject: Subject
    path: CriticalPath
    causes: list[Cause]  # the largest first; their times add up to the subject's duration
    cause_of_segment: Array
    stack_of_segment: Array  # A running actor has none, so it gets the one at which it went on to stop or wake another.
    caveats: list[str]  # what the trace cannot tell
    damage: str  # the caveat that puts all of it in doubt, if there is one

    @cached_property
    def rows(self) -> Array:
        """Those on the path, the ones with most of its time first."""
        time = np.bincount(self.path.row, self.path.end - self.path.start)
        rows = np.flatnonzero(time)
        return rows[np.argsort(-time[rows], kind="stable")]

    def longest_segment(self, cause: Cause) -> int:
        return int(self.path.start.searchsorted(cause.entry["start"]))

    def segment_time(self, trace: Trace, segment: int) -> str:
        """`3.77 ms`, or `3.77 ms of 3.94 ms` if only a part of its span is on the path."""
        path = self.path
        span = int(self.path.span[segment])
        time = format_duration(path.end[segment] - path.start[segment])
        if span == NO_SPAN:
            return time
        start, end = trace.extent_of(span)
        return time if time == format_duration(end - start) else f"{time} of {format_duration(end - start)}"


def explain(trace: Trace, subject: Subject) -> Explanation:
    task = NO_SPAN if subject.task_row == NO_ROW else trace.rows.first_span[subject.task_row]
    interval = np.array([(subject.start, subject.end, subject.row, task)], INTERVAL)
    summing = Summing(trace, interval, np.zeros(1, np.int32), np.array([subject.stack]))
    segments = joined_parts((_segments(steps, summing) for steps in walk(trace, interval)), _SEGMENT)[::-1]
    path = CriticalPath(*(_column(segments[name]) for name in CriticalPath.__annotations__))
    causes, cause_of_entry = causes_of(trace, summing.entries, path.row)
    damage = damage_caveat(trace, subject.start, subject.end, "this interval")
    caveats = [*filter(None, [damage]), *_caveats(trace, subject, causes)]
    entry = segments["entry"]
    cause, stack = (_column(each.astype(np.int32)[entry]) for each in (cause_of_entry, summing.entries["stack"]))
    return Explanation(subject, path, causes, cause, stack, caveats, damage)


def _segments(steps: Array, summing: Summing) -> Array:
    steps["behind"][steps["category"] == Category.RUNNABLE] = NO_SPAN  # The words do not tell who had the processor.
    segments = np.zeros(len(steps), _SEGMENT)
    segments["entry"] = summing.add(steps)
    for name in CriticalPath.__annotations__:
        segments[name] = steps[name]
    return segments


def _column(values: Array) -> Array:
    """A contiguous copy, within the memory budget. The path of a whole run may have millions of segments."""
    column = large_zeros(len(values), values.dtype)
    column[:] = values
    return column


def _caveats(trace: Trace, subject: Subject, causes: list[Cause]) -> Iterator[str]:
    noun = actor_noun(trace)
    enough = max(1, _WORTH_A_CAVEAT * subject.duration)

    def matters(*categories: Category) -> bool:
        return sum(cause.time for cause in causes if cause.category in categories) >= enough

    if subject.flags & CUT_START and subject.flags & CUT_END:
        yield "It began before the trace did and had not ended with it, so only the part in the trace is explained."
    elif subject.flags & CUT_START:
        yield "It began before the trace did, so only its last part is explained."
    elif subject.flags & CUT_END:
        yield "It had not ended when the trace did, so only its first part is explained."
    if subject.first_row not in (NO_ROW, subject.row):
        first = trace.row_name(subject.first_row)
        last = trace.row_name(subject.row)
        yield f"It began on {first} and ended on {last}. The path leads back from {last}, and may show its other work."
    followed = [cause for cause in causes if not cause.entry["is_own"]]
    for_lock = sum(cause.time for cause in followed if cause.entry["resource"] != NO_RESOURCE)
    if for_lock >= enough:
        yield "A trace shows who ended a wait in a queue, but not since when they held it up. That is inferred."
    if sum(cause.time for cause in followed) - for_lock >= enough:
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
