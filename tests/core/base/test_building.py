"""Building kernels ahead of their first call, for this machine or for a wheel."""

import importlib
import sys

import pytest

from glviewer.core.base import jit
from glviewer.core.base.jit.building import build
from tests.support import glviewer

SOURCE = """
from glviewer.core.base.jit import kernel

@kernel
def twice(value: int) -> int:
    return 2 * value
"""


@pytest.fixture
def fresh_kernel(monkeypatch, tmp_path):
    """Gives the kernel as a new process would find it, with an empty cache."""
    (tmp_path / "made_up.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("GLVIEWER_CACHE", str(tmp_path / "cache"))

    def imported():
        sys.modules.pop("made_up", None)
        return importlib.import_module("made_up").twice

    monkeypatch.setattr("glviewer.viewer.cli.compile.all_kernels", lambda: [imported()])
    return imported


def test_compile_fills_the_cache_once(fresh_kernel):
    assert glviewer("compile").out.startswith("Built 1 of 1 kernels")
    assert glviewer("compile").out == "All 1 kernels are already built.\n"
    twice = fresh_kernel()
    assert twice(21) == 42
    assert not twice.stats.cache_misses


def test_code_for_any_processor_is_run_from_the_wheel_unless_it_is_damaged(fresh_kernel, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:  # As in setup.py.
        for name, value in {"GLVIEWER_CACHE": tmp_path, "NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}.items():
            patch.setenv(name, str(value))
        assert len(list(build([fresh_kernel()]))) == 1
    (shipped,) = (tmp_path / "kernels").iterdir()
    monkeypatch.setattr(jit, "wheel_folder", lambda name: shipped)
    twice = fresh_kernel()
    assert twice.is_built() and twice(4) == 8
    assert not twice.stats.cache_misses and not (tmp_path / "cache").exists()

    for file in shipped.glob("*.nbc"):
        file.write_bytes(file.read_bytes()[:100])
    assert fresh_kernel()(5) == 10


def test_compile_names_what_stops_it(fresh_kernel, tmp_path):
    assert glviewer("compile", "--jobs", 0)[::2] == (1, "glviewer: --jobs must be at least 1.\n")
    (tmp_path / "cache").write_text("a file")
    status, _, message = glviewer("compile")
    assert status == 1 and str(tmp_path / "cache") in message and "GLVIEWER_CACHE" in message
