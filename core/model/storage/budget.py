"""How much memory a trace may take, and how much disk the indexes of larger ones."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from glviewer.core.base.errors import TraceError

_SHARE_OF_FREE = 0.5  # Analyses need room too.
_CONTAINER_LIMITS = (("", "memory.max"), ("memory", "memory.limit_in_bytes"))  # in versions 2 and 1 of cgroups


class Limits(NamedTuple):
    memory_mb: int = 0  # 0 for a share of what is free
    index_gb: int = 50


# The program puts the user's settings here. It is a function, so that they are read when a trace is.
chosen_limits: Callable[[], Limits] = Limits


def memory_budget() -> int:
    """In bytes."""
    text = os.environ.get("GLVIEWER_MEMORY_MB", "").strip()
    if text and not text.isdecimal():
        raise TraceError(f"GLVIEWER_MEMORY_MB must be a whole number of megabytes, such as 2000, not {text!r}.")
    megabytes = int(text or 0) or chosen_limits().memory_mb
    return megabytes * 10**6 or int(min(free_memory()) * _SHARE_OF_FREE)


def index_budget() -> int:
    return chosen_limits().index_gb * 10**9


def free_memory() -> Iterator[int]:
    import psutil

    yield psutil.virtual_memory().available
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        if (limit := process.rlimit(psutil.RLIMIT_DATA)[0]) != psutil.RLIM_INFINITY:
            yield max(0, limit - used.data)
        yield from (max(0, limit - (used.rss - used.shared)) for limit in container_limits())


def container_limits(root: Path = Path("/")) -> Iterator[int]:
    """Of the process's control group and each one above it. Inside a container the top one is the container's."""
    groups = [Path()]
    with contextlib.suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, own = line.split(":", 2)
            if controllers in ("", "memory"):
                groups += [Path(own.lstrip("/")), *Path(own.lstrip("/")).parents]
    for group in set(groups):
        for controller, name in _CONTAINER_LIMITS:
            with contextlib.suppress(OSError, ValueError):
                yield int((root / "sys/fs/cgroup" / controller / group / name).read_text())
