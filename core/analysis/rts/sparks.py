"""Each capability's spark counters over time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glviewer.core.analysis.availability import has_sparks
from glviewer.core.base.arrays import Array
from glviewer.core.formats.ghc import spec
from glviewer.core.formats.ghc.counters import figures_at
from glviewer.core.formats.ghc.fields import placed_fields
from glviewer.core.formats.ghc.stored import index_of
from glviewer.core.formats.ghc.wire import payloads_of
from glviewer.core.model.trace import Trace

FATES = ("converted", "overflowed", "dud", "collected", "fizzled")
_FIELDS = placed_fields(spec.SPARK_COUNTERS)


@dataclass(frozen=True, eq=False)
class SparkReadings:
    """In time order. The runtime takes them at each collection."""

    begins_late: bool
    time: Array
    capability: Array  # its number
    counts: dict[str, Array]  # `created` and each fate since the program began, and `remaining` in the pool

    @cached_property
    def capabilities(self) -> list[int]:
        return list(np.unique(self.capability).tolist())

    @cached_property
    def _series(self) -> list[tuple[Array, dict[str, Array]]]:
        each = (np.flatnonzero(self.capability == number) for number in self.capabilities)
        return [(self.time[own] * 1.0, {name: count[own] * 1.0 for name, count in self.counts.items()}) for own in each]

    def at(self, counter: str, time: Array) -> Array:
        """As [capability, time]. Straight lines join the readings, and the first is held before its time."""
        return np.array([np.interp(time, times, counts[counter]) for times, counts in self._series])

    def fates(self, start: int, end: int) -> dict[str, Array]:
        """For each capability: how far each counter rose between two times, and its largest pool."""
        found = {name: np.zeros(len(self._series), np.int64) for name in ("created", *FATES, "peak_pool")}
        for place, (times, counts) in enumerate(self._series):
            first = np.searchsorted(times, start)
            stop = np.searchsorted(times, end, "right")
            for name in ("created", *FATES) if stop > first else ():
                # A log that begins late has no zero to count from.
                before = counts[name][first - 1] if first else counts[name][0] if self.begins_late else 0
                found[name][place] = counts[name][stop - 1] - before
            found["peak_pool"][place] = counts["remaining"][first:stop].max(initial=0)
        return found


def spark_readings(trace: Trace) -> SparkReadings:
    return trace.derived(_spark_readings)


def _spark_readings(trace: Trace) -> SparkReadings:
    if not has_sparks(trace):
        none = np.zeros(0, np.int64)
        return SparkReadings(False, none, none, {field.name: none for _, field in _FIELDS})
    index = index_of(trace)
    events = index.of_kinds([spec.SPARK_COUNTERS], index.runs)
    payload, size = payloads_of(index.data, index.header.sizes, events.offset)
    whole = size >= 8 * len(_FIELDS)
    counts = {field.name: figures_at(index.data, payload[whole] + at) for at, field in _FIELDS}
    counts["created"] += counts["dud"] + counts["overflowed"]  # as `+RTS -s` counts them
    return SparkReadings(trace.start > 0, events.time[whole], events.capability[whole].astype(np.int64), counts)
