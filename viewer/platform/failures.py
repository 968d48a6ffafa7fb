"""Turns an exception into words."""

import os
import sys
import traceback

from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import format_bytes
from glviewer.core.model.storage.budget import free_memory

_PACKAGES = " (Debian: apt install libgl1 libegl1 libgl1-mesa-dri libx11-6 libxext6)" * (sys.platform == "linux")
GL_ADVICE = f"Update the graphics driver, or install Mesa's software renderer and its libraries{_PACKAGES}."
_MEMORY_TO_DRAW = 400 * 10**6  # Mesa's software renderer maps about this much, and with less fails as if absent.


def _free_memory() -> int:
    import psutil

    amounts = list(free_memory())
    if sys.platform == "linux" and (limit := psutil.Process().rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        amounts.append(max(0, limit - psutil.Process().memory_info().vms))
    return min(amounts)


def describe_failure(error: BaseException) -> str:
    """What to tell the user. With GLVIEWER_DEBUG set, a bug also prints its traceback."""
    is_of_library = GL_ADVICE in str(error) or isinstance(error, ImportError) or "moderngl" in type(error).__module__
    if is_of_library and (free := _free_memory()) < _MEMORY_TO_DRAW:
        return f"Out of memory: only {format_bytes(free)} is left, too little to go on. Free some, or raise the limit."
    if isinstance(error, TraceError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "Out of memory, or of disk space to stand in for it. Load a part of the trace with --from and --to."
    if os.environ.get("GLVIEWER_DEBUG"):
        traceback.print_exception(error)
    return f"Internal error: {type(error).__name__}: {error}"
