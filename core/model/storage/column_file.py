"""One part of an index: columns end to end in a file, and the table of contents that vouches for it."""

import contextlib
import json
import mmap
import os
import secrets
import tempfile
import threading
import time
from collections.abc import Collection
from pathlib import Path
from typing import IO, Any

import numpy as np
import xxhash
from numpy.typing import DTypeLike

from glviewer.core.base.arrays import Array
from glviewer.core.base.files import atomic_write
from glviewer.core.base.room import mapped_to_write
from glviewer.core.model.storage.folder import mark_in_use
from glviewer.core.model.storage.store import Columns

_HUGE_PAGE = 2 << 20
_CACHE_LINE = 64
_SAMPLES = 16
_SAMPLE_BYTES = 1 << 16
_SEGMENT = 256 << 20  # Stretches share mappings of this size, as each mapping keeps a file descriptor.


def stamp_of(status: os.stat_result) -> list[int]:
    """It changes with any write, even one that puts the time of modification back."""
    return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def sampled_digest(file: IO[bytes]) -> str:
    """Of all of a small file, and of pieces of a large one from its first byte to its last."""
    size = os.fstat(file.fileno()).st_size
    digest = xxhash.xxh3_128()
    for sample in range(_SAMPLES):
        file.seek(max(0, size - _SAMPLE_BYTES) * sample // (_SAMPLES - 1))
        digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()


def _digest_of(column: Array) -> int:
    return xxhash.xxh3_64_intdigest(column.reshape(-1).view(np.uint8).data)


class ColumnWriter:
    """Without a `stem` the file has no name, and goes with its last column."""

    def __init__(self, folder: Path, stem: str | None) -> None:
        self._path = folder / f"{stem}.{secrets.token_hex(8)}.columns" if stem else None
        self._file: IO[bytes] = open(self._path, "x+b") if self._path else tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        mark_in_use(self._file)
        self._size = 0
        self._mapped: dict[int, tuple[Array, int]] = {}  # each array and its offset, by address
        self._checksums: dict[int, int] = {}  # of those that were `put`
        self._segment = np.zeros(0, np.uint8)  # what is left of it
        self._segment_offset = 0
        self._lock = threading.Lock()

    def _take(self, size: int, alignment: int) -> int:
        offset = -(-self._size // alignment) * alignment
        self._size = offset + size
        self._file.truncate(self._size)
        return offset

    def _write(self, offset: int, data: Array) -> None:
        self._file.seek(offset)
        self._file.write(data.data)
        self._file.flush()

    def zeros(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        if size < _HUGE_PAGE:
            return np.zeros(shape, dtype)
        with self._lock:
            offset = self._take(size, _HUGE_PAGE)
        array = mapped_to_write(self._file, offset, size).view(dtype).reshape(shape)
        self._mapped[array.ctypes.data] = array, offset
        return array

    def put(self, data: Array) -> Array:
        """Appends bytes, and returns them as the file has them. Writing is quicker than filling a mapping."""
        from glviewer.core.model.storage.checksums import checksum_of

        checksum = checksum_of(data)
        size = len(data)
        with self._lock:
            if size > len(self._segment):
                room = max(size, min(_SEGMENT, max(self._size, _HUGE_PAGE)))
                self._segment_offset = self._take(room, _HUGE_PAGE)
                mapping = mmap.mmap(self._file.fileno(), room, access=mmap.ACCESS_READ, offset=self._segment_offset)
                self._segment = np.frombuffer(mapping, np.uint8)
            self._write(self._segment_offset, data)
            mapped, self._segment = self._segment[:size], self._segment[size:]
            self._mapped[mapped.ctypes.data] = mapped, self._segment_offset
            self._checksums[mapped.ctypes.data] = checksum
            self._segment_offset += size
        return mapped

    def place_of(self, data: Array) -> tuple[int, int]:
        """The offset and checksum of some bytes, which it `put`s unless it has."""
        address = data.ctypes.data if data.ctypes.data in self._checksums else self.put(data).ctypes.data
        return self._mapped[address][1], self._checksums[address]

    def publish(self, columns: Columns, about: Any, contents_path: Path, checked_later: Collection[str] = ()) -> None:
        """Add those of `columns` that `zeros` did not make, and let later processes find them all.

        It does not wait for the disk: what a crash loses fails its checksum.
        """
        assert self._path
        if len(self._segment) and self._segment_offset + len(self._segment) == self._size and os.name == "posix":
            self._size, self._segment = self._segment_offset, self._segment[:0]  # Windows cannot cut a mapped file.
        places = {}
        for name, column in columns.items():
            mapped, offset = self._mapped.get(column.ctypes.data, (None, 0))
            data = np.ascontiguousarray(column).reshape(-1).view(np.uint8)
            if mapped is None or not column.flags.c_contiguous:
                self._write(offset := self._take(len(data) + 1, _CACHE_LINE), data)
            places[name] = column.dtype.str, column.shape, offset, None if name in checked_later else _digest_of(data)
        stamp = stamp_of(os.fstat(self._file.fileno()))
        write_contents(contents_path, {"file": self._path.name, "stamp": stamp, "columns": places, "about": about})

    def close(self) -> None:
        """Its columns stay usable."""
        self._mapped.clear()
        self._segment = np.zeros(0, np.uint8)
        with contextlib.suppress(OSError):
            self._file.close()

    def discard(self) -> None:
        self.close()
        if self._path:
            with contextlib.suppress(OSError):
                self._path.unlink()


def _checksum(contents: object) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps(contents).encode())


def write_contents(path: Path, contents: dict[str, Any]) -> None:
    with atomic_write(path) as file:
        file.write(json.dumps({"checksum": _checksum(contents), "contents": contents}).encode())


def read_part(contents_path: Path) -> tuple[dict[str, Any], Columns] | None:
    """Its contents and read-only columns, or None if it is absent or has been touched since it was written.

    The column "file" is all of the file.
    """
    try:
        stored = json.loads(contents_path.read_bytes())
        contents = stored["contents"]
        if stored["checksum"] != _checksum(contents):
            return None
        with open(contents_path.with_name(contents["file"]), "rb") as file:
            mark_in_use(file)
            if stamp_of(os.fstat(file.fileno())) != contents["stamp"]:
                return None
            mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except (OSError, ValueError, LookupError, TypeError):
        return None
    columns: Columns = {"file": np.frombuffer(mapping, np.uint8)}
    for name, (dtype, shape, offset, checksum) in contents["columns"].items():
        columns[name] = np.ndarray(shape, dtype, mapping, offset)
        if checksum is not None and _digest_of(columns[name]) != checksum:
            return None
    with contextlib.suppress(OSError):
        os.utime(contents_path, ns=(time.time_ns(),) * 2)  # The indexes that were opened longest ago go first.
    return contents, columns
