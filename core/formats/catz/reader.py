"""Reads a .catz file into the model. Nothing in it is trusted."""

import threading
from dataclasses import replace
from itertools import accumulate
from typing import Any, cast

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.parallel import on_every_core
from glviewer.core.base.progress import Progress
from glviewer.core.base.text import printable
from glviewer.core.formats.catz import chunks, spec
from glviewer.core.formats.catz.container import Archive, SourceFile, parse_object
from glviewer.core.formats.catz.extras import with_extras
from glviewer.core.formats.catz.manifest import stored_columns, trace_of
from glviewer.core.formats.catz.spec import Column, Corrupt, PastLimit
from glviewer.core.formats.reading import Reader, Request
from glviewer.core.formats.source import Source, Tape
from glviewer.core.model.invariants import first_violation
from glviewer.core.model.repacking import PlainSpans, Unpackable, repacked
from glviewer.core.model.storage.store import Columns, Store
from glviewer.core.model.trace import Damage, SavedFile, Trace

_WHOLE = "A .catz file is always loaded whole, so --from and --to were ignored."
_TOO_LARGE = "A .catz file is loaded whole. Convert a part of the original trace with --from and --to."


def open_reader(head: bytes, request: Request) -> Reader:
    return _CatzReader(request)


class _CatzReader(Reader):
    """A zip file lists its members at its end, so nothing can be read before that."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._tape = Tape(request.size, request.progress)

    def push(self, data: bytes | memoryview) -> None:
        self._tape.push(data)

    def finish(self) -> Trace:
        request = self.request
        return _read(self._tape.source(), request.start, request.end, request.progress, request.store)


def _read(source: Source, start: int | None, end: int | None, progress: Progress, store: Store) -> Trace:
    progress.report(0, "Unpacking")
    archive = Archive(SourceFile(source))
    manifest = parse_object(spec.MANIFEST_MEMBER, archive.read_json(spec.MANIFEST_MEMBER))
    stored = stored_columns(manifest)
    _check_sizes(archive, stored, source.size)
    store.expect(sum(_bytes_in_memory(*each) for each in stored.items()), _TOO_LARGE)
    work = archive.read_json(spec.WORK_MEMBER, stored["rows/id"].length)
    parse_object(spec.WORK_MEMBER, work)

    trace, columns = _unpacked(archive, manifest, stored, store, progress)
    progress.report(1, "Checking")
    if claim := first_violation(trace):
        raise Corrupt(f"it is not true that {claim}")
    trace = with_extras(trace, {name: columns[f"extras/{name}"] for name in manifest["extras"]})
    wanted_a_part = (start or 0) > trace.start or (end is not None and end < trace.end)
    warnings = (*trace.warnings, *[Damage(_WHOLE, is_harmless=True)] * wanted_a_part)
    return replace(trace, saved_in=SavedFile(archive.fingerprint, work), warnings=warnings)


def _check_sizes(archive: Archive, stored: dict[str, Column], file_size: int) -> None:
    for name, column in stored.items():
        if archive.size_of(spec.COLUMN_FOLDER + name) != sum(column.chunk_bytes):
            raise Corrupt(f"the column {printable(name)} has the wrong size")
    size = sum(each.length * np.dtype(each.type).itemsize + sum(each.chunk_bytes) for each in stored.values())
    if size > spec.ALWAYS_UNPACKED + spec.MAX_RATIO * file_size:
        raise PastLimit(f"it unpacks to over {spec.MAX_RATIO:,} times its size")
    small = sum(len(each.chunk_bytes) - each.length // spec.VALUES_PER_CHUNK for each in stored.values())
    if small > spec.MAX_SMALL_CHUNKS:
        raise PastLimit(f"it has over {spec.MAX_SMALL_CHUNKS:,} small chunks")


def _bytes_in_memory(name: str, column: Column) -> int:
    size = column.length * np.dtype(column.type).itemsize
    return sum(column.chunk_bytes) + (size // 2 if name in spec.SPAN_COLUMNS else size)  # Spans are packed again.


class _Chunks:
    """A column that decodes the chunks that a slice needs."""

    def __init__(self, archive: Archive, name: str, column: Column) -> None:
        self._name, self._column = name, column
        self._offsets = [0, *accumulate(column.chunk_bytes)]
        self._packed = memoryview(archive.read(spec.COLUMN_FOLDER + name, self._offsets[-1]))
        self._latest = threading.local()  # A chunk may be longer than the slices.

    def __len__(self) -> int:
        return self._column.length

    def decode(self, chunk: int, out: Array) -> None:
        if not chunks.decode(self._packed[self._offsets[chunk] : self._offsets[chunk + 1]], out):
            raise Corrupt(f"a chunk of the column {printable(self._name)} is garbled")

    def _chunk(self, chunk: int) -> Array:
        step, latest = self._column.chunk_length, self._latest
        if getattr(latest, "chunk", None) != chunk:
            latest.chunk = chunk
            latest.values = np.empty(min(step, len(self) - chunk * step), self._column.type)
            self.decode(chunk, latest.values)
        return cast(Array, latest.values)

    def __getitem__(self, part: slice) -> Array:
        step = self._column.chunk_length
        wanted = range(part.start // step, -(-part.stop // step))
        pieces = [self._chunk(each)[max(part.start - each * step, 0) : part.stop - each * step] for each in wanted]
        return pieces[0] if len(pieces) == 1 else np.concatenate([np.zeros(0, self._column.type), *pieces])


def _unpacked(
    archive: Archive, manifest: dict[str, Any], stored: dict[str, Column], store: Store, progress: Progress
) -> tuple[Trace, Columns]:
    packed = {name: _Chunks(archive, name, column) for name, column in stored.items()}
    of_spans = PlainSpans._make(packed.pop(name) for name in spec.SPAN_COLUMNS)
    columns = {name: store.zeros(stored[name].length, stored[name].type) for name in packed}

    def decode(place: tuple[str, int]) -> None:
        name, chunk = place
        progress.report(0)
        packed[name].decode(chunk, columns[name][chunk * stored[name].chunk_length :][: stored[name].chunk_length])

    on_every_core(decode, [(name, chunk) for name in packed for chunk in range(len(stored[name].chunk_bytes))])
    columns |= {name: columns[name].astype(np.int64, copy=False) for name in spec.SLOT_COLUMNS if name in columns}
    try:
        return trace_of(manifest, columns, repacked(of_spans, store, progress)), columns
    except Unpackable as claim:
        raise Corrupt(f"it is not true that {claim}") from None
