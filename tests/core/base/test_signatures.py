"""Kernels are compiled from their annotations."""

import importlib
import pkgutil
import subprocess
import sys
from typing import Annotated, NamedTuple

import numpy as np
import pytest

from glviewer.core.base.arrays import Array, Int32, Int64, record_type
from glviewer.core.base.jit import KERNELS, Kernel
from glviewer.core.base.jit.signatures import UNDECLARED_CALLS, declared
from tests.declarations import advice, vague_parts

POINT = record_type(x="i4", y="i8")

LIST_KERNELS = """
import sys
from glviewer.core.base.jit.building import all_kernels

for each in all_kernels():
    print(each.__module__, each.__name__)
print(*{"imgui_bundle", "glfw", "moderngl"} & set(sys.modules))
"""


class Pair(NamedTuple):
    values: Int64
    scale: int


def scaled_sum(pair: Pair, extra: float) -> float:
    total = extra
    for value in pair.values:
        total += value * pair.scale
    return total


def wrongly_declared(pair: Pair, points: Array, table: Int32) -> int:
    return pair.values[0] + points[0].y + table[0, 0]


def all_modules():
    for name in ("glviewer.core", "glviewer.viewer"):
        found = pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}.")
        yield from (importlib.import_module(each.name) for each in found if not each.name.endswith("__main__"))


def test_every_kernel_declares_its_types_and_is_found_by_the_builder():
    assert list(all_modules())
    kernels = [each.py_func for each in KERNELS if each.__module__.startswith("glviewer.")]
    vague = [line for each in kernels for line in vague_parts(each)]
    assert not vague, "\n".join(["core/base/jit/signatures.py lists the types that a kernel may declare.", *vague])
    found = subprocess.run([sys.executable, "-c", LIST_KERNELS], capture_output=True, text=True, check=True).stdout
    missed = {f"{each.__module__} {each.__name__}" for each in kernels} - set(found.splitlines())
    assert not missed, "`glviewer compile` finds only functions of a module that are written under `@kernel`."
    assert not found.splitlines()[-1], "A wheel is built where these cannot load: move the kernel to a plainer module."


def test_read_only_and_mapped_arrays_and_narrow_numbers_share_one_build(tmp_path):
    compiled, values = Kernel(scaled_sum), np.arange(5)
    values.tofile(tmp_path / "column")
    for column in (np.frombuffer(values.tobytes(), np.int64), np.memmap(tmp_path / "column", np.int64, "r"), values):
        for scale, extra in ((np.int32(-2), 1), (-2, 1.0), (np.int8(-2), np.float32(1))):
            assert compiled(Pair(column, scale), extra) == -19
    assert compiled.signatures == declared(scaled_sum)
    assert not UNDECLARED_CALLS


def test_a_call_with_undeclared_types_works_and_the_tests_say_what_to_write():
    pair, points = Pair(np.arange(1, 9)[::2], 1), np.array([(2, 30)], POINT)
    assert Kernel(wrongly_declared)(pair, points, np.full((2, 2), 400, np.int32)) == 431
    assert [line.partition(": in ")[2] for line in advice(UNDECLARED_CALLS).splitlines()[1:]] == [
        'Pair, write  values: Annotated[Int64, "strided"]',
        "wrongly_declared, write  points: Annotated[Array, POINT]",
        'wrongly_declared, write  table: Annotated[Int32, "2D"]',
    ]


@pytest.mark.parametrize("annotation", [Array, str, "NoSuchName", Annotated[Array, "wide"], tuple[Int64, ...]])
def test_a_vague_or_malformed_annotation_is_named_and_raises_nothing(annotation):
    def function(good: Int32 | Int64, bad: annotation): ...

    assert declared(function) == []
    (line,) = vague_parts(function)
    assert "function" in line and ("`bad`" in line or "NoSuchName" in line)
