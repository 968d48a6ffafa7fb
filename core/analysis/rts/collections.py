"""Each stop-the-world collection, with its statistics."""

from dataclasses import dataclass

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.formats.ghc import states
from glviewer.core.index.span_search import durations_of, spans_lasting
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, Category, InstantKind, Role

MISSING = -1
_DETAILS = {
    "generation": "generation",
    "bytes copied": "copied",
    "bytes copied in balance": "balanced",
    "bytes of slop": "slop",
    "bytes live": "live",
    "bytes of heap": "heap",
    "GC threads": "threads",
}


@dataclass(frozen=True, eq=False)
class Collections:
    """In time order. From `generation` on, a figure that was not logged is MISSING."""

    span: Array
    start: Array
    duration: Array
    sync: Array  # the wait, before `start`, for every capability to stop
    started_by: Array  # the thread whose allocation brought it on, or NO_ROW
    last_to_stop: Array  # the thread that ran longest into the sync, or NO_ROW
    is_major: Array
    is_minor: Array  # A collection whose generation was not logged is neither.
    generation: Array
    copied: Array
    balanced: Array  # the part of `copied` that was spread evenly over the GC threads
    slop: Array
    live: Array
    heap: Array
    threads: Array

    @property
    def major_count(self) -> int | None:
        """None if the log does not tell. The last may be cut off before its statistics, and is then not counted."""
        is_known = self.is_major | self.is_minor
        is_told = is_known[:-1].all() if len(is_known) > 1 else is_known.all()
        return int(np.count_nonzero(self.is_major)) if is_told else None

    def between(self, start: int, end: int) -> "Collections":
        return self.keeping((self.start >= start) & (self.start < end))

    def keeping(self, wanted: Array) -> "Collections":
        return Collections(*(column[wanted] for column in vars(self).values()))


def collections(trace: Trace) -> Collections:
    return trace.derived(_collections)


def _collections(trace: Trace) -> Collections:
    spans = trace.spans
    cycles = spans_lasting(trace, Category.GC, role=Role.GC)
    start = spans.start[cycles]
    before = np.maximum(cycles - 1, 0)
    synced = states.mask_of(trace, states.STOPPING)[spans.state[before]]
    is_major = states.mask_of(trace, *range(states.MAJOR_GC, states.BLOCKED))[spans.state[cycles]]
    is_minor = states.mask_of(trace, *range(states.MINOR_GC, states.MAJOR_GC))[spans.state[cycles]]
    figures = {name: np.full(len(cycles), MISSING, np.int64) for name in _DETAILS.values()}
    if len(cycles):
        instants = trace.instants
        own = trace.instants_of(trace.owner_of(int(cycles[0])))
        details = own.start + np.flatnonzero(instants.kind[own.start : own.stop] == InstantKind.DETAIL)
        cycle = (np.searchsorted(start, instants.time[details]) - 1).clip(0)
        names = instants.name[details]
        for name in np.unique(names).tolist():
            if field := _DETAILS.get(trace.strings[name]):
                figures[field][cycle[names == name]] = instants.value[details[names == name]].clip(0, 1 << 48)
    return Collections(
        span=cycles,
        start=start,
        duration=durations_of(trace, cycles),
        sync=np.where(synced, start - spans.start[before], 0),
        started_by=spans.link[cycles],
        last_to_stop=np.where(synced, spans.link[before], NO_ROW),
        is_major=is_major,
        is_minor=is_minor,
        **figures,
    )
