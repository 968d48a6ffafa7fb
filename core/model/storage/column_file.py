"""One part of an index: columns end to end in a file, and the table of contents that vouches for it."""

import contextlib
import errno
import json
import mmap
import os
import secrets
import tempfile
import time
from pathlib import Path
from typing import IO, Any

import numpy as np
import xxhash
from numpy.typing import DTypeLike

from glviewer.core.base.arrays import Array
from glviewer.core.base.files import atomic_write
from glviewer.core.model.storage.folder import mark_in_use
from glviewer.core.model.storage.store import Columns

_HUGE_PAGE, _CACHE_LINE = 2 << 20, 64
_SAMPLES, _SAMPLE_BYTES = 16, 1 << 16


def stamp_of(status: os.stat_result) -> list[int]:
    """It changes with any write, even one that puts the time of modification back."""
    return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def sampled_digest(file: IO[bytes]) -> str:
    """Of all of a small file, and of pieces of a large one from its first byte to its last."""
    size, digest = os.fstat(file.fileno()).st_size, xxhash.xxh3_128()
    for sample in range(_SAMPLES):
        file.seek(max(0, size - _SAMPLE_BYTES) * sample // (_SAMPLES - 1))
        digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()


class ColumnWriter:
    """Without a `stem` the file has no name, and goes with its last column."""

    def __init__(self, folder: Path, stem: str | None) -> None:
        self._path = folder / f"{stem}.{secrets.token_hex(8)}.columns" if stem else None
        self._file: IO[bytes] = open(self._path, "x+b") if self._path else tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        mark_in_use(self._file)
        self._size = 0
        self._mapped: dict[int, tuple[Array, int]] = {}  # each array and its offset, by address

    def _take(self, size: int, alignment: int) -> int:
        """The room is claimed at once: on a full disk, a write through a mapping would kill the process."""
        offset = -(-self._size // alignment) * alignment
        self._size = offset + size
        try:
            if hasattr(os, "posix_fallocate"):
                os.posix_fallocate(self._file.fileno(), offset, size)
        except OSError as error:
            if error.errno not in (errno.EOPNOTSUPP, errno.EINVAL):
                raise
        self._file.truncate(self._size)
        return offset

    def zeros(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        if size < _HUGE_PAGE:
            return np.zeros(shape, dtype)
        offset = self._take(size, _HUGE_PAGE)
        mapping = mmap.mmap(self._file.fileno(), size, offset=offset)
        with contextlib.suppress(AttributeError, OSError):
            mapping.madvise(mmap.MADV_HUGEPAGE)
        array = np.frombuffer(mapping, dtype).reshape(shape)
        self._mapped[array.ctypes.data] = array, offset
        return array

    def publish(self, columns: Columns, about: Any, contents_path: Path) -> None:
        """Add those of `columns` that `zeros` did not make, and let later processes find them all."""
        assert self._path
        places = {}
        for name, column in columns.items():
            mapped, offset = self._mapped.get(column.ctypes.data, (None, 0))
            if mapped is None or not column.flags.c_contiguous:
                offset = self._take(column.nbytes + 1, _CACHE_LINE)
                self._file.seek(offset)
                self._file.write(np.ascontiguousarray(column).reshape(-1).view(np.uint8).data)
            places[name] = column.dtype.str, column.shape, offset
        self._file.flush()
        os.fsync(self._file.fileno())
        vouched = {"stamp": stamp_of(os.fstat(self._file.fileno())), "digest": sampled_digest(self._file)}
        write_contents(contents_path, {"file": self._path.name, **vouched, "columns": places, "about": about})

    def close(self) -> None:
        """Its columns stay usable."""
        self._mapped.clear()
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
    """Its contents and read-only columns, or None if it is absent or has been touched since it was written."""
    try:
        stored = json.loads(contents_path.read_bytes())
        contents = stored["contents"]
        if stored["checksum"] != _checksum(contents):
            return None
        with open(contents_path.with_name(contents["file"]), "rb") as file:
            mark_in_use(file)
            if stamp_of(os.fstat(file.fileno())) != contents["stamp"] or sampled_digest(file) != contents["digest"]:
                return None
            mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except (OSError, ValueError, LookupError, TypeError):
        return None
    with contextlib.suppress(OSError):
        os.utime(contents_path, ns=(time.time_ns(),) * 2)  # The indexes that were opened longest ago go first.
    places = contents["columns"].items()
    return contents, {name: np.ndarray(shape, dtype, mapping, offset) for name, (dtype, shape, offset) in places}
