"""The only place that configures numba.

numba's own cache misses edits to a callee or constant in another file, and ignores NUMBA_BOUNDSCHECK once warm. So
each kernel is cached in a folder named after its code, the helpers and constants that it uses, and the options.
"""

import contextlib
import functools
import hashlib
import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import caching
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_STALE_AFTER_SECONDS = 60 * 24 * 3600
# Without reference counts (`_nrt`), passing a tuple of arrays to a helper is free, but nothing can be allocated.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Locator(caching._CacheLocator):  # type: ignore[misc]
    """The folder's name says all about the source, so reinstalling or moving the package keeps the cache."""

    def __init__(self, function: Callable[..., Any], source: str) -> None:
        self._function, self._py_file = function, source

    @classmethod
    def from_function(cls, function: Callable[..., Any], source: str) -> "_Locator":
        return cls(function, source)

    def get_cache_path(self) -> str:
        return str(_cache_folder(self._function))

    def get_source_stamp(self) -> int:
        return 0

    def get_disambiguator(self) -> str:
        return "0"


class _CacheImpl(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _Files(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _CacheImpl


class _Cache(caching.NullCache):  # type: ignore[misc]
    """It finds its folder at the first call, when the helpers below the kernel have been defined too."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._files = functools.cache(lambda: _Files(function))

    def load_overload(self, signature: object, context: object) -> object:
        # numba would first import its whole library of implementations, which only compiling needs.
        try:
            return self._files()._load_overload(signature, context)
        except Exception:  # A damaged entry is only a miss.
            with contextlib.suppress(OSError):
                self._files().flush()
            return None

    def save_overload(self, signature: object, result: object) -> None:
        with contextlib.suppress(OSError):
            self._files().save_overload(signature, result)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and takes its outputs and scratch as arguments."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    compiled._cache = _Cache(function)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Let kernels call a function, inlined. Called from Python it stays plain Python."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def is_cached(function: Callable[..., Any]) -> bool:
    """Whether a kernel has been compiled on this machine before."""
    return _cache_folder(cast(Any, function).py_func).exists()


def is_compiling() -> bool:
    """Whether any thread is compiling or loading a kernel now."""
    lock = numba.core.compiler_lock.global_compiler_lock._lock
    if not lock.acquire(blocking=False):
        return True
    lock.release()
    return False


def _cache_root() -> Path:
    return Path(os.environ.get("GLVIEWER_CACHE") or platformdirs.user_cache_dir("glviewer")) / "kernels"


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


@functools.cache
def _cache_folder(function: Callable[..., Any]) -> Path:
    ingredients = [numba.__version__, numba.config.BOUNDSCHECK, _OPTIONS, *_ingredients(function, (), set())]
    name = f"{function.__module__.removeprefix('glviewer.core.')}.{function.__name__}"
    folder = _cache_root() / f"{name}-{hashlib.sha256(repr(ingredients).encode()).hexdigest()[:16]}"
    if not folder.exists():
        with contextlib.suppress(OSError):
            for other in _cache_root().glob(f"{name}-*"):
                if time.time() - other.stat().st_mtime > _STALE_AFTER_SECONDS:
                    shutil.rmtree(other, ignore_errors=True)
    return folder
