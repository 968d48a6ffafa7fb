"""The bytes of a trace."""

import contextlib
import io
import mmap
import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import IO, Any, Self

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import COPYING, Progress
from glviewer.core.base.units import format_bytes
from glviewer.core.formats.streams import HEAD_SIZE, Stream, open_stream
from glviewer.core.model.storage.budget import memory_budget

MAX_SPOOLED_BYTES = 64 * 10**9
_COPIED_TO_MEMORY = 16 << 20
_DISK_LEFT_FREE = 100 * 10**6
_READ_STEP = 1 << 20
_COPY_STEP = 8 << 20  # Each step waits for the GIL several times.
_RELEASE_STEP = 16 << 20
_CUT_IT = "Keep a part of it with `glviewer cut`, which needs no such room."
_CHANGED = (
    "The file was cut or rewritten while it was being read, as happens when the traced program is run again. "
    "Open it again once that has finished."
)


class Source:
    """A trace that can be read anywhere. Pipes and compressed files go through a temporary file.

    The user's own file is read and not mapped, since truncating a mapped file kills the process. It may grow.
    `check_head` may raise before the temporary file is written.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        progress: Progress | None = None,
        check_head: Callable[[bytes], object] | None = None,
    ) -> None:
        self._progress = progress or Progress()
        with open_stream(path) as stream:
            self.head = stream.peek()[:HEAD_SIZE]
            if check_head:
                check_head(self.head)
            if not self.head:
                raise TraceError("The file is empty.")
            self.warnings = stream.warnings  # about the compression; `load` adds them to the trace
            self._is_private = not (stream.plain_file and os.fstat(stream.plain_file.fileno()).st_size)
            if stream.plain_file and not self._is_private:
                self._take(os.fdopen(os.dup(stream.plain_file.fileno()), "rb", buffering=0))
            else:
                self._take(_spooled(iter(partial(stream.read, _READ_STEP), b""), self._progress, "Unpacking"))

    @classmethod
    def of_bytes(cls, data: bytes) -> Self:
        """For a plain trace that is already in memory."""
        source = cls.__new__(cls)
        source.head, source.warnings, source._is_private = data[:HEAD_SIZE], [], True
        source._take(io.BytesIO(data))
        source.data = np.frombuffer(data, np.uint8)
        return source

    def _take(self, file: IO[bytes]) -> None:
        weakref.finalize(self, file.close)
        self._file: Any = file
        self._lock = threading.Lock()
        self._mapping: mmap.mmap | None = None
        self._released_at = 0
        self.size = file.seek(0, os.SEEK_END)
        self._tail = self._piece_at(max(0, self.size - HEAD_SIZE), HEAD_SIZE)

    def _piece_at(self, at: int, size: int) -> bytes:
        self._file.seek(at)
        return self._file.read(min(size, self.size - at))

    def read(self, at: int, size: int) -> bytes:
        """As many bytes as asked for, unless the trace ends."""
        piece = np.empty(max(0, min(size, self.size - at)), np.uint8)
        self.read_into(piece, at)
        return piece.tobytes()

    def read_into(self, out: Array, at: int) -> None:
        """Fill `out`. Raises `TraceError` if the file no longer holds the trace that it held when opened."""
        rest = out.data
        with self._lock:
            try:
                self._file.seek(at)
                while rest and (count := self._file.readinto(rest)):
                    rest = rest[count:]
                ends = self._piece_at(0, len(self.head)), self._piece_at(self.size - len(self._tail), HEAD_SIZE)
            except OSError as error:
                raise TraceError(f"Cannot read it: {error.strerror or error}.") from error
        if rest or ends != (self.head, self._tail):
            raise TraceError(_CHANGED)

    @cached_property
    def data(self) -> Array:
        """All of it, read-only. This copies a plain file, so that nothing can change under a kernel."""
        if self.size <= _COPIED_TO_MEMORY or (not self._is_private and temporary_room() < self.size <= memory_budget()):
            self.read_into(copy := np.empty(self.size, np.uint8), 0)
            copy.flags.writeable = False
            return copy
        if not self._is_private:
            self._take(_spooled(self._pieces(), self._progress, COPYING))
        try:
            self._mapping = mmap.mmap(self._file.fileno(), self.size, access=mmap.ACCESS_READ)
        except (OSError, ValueError) as error:
            raise TraceError(f"Cannot map it into memory: {getattr(error, 'strerror', None) or error}.") from error
        return np.frombuffer(self._mapping, np.uint8)

    def _pieces(self) -> Iterator[memoryview]:
        """Each overwrites the one before."""
        buffer = np.empty(_COPY_STEP, np.uint8)
        for at in range(0, self.size, _COPY_STEP):
            self.read_into(piece := buffer[: self.size - at], at)
            yield piece.data

    def release(self, end: int) -> None:
        """Let the bytes of `data` before `end` leave memory. They can still be read."""
        if self._mapping and hasattr(mmap, "MADV_DONTNEED"):
            self._mapping.madvise(mmap.MADV_DONTNEED, 0, end)

    def release_behind(self, position: int) -> None:
        """`release` for a pass through the file, cheap enough to call at each of its steps."""
        if abs(position - self._released_at) > _RELEASE_STEP:
            self._released_at = position
            self.release(position)

    def stream(self) -> Stream:
        """The bytes from their start, in constant memory."""
        pieces: Iterator[bytes] = (self.read(at, _READ_STEP) for at in range(0, self.size, _READ_STEP))
        return Stream(pieces, self.warnings, None)


class Window:
    """Serves many small reads that move forward through a source from few large ones."""

    def __init__(self, source: Source) -> None:
        self._source, self._begin, self._bytes = source, 0, np.zeros(0, np.uint8)

    def look(self, at: int, size: int) -> memoryview:
        left = max(0, self._source.size - at)
        if not self._begin <= at <= self._begin + len(self._bytes) - min(size, left):
            self._begin, self._bytes = at, np.empty(min(max(size, _READ_STEP), left), np.uint8)
            self._source.read_into(self._bytes, at)
        return self._bytes.data[at - self._begin : at - self._begin + size]


def temporary_room() -> int:
    with contextlib.suppress(OSError):
        free = shutil.disk_usage(tempfile.gettempdir()).free
        return min(MAX_SPOOLED_BYTES, max(free - _DISK_LEFT_FREE, free // 2))
    return 0


def _spooled(pieces: Iterator[bytes | memoryview], progress: Progress, doing: str) -> IO[bytes]:
    room = temporary_room()
    try:
        with tempfile.TemporaryFile() as spool:
            for piece in pieces:
                progress.report(0, f"{doing}: {format_bytes(spool.tell())}")
                if spool.tell() + len(piece) > room:
                    limit = "the limit" if room == MAX_SPOOLED_BYTES else "all the room in the temporary folder"
                    raise TraceError(f"Unpacked, it takes over {format_bytes(room)}, which is {limit}. {_CUT_IT}")
                spool.write(piece)
            spool.flush()
            return os.fdopen(os.dup(spool.fileno()), "rb", buffering=0)
    except OSError as error:
        raise TraceError(f"Cannot unpack it to a temporary file: {error.strerror or error}. {_CUT_IT}") from error
