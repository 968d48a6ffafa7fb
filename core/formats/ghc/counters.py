"""The heap and spark plots."""

from collections import defaultdict
from typing import Literal, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.formats.ghc import spec
from glviewer.core.formats.ghc.fields import placed_fields
from glviewer.core.formats.ghc.header import Header
from glviewer.core.formats.ghc.index import Events
from glviewer.core.formats.ghc.wire import numbers_in, payloads_of
from glviewer.core.model.forgetting import Extents, points_to_keep
from glviewer.core.model.trace import Counter


class _Series(NamedTuple):
    name: str
    plot: str
    unit: Literal["bytes", "count"]
    kind: int
    field: str
    per_capability: bool  # or else per heap; the plot is the sum of each one's latest figure


_SERIES = (
    _Series("size", "Heap", "bytes", spec.HEAP_SIZE, "bytes", False),
    _Series("in blocks", "Heap", "bytes", spec.BLOCKS_SIZE, "bytes", False),
    _Series("live", "Live data", "bytes", spec.HEAP_LIVE, "bytes", False),
    _Series("heap allocated", "", "bytes", spec.HEAP_ALLOCATED, "bytes", True),
    _Series("created", "Sparks", "count", spec.SPARK_COUNTERS, "created", True),
    _Series("converted", "Sparks", "count", spec.SPARK_COUNTERS, "converted", True),
    _Series("in the pool", "Sparks", "count", spec.SPARK_COUNTERS, "remaining", True),
    *(
        _Series(f"sparks {fate}", "", "count", spec.SPARK_COUNTERS, fate, True)
        for fate in ("fizzled", "collected", "dud", "overflowed")
    ),
)
SPARKS_SEEN = "sparks dud"  # It is kept though all zero, to tell a log with no sparks from one with no spark counters.
_CENSUS_BEGINS = (spec.CENSUS_BEGIN, spec.BIOGRAPHY_BEGIN)
_CENSUS_ENTRIES = (spec.CENSUS_BY_STACK, spec.CENSUS_BY_LABEL)
CENSUS_KINDS = (*_CENSUS_BEGINS, *_CENSUS_ENTRIES)
KINDS = (*{series.kind for series in _SERIES}, *CENSUS_KINDS)
_IS_CENSUS = np.isin(np.arange(max(CENSUS_KINDS) + 2), CENSUS_KINDS)
_LARGEST = 1 << 48  # Keeps the sums of garbled figures from overflowing.


class Counters:
    def __init__(self, data: Array, header: Header) -> None:
        self.data, self._header = data, header
        self._points: dict[_Series, list[Array]] = defaultdict(list)
        self._census: list[Array] = []

    def add(self, events: Events) -> None:
        """Events of KINDS, in time order."""
        for kind in {series.kind for series in _SERIES}:
            own = events.take(np.flatnonzero(events.kind == kind))
            if len(own.time):
                self._add_readings(kind, own)
        if (is_census := _IS_CENSUS.take(events.kind, mode="clip")).any():
            self._census.append(census_columns(self.data, self._header, events.take(is_census))[:3])

    def _add_readings(self, kind: int, events: Events) -> None:
        payload, size = payloads_of(self.data, self._header.sizes, events.offset)
        for series in (each for each in _SERIES if each.kind == kind):
            at = next(at for at, field in placed_fields(kind) if field.name == series.field)
            which = np.flatnonzero(size >= at + 8)
            owner = events.capability[which] if series.per_capability else numbers_in(self.data, 4)[payload[which]]
            figures = figures_at(self.data, payload[which] + at)
            self._points[series].append(np.stack([events.time[which], owner, figures]))

    def forget(self, extents: Extents) -> None:
        """Each owner's latest figure before an extent still counts in it."""
        for parts in self._points.values():
            points = np.concatenate(parts, axis=1)
            is_kept = np.zeros(points.shape[1], bool)
            for owner in np.unique(points[1]).tolist():
                is_kept[points[1] == owner] = points_to_keep(points[0, points[1] == owner], extents)
            parts[:] = [points[:, is_kept]]
        if self._census:
            census = np.concatenate(self._census, axis=1)
            numbers = np.cumsum(census[1])  # of the census that each belongs to, counting from 1
            self._census = [census[:, np.append(False, points_to_keep(census[0, census[1] != 0], extents))[numbers]]]

    def finished(self, start: int, end: int) -> list[Counter]:
        counters = []
        for series in filter(self._points.__contains__, _SERIES):
            time, owner, value = np.concatenate(self._points[series], axis=1)
            counters.append(Counter(series.name, series.plot, series.unit, time, sum_of_latest(owner, value)))
        if self._census:
            time, begins, residency = np.concatenate(self._census, axis=1)
            firsts = np.flatnonzero(begins)
            order = np.argsort(time[firsts], kind="stable")
            total = np.add.reduceat(residency, firsts)[order] if len(firsts) else firsts
            counters.append(Counter("heap profile", "Live data", "bytes", time[firsts][order], total))
        return [
            within(counter, start, end)
            for counter in counters
            if counter.value.any() or (counter.name == SPARKS_SEEN and len(counter.time))
        ]


def figures_at(data: Array, offsets: Array) -> Array:
    return np.minimum(numbers_in(data, 8)[offsets], _LARGEST).astype(np.int64)


def census_columns(data: Array, header: Header, events: Events) -> Array:
    """For events of CENSUS_KINDS: the time, whether it begins a census, a band's bytes, and the event's offset."""
    payload, size = payloads_of(data, header.sizes, events.offset)
    begins = np.isin(events.kind, _CENSUS_BEGINS)
    entries = np.isin(events.kind, _CENSUS_ENTRIES) & (size >= 9)
    time = events.time.copy()
    residency = np.zeros(len(size), np.int64)
    residency[entries] = figures_at(data, payload[entries] + 1)
    # A biographical profile is written at exit, and says when each census was taken.
    dated = (events.kind == spec.BIOGRAPHY_BEGIN) & (size >= 16)
    time[dated] = np.minimum(figures_at(data, payload[dated] + 8), time[dated])
    return np.stack([time, begins, residency, events.offset])[:, begins | entries]


def sum_of_latest(owner: Array, value: Array) -> Array:
    """After each figure, the sum of every owner's latest."""
    order = np.argsort(owner, kind="stable")
    same = owner[order[1:]] == owner[order[:-1]]
    change = value.copy()
    change[order[1:][same]] -= value[order[:-1][same]]
    return np.cumsum(change)


def within(counter: Counter, start: int, end: int) -> Counter:
    first = max(0, int(np.searchsorted(counter.time, start, "right")) - 1)
    time = counter.time[first:].clip(start, end)
    value = counter.value[first:].copy()
    return Counter(counter.name, counter.plot, counter.unit, time, value)
