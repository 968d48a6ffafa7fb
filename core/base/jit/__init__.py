"""Kernels: functions compiled to machine code. This is the only module that uses numba's private parts.

A kernel's annotations are its signature (see `signatures`), so it can be built before its first call (`building`).
Its code comes from the user's cache, else from the wheel, else from the compiler.
"""

import contextlib
import functools
import hashlib
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import binding
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.registry import CPUDispatcher
from numba.extending import register_jitable

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import atomic_write
from glviewer.core.base.jit import signatures
from glviewer.core.base.jit.folders import cache_folder, folder_name, wheel_folder
from glviewer.core.base.jit.signatures import Signature

Function = TypeVar("Function", bound=Callable[..., Any])

KERNELS: list["Kernel"] = []  # Of the modules imported so far.

# Without reference counts (`_nrt`), passing a tuple of arrays to a helper is free, but nothing can be allocated.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_ANY_CPU = ("generic", "")  # LLVM's name and features for the oldest processor of an architecture.
_COMPILING: set[int] = set()  # The threads that are compiling or loading a kernel.
# Helpers, and whether to inline each. Only compiling needs them.
_UNREGISTERED: list[tuple[Callable[..., Any], bool]] = []


class _Cache:
    """Stands in for numba's cache, with a file for each signature and processor.

    numba's own cannot be shipped, and first imports all that the compiler needs, which takes longer than any load.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.cache_path = None  # for numba's statistics

    @functools.cached_property
    def _folders(self) -> tuple[Path, Path]:
        """Found at the first call, when the helpers below the kernel have been defined too."""
        name = folder_name(self._function, _OPTIONS)
        return cache_folder(name), wheel_folder(name)

    def files(self, signature: Signature, context: Any) -> tuple[Path, Path]:
        """Where its code may be: built on this machine, and shipped in the wheel."""
        own, shipped = self._folders
        _, cpu, features = context.codegen().magic_tuple()
        return own / _file_name(signature, (cpu, features)), shipped / _file_name(signature, _ANY_CPU)

    def load_overload(self, signature: Signature, context: Any) -> object:
        for path in self.files(signature, context):
            with contextlib.suppress(Exception):  # An absent or damaged file is only a miss.
                return CompileResult._rebuild(context, *serialize.loads(path.read_bytes()))
        while _UNREGISTERED:
            function, is_inlined = _UNREGISTERED.pop()
            register_jitable(forceinline=is_inlined, **_OPTIONS)(function)
        return None

    def save_overload(self, signature: Signature, result: Any) -> None:
        if result.library.has_dynamic_globals:  # The code holds addresses in this process.
            return
        path, _ = self.files(signature, result.target_context)
        with contextlib.suppress(OSError, TraceError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(path) as file:
                file.write(serialize.dumps(_without_bitcode(result)))


def _file_name(signature: Signature, processor: tuple[str, str]) -> str:
    key = repr((list(map(str, signature)), processor, sys.implementation.cache_tag))
    return f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.nbc"


def _without_bitcode(result: Any) -> tuple[Any, ...]:
    """numba keeps bitcode to link into callers, and reading it is half of a load. Only its entry names are used."""
    (name, kind, (machine_code, _)), about, *rest = result._reduce()
    entries = about.llvm_func_name, about.llvm_cpython_wrapper_name, about.llvm_cfunc_wrapper_name
    defined = filter(result.library.codegen._engine.is_symbol_defined, entries)
    names = binding.parse_assembly("\n".join(f'@"{entry}" = global i8 0' for entry in defined))
    return (name, kind, (machine_code, names.as_bitcode())), about, *rest


class Kernel(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, targetoptions={"nopython": True, "nogil": True, "boundscheck": None, **_OPTIONS})
        self._cache = _Cache(function)
        self._aliases: set[Signature] = set()
        self._aliasing = threading.Lock()

    def compile(self, given: Signature) -> object:
        """numba calls this for argument types that it has not met. All that fit one signature share its code."""
        signature = signatures.to_compile(self.py_func, given)
        loaded = self.overloads.get(signature)  # Then a frame does not wait while a job holds the compiler's lock.
        code = loaded.entry_point if loaded else self._load_or_compile(signature)
        with self._aliasing:
            if signature != given and given not in self._aliases:
                self._aliases.add(given)
                self._insert([each._code for each in given], code, False)
        return code

    def _load_or_compile(self, signature: Signature) -> object:
        _COMPILING.add(threading.get_ident())
        try:
            return super().compile(signature)
        finally:
            _COMPILING.discard(threading.get_ident())

    def typeof_pyval(self, value: object) -> object:
        """numba calls this for arguments that it has not met. Its own way would add a fifth to loading a kernel."""
        kind = signatures.type_of(value, super().typeof_pyval)
        self._types_active_call.add(kind)
        return kind

    def get_call_template(self, *_: object) -> None:
        """numba calls this when compiled code calls the kernel, which has no bitcode to link."""
        raise TypeError(f"Only Python can call the kernel {self.__name__}. Make it a helper.")

    def build(self) -> None:
        """Load or compile every declared signature."""
        for signature in signatures.declared(self.py_func):
            self.compile(signature)

    def is_built(self) -> bool:
        """Whether `build` has nothing to compile."""
        places = (self._cache.files(signature, self.targetctx) for signature in signatures.declared(self.py_func))
        return all(any(map(os.path.exists, files)) for files in places)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and takes its outputs and scratch as arguments."""
    KERNELS.append(Kernel(function))
    return cast(Function, KERNELS[-1])


def helper(function: Function) -> Function:
    """Let kernels call a function, inlined. Called from Python it stays plain Python."""
    _UNREGISTERED.append((function, True))
    return function


def rare_helper(function: Function) -> Function:
    """A helper for a slow path. It is called and not inlined, which keeps its callers small and quick to compile."""
    _UNREGISTERED.append((function, False))
    return function


# Inside compiled code, makes a narrower or unsigned number an int64.
widened: Callable[[Any], int] = cast(Any, np.int64)


def load_now(*kernels: Callable[..., Any]) -> None:
    """Spare the first call of each the wait for its code."""
    for each in kernels:
        cast(Kernel, each).build()


def is_cached(function: Callable[..., Any]) -> bool:
    return cast(Kernel, function).is_built()


def is_compiling() -> bool:
    """Whether any thread is compiling or loading a kernel now."""
    return bool(_COMPILING)
