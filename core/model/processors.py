"""How many processors exist over time. A program may change their number, and one counts only while it exists."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Role

COUNTER_NAMES = ("GOMAXPROCS", "capabilities")  # A reader gives their number as a counter with one of these names.


def processor_counts(trace: Trace) -> tuple[Array, Array]:
    """The times at which their number is learnt or changes, and the numbers. The first also holds before its time."""
    counter = next((each for each in trace.counters if each.name in COUNTER_NAMES and len(each.time)), None)
    if counter is None:
        return np.array([trace.start]), np.array([len(trace.rows_of(Role.PROCESSOR))])
    changes = np.flatnonzero(np.diff(counter.value, prepend=-1))
    return counter.time[changes], np.maximum(counter.value[changes], 1)


def usual_count(trace: Trace) -> int:
    """The number that lasts longest. A program may set its own as it starts."""
    times, counts = processor_counts(trace)
    return int(np.bincount(counts, np.diff([trace.start, *times[1:], trace.end]) + 1).argmax())


def exists(trace: Trace, row: int, counts: Array) -> Array:
    """Whether a processor is among each of `counts`. Those have the lowest IDs; one beyond any count says nothing."""
    return (counts > trace.rows.id[row]) | (counts.max() <= trace.rows.id[row])


def existing_time(trace: Trace, start: int, end: int) -> Array:
    """Nanoseconds for each processor's row. Their sum is all the time that there was to run in."""
    times, counts = processor_counts(trace)
    lasting = np.diff(np.concatenate([[start], times[1:], [end]]).clip(start, max(start, end)))
    return np.array([lasting[exists(trace, row, counts)].sum() for row in trace.rows_of(Role.PROCESSOR)], np.int64)
