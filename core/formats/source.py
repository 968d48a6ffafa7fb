"""The bytes of a trace."""

import mmap
import os

import numpy as np

from glviewer.core.arrays import Array
from glviewer.core.errors import TraceError


class Source:
    """A file mapped into memory. `data` is always read-only, so that each kernel is compiled once."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        try:
            with open(path, "rb") as file:
                if not os.fstat(file.fileno()).st_size:
                    raise TraceError("The file is empty.")
                self._mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        except OSError as error:
            raise TraceError(f"{error.strerror}.") from error
        self.data: Array = np.frombuffer(self._mapping, np.uint8)
        self.head = self._mapping[:4096]

    def release(self, end: int) -> None:
        """Let the bytes before `end` leave memory. They can still be read."""
        if hasattr(mmap, "MADV_DONTNEED"):
            self._mapping.madvise(mmap.MADV_DONTNEED, 0, end)
