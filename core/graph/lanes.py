"""A resource over time, as its lane shows it: who held it, and how many queued."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.graph.queues import NO_WAIT, Kind
from glviewer.core.graph.resources import Resource
from glviewer.core.model.vocabulary import NO_ROW


class Lane:
    """Its waits are numbered as in `resource.waits`."""

    def __init__(self, resource: Resource) -> None:
        self.resource, waits = resource, resource.waits
        self._start, self._until, self._end = (np.ascontiguousarray(waits[each]) for each in ("start", "until", "end"))
        self._earliest = np.minimum.accumulate(self._start[::-1])[::-1]  # of the waits from each one on

        changes = np.concatenate([self._until, self._start])
        order = np.argsort(changes, kind="stable")
        self._times = changes[order]
        self._lengths = np.cumsum(np.where(order < len(waits), -1, 1))
        self._waited = np.append(0, np.cumsum(np.diff(self._times) * self._lengths[:-1].astype(float)))
        self.longest = max(int(self._lengths.max(initial=0)), 1)

        since = waits["since"]
        if resource.kind == Kind.WORKERS:  # They are all busy from when a queue forms.
            formed = self._times[np.append(True, self._lengths[:-1] == 0)]
            since = formed[formed.searchsorted(self._start, "right") - 1]
        self._by_handover = np.argsort(self._until, kind="stable")
        self._handed, self._since = self._until[self._by_handover], since[self._by_handover]

    def mean_lengths(self, edges: Array) -> Array:
        """Of the queue, between each two times."""
        last = (self._times.searchsorted(edges.astype(np.int64), "right") - 1).clip(0)
        waited = self._waited[last] + (edges - self._times[last]).clip(0) * self._lengths[last]
        return np.diff(waited) / np.maximum(np.diff(edges), 1e-9)

    def next_handovers(self, times: Array) -> Array:
        """For each time, the wait that whoever then held it went on to end, or NO_WAIT if the trace shows nobody."""
        place = self._handed.searchsorted(times, "right").clip(max=len(self._handed) - 1)
        wait = self._by_handover[place]
        is_held = (self._since[place] <= times) & (times < self._handed[place])
        return np.where(is_held & (self.resource.waits["holder"][wait] != NO_ROW), wait, NO_WAIT)

    def holders_at(self, time: int) -> Array:
        """Rows, the first to release it first."""
        first = int(self._handed.searchsorted(time, "right"))
        soon = slice(first, first + 4 * self.resource.size)
        rows = self.resource.waits["holder"][self._by_handover[soon][self._since[soon] <= time]]
        rows = rows[np.sort(np.unique(rows, return_index=True)[1])]
        return rows[rows != NO_ROW][: self.resource.size]

    def queued_at(self, time: int) -> Array:
        """The waits, the oldest first."""
        waits = np.arange(self._end.searchsorted(time, "right"), self._earliest.searchsorted(time, "right"))
        waits = waits[(self._start[waits] <= time) & (time < self._until[waits])]
        return waits[np.argsort(self._start[waits], kind="stable")]
