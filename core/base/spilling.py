"""An allocator for numpy that puts large arrays in nameless files once those in memory reach a budget.

So a reader's tables and every analysis's temporaries stay within the budget without knowing of it: the system pages
them out as it does the model. It is for Linux, where a container or a machine without swap has no other relief.
numpy may free an array while an exception is pending, so this must be machine code.
"""

import ctypes
import functools
import mmap
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np

from glviewer.core.base.jit import helper
from glviewer.core.base.jit.native import address_of, c_function, call_c, words_at
from glviewer.core.base.parallel import THREAD_PREPARATIONS

LARGE = 4 << 20
_BUDGET, _USED, _TEMPLATE = range(3)  # the words of the allocator's state, which the GIL guards
_SIZE, _HOME = range(2)  # the words before each array
_HEADER = 64
_HEAP, _PAGES, _FILE = range(3)
_READ_AND_WRITE, _SHARED, _ANONYMOUS, _HUGE_PAGES = 3, 0x01, 0x22, getattr(mmap, "MADV_HUGEPAGE", 14)
_SET_HANDLER = 304  # PyDataMem_SetHandler, in numpy's table of C functions
_NAME = b"mem_handler"


@helper
def _mapped_file(template: int, size: int) -> int:
    name = call_c("strdup", (template,))
    file, address = np.int32(call_c("mkstemp", (name,))), -1
    if file < 0:  # The folder is gone, or may only be read.
        address = call_c("mmap", (0, size, _READ_AND_WRITE, _ANONYMOUS, -1, 0))
    else:
        call_c("unlink", (name,))
        if np.int32(call_c("posix_fallocate", (file, 0, size))) == 0:
            address = call_c("mmap", (0, size, _READ_AND_WRITE, _SHARED, file, 0))
        call_c("close", (file,))
    call_c("free", (name,))
    return address


@helper
def _allocate(context: int, size: int, cleared: bool) -> int:
    state, whole = words_at(context), size + _HEADER
    if size < LARGE:
        home, address = _HEAP, call_c("calloc", (1, whole)) if cleared else call_c("malloc", (whole,))
    elif size <= state[_BUDGET] - state[_USED]:
        home, address = _PAGES, call_c("mmap", (0, whole, _READ_AND_WRITE, _ANONYMOUS, -1, 0))
    else:
        home, address = _FILE, _mapped_file(state[_TEMPLATE], whole)
    if address <= 0:
        return 0
    if home != _HEAP:
        call_c("madvise", (address, whole, _HUGE_PAGES))
    state[_USED] += size if home == _PAGES else 0
    header = words_at(address)
    header[_SIZE], header[_HOME] = size, home
    return address + _HEADER


@helper
def _release(context: int, data: int) -> None:
    header = words_at(data - _HEADER)
    if header[_HOME] == _HEAP:
        call_c("free", (data - _HEADER,))
    else:
        words_at(context)[_USED] -= header[_SIZE] if header[_HOME] == _PAGES else 0
        call_c("munmap", (data - _HEADER, header[_SIZE] + _HEADER))


@c_function
def _malloc(context: int, size: int) -> int:
    return _allocate(context, size, False)


@c_function
def _calloc(context: int, count: int, size: int) -> int:
    return _allocate(context, count * size, True)


@c_function
def _realloc(context: int, data: int, size: int) -> int:
    moved = _allocate(context, size, False)
    if moved and data:
        call_c("memmove", (moved, data, min(size, words_at(data - _HEADER)[_SIZE])))
        _release(context, data)
    return moved


@c_function
def _free(context: int, data: int, size: int) -> int:
    if data:
        _release(context, data)
    return 0


class _Handler(ctypes.Structure):
    """numpy's PyDataMem_Handler, followed by our state."""

    _fields_ = (
        ("name", ctypes.c_char * 127),
        ("version", ctypes.c_uint8),
        ("context", ctypes.c_void_p),
        ("functions", ctypes.c_void_p * 4),
        ("state", ctypes.c_int64 * 3),
    )


def _python_function(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


def _forever(data: bytes) -> int:
    """The address of a copy that outlives the interpreter, as arrays may."""
    address = _python_function("PyMem_RawCalloc", ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t)(len(data) + 1, 1)
    ctypes.memmove(address, data, len(data))
    return address


@functools.cache
def _installed() -> tuple[_Handler, Any]:
    """The handler, and the function that makes the calling thread use it."""
    address, pointer = _forever(bytes(ctypes.sizeof(_Handler))), ctypes.c_void_p
    handler = _Handler.from_address(address)
    handler.name, handler.version, handler.context = b"glviewer", 1, address + _Handler.state.offset
    handler.functions[:] = [address_of(each) for each in (_malloc, _calloc, _realloc, _free)]
    new_capsule = _python_function("PyCapsule_New", ctypes.py_object, pointer, pointer, pointer)
    open_capsule = _python_function("PyCapsule_GetPointer", ctypes.POINTER(pointer), ctypes.py_object, pointer)
    table = open_capsule(sys.modules["numpy._core._multiarray_umath"]._ARRAY_API, None)
    set_handler = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object)(table[_SET_HANDLER])
    return handler, functools.partial(set_handler, new_capsule(address, _forever(_NAME), None))


def spill_above(budget: int, folder: Path) -> None:
    """From now on, for this thread and for new workers."""
    if sys.platform == "linux":
        handler, adopt = _installed()
        handler.state[_TEMPLATE] = _forever(os.fsencode(folder / ".glviewer-XXXXXX"))
        handler.state[_BUDGET] = min(budget, 1 << 62)
        THREAD_PREPARATIONS[:] = [adopt]
        adopt()
