"""Copies the generations that cover a range to a new trace, in constant memory. Any run of them is a valid trace."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from typing import IO, BinaryIO

from glviewer.core.errors import TraceError
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.batches import scan
from glviewer.core.formats.go.flaws import NO_EVENTS, condensed, joined
from glviewer.core.formats.go.generations import Generation, covering, find_generations
from glviewer.core.formats.go.header import read_header
from glviewer.core.formats.streams import HEAD_SIZE
from glviewer.core.model.trace import Damage

_READ_SIZE = 1 << 20
_SPOOL_MEMORY = 4 << 20


class _Window:
    """Lets `scan` look ahead in a stream."""

    def __init__(self, stream: io.BufferedReader) -> None:
        self._stream, self._bytes, self._begin = stream, b"", 0

    def look(self, at: int, size: int) -> memoryview:
        if at + size > self._begin + len(self._bytes) and (more := self._stream.read(_READ_SIZE)):
            dropped = min(at - self._begin, len(self._bytes))
            self._bytes, self._begin = self._bytes[dropped:] + more, self._begin + dropped
        return memoryview(self._bytes)[at - self._begin :][:size]


def cut(stream: io.BufferedReader, out: BinaryIO, start: int | None, end: int | None) -> list[str]:
    """Returns warnings."""
    head = stream.peek()[:HEAD_SIZE]
    header = read_header(head)
    if header.is_legacy:
        raise TraceError(
            f"A Go 1.{header.minor} trace has no generations to cut at. Load a part of it with --from and --to, "
            "which `glviewer convert` can save as a .catz file."
        )
    warnings = [Damage(text) for text in header.warnings]
    with tempfile.SpooledTemporaryFile(_SPOOL_MEMORY) as one, tempfile.SpooledTemporaryFile(_SPOOL_MEMORY) as other:
        generations = _spooled_generations(stream, header.end, [one, other], warnings)
        _write(covering(generations, start, end), out, head[header.begin : header.end], header.minor, warnings)
    return [warning.text for warning in condensed(warnings)]


def _write(
    generations: Iterator[tuple[Generation, IO[bytes]]],
    out: BinaryIO,
    header: bytes,
    minor: int,
    warnings: list[Damage],
) -> None:
    written = 0
    for generation, spool in generations:
        if not generation.has_events and generation.by_runtime:
            continue
        if generation.follows_gap and written:
            warnings.append(generation.follows_gap)
        is_left_out = written and (not generation.has_tables or generation.batches["is_short"][-1])
        if generation.flaws:
            outcome = "It was left out" if is_left_out else "glviewer reads it, but `go tool trace` may not"
            warnings.append(Damage(f"Generation {generation.number}: {joined(generation.flaws)}. {outcome}."))
        if not is_left_out:
            out.write(b"" if written else header)
            spool.seek(0)
            shutil.copyfileobj(spool, out, _READ_SIZE)
            out.write(bytes([spec.END_OF_GENERATION]) * (minor >= spec.FIRST_WITH_END_MARKS))
            written += 1
    if not written:
        raise TraceError(NO_EVENTS)


def _spooled_generations(
    stream: io.BufferedReader, at: int, spools: list[IO[bytes]], warnings: list[Damage]
) -> Iterator[tuple[Generation, IO[bytes]]]:
    """Each generation with its batches' bytes, which last until the next one with events is done with.

    Whether a generation is wanted shows only at the start of the next, and one may be larger than memory.
    """
    for generation in find_generations(scan(_Window(stream).look, at), warnings, lambda raw: spools[0].write(raw)):
        yield generation, spools[0]
        if generation.has_events:
            spools.reverse()
        spools[0].seek(0)
        spools[0].truncate()
