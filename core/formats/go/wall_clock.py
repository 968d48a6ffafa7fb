"""The wall clock, which Go 1.25 and later read as each generation begins."""

import re

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.time_of_day import MOMENTS
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.batches import unsigned
from glviewer.core.formats.go.generations import UNTIMED, Generation

_VARINT = rb"([\x80-\xff]{0,9}[\0-\x7f])"
# After the clock's rate or before it: ticks since the batch began, the monotonic clock, seconds and nanoseconds.
_SNAPSHOT = re.compile(rb"\x32(?:\x08" + _VARINT + rb")?\x33" + _VARINT * 4)


def clock_reading(contents: bytes | memoryview) -> tuple[int, int, int] | None:
    """From a SYNC batch: the ticks from its beginning to the reading, the moment read, and the monotonic clock."""
    if not (found := _SNAPSHOT.match(contents)):
        return None
    ticks, monotonic, seconds, nanoseconds = map(unsigned, found.groups()[1:])
    return ticks, seconds * 10**9 + nanoseconds, monotonic


def wall_origin(generation: Generation, contents: Array) -> int | None:
    """The moment of the trace's time 0, by a generation's first sound reading. `contents` are those of its batches."""
    for index in np.flatnonzero(generation.batches["kind"] == spec.SYNC).tolist():
        ticks = int(generation.batches["ticks"][index])
        reading = clock_reading(contents[slice(*generation.places[index : index + 2])].data)
        if reading and ticks != UNTIMED and (origin := reading[1] - generation.time_of(ticks + reading[0])) in MOMENTS:
            return origin
    return None
