"""Cut and mutated traces of both formats, with bounds checks on. For a longer run, see tests/fuzz.py."""

import functools
import random
from unittest import mock

import pytest

from glviewer.core import summary
from tests.fuzz import fuzz
from tests.support import TRACES

SMALL = [TRACES / f"{name}.trace" for name in ("second", "callbacks", "callbacks-go1.21", "coroutines")]
LARGE = [TRACES / f"{name}.trace" for name in ("generations", "shop-go1.21")]
SIZE = 800, 600


@functools.cache
def _driver():
    from tests.driver import Driver

    return Driver(size=SIZE)


def draw_and_hover(trace):
    """The fuzzer's check."""
    summary(trace)
    driver, chance = _driver(), random.Random(len(trace.spans))
    window = driver.app.new_window()
    with mock.patch("glviewer.viewer.timeline.opening.load_showing", return_value=trace):
        window.load(SMALL[0])
        driver.app.settle()
    assert not window.error, window.error
    row = trace.row_name(chance.randrange(len(trace.rows.id)))
    for command in ("fit", "stacks on", f"goto {row}", "zoom by 8"):
        window.run(command)
        for _ in range(2):
            window.move_pointer(chance.randrange(SIZE[0]), chance.randrange(SIZE[1]))
            window.frame(paint=False)
    window.frame()
    assert not window.error, window.error
    assert not window.panels.failures, window.panels.failures
    window.close(force=True)
    driver.app.step(paint=False)


def test_mutants_are_refused_or_sound():
    report = fuzz([*SMALL, *LARGE], 900)
    assert not report.failures, report.failures[0]
    assert report.loaded > 800


def test_mutants_can_be_drawn_and_hovered():
    report = fuzz([*SMALL, *LARGE], 36, seed=1, check="tests.core.formats.go.test_fuzz:draw_and_hover")
    assert not report.failures, report.failures[0]
    assert report.loaded > 30


@pytest.mark.parametrize("way", ["progressive", "index", "live"])
def test_mutants_are_sound_however_they_are_read(way):
    report = fuzz([TRACES / "generations.trace", TRACES / "second.trace"], 20, seed=2, way=way)
    assert not report.failures, report.failures[0]
    assert report.loaded > 10
