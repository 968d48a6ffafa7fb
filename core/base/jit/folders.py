"""Where a kernel's compiled code is kept.

numba's own cache misses edits to a callee or constant in another file, and ignores NUMBA_BOUNDSCHECK once warm. So
each kernel has a folder named after its code, the helpers and constants that it uses, the options and numba's version.
"""

import contextlib
import hashlib
import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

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


def size_of(function: Callable[..., Any]) -> int:
    """A measure of its code with its helpers', and so of the time that it takes to compile."""
    return sum(1 for _ in _ingredients(function, (), set()))


def folder_name(function: Callable[..., Any], options: dict[str, Any]) -> str:
    ingredients = [numba.__version__, numba.config.BOUNDSCHECK, options, *_ingredients(function, (), set())]
    name = f"{function.__module__.removeprefix('glviewer.core.')}.{function.__name__}"
    return f"{name}-{hashlib.sha256(repr(ingredients).encode()).hexdigest()[:16]}"


def _ingredients(value: Any, names: tuple[str, ...], seen: set[int]) -> Iterator[object]:
    """All that compiling `value` reads. `names` are the attributes that the code which names it may ask for."""
    value = getattr(value, "py_func", value)
    if isinstance(value, FunctionType | type) and id(value) in seen:
        return
    inner: Iterable[object] = ()
    if isinstance(value, FunctionType) and value.__globals__.get("__name__", "").partition(".")[0] != "numpy":
        seen.add(id(value))
        names = value.__code__.co_names
        used = (value.__globals__[name] for name in names if name in value.__globals__)
        inner = (value.__code__, value.__defaults__, *value.__annotations__.values(), *used)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names
        inner = value.co_consts
    elif isinstance(value, ModuleType) and value.__name__.startswith("glviewer."):
        inner = (each for name in names if not isinstance(each := vars(value).get(name), ModuleType))
    elif isinstance(value, type):  # The order of a named tuple's fields, or the numbers of an enumeration.
        seen.add(id(value))
        yield value.__name__, getattr(value, "_fields", ()), dict(getattr(value, "__members__", {}))
        inner = value.__annotations__.values() if hasattr(value, "_fields") else ()
    elif isinstance(value, tuple):
        yield len(value)
        inner = value
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    elif isinstance(value, int | float | str | bytes | np.generic | np.dtype | None):
        yield value
    for each in inner:
        yield from _ingredients(each, names, seen)
