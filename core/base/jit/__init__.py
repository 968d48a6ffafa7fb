"""Kernels: functions compiled to machine code. This is the only module that uses numba's private parts.

A kernel's annotations are its signature (see `signatures`), so it can be built before its first call (`building`).
Its code comes from the user's cache, else from the wheel, else from the compiler.
"""

import contextlib
import functools
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from llvmlite import binding
from numba.core import caching
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.extending import register_jitable

from glviewer.core.base.jit import signatures
from glviewer.core.base.jit.folders import ANY_CPU, OPTIONS, cache_folder, wheel_folder
from glviewer.core.base.jit.signatures import Signature

Function = TypeVar("Function", bound=Callable[..., Any])

KERNELS: list["Kernel"] = []  # Of the modules imported so far.


class _Locator(caching._CacheLocator):  # type: ignore[misc]
    """The folder's name says all about the source, so reinstalling or moving the package keeps the cache."""

    def __init__(self, function: Callable[..., Any], source: str) -> None:
        self._function, self._py_file = function, source

    @classmethod
    def from_function(cls, function: Callable[..., Any], source: str) -> "_Locator":
        return cls(function, source)

    def get_cache_path(self) -> str:
        return str(cache_folder(self._function))

    def get_source_stamp(self) -> int:
        return 0

    def get_disambiguator(self) -> str:
        return "0"


class _CacheImpl(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)

    def reduce(self, result: Any) -> tuple[Any, ...]:
        """numba keeps bitcode to link into callers, and reading it is half of a load. Only its entry names are used."""
        (name, kind, (machine_code, _)), about, *rest = super().reduce(result)
        entries = about.llvm_func_name, about.llvm_cpython_wrapper_name, about.llvm_cfunc_wrapper_name
        defined = filter(result.library.codegen._engine.is_symbol_defined, entries)
        names = binding.parse_assembly("\n".join(f'@"{entry}" = global i8 0' for entry in defined))
        return (name, kind, (machine_code, names.as_bitcode())), about, *rest


class _Files(caching.FunctionCache):  # type: ignore[misc]
    """The code of one kernel in one folder."""

    _impl_class = _CacheImpl

    def __init__(self, function: Callable[..., Any], folder: Path, for_any_cpu: bool) -> None:
        super().__init__(function)
        self._cache_file = caching.IndexDataCacheFile(str(folder), self._impl.filename_base, 0)
        self._for_any_cpu = for_any_cpu

    def _index_key(self, signature: Signature, codegen: Any) -> object:
        _, cpu, features = codegen.magic_tuple()
        if self._for_any_cpu or (cpu, features) == ANY_CPU:
            return signature, ANY_CPU  # numba's key names the very release of the system. The wheel's tag is enough.
        return super()._index_key(signature, codegen)

    def holds(self, signature: Signature, context: Any) -> bool:
        try:
            name = self._cache_file._load_index()[self._index_key(signature, context.codegen())]
        except Exception:  # Absent or damaged.
            return False
        return Path(self._cache_file._data_path(name)).exists()


class _Cache(caching.NullCache):  # type: ignore[misc]
    """It finds its folders at the first call, when the helpers below the kernel have been defined too."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.own = functools.cache(lambda: _Files(function, cache_folder(function), for_any_cpu=False))
        self.shipped = functools.cache(lambda: _Files(function, wheel_folder(function), for_any_cpu=True))

    def load_overload(self, signature: Signature, context: object) -> object:
        # numba's own `load_overload` first imports its whole library of implementations, which only compiling needs.
        try:
            if found := self.own()._load_overload(signature, context):
                return found
        except Exception:  # A damaged entry is only a miss.
            with contextlib.suppress(OSError):
                self.own().flush()
        with contextlib.suppress(Exception):
            return self.shipped()._load_overload(signature, context)
        return None

    def save_overload(self, signature: Signature, result: object) -> None:
        with contextlib.suppress(OSError):
            self.own().save_overload(signature, result)


class Kernel(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, targetoptions={"nopython": True, "nogil": True, "boundscheck": None, **OPTIONS})
        self._cache = _Cache(function)
        self._aliases: set[Signature] = set()
        self._aliasing = threading.Lock()

    def compile(self, given: Signature) -> object:
        """numba calls this for argument types that it has not met. All that fit one signature share its code."""
        signature = signatures.to_compile(self.py_func, given)
        loaded = self.overloads.get(signature)  # Then a frame does not wait while a job holds the compiler's lock.
        code = loaded.entry_point if loaded else super().compile(signature)
        with self._aliasing:
            if signature != given and given not in self._aliases:
                self._aliases.add(given)
                self._insert([each._code for each in given], code, False)
        return code

    def get_call_template(self, *_: object) -> None:
        """numba calls this when compiled code calls the kernel, which has no bitcode to link."""
        raise TypeError(f"Only Python can call the kernel {self.__name__}. Make it a helper.")

    def build(self) -> None:
        """Load or compile every declared signature."""
        for signature in signatures.declared(self.py_func):
            self.compile(signature)

    def is_built(self) -> bool:
        """Whether `build` has nothing to compile."""
        folders = self._cache.own(), self._cache.shipped()
        wanted = signatures.declared(self.py_func)
        return all(any(files.holds(signature, self.targetctx) for files in folders) for signature in wanted)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and takes its outputs and scratch as arguments."""
    KERNELS.append(Kernel(function))
    return cast(Function, KERNELS[-1])


def helper(function: Function) -> Function:
    """Let kernels call a function, inlined. Called from Python it stays plain Python."""
    return cast(Function, register_jitable(forceinline=True, **OPTIONS)(function))


def load_now(*kernels: Callable[..., Any]) -> None:
    """Spare the first call of each the wait for its code."""
    for each in kernels:
        cast(Kernel, each).build()


def is_cached(function: Callable[..., Any]) -> bool:
    return cast(Kernel, function).is_built()


def is_compiling() -> bool:
    """Whether any thread is compiling or loading a kernel now."""
    lock = global_compiler_lock._lock
    if not lock.acquire(blocking=False):
        return True
    lock.release()
    return False
