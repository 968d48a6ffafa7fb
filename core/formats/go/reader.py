"""Recognises a Go trace and reads it."""

import re

from glviewer.core.errors import TraceError
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.batches import find_generations
from glviewer.core.formats.go.build import build_trace, counter_resolution
from glviewer.core.formats.go.decode import Decoder
from glviewer.core.formats.source import Source
from glviewer.core.model.trace import Damage, Trace
from glviewer.core.progress import Progress


def read(source: Source, start: int | None, end: int | None, progress: Progress) -> Trace:
    header = re.match(rb"go 1\.(\d+) trace\0", source.head)
    if not header or int(header[1]) not in spec.KNOWN_VERSIONS:
        raise TraceError("This is a trace of a Go version that glviewer does not read.")
    warnings: list[Damage] = []
    generations = find_generations(source.data, warnings)
    if not generations:
        raise TraceError("The trace has a header but no events.")
    last = generations[-1]
    duration = last.start + round((int(last.batches["ticks"].max()) - last.first_tick) * last.tick)
    resolution = counter_resolution(len(source.data), duration)
    return build_trace(
        Decoder(source, generations, warnings), f"Go 1.{int(header[1])}", 0, resolution, warnings, progress
    )
