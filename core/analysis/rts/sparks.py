"""Each capability's spark counters over time."""

from dataclasses import dataclass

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

    time: Array
    capability: Array  # its number
    counts: dict[str, Array]  # `created` and each fate since the program began, and `remaining` in the pool


def spark_readings(trace: Trace) -> SparkReadings:
    return trace.derived(_spark_readings)


def _spark_readings(trace: Trace) -> SparkReadings:
    if not has_sparks(trace):
        none = np.zeros(0, np.int64)
        return SparkReadings(none, none, {field.name: none for _, field in _FIELDS})
    index = index_of(trace)
    events = index.of_kinds([spec.SPARK_COUNTERS], index.runs)
    payload, size = payloads_of(index.data, index.header.sizes, events.offset)
    whole = size >= 8 * len(_FIELDS)
    counts = {field.name: figures_at(index.data, payload[whole] + at) for at, field in _FIELDS}
    counts["created"] += counts["dud"] + counts["overflowed"]  # as `+RTS -s` counts them
    return SparkReadings(events.time[whole], events.capability[whole].astype(np.int64), counts)
