"""Keeps what is unpacked from archives in one temporary file that has no name."""

import io
import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import IO, Any

from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import format_bytes
from glviewer.core.formats.source import temporary_room


class NoRoom(TraceError):
    pass


class Extent(io.RawIOBase):
    """Some bytes as a file that can seek. `read_at` takes an offset and a size."""

    def __init__(self, read_at: Callable[[int, int], bytes], size: int) -> None:
        self.read_at, self.size, self._at = read_at, size, 0

    @staticmethod
    def of_file(path: str) -> "Extent":
        """The file is open only while it is read, as a folder may hold more archives than a process can keep open."""
        path = os.path.abspath(path)

        def read_at(at: int, size: int) -> bytes:
            with open(path, "rb") as file:
                file.seek(at)
                return file.read(size)

        return Extent(read_at, os.path.getsize(path))

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        if (at := offset + (0, self._at, self.size)[whence]) < 0:
            raise OSError("seek before the start")
        self._at = at
        return at

    def read(self, size: int = -1) -> bytes:
        left = max(self.size - self._at, 0)
        piece = self.read_at(self._at, left if size < 0 else min(size, left)) if left else b""
        self._at += len(piece)
        return piece


class Spool:
    """One thread adds, and any may read."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._size = 0

    @cached_property
    def _file(self) -> IO[Any]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    @cached_property
    def _room(self) -> int:
        return temporary_room()

    def add(self, pieces: Iterable[bytes]) -> Extent:
        start = self._size
        for piece in pieces:
            if self._size + len(piece) > self._room:
                raise NoRoom(
                    f"Unpacked, it takes over {format_bytes(self._room)}: all the room that TMPDIR has for it."
                )
            try:
                with self._lock:
                    self._file.seek(self._size)
                    self._size += self._file.write(piece)
                    self._file.flush()
            except OSError as error:
                raise NoRoom(f"Cannot unpack it to a temporary file: {error.strerror or error}.") from error
        return Extent(lambda at, size: self._read(start + at, size), self._size - start)

    def _read(self, at: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(at)
            return self._file.read(size)
