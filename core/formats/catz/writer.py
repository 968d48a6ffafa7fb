"""Writes a .catz file, whole or not at all."""

import contextlib
import json
import os
import zipfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import atomic_write
from glviewer.core.base.parallel import cores, slices
from glviewer.core.base.progress import Progress
from glviewer.core.formats.catz import chunks, spec
from glviewer.core.formats.catz.container import Archive, fingerprint_of, json_excess, new_member
from glviewer.core.formats.catz.manifest import columns_of, describe
from glviewer.core.formats.catz.origin import Copy
from glviewer.core.formats.catz.spec import Column, Corrupt
from glviewer.core.model.invariants import first_violation
from glviewer.core.model.spans import Spans
from glviewer.core.model.trace import Trace

_CHUNK_LENGTH = 1 << 18
_CHUNK_LENGTH_OF_BYTES = 1 << 20


def save(
    path: str | os.PathLike[str],
    trace: Trace,
    work: dict[str, Any],
    earlier: Copy | None = None,
    progress: Progress | None = None,
    check: Callable[[], None] | None = None,
) -> Copy:
    """The trace is copied from `earlier`, which may be `path` itself, unless that has since changed or gone.

    `check` may refuse at the last moment, as for `atomic_write`.
    """
    progress = progress or Progress()
    text = json.dumps(work).encode()
    if excess := json_excess(len(text), text, len(trace.rows.id)):
        raise TraceError(f"The notes and row order are too large to save: they have {excess}.")
    if earlier:
        with contextlib.suppress(Corrupt):
            return _write(path, _copied(earlier, progress), text, check)
    if claim := first_violation(trace):  # Better no file than one that holds the user's work and will not open.
        raise TraceError(f"This trace cannot be saved, because of a fault in glviewer: it is not true that {claim}.")
    return _write(path, _compressed(trace, progress), text, check)


def _write(
    path: str | os.PathLike[str],
    members: Iterable[tuple[str, int, Iterable[bytes]]],
    work: bytes,
    check: Callable[[], None] | None,
) -> Copy:
    """Each member is a name, the most that its size can be, and its content."""
    with atomic_write(path, check) as file, zipfile.ZipFile(file, "w") as archive:
        for name, most, pieces in members:
            with archive.open(new_member(name), "w", force_zip64=most > zipfile.ZIP64_LIMIT // 2) as member:
                for piece in pieces:
                    member.write(piece)
        archive.writestr(new_member(spec.WORK_MEMBER), work)
    return Copy(Path(path), fingerprint_of(archive), archive.getinfo(spec.WORK_MEMBER).CRC)


def _copied(earlier: Copy, progress: Progress) -> Iterator[tuple[str, int, Iterable[bytes]]]:
    with contextlib.ExitStack() as stack:  # The file is closed before it is replaced, as Windows demands.
        try:
            archive = Archive(stack.enter_context(earlier.path.open("rb"))) if earlier.path.is_file() else None
        except (OSError, TraceError):
            archive = None
        if archive is None or archive.fingerprint != earlier.fingerprint:
            raise Corrupt("it no longer holds this trace")
        for done, name in enumerate(sorted(archive.names, key=lambda name: name != spec.VERSION_MEMBER)):
            progress.report(done / len(archive.names), "Copying the trace")
            if name != spec.WORK_MEMBER:
                yield name, archive.size_of(name), archive.pieces(name)


class _Hosted:
    """The span in each slot after the spans' own."""

    def __init__(self, spans: Spans, dtype: type) -> None:
        self._spans = spans
        self.dtype = np.dtype[Any](dtype)

    def __len__(self) -> int:
        return self._spans.slots - len(self._spans)

    def __getitem__(self, part: slice) -> Array:
        slots = range(len(self._spans), self._spans.slots)[part]
        return np.asarray(self._spans.in_slot[slots.start : slots.stop], self.dtype)


def _file_columns(trace: Trace) -> dict[str, Any]:
    """Each has a length and a dtype, and gives an array for a slice."""
    spans = trace.spans
    columns = dict[str, Any](columns_of(trace))
    slot_type = np.int32 if spans.slots <= spec.MOST_INT32_SLOTS else np.int64
    columns |= {name: columns[name].astype(slot_type) for name in spec.SLOT_COLUMNS if name in columns}
    of_spans = spans.start, spans.state, spans.flags, spans.stack, spans.link, _Hosted(spans, slot_type)
    return columns | dict(zip(spec.SPAN_COLUMNS, of_spans, strict=True))


def _encoded(values: Array, method: int, part: slice) -> bytes:
    return chunks.encode(values[part], method)


def _compressed(trace: Trace, progress: Progress) -> Iterator[tuple[str, int, Iterable[bytes]]]:
    yield spec.VERSION_MEMBER, 0, [b"%d\n" % spec.VERSION]
    columns = _file_columns(trace)
    stored = {}
    done = 0
    total = sum(map(len, columns.values()))
    pool = ThreadPoolExecutor(cores())
    try:
        for name, values in columns.items():
            if values.dtype.name not in spec.TYPES:
                raise TraceError(f"{name} is of type {values.dtype}, which a .catz file cannot hold.")
            step = _CHUNK_LENGTH if values.dtype.itemsize > 1 else _CHUNK_LENGTH_OF_BYTES
            parts = slices(len(values), step)
            frames = []
            encoded = pool.map(partial(_encoded, values, chunks.best_method(values)), parts)
            for part, frame in zip(parts, encoded, strict=True):
                frames.append(frame)
                done += part.stop - part.start
                progress.report(done / total, "Compressing")
            stored[name] = Column(values.dtype.name, len(values), step, list(map(len, frames)))
            yield spec.COLUMN_FOLDER + name, sum(map(len, frames)), frames
    finally:
        pool.shutdown(cancel_futures=True)
    yield spec.MANIFEST_MEMBER, 0, [json.dumps(describe(trace, stored), indent=1).encode()]
