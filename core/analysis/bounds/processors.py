"""What the processors were doing while actors waited for one."""

from bisect import bisect_left
from collections import Counter
from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.bounds.parties import Party
from glviewer.core.analysis.bounds.uses import Use
from glviewer.core.analysis.explain.sampling import sample_of
from glviewer.core.base.arrays import Array
from glviewer.core.base.indexing import runs
from glviewer.core.index.pauses import world_stops
from glviewer.core.index.span_search import durations_of, rows_concerned
from glviewer.core.model.processors import existing_time
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Activity, Category, Role

_PROCESSORS_EXAMINED = 256
_SPANS_EXAMINED = 1 << 20
_LONGEST_LOOK = 20_000_000


class Occupants(NamedTuple):
    """Shares of the processors' time. The rest of it they were idle."""

    parties: Counter[int]  # in millionths
    collector: float

    @property
    def busy(self) -> float:
        return self.parties.total() / 1e6 + self.collector


def running_between(trace: Trace, start: int, end: int) -> Array:
    """The running spans on processors. The first of each may have ended by `start`."""
    times, processors = trace.spans.start, trace.rows_of(Role.PROCESSOR)
    found: list[Array] = [np.zeros(0, np.int32)]
    for processor in processors[:_PROCESSORS_EXAMINED]:
        lane = trace.spans_in(int(trace.rows.first_lane[processor]))
        first, stop = (bisect_left(lane, time, key=times.__getitem__) for time in (start, end))
        found.append(np.asarray(lane[max(first - 1, 0) : stop], np.int32))
    spans = np.concatenate(found)
    return spans[trace.activity_of_state[trace.spans.state[spans]] == Activity.RUNNING]


def occupants_during(party: Party) -> Occupants:
    """For the party's waits for a processor."""
    trace = party.program.trace
    first, sizes = trace.rows.first_span[party.rows], np.diff(trace.rows.first_span)[party.rows]
    every = 1 + int(sizes.sum()) // _SPANS_EXAMINED
    spans = runs(first[::every], sizes[::every]) if len(first) > every else runs(first, sizes // every)
    waits = spans[trace.activity_of_state[trace.spans.state[spans]] == Activity.RUNNABLE]
    return occupants_in(trace, party.program.party_of_row, np.append(waits, party.book.using(Use.QUEUED)["span"][:1]))


def occupants_in(trace: Trace, party_of_row: Array, waits: Array) -> Occupants:
    """Judged from a few of these spans."""
    parties, collector = Counter[int](), 0.0
    durations, times = durations_of(trace, waits), trace.spans.start
    for position, stands_for in sample_of(durations).items() if durations.any() else ():
        start, end = trace.extent_of(int(waits[position]))
        middle, weight = (start + end) // 2, stands_for * (end - start) / durations.sum()
        start, end = max(start, middle - _LONGEST_LOOK), min(end, middle + _LONGEST_LOOK)
        if not weight:
            continue
        running = running_between(trace, start, end)
        time = np.maximum(np.minimum(times[running + 1], end) - np.maximum(times[running], start), 0)
        paused = int(trace.derived(world_stops).time_within(np.array([start]), np.array([end]))[0]) / (end - start)
        room = max(int(existing_time(trace, start, end)[:_PROCESSORS_EXAMINED].sum()), int(time.sum()), 1)
        shares = time * min(weight / room, weight * (1 - paused) / max(int(time.sum()), 1))
        collects = trace.category_of_state[trace.spans.state[running]] == Category.GC
        collector += weight * paused + shares[collects].sum()
        names, which = np.unique(party_of_row[rows_concerned(trace, running[~collects])], return_inverse=True)
        parties.update(
            dict(zip(names.tolist(), (np.bincount(which, shares[~collects]) * 1e6).astype(int).tolist(), strict=True))
        )
    return Occupants(+parties, collector)
