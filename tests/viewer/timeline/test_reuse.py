"""What a frame keeps from the one before, and what it leaves out where frames are slow."""

import random
import sys

import numpy as np
import pytest

from glviewer.core.base.jit import KERNELS
from glviewer.viewer.render.pace import Pace
from glviewer.viewer.timeline.paint.reuse import Reuse
from tests.support import DEMO, TRACES

# The pointer stays clear of the dock's splitter at either scale: that lights up after a delay in real time.
OF_GROUPS = (
    "view 42ms 44ms; pointer 700 400; collapse task:checkout off; collapse backgroundRead off; "
    "filter-mode highlight; filter category = lock; filter; group off; stacks on; overlays on; magnifier on; "
    "pointer 540 420; set theme light; pin g42; row stacks g42; select g42 43ms; hide-idle on; scroll bottom; "
    "set span_labels off; set scale 1.5; group on"
)
OF_ROWS = (
    "pin p1; pin g1; unpin; compact; stacks; overlays; hide-idle; sort cpu; sort id; scroll bottom; scroll top; "
    "collapse processors; collapse tasks; view 20ms 21ms; fit; findings; panel findings off; set theme light; "
    "set theme dark; set scale 1.5; set scale 1; set labels off; set labels on; set plots off; set plots on; "
    "filter id < 9; filter; explain task 3; rows all; move p0 after p2"
)


def kernels_called(monkeypatch):
    """Gives the list that their names are added to."""
    names = []
    for each in KERNELS:
        for module in [module for name, module in sys.modules.items() if name.startswith("glviewer.")]:
            if vars(module).get(each.__name__) is each:
                monkeypatch.setattr(
                    module, each.__name__, lambda *args, it=each: names.append(it.__name__) or it(*args)
                )
    return names


@pytest.mark.parametrize("trace", [DEMO, TRACES / "workers.eventlog"], ids=["go", "ghc"])
@pytest.mark.parametrize("lines", ["overlays on", "group off; stacks on; overlays on; magnifier on"])
def test_a_frame_with_the_same_view_calls_no_kernel(drive, monkeypatch, trace, lines):
    driver = drive(trace, grouped=True)
    driver.do(*lines.split("; "), "pointer 700 400")
    before, called = driver.picture(), kernels_called(monkeypatch)
    assert np.array_equal(driver.picture(), before)
    assert set(called) <= {"_read_one"}  # That only looks up one span.
    driver.timeline.camera.go(driver.timeline.camera.view.resized(1e7, 0.5), animate=False)
    driver.picture()
    assert "_detail" in called


@pytest.mark.parametrize("grouped", [True, False], ids=["groups", "rows"])
def test_nothing_kept_is_stale(drive, grouped):
    driver, twice = drive(grouped=grouped), OF_ROWS.split("; ") * 2
    while driver.app.jobs.running:
        driver.app.jobs.deliver(wait=0.1)
    for line in OF_GROUPS.split("; ") if grouped else random.Random(4).sample(twice, len(twice)):
        driver.do(line)
        with_kept, driver.window.timeline.painter.reuse = driver.picture(), Reuse()
        assert np.array_equal(driver.picture(), with_kept), line


def test_the_pace_follows_frame_times_and_does_not_waver():
    pace = Pace(is_quick=False)
    phases = (3, True), (12, True), (20, False), (12, False), ((3, 3, 3, 9), False), (5, True), ((5, 5, 80), True)
    for milliseconds, is_quick in phases:
        for each in np.resize(milliseconds, 40):
            pace.note(each / 1000)
        assert pace.is_quick == is_quick, milliseconds


@pytest.mark.parametrize("is_quick", [True, False])
def test_only_slow_frames_give_up_labels_and_hovering_on_the_move(drive, monkeypatch, is_quick):
    driver = drive(size=(1900, 1400))
    driver.window.canvas._pace.is_quick = is_quick
    driver.do("stacks on", "view 42.8ms 43.8ms", "scroll bottom", "goto g42", "pointer 700 600")
    labels, painter = [], driver.window.timeline.painter
    monkeypatch.setattr("glviewer.viewer.timeline.paint.labels._MOST_LABELS", 5)
    monkeypatch.setattr(painter.span_fitter, "fit", lambda subject, width: labels.append(subject) or "x")
    driver.timeline.camera.go(driver.timeline.camera.view.panned(0.01), animate=False)
    driver.window.frame()
    assert (len(labels) > 20, driver.timeline.hover is not None) == (is_quick, is_quick)
