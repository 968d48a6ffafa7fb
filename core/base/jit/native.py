"""For code that C calls, that calls C, or that threads share. Every argument and result is a 64-bit word."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from glviewer.core.base.jit import KERNELS, Function, Kernel, signatures

_WORD = ir.IntType(64)


def c_function(function: Function) -> Function:
    """A kernel that also has an `address_of`."""
    KERNELS.append(Kernel(function))
    KERNELS[-1].targetoptions["no_cfunc_wrapper"] = False
    return cast(Function, KERNELS[-1])


def address_of(function: Callable[..., Any]) -> int:
    cast(Kernel, function).build()
    code = cast(Kernel, function).overloads[signatures.declared(cast(Kernel, function).py_func)[0]]
    return code.library.get_pointer_to_function(code.fndesc.llvm_cfunc_wrapper_name)


def _call_c(_: Any, name: Any, arguments: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = ((builder.extract_value(values[1], place), kind) for place, kind in enumerate(arguments))
        words = [context.cast(builder, value, kind, types.int64) for value, kind in given]
        kind, module = ir.FunctionType(_WORD, [_WORD] * len(words)), builder.module
        return builder.call(
            module.globals.get(name.literal_value) or ir.Function(module, kind, name.literal_value), words
        )

    return types.int64(name, arguments), generate


def _words_at(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(signature.return_type))

    return types.CPointer(types.int64)(types.int64), generate


# Only inside compiled code: call a function of the C library by its name, and index the words at an address.
call_c: Callable[[str, tuple[Any, ...]], int] = intrinsic(prefer_literal=True)(_call_c)
words_at: Callable[[int], Any] = intrinsic(_words_at)
