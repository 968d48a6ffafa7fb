"""The processors as a resource: how many were idle, at evenly spaced moments. A share of time is then a mean."""

from dataclasses import dataclass

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.graph.edges import NO_SPAN, spans_before
from glviewer.core.index.marks import has, state_marks
from glviewer.core.index.pauses import world_stops
from glviewer.core.model.meanings import Mark
from glviewer.core.model.processors import processor_counts
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Activity, Category, Role

MOMENTS = 1 << 14  # A share is then right to well within one in a hundred.
_MOST_PROCESSORS = 256  # The others are taken to be like these.


@dataclass(frozen=True, eq=False)
class Occupancy:
    moments: Array
    span: Array  # [processor, moment]: what it was doing, or NO_SPAN
    existing: Array
    idle: Array  # None is, while the world is stopped.
    paused: Array

    def count(self, start: Array, end: Array) -> Array:
        """How many of the intervals hold each moment."""
        opened, closed = (np.bincount(self.moments.searchsorted(at), minlength=MOMENTS + 1) for at in (start, end))
        return np.cumsum(opened - closed)[:MOMENTS]

    def idle_share(self, start: Array, end: Array) -> Array:
        """Of the processors, in each interval or else at the next moment."""
        so_far = np.append(0, np.cumsum(self.idle / self.existing.clip(1)))
        first = self.moments.searchsorted(start).clip(max=MOMENTS - 1)
        stop = np.maximum(self.moments.searchsorted(end), first + 1)
        return (so_far[stop] - so_far[first]) / (stop - first)


def occupancy_of(trace: Trace) -> Occupancy:
    return trace.derived(_occupancy)


def occupants(trace: Trace, times: Array, with_calls: bool = False) -> Array:
    """[processor, time]: the span that it was in, or NO_SPAN. An actor may keep its processor in a system call."""
    rows = np.array(trace.rows_of(Role.PROCESSOR)[:_MOST_PROCESSORS], np.int32)
    every_time = np.tile(times, len(rows))
    spans = spans_before(trace, np.repeat(rows, len(times)), every_time)
    if with_calls:
        goes_on = trace.activity_of_state[trace.spans.state[spans + 1]] == Activity.SYSCALL
        spans += goes_on & (spans != NO_SPAN) & (trace.spans.start[spans + 1] < every_time)
    is_on = (trace.spans.start[spans + 1] >= every_time) & (trace.spans.state[spans] != 0)
    return np.where(is_on, spans, NO_SPAN).reshape(len(rows), len(times))


def _occupancy(trace: Trace) -> Occupancy:
    moments = trace.start + ((np.arange(MOMENTS) + 0.5) * (trace.duration / MOMENTS)).astype(np.int64)
    span = occupants(trace, moments)
    is_free = has(state_marks(trace), Mark.FILLS_IDLE_TIME) | (trace.category_of_state == Category.NONE)
    busy = np.count_nonzero((span != NO_SPAN) & ~is_free[trace.spans.state[span]], axis=0)
    since, counts = processor_counts(trace)
    existing = counts[(np.searchsorted(since, moments, "right") - 1).clip(0)].clip(max=_MOST_PROCESSORS)
    paused = trace.derived(world_stops).at(moments) >= 0
    return Occupancy(moments, span, existing, np.where(paused, 0, (existing - busy).clip(0)), paused)
