"""Reads a .catz file into the model. Nothing in it is trusted."""

import contextlib
import mmap
import threading
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.parallel import cores, thread_pool
from glviewer.core.base.progress import Progress
from glviewer.core.base.text import printable
from glviewer.core.formats.catz import spec
from glviewer.core.formats.catz.container import Archive, SourceFile, parse_object
from glviewer.core.formats.catz.extras import with_extras
from glviewer.core.formats.catz.manifest import stored_columns, trace_of
from glviewer.core.formats.catz.spec import Column, Corrupt, PastLimit
from glviewer.core.formats.previews import Show
from glviewer.core.formats.source import Source
from glviewer.core.model.storage.store import Store
from glviewer.core.model.trace import Damage, SavedFile, Trace

_PAGING_STEP = 64 << 20
_WHOLE = "A .catz file is always loaded whole, so --from and --to were ignored."
_TOO_LARGE = "A .catz file is loaded whole. Convert a part of the original trace with --from and --to."


def read(
    source: Source, start: int | None, end: int | None, progress: Progress, store: Store, show: Show | None
) -> Trace:
    progress.report(0, "Unpacking")
    archive = Archive(SourceFile(source))
    manifest = parse_object(spec.MANIFEST_MEMBER, archive.read_json(spec.MANIFEST_MEMBER))
    stored = stored_columns(manifest)
    store.expect(_checked_size(archive, stored, source.size), _TOO_LARGE)
    work = archive.read_json(spec.WORK_MEMBER, stored["rows/id"].length)
    parse_object(spec.WORK_MEMBER, work)

    columns = {name: store.zeros(column.length, column.type) for name, column in stored.items()}
    trace = trace_of(manifest, columns)
    with _paging_in(columns.values()):
        from glviewer.core.formats.catz.chunks import warm_up
        from glviewer.core.model.invariants import first_violation

        warm_up()
    _unpack(archive, stored, columns, progress)

    progress.report(1, "Checking")
    if claim := first_violation(trace):
        raise Corrupt(f"it is not true that {claim}")
    trace = with_extras(trace, {name: columns[f"extras/{name}"] for name in manifest["extras"]})
    wanted_a_part = (start or 0) > trace.start or (end is not None and end < trace.end)
    warnings = (*trace.warnings, *[Damage(_WHOLE, is_harmless=True)] * wanted_a_part)
    return replace(trace, saved_in=SavedFile(archive.fingerprint, work), warnings=warnings)


def _checked_size(archive: Archive, stored: dict[str, Column], file_size: int) -> int:
    """The bytes that unpacking the columns takes."""
    for name, column in stored.items():
        if archive.size_of(spec.COLUMN_FOLDER + name) != sum(column.chunk_bytes):
            raise Corrupt(f"the column {printable(name)} has the wrong size")
    size = sum(each.length * np.dtype(each.type).itemsize + sum(each.chunk_bytes) for each in stored.values())
    if size > spec.ALWAYS_UNPACKED + spec.MAX_RATIO * file_size:
        raise PastLimit(f"it unpacks to over {spec.MAX_RATIO:,} times its size")
    small = sum(len(each.chunk_bytes) - each.length // spec.VALUES_PER_CHUNK for each in stored.values())
    if small > spec.MAX_SMALL_CHUNKS:
        raise PastLimit(f"it has over {spec.MAX_SMALL_CHUNKS:,} small chunks")
    return size


@contextlib.contextmanager
def _paging_in(columns: Iterable[Array]) -> Iterator[None]:
    """Getting fresh memory takes as long as decoding into it, and can use the core that idles while numba loads."""
    is_over = threading.Event()

    def touch() -> None:
        for column in columns:
            for at in range(0, column.nbytes, _PAGING_STEP):
                if is_over.is_set():
                    return
                column.view(np.uint8)[at : at + _PAGING_STEP : mmap.PAGESIZE] = 0

    thread = threading.Thread(target=touch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()


def _unpack(archive: Archive, stored: dict[str, Column], columns: dict[str, Array], progress: Progress) -> None:
    from glviewer.core.formats.catz import chunks

    pool, pending = thread_pool(cores()), []
    try:
        for name, column in stored.items():
            packed, at = memoryview(archive.read(spec.COLUMN_FOLDER + name, sum(column.chunk_bytes))), 0
            for first, size in zip(range(0, column.length, column.chunk_length), column.chunk_bytes, strict=True):
                out = columns[name][first : first + column.chunk_length]
                pending.append((name, pool.submit(chunks.decode, packed[at : at + size], out)))
                at += size
        for done, (name, future) in enumerate(pending):
            progress.report(done / len(pending))
            if not future.result():
                raise Corrupt(f"a chunk of the column {printable(name)} is garbled")
    finally:
        pool.shutdown(cancel_futures=True)
