"""The events from before a range without which its threads would make no sense to other readers.

They are each thread's creation, and for each capability the start of the run that is under way as the range begins.
"""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.formats.ghc import spec
from glviewer.core.formats.ghc.blocks import Block
from glviewer.core.formats.ghc.index import Events
from glviewer.core.formats.ghc.wire import numbers_in, payloads_of

_NAMING_A_THREAD = (*range(spec.MIGRATE_THREAD + 1), spec.WAKE_THREAD, spec.CREATE_SPARK_THREAD)


class EarlierThreads:
    """Blocks come in no order of time, so only the log's end tells which creations are needed."""

    def __init__(self, start: int) -> None:
        self._start = start
        self._creations: dict[int, bytes] = {}  # of the threads that are not known to finish before the range
        self._seen: list[Array] = []  # the threads in the range
        self._runs: dict[int | None, bytes] = {}  # by capability

    def follow(self, block: Block, events: Events, inside: Array) -> bytes:
        """Returns what must come before those of the block's events that are inside the range."""
        if not self._start:
            return b""
        data = np.frombuffer(block.data, np.uint8)
        which = np.flatnonzero(np.isin(events.kind, _NAMING_A_THREAD))
        payload, size = payloads_of(data, block.header.sizes, events.offset[which])
        which = which[size >= 4]
        payload = payload[size >= 4]
        size = size[size >= 4]
        time, offset, kind, _ = events.take(which)
        threads = numbers_in(data, 4)[payload]

        def event_at(place: int) -> bytes:
            return block.data[offset[place] : payload[place] + size[place]]

        before = time < self._start
        new = threads[inside[which] & (kind == spec.CREATE_THREAD)]
        for place in np.flatnonzero(before & (kind == spec.CREATE_THREAD)).tolist():
            self._creations[int(threads[place])] = event_at(place)
        stops = np.flatnonzero(before & (kind == spec.STOP_THREAD) & (size >= 6))
        for thread in threads[stops[numbers_in(data, 2)[payload[stops] + 4] == spec.FINISHED_STATUS]].tolist():
            self._creations.pop(thread, None)
        self._seen.append(np.setdiff1d(threads[inside[which]], new))
        for last in np.flatnonzero(before & np.isin(kind, (spec.RUN_THREAD, spec.STOP_THREAD)))[-1:].tolist():
            self._runs[block.capability] = event_at(last) if kind[last] == spec.RUN_THREAD else b""
        reaches_range = inside.any() or (block.closed or 0) >= self._start
        run = self._runs.pop(block.capability, b"") if reaches_range else b""
        if run:
            self._seen.append(numbers_in(np.frombuffer(run, np.uint8), 4)[spec.EVENT_HEAD :][:1])
        return run

    def creations(self) -> bytes:
        seen = np.unique(np.concatenate([np.zeros(0, np.uint32), *self._seen]))
        return b"".join(self._creations.get(thread, b"") for thread in seen.tolist())
