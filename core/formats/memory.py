"""Refuses at once a trace that cannot fit in memory, rather than swapping or being killed minutes later."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import format_bytes

_ALWAYS_FITS = 16 << 20
_ENOUGH_TO_PROJECT = 512 << 20
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def require_memory(needed: int, cure: str = "", *, more: bool = False) -> None:
    """`needed` is the least that loading can take, in bytes. GLVIEWER_MEMORY_MB overrides what the system reports."""
    setting = os.environ.get("GLVIEWER_MEMORY_MB", "")
    if needed < _ALWAYS_FITS and not setting:
        return
    available = int(setting) * 10**6 if setting.isdecimal() else min(_limits())
    if needed > available:
        cure = cure or "Load a part of it with --from and --to, or write a part to a file with `glviewer cut`."
        amount = f"{'another' if more else 'at least'} {format_bytes(needed)}"
        raise TraceError(f"Loading this takes {amount} of memory, and {format_bytes(available)} is available. {cure}")


class MemoryWatch:
    """Gives up early on a load whose growth so far shows that the rest cannot fit."""

    def __init__(self) -> None:
        self._before = _private_bytes()

    def check(self, fraction: float) -> None:
        used = _private_bytes() - self._before
        if used > _ENOUGH_TO_PROJECT and fraction > 0:
            require_memory(round(used / fraction) - used, more=True)


def _private_bytes() -> int:
    """The memory in use, apart from mapped files where the system tells them apart."""
    used = psutil.Process().memory_info()
    return used.rss - getattr(used, "shared", 0)


def _limits() -> Iterator[int]:
    yield psutil.virtual_memory().available + psutil.swap_memory().free
    if sys.platform == "linux":
        limits = (psutil.Process().rlimit(kind)[0] for kind in (psutil.RLIMIT_AS, psutil.RLIMIT_DATA))
        yield from (limit for limit in limits if limit != psutil.RLIM_INFINITY)
        for path in _CONTAINER_LIMITS:
            with contextlib.suppress(OSError, ValueError):
                yield max(0, int(Path(path).read_text()) - _private_bytes())
