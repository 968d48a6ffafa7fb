"""The only place that configures numba.

numba's own cache misses edits to a callee or constant in another file, and ignores NUMBA_BOUNDSCHECK once warm. So
each module's kernels are cached in a folder named after its source, the sources it imports, and the options.
"""

import contextlib
import functools
import hashlib
import os
import re
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import caching
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_CORE = Path(__file__).parent
_IMPORT = re.compile(rb"^from glviewer\.core((?:\.\w+)*) import (\([^)]*\)|.*)", re.MULTILINE)
_STALE_AFTER_SECONDS = 60 * 24 * 3600
# Without reference counts (`_nrt`), passing a tuple of arrays to a helper is free, but nothing can be allocated.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Locator(caching._CacheLocator):  # type: ignore[misc]
    """The folder's name says all about the source, so reinstalling or moving the package keeps the cache."""

    def __init__(self, source: str) -> None:
        self._py_file = source

    @classmethod
    def from_function(cls, function: object, source: str) -> "_Locator":
        return cls(source)

    def get_cache_path(self) -> str:
        return str(_cache_folder(Path(self._py_file)))

    def get_source_stamp(self) -> int:
        return 0

    def get_disambiguator(self) -> str:
        return "0"


class _CacheImpl(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _CacheImpl

    def load_overload(self, signature: object, context: object) -> object:
        # numba would first import its whole library of implementations, which only compiling needs.
        try:
            return self._load_overload(signature, context)
        except Exception:  # A damaged entry is only a miss.
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, result: object) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(signature, result)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and takes its outputs and scratch as arguments."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    compiled._cache = _Cache(function)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Let kernels call a function, inlined. Called from Python it stays plain Python."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def is_cached(function: Callable[..., Any]) -> bool:
    """Whether a kernel's module has been compiled on this machine before."""
    return _cache_folder(Path(cast(Any, function).py_func.__code__.co_filename)).exists()


def is_compiling() -> bool:
    """Whether any thread is compiling or loading a kernel now."""
    lock = numba.core.compiler_lock.global_compiler_lock._lock
    if not lock.acquire(blocking=False):
        return True
    lock.release()
    return False


def _cache_root() -> Path:
    return Path(os.environ.get("GLVIEWER_CACHE") or platformdirs.user_cache_dir("glviewer")) / "kernels"


@functools.cache
def _read(source: Path) -> tuple[bytes, list[Path]]:
    """A source file's digest, and the core modules that it imports."""
    text = source.read_bytes()
    imported = []
    for dotted, names in _IMPORT.findall(text):
        place = _CORE.joinpath(*dotted.decode().split("."))
        if place.is_dir():
            modules = (place / f"{name.decode()}.py" for name in re.findall(rb"\w+", names))
            imported += [module for module in modules if module.exists()]
        else:
            imported.append(place.with_suffix(".py"))
    return hashlib.sha256(text).digest(), imported


@functools.cache
def _cache_folder(source: Path) -> Path:
    digests: dict[Path, bytes] = {}
    pending = [source]
    while pending:
        if (path := pending.pop()) not in digests:
            digests[path], imported = _read(path)
            pending += imported
    options = f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode()
    key = hashlib.sha256(options + b"".join(sorted(digests.values()))).hexdigest()[:16]
    module = f"{source.parent.name}.{source.stem}"
    folder = _cache_root() / f"{module}-{key}"
    if not folder.exists():
        with contextlib.suppress(OSError):
            _drop_stale_versions(module)
    return folder


def _drop_stale_versions(module: str) -> None:
    for folder in _cache_root().glob(f"{module}-*"):
        if time.time() - folder.stat().st_mtime > _STALE_AFTER_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
