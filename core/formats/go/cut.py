"""Copies the generations that cover a range to a new trace, in constant memory. Any run of them is a valid trace."""

import io
import tempfile
from collections.abc import Iterator
from typing import IO, BinaryIO

import numpy as np

from glviewer.core.base.arrays import Record
from glviewer.core.base.errors import TraceError
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.check import sound_entries, sound_events
from glviewer.core.formats.go.flaws import NO_EVENTS, condensed, garbled, joined
from glviewer.core.formats.go.generations import Generation
from glviewer.core.formats.go.header import read_header
from glviewer.core.formats.go.splitting import Covering, split_stream
from glviewer.core.formats.streams import HEAD_SIZE
from glviewer.core.model.trace import Damage

_SPOOL_MEMORY = 4 << 20


class _Spool:
    """A generation's batches. It may be larger than memory, and whether it is wanted shows only as the next begins."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._sizes: list[int] = []

    def add(self, batch: memoryview) -> None:
        self._file.write(batch)
        self._sizes.append(len(batch))

    def clear(self) -> None:
        self._file.seek(0)
        self._file.truncate()
        self._sizes.clear()

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(0)
        return map(self._file.read, self._sizes)


def cut(stream: io.BufferedReader, out: BinaryIO, start: int | None, end: int | None) -> list[str]:
    """Returns warnings."""
    head = stream.peek()[:HEAD_SIZE]
    header = read_header(head)
    if header.is_legacy:
        raise TraceError(
            f"A trace of {header.releases} has no generations to cut at. Load a part of it with --from and --to, "
            "which `glviewer convert` can save as a .catz file."
        )
    warnings = [Damage(text) for text in header.warnings]
    with tempfile.SpooledTemporaryFile(_SPOOL_MEMORY) as one, tempfile.SpooledTemporaryFile(_SPOOL_MEMORY) as other:
        generations = _spooled_generations(
            stream, header.end, [_Spool(one), _Spool(other)], Covering(start, end), warnings
        )
        _write(generations, out, head[header.begin : header.end], header.minor, warnings)
    return [warning.text for warning in condensed(warnings)]


def _spooled_generations(
    stream: io.BufferedReader, at: int, spools: list[_Spool], covering: Covering[_Spool], warnings: list[Damage]
) -> Iterator[tuple[Generation, _Spool]]:
    """Each generation in the range with its batches, which last until the next one that is no stub is done with."""
    for item in split_stream(stream, at, warnings):
        if not isinstance(item, Generation):
            spools[0].add(item[1])
            continue
        yield from covering.take(item, spools[0])
        if covering.is_past:
            return
        if not item.is_stub:
            spools.reverse()
        spools[0].clear()
    yield from covering.finish()


def _write(
    generations: Iterator[tuple[Generation, _Spool]], out: BinaryIO, header: bytes, minor: int, warnings: list[Damage]
) -> None:
    has_begun = False
    for generation, spool in generations:
        if generation.is_stub:
            continue
        if generation.follows_gap and has_begun:
            warnings.append(generation.follows_gap)
        is_left_out = has_begun and (not generation.has_tables or generation.batches["is_short"][-1])
        if not is_left_out:
            out.write(b"" if has_begun else header)
            for batch, raw in zip(generation.batches, spool, strict=True):
                _note_garbage(generation, batch, raw)
                out.write(raw)
            out.write(bytes([spec.END_OF_GENERATION]) * (minor >= spec.FIRST_WITH_END_MARKS))
            has_begun = True
        if flaws := [*generation.flaws, *map(garbled, generation.garbled_batches())]:
            outcome = "It was left out" if is_left_out else "glviewer reads it, but `go tool trace` may not"
            warnings.append(Damage(f"Generation {generation.number}: {joined(flaws)}. {outcome}."))
    if not has_begun:
        raise TraceError(NO_EVENTS)


def _note_garbage(generation: Generation, batch: Record, raw: bytes) -> None:
    contents = np.frombuffer(raw, np.uint8)[len(raw) - (batch["end"] - batch["at"]) :]
    if batch["kind"] == spec.EVENT_BATCH:
        sound = sound_events(contents, generation.last_tick - max(int(batch["ticks"]), generation.first_tick))
    elif batch["kind"] in (spec.STRINGS, spec.STACKS, spec.CPU_SAMPLES) and len(contents):
        sound = sound_entries(contents)
    else:
        return
    if sound < len(contents):
        batch["broken_at"] = batch["at"] + sound
