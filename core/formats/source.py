"""The bytes of a trace."""

import mmap
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from typing import IO

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import Progress
from glviewer.core.base.units import format_bytes
from glviewer.core.formats.streams import HEAD_SIZE, Stream, open_stream

MAX_SPOOLED_BYTES = 64 * 10**9
_DISK_LEFT_FREE = 100 * 10**6
_READ_STEP = 1 << 20
_RELEASE_STEP = 16 << 20


class Source:
    """A trace mapped into memory. `data` is always read-only, so that each kernel is compiled once.

    Pipes and compressed files go through a temporary file. `check_head` may raise before that is written.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        progress: Progress | None = None,
        check_head: Callable[[bytes], object] | None = None,
    ) -> None:
        with open_stream(path) as stream:
            self.head = stream.peek()[:HEAD_SIZE]
            if check_head:
                check_head(self.head)
            if not self.head:
                raise TraceError("The file is empty.")
            self._mapping = _mapped_directly(stream) or _spooled(stream, progress or Progress())
            self.warnings = stream.warnings  # about the compression; `load` adds them to the trace
        self.data: Array = np.frombuffer(self._mapping, np.uint8)
        self._released_at = 0

    def release(self, end: int) -> None:
        """Let the bytes before `end` leave memory. They can still be read."""
        if hasattr(mmap, "MADV_DONTNEED"):
            self._mapping.madvise(mmap.MADV_DONTNEED, 0, end)

    def release_behind(self, position: int) -> None:
        """`release` for a pass through the file, cheap enough to call at each of its steps."""
        if abs(position - self._released_at) > _RELEASE_STEP:
            self._released_at = position
            self.release(position)

    def stream(self) -> Stream:
        """The bytes from their start, which leave memory again as they are read."""

        def pieces() -> Iterator[bytes]:
            for at in range(0, len(self.data), _READ_STEP):
                yield self._mapping[at : at + _READ_STEP]
                self.release(at + _READ_STEP)

        return Stream(pieces(), self.warnings, None)


def _map(file: IO[bytes]) -> mmap.mmap:
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _mapped_directly(stream: Stream) -> mmap.mmap | None:
    try:
        return _map(stream.plain_file) if stream.plain_file else None
    except (OSError, ValueError):  # Some file systems cannot map.
        return None


def _spooled(stream: Stream, progress: Progress) -> mmap.mmap:
    cure = "Keep a part of it with `glviewer cut`, which needs no such room"
    try:
        free = shutil.disk_usage(tempfile.gettempdir()).free
        room = min(MAX_SPOOLED_BYTES, max(free - _DISK_LEFT_FREE, free // 2))
        with tempfile.TemporaryFile() as spool:
            while piece := stream.read(_READ_STEP):
                progress.report(0, f"Unpacking: {format_bytes(spool.tell())}")
                if spool.tell() + len(piece) > room:
                    limit = "the limit" if room == MAX_SPOOLED_BYTES else "all the room in the temporary folder"
                    raise TraceError(f"Unpacked, it takes over {format_bytes(room)}, which is {limit}. {cure}.")
                spool.write(piece)
            spool.flush()
            return _map(spool)
    except OSError as error:
        raise TraceError(f"Cannot unpack it to a temporary file: {error.strerror or error}. {cure}.") from error
