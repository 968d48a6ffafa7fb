"""glibc keeps freed blocks of under 32 MB for later. A load frees many, and never needs them again."""

import contextlib
import ctypes
import sys


def give_back_freed_memory() -> None:
    if sys.platform == "linux":
        with contextlib.suppress(AttributeError):  # Other C libraries do it by themselves.
            ctypes.CDLL(None).malloc_trim(0)
