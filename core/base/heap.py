"""Keeps the memory that a load holds close to what it needs. It matters only on Linux."""

import contextlib
import ctypes
import sys
import threading

_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_LARGEST_REUSED = 8 << 20  # Larger blocks are mostly spare room, which takes no memory until reuse clears it.
_MOST_KEPT = 64 << 20  # as glibc's own adjustment would allow, which setting the other threshold turns off
_thread = threading.local()


def keep_freed_memory() -> None:
    """For a thread that loads one small trace after another. Getting the same pages anew takes a sixth of its time."""
    _thread.keeps = True
    if sys.platform == "linux":
        with contextlib.suppress(AttributeError):
            ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED)
            ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, _MOST_KEPT)


def keeps_freed_memory() -> bool:
    return hasattr(_thread, "keeps")


def give_back_freed_memory() -> None:
    """glibc keeps freed blocks of under 32 MB for later. A load frees many, and never needs them again."""
    if sys.platform == "linux" and not keeps_freed_memory():
        with contextlib.suppress(AttributeError):  # Other C libraries do it by themselves.
            ctypes.CDLL(None).malloc_trim(0)
