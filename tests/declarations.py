"""Says which annotations to write, when a kernel declares no types or is called with others."""

import sys
from pathlib import Path

import numpy as np
from numba import NumbaError, types

from glviewer.core.base import arrays
from glviewer.core.base.jit.signatures import annotations_of, fits, types_of


def vague_parts(owner):
    """A line for each parameter or field that no signature can be made of."""
    where = f"{owner.__module__}.{owner.__name__}"
    try:
        annotations = annotations_of(owner)
    except NameError as error:
        yield f"{where}: {error}"
        return
    for name, annotation in annotations.items():
        if hasattr(annotation, "_fields"):
            yield from vague_parts(annotation)
        elif not _types_if_sound(annotation):
            yield f"{where}: `{name}` needs an exact type, not {annotation}"


def _types_if_sound(annotation):
    try:
        return types_of(annotation)
    except (TypeError, NumbaError):
        return []


def misfits(owner, given):
    """(function or NamedTuple, name, type) for each parameter or field whose annotation does not take its value."""
    for (name, annotation), kind in zip(annotations_of(owner).items(), given, strict=True):
        if any(fits(kind, wanted) for wanted in _types_if_sound(annotation)):
            continue
        if getattr(kind, "instance_class", None) is annotation and isinstance(kind, types.BaseNamedTuple):
            yield from misfits(annotation, kind)
        else:
            yield owner, name, kind


def _name_of_record(kind, module):
    modules = [module, *(each for name, each in sorted(sys.modules.items()) if name.startswith("glviewer."))]
    values = (item for each in modules for item in vars(each).items() if isinstance(item[1], np.dtype))
    return next((name for name, dtype in values if dtype == kind.dtype), "A_DTYPE_CONSTANT")


def spelled(kind, module):
    if isinstance(kind, types.BaseNamedTuple):
        return kind.instance_class.__name__
    if isinstance(kind, types.BaseTuple):
        return f"tuple[{', '.join(spelled(each, module) for each in kind)}]"
    if not isinstance(kind, types.Array):
        scalars = (each.__name__ for each in (bool, int, float) if fits(kind, types_of(each)[0]))
        return next(scalars, f"<no kernel takes {kind}>")
    plain = (name for name, each in vars(arrays).items() if name.istitle() or name.startswith("UInt"))
    column = types.Array(kind.dtype, 1, "C")
    name = next((name for name in plain if types_of(getattr(arrays, name)) == [column]), None)
    parts = [name] if name else ["Array", _name_of_record(kind.dtype, module)]
    parts += [f'"{kind.ndim}D"'] * (kind.ndim > 1) + ['"strided"'] * (kind.layout != "C")
    return f"Annotated[{', '.join(parts)}]" if len(parts) > 1 else name


def advice(calls):
    lines = {}
    for function, given in calls:
        for owner, name, kind in misfits(function, given):
            module = sys.modules[owner.__module__]
            lines[f"{Path(module.__file__)}: in {owner.__name__}, write  {name}: {spelled(kind, module)}"] = None
    return "\n".join(["A kernel got types that it does not declare. Convert the value, or:", *lines])
