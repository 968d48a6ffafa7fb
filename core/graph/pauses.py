"""The pauses that hold up actors whatever their own state says, and what each was waiting for."""

import numpy as np

from glviewer.core.base.arrays import Array, record_type
from glviewer.core.graph.edges import NO_SPAN, spans_before
from glviewer.core.graph.processors import occupants
from glviewer.core.index.pauses import flushes_by_processor, last_to_stop, world_stops
from glviewer.core.index.span_search import rows_concerned
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, Category, Role

# `processor` is NO_ROW if the whole world stops. `behind` is the run of an actor that would not stop, or else the
# pause's own span. `stopper` is the actor that asked for it, or NO_ROW.
PAUSE = record_type(start="i8", end="i8", behind="i8", processor="i4", stopper="i4")
_SLOW_TO_STOP = 200_000  # A signal reaches a thread that is on a core well within this.


def pauses_of(trace: Trace) -> Array:
    """PAUSEs, by processor and then time."""
    return trace.derived(_pauses)


def _pauses(trace: Trace) -> Array:
    parts = []
    for processor, its in {NO_ROW: trace.derived(world_stops), **trace.derived(flushes_by_processor)}.items():
        part = np.zeros(len(its.spans), PAUSE)
        part["start"], part["end"], part["processor"] = its.start, its.end, processor
        part["behind"], part["stopper"] = its.spans, trace.spans.link[its.spans]
        parts.append(part)
    world = parts[0]
    slow = np.flatnonzero(world["end"] - world["start"] >= _SLOW_TO_STOP)
    awaited = _still_running(trace, world, slow)
    world["behind"][slow] = np.where(awaited == NO_SPAN, world["behind"][slow], awaited)
    return np.concatenate(parts)


def _still_running(trace: Trace, world: Array, which: Array) -> Array:
    """For each of these pauses, the span of another actor that ran through its first half, or NO_SPAN."""
    pauses = world[which]
    middle = (pauses["start"] + pauses["end"]) // 2
    if not trace.kind_with(Role.STOP_THE_WORLD):  # Then its collections name that actor.
        rows = last_to_stop(trace, trace.derived(world_stops), which)
        return np.where(rows == NO_ROW, NO_SPAN, spans_before(trace, rows.clip(0), middle))
    spans = occupants(trace, middle)
    runs = (spans != NO_SPAN) & (trace.category_of_state[trace.spans.state[spans]] == Category.RUNNING)
    runs &= (rows_concerned(trace, spans) != pauses["stopper"]) & (trace.spans.start[spans] < pauses["start"])
    return np.where(runs, spans, NO_SPAN).max(axis=0, initial=NO_SPAN)
