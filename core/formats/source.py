"""The bytes of a trace: in pieces for a reader, or all at hand."""

import contextlib
import io
import mmap
import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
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
_COPIED_TO_MEMORY = 16 << 20  # A smaller stream is not worth a file.
_DISK_LEFT_FREE = 100 * 10**6
_READ_STEP = 2 << 20  # Each step waits for the GIL several times.
_TAIL_BYTES = 1 << 18  # a few batches, to guess when the trace ends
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
            self.head = head_of(stream, check_head)
            self.warnings = stream.warnings  # about the compression
            self._is_private = not _is_plain(stream)
            self._take(_duplicate(stream.plain_file) if _is_plain(stream) else self._spooled(Pieces(stream, 0)))

    @classmethod
    def of_file(cls, file: IO[bytes], is_private: bool) -> Self:
        """It takes the file over. Nobody else can change one that `is_private`."""
        source = cls.__new__(cls)
        source.warnings = []
        source._is_private = is_private
        source._progress = Progress()
        source._take(file)
        source.head = source._piece_at(0, HEAD_SIZE)
        return source

    def _spooled(self, pieces: Iterable[bytes | memoryview]) -> IO[bytes]:
        tape = Tape(0, self._progress)
        for piece in pieces:
            tape.push(piece)
        return tape.file()

    @classmethod
    def of_bytes(cls, data: bytes) -> Self:
        """For a plain trace that is already in memory."""
        source = cls.of_file(io.BytesIO(data), is_private=True)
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
            self._take(self._spooled(self.pieces()))
        try:
            self._mapping = mmap.mmap(self._file.fileno(), self.size, access=mmap.ACCESS_READ)
        except (OSError, ValueError) as error:
            raise TraceError(f"Cannot map it into memory: {getattr(error, 'strerror', None) or error}.") from error
        return np.frombuffer(self._mapping, np.uint8)

    def pieces(self) -> Iterator[memoryview]:
        """Each overwrites the one before."""
        buffer = np.empty(_READ_STEP, np.uint8)
        for at in range(0, self.size, _READ_STEP):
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


class Pieces:
    """The bytes of a stream from its start, for a reader. Each piece may overwrite the one before."""

    def __init__(self, stream: Stream, stored_size: int) -> None:
        """`stored_size` is that of the file before it is unpacked, or 0."""
        self._stream, self._stored_size = stream, stored_size
        self._source = Source.of_file(_duplicate(stream.plain_file), is_private=False) if _is_plain(stream) else None
        self.tail = self._source.read(max(self.size - _TAIL_BYTES, 0), _TAIL_BYTES) if self._source else b""

    @property
    def size(self) -> int:
        """For a compressed file it is estimated from what has been unpacked, and for a pipe it is 0."""
        if self._source:
            return self._source.size
        return self._stream.tell() * self._stored_size // max(self._stream.stored.tell(), 1)

    def __iter__(self) -> Iterator[bytes | memoryview]:
        return self._source.pieces() if self._source else iter(partial(self._stream.read, _READ_STEP), b"")


class Tape:
    """Keeps all the bytes that are pushed, for a reader that needs them at hand. Many go to a temporary file."""

    def __init__(self, expected: int, progress: Progress, in_memory: bool = False) -> None:
        self.size, self._progress = 0, progress
        self._room = temporary_room()
        self._in_memory = in_memory or self._room < expected <= memory_budget()
        self._file: IO[bytes] = io.BytesIO()

    def push(self, data: bytes | memoryview) -> None:
        self._progress.report(0, f"{COPYING}: {format_bytes(self.size)}")
        self.size += len(data)
        if self.size > self._room and not self._in_memory:
            limit = "the limit" if self._room == MAX_SPOOLED_BYTES else "all the room in the temporary folder"
            raise TraceError(f"Unpacked, it takes over {format_bytes(self._room)}, which is {limit}. {_CUT_IT}")
        try:
            if isinstance(self._file, io.BytesIO) and self.size > _COPIED_TO_MEMORY and not self._in_memory:
                so_far = self._file.getvalue()
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
                self._file.write(so_far)
            self._file.seek(0, os.SEEK_END)
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            raise TraceError(f"Cannot unpack it to a temporary file: {error.strerror or error}. {_CUT_IT}") from error

    def file(self) -> IO[bytes]:
        return io.BytesIO(self._file.getvalue()) if isinstance(self._file, io.BytesIO) else _duplicate(self._file)

    def source(self) -> Source:
        """Of the bytes so far."""
        if isinstance(self._file, io.BytesIO):
            return Source.of_bytes(self._file.getvalue())
        return Source.of_file(self.file(), is_private=True)


def head_of(stream: Stream, check: Callable[[bytes], object] | None) -> bytes:
    head = stream.peek()[:HEAD_SIZE]
    if check:
        check(head)
    if not head:
        raise TraceError("The file is empty.")
    return head


def _is_plain(stream: Stream) -> bool:
    """Files such as those in /proc have no size."""
    return bool(stream.plain_file and os.fstat(stream.plain_file.fileno()).st_size)


def _duplicate(file: IO[bytes] | None) -> IO[bytes]:
    assert file
    return os.fdopen(os.dup(file.fileno()), "rb", buffering=0)


def temporary_room() -> int:
    with contextlib.suppress(OSError):
        free = shutil.disk_usage(tempfile.gettempdir()).free
        return min(MAX_SPOOLED_BYTES, max(free - _DISK_LEFT_FREE, free // 2))
    return 0
