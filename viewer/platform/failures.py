"""Turns an exception into words."""

import os
import sys
import traceback

from glviewer.core.base.errors import TraceError

_PACKAGES = " (Debian: apt install libgl1 libegl1 libgl1-mesa-dri libx11-6 libxext6)" * (sys.platform == "linux")
GL_ADVICE = f"Update the graphics driver, or install Mesa's software renderer and its libraries{_PACKAGES}."


def describe_failure(error: BaseException) -> str:
    """What to tell the user. With GLVIEWER_DEBUG set, a bug also prints its traceback."""
    if isinstance(error, TraceError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "Out of memory, or of disk space to stand in for it. Load a part of the trace with --from and --to."
    if os.environ.get("GLVIEWER_DEBUG"):
        traceback.print_exception(error)
    return f"Internal error: {type(error).__name__}: {error}"
