"""The wall clock, which Go 1.25 and later read as each generation begins."""

import re
from collections.abc import Iterable

from glviewer.core.base.time_of_day import MOMENTS
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.batches import unsigned
from glviewer.core.formats.go.generations import UNTIMED, Generation
from glviewer.core.formats.source import Source

_VARINT = rb"([\x80-\xff]{0,9}[\0-\x7f])"
# After the clock's rate or before it: ticks since the batch began, the monotonic clock, seconds and nanoseconds.
_SNAPSHOT = re.compile(rb"\x32(?:\x08" + _VARINT + rb")?\x33" + _VARINT * 4)


def clock_reading(contents: bytes | memoryview) -> tuple[int, int, int] | None:
    """From a SYNC batch: the ticks from its beginning to the reading, the moment read, and the monotonic clock."""
    if not (found := _SNAPSHOT.match(contents)):
        return None
    ticks, monotonic, seconds, nanoseconds = map(unsigned, found.groups()[1:])
    return ticks, seconds * 10**9 + nanoseconds, monotonic


def wall_origin(source: Source, generations: Iterable[Generation]) -> int | None:
    """The moment of the trace's time 0, by the first sound reading."""
    for generation in generations:
        for batch in generation.batches[generation.batches["kind"] == spec.SYNC]:
            reading = clock_reading(source.read(int(batch["at"]), int(batch["end"] - batch["at"])))
            if reading and batch["ticks"] != UNTIMED:
                origin = reading[1] - generation.time_of(int(batch["ticks"]) + reading[0])
                if origin in MOMENTS:
                    return origin
    return None
