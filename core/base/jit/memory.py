"""Lets kernels read and write memory by its address, for data that lies in more arrays than they could be passed.

Nothing checks an address. Whoever makes one keeps its array alive.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def _load(_: Any, address: Any, kind: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = builder.inttoptr(values[0], context.get_data_type(kind.dtype).as_pointer())
        return context.cast(builder, builder.load(pointer, align=1), kind.dtype, types.int64)

    return types.int64(types.int64, kind), generate


def _store(_: Any, address: Any, kind: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = builder.inttoptr(values[0], context.get_data_type(kind.dtype).as_pointer())
        builder.store(context.cast(builder, values[2], types.int64, kind.dtype), pointer, align=1)

    return types.void(types.int64, kind, types.int64), generate


def _prefetch(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word, pointer = ir.IntType(32), ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        to_read, every_cache, data = word(0), word(3), word(1)
        builder.call(function, [builder.inttoptr(values[0], pointer), to_read, every_cache, data])

    return types.void(types.int64), generate


def _record_at(_: Any, address: Any, dtype: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(signature.return_type))

    return dtype.dtype(types.int64, dtype), generate


def _take_turn(_: Any, counter: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word = context.make_array(counter)(context, builder, values[0]).data
        return builder.atomic_rmw("add", word, ir.IntType(64)(1), "monotonic")

    return types.int64(counter), generate


# load(address, np.int32): the integer there, which need not be aligned.
load: Callable[[int, type], int] = intrinsic(_load)
# store(address, np.int32, value): writes the value's lowest bytes.
store: Callable[[int, type, int], None] = intrinsic(_store)
# prefetch(address): has the processor fetch it into its cache. Any address is safe.
prefetch: Callable[[int], None] = intrinsic(_prefetch)
# record_at(address, DTYPE): a reference to the record there.
record_at: Callable[[int, Any], Any] = intrinsic(_record_at)
# take_turn(counter): counts up the first element of an int64 array, which gives each thread a number of its own.
take_turn: Callable[[Any], int] = intrinsic(_take_turn)
