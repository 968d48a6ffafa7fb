"""A kernel's signatures, read from its annotations.

An argument is an `int`, `float` or `bool`, an array type of `core.base.arrays`, or a tuple or NamedTuple of those.
`Int32 | Int64` declares a signature for each. A narrower number is widened on the way in. A read-only array runs the
same code as a writable one, so it must never be passed as an output.
"""

import functools
import itertools
from collections.abc import Callable
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

import numpy as np
from numba import NumbaError, from_dtype, types

Signature = tuple[Any, ...]  # of numba's types

# Calls that fitted no signature, and so waited for the compiler even in a wheel. The tests allow none.
UNDECLARED_CALLS: list[tuple[Callable[..., Any], Signature]] = []

_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}
_WHOLE = (types.Integer, types.Boolean, types.IntEnumMember)
_WIDENED = {types.int64: _WHOLE, types.float64: (*_WHOLE, types.Float)}
_DIMENSIONS = {"2D": 2, "3D": 3}


def annotations_of(owner: Callable[..., Any]) -> dict[str, Any]:
    """Of a function's parameters or a NamedTuple's fields."""
    hints = get_type_hints(owner, include_extras=True)
    if fields := getattr(owner, "_fields", None):
        return {name: hints.get(name) for name in fields}
    return {name: hints.get(name) for name in owner.__code__.co_varnames[: owner.__code__.co_argcount]}


@functools.cache
def _element_type(dtype: np.dtype[Any], is_aligned: bool) -> Any:
    """Two dtypes that differ only in `is_aligned` are equal, but not to numba."""
    return from_dtype(dtype)


def _array_type(dtype: np.dtype[Any], dimensions: int, layout: str, is_writable: bool) -> Any:
    return types.Array(_element_type(dtype, dtype.isalignedstruct), dimensions, layout, readonly=not is_writable)


def type_of(value: Any, otherwise: Callable[[Any], Any]) -> Any:
    if type(value) is np.ndarray and value.flags.c_contiguous:
        return _array_type(value.dtype, value.ndim, "C", value.flags.writeable)
    if isinstance(value, tuple):
        return types.BaseTuple.from_types([type_of(each, otherwise) for each in value], type(value))
    return otherwise(value)


def types_of(annotation: Any) -> list[Any]:
    """The types that an annotation stands for; none if it is too vague."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        dtype, *traits = parts[1:]
        dimensions = max([1, *(_DIMENSIONS.get(trait, 1) for trait in traits)])
        return [_array_type(np.dtype(dtype), dimensions, "A" if "strided" in traits else "C", True)]
    if origin in (Union, type(int | float)):
        return [each for part in parts for each in types_of(part)]
    if origin is tuple:
        return [types.BaseTuple.from_types(each) for each in itertools.product(*map(types_of, parts))]
    if hasattr(annotation, "_fields"):
        return [types.BaseTuple.from_types(each, annotation) for each in declared(annotation)]
    return [_SCALARS[annotation]] if annotation in _SCALARS else []


@functools.cache
def declared(owner: Callable[..., Any]) -> list[Signature]:
    """None if an annotation is vague or malformed. That fails a test, and only costs a user the wait."""
    try:
        return list(itertools.product(*map(types_of, annotations_of(owner).values())))
    except (NameError, TypeError, NumbaError):
        return []


def fits(given: Any, wanted: Any) -> bool:
    """Whether code compiled for the type `wanted` can take a value of the type `given`."""
    if isinstance(given, types.Array) and isinstance(wanted, types.Array):
        return _writable(given).copy(layout="A" if wanted.layout == "A" else given.layout) == wanted
    if isinstance(given, types.BaseTuple) and isinstance(wanted, types.BaseTuple):
        return _class_of(given) is _class_of(wanted) and len(given) == len(wanted) and all(map(fits, given, wanted))
    return given == wanted or isinstance(given, _WIDENED.get(wanted, ()))


def to_compile(function: Callable[..., Any], given: Signature) -> Signature:
    """The signature whose code serves a call."""
    if given in declared(function):
        return given
    for signature in declared(function):
        if all(map(fits, given, signature)):
            return signature
    UNDECLARED_CALLS.append((function, given))
    return tuple(map(_writable, given))


def _class_of(kind: Any) -> type | None:
    return getattr(kind, "instance_class", None)


def _writable(kind: Any) -> Any:
    if isinstance(kind, types.BaseTuple):
        return types.BaseTuple.from_types([_writable(each) for each in kind], _class_of(kind))
    return kind.copy(readonly=False) if isinstance(kind, types.Array) else kind
