"""Builds kernels before their first call, in a process for each core."""

import multiprocessing
import re
import signal
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from importlib import import_module
from pathlib import Path

from glviewer.core.base.errors import TraceError
from glviewer.core.base.jit import KERNELS, Kernel
from glviewer.core.base.jit.folders import cache_root, size_of
from glviewer.core.base.parallel import cores

_MOST_PROCESSES = 8  # Each takes 300 MB, and with more the largest kernel alone decides the time.


def all_kernels() -> list[Kernel]:
    """Imports only the modules that define some."""
    for package in ("glviewer.core", "glviewer.viewer"):
        root = Path(import_module(package).__path__[0])
        for path in sorted(root.rglob("*.py")):
            if re.search(rb"^@kernel\b", path.read_bytes(), re.MULTILINE):
                name = ".".join([package, *path.relative_to(root).with_suffix("").parts])
                import_module(name.removesuffix(".__init__"))
    return [each for each in KERNELS if each.__module__.startswith("glviewer.")]


def build(kernels: list[Kernel], processes: int | None = None) -> Iterator[Kernel]:
    """Yields each kernel once it is in the cache."""
    unwritable = TraceError(f"Cannot write compiled code in {cache_root()}. Set GLVIEWER_CACHE to another folder.")
    try:
        cache_root().mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise unwritable from error
    pool = ProcessPoolExecutor(
        processes or min(cores(), _MOST_PROCESSES),
        multiprocessing.get_context("spawn"),
        signal.signal,
        (signal.SIGINT, signal.SIG_DFL),  # So that Ctrl+C ends them with no traceback.
    )
    try:
        largest_first = sorted(kernels, key=lambda each: -size_of(each.py_func))
        started = {pool.submit(_build, each.__module__, each.__name__): each for each in largest_first}
        for future in as_completed(started):
            if not future.result():
                raise unwritable
            yield started[future]
    except BrokenProcessPool as error:
        raise TraceError("A compiler was killed, perhaps for lack of memory. Try fewer --jobs.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _build(module: str, name: str) -> bool:
    kernel: Kernel = getattr(import_module(module), name)
    kernel.build()
    return kernel.is_built()
