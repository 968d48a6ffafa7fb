"""The cache of compiled code."""

import os
import types

import pytest

from glviewer.core.base.jit.folders import cache_folder, folder_name

SOURCE = """
import enum, typing, numpy as np
LIMIT, TABLE, UNUSED = 1, np.array([10, 20]), 100
class Colour(enum.IntEnum):
    RED = 30
class Inner(typing.NamedTuple):
    first: int
    second: int
class Outer(typing.NamedTuple):
    inner: Inner
def kernel(outer: Outer):
    return later(outer.inner.first) + spec.SIZE + Colour.RED
def later(value):
    return value * 2 + LIMIT + TABLE[0]
"""


def folder_for(source, size=7):
    spec = types.ModuleType("glviewer.spec")
    spec.SIZE = size
    space = {"__name__": "made_up", "spec": spec}
    exec(source, space)
    return cache_folder(folder_name(space["kernel"], {}))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= 1,", "= 2,"),
        ("20]", "21]"),
        ("30", "31"),
        ("* 2", "* 3"),
        ("first: int\n    second", "second: int\n    first"),
    ],
)
def test_an_edit_to_what_a_kernel_uses_changes_its_folder(old, new):
    assert folder_for(SOURCE.replace(old, new)) != folder_for(SOURCE)


def test_a_constant_of_another_module_counts_and_an_unused_one_does_not():
    assert folder_for(SOURCE, size=8) != folder_for(SOURCE) == folder_for("\n" + SOURCE.replace("100", "101"))


def test_only_old_versions_of_the_same_kernel_are_dropped(monkeypatch, tmp_path):
    monkeypatch.setenv("GLVIEWER_CACHE", str(tmp_path))
    old = [folder_for(SOURCE), tmp_path / "kernels" / "made_up.other-0"]
    for folder in old:
        folder.mkdir(parents=True)
        os.utime(folder, (0, 0))
    folder_for(SOURCE, size=8)
    assert [folder.exists() for folder in old] == [False, True]
