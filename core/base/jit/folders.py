"""Where a kernel's compiled code is kept.

numba's own cache misses edits to a callee or constant in another file, and ignores NUMBA_BOUNDSCHECK once warm. So
each kernel has a folder named after its code, the helpers and constants that it uses, the options and numba's version.
"""

import contextlib
import hashlib
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numba
import numpy as np
import platformdirs

_STALE_AFTER_SECONDS = 60 * 24 * 3600


def cache_root() -> Path:
    return Path(os.environ.get("GLVIEWER_CACHE") or platformdirs.user_cache_dir("glviewer")) / "kernels"


def cache_folder(name: str) -> Path:
    """For a new version of a kernel, it removes those that are stale."""
    folder = cache_root() / name
    if not folder.exists():
        with contextlib.suppress(OSError):
            for other in cache_root().glob(f"{folder.name.rpartition('-')[0]}-*"):
                if time.time() - other.stat().st_mtime > _STALE_AFTER_SECONDS:
                    shutil.rmtree(other, ignore_errors=True)
    return folder


def wheel_folder(name: str) -> Path:
    """setup.py fills it, by making this package the cache while it builds for any processor."""
    return Path(__file__).parent / "kernels" / name


class _Summary(NamedTuple):
    digest: str
    size: int  # how many ingredients it has, with those of its helpers


_SUMMARIES: dict[object, _Summary] = {}  # of functions and classes, which many kernels share
_SUMMING = threading.Lock()


def size_of(function: Callable[..., Any]) -> int:
    """A measure of its code with its helpers', and so of the time that it takes to compile."""
    with _SUMMING:
        return _summary(function).size


def folder_name(function: Callable[..., Any], options: dict[str, Any]) -> str:
    with _SUMMING:
        ingredients = [numba.__version__, numba.config.BOUNDSCHECK, options, _summary(function).digest]
    name = f"{function.__module__.removeprefix('glviewer.core.')}.{function.__name__}"
    return f"{name}-{_digest(ingredients)}"


def _digest(ingredients: list[Any]) -> str:
    return hashlib.sha256(repr(ingredients).encode()).hexdigest()[:16]


def _summary(value: Callable[..., Any]) -> _Summary:
    if value not in _SUMMARIES:
        _SUMMARIES[value] = _Summary("", 0)  # It may name itself.
        found = list(_of_class(value) if isinstance(value, type) else _of_function(value))
        size = sum(each.size if isinstance(each, _Summary) else 1 for each in found)
        _SUMMARIES[value] = _Summary(_digest(found), size)
    return _SUMMARIES[value]


def _of_function(function: Callable[..., Any]) -> Iterator[object]:
    names = function.__code__.co_names
    used = (function.__globals__[name] for name in names if name in function.__globals__)
    for each in (function.__code__, function.__defaults__, *function.__annotations__.values(), *used):
        yield from _ingredients(each, names)


def _of_class(kind: type) -> Iterator[object]:
    """The order of a named tuple's fields, or the numbers of an enumeration."""
    yield kind.__name__, getattr(kind, "_fields", ()), dict(getattr(kind, "__members__", {}))
    for each in kind.__annotations__.values() if hasattr(kind, "_fields") else ():
        yield from _ingredients(each, ())


def _ingredients(value: Any, names: tuple[str, ...]) -> Iterator[object]:
    """All that compiling `value` reads. `names` are the attributes that the code which names it may ask for."""
    value = getattr(value, "py_func", value)
    inner: Iterable[object] = ()
    is_function = isinstance(value, FunctionType) and value.__globals__.get("__name__", "").partition(".")[0] != "numpy"
    if is_function or isinstance(value, type):
        yield _summary(value)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names
        inner = value.co_consts
    elif isinstance(value, ModuleType) and value.__name__.startswith("glviewer."):
        inner = (each for name in names if not isinstance(each := vars(value).get(name), ModuleType))
    elif isinstance(value, tuple):
        yield len(value)
        inner = value
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    elif isinstance(value, int | float | str | bytes | np.generic | np.dtype | None):
        yield value
    for each in inner:
        yield from _ingredients(each, names)
