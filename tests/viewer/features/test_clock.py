import pytest

from glviewer.core import TraceError
from glviewer.viewer.timeline.paint import axis
from tests.support import DEMO, TRACES, glviewer

GENERATIONS = TRACES / "generations.trace"  # from 12:24:23.657313954 UTC
NO_CLOCK = TRACES / "shop-go1.21.trace"


def test_the_axis_and_tooltips_tell_the_time_of_day(drive, monkeypatch):
    driver, labels, written = drive(GENERATIONS), [], axis.format_time_of_day
    monkeypatch.setattr(axis, "format_time_of_day", lambda *given: labels.append(written(*given)) or labels[-1])
    driver.do("axis utc", "select p0 20ms")
    assert {"12:24:23.660", "12:24:23.690"} <= set(labels)
    hit = driver.timeline.selection
    lines = dict(line for each in driver.context.extensions for line in each.tooltip(hit))
    microseconds = (657_313_954 + hit.extent(driver.context.trace)[0]) // 1000
    assert lines["Time of day"].replace(" ", "") == f"12:24:23.{microseconds}"


def test_going_to_a_line_of_a_log(drive):
    driver = drive(GENERATIONS)
    driver.do("view 0 1ms", "goto 2026-12-25T12:24:23.677313954Z")
    assert driver.view == (19_500_000, 20_500_000)
    driver.press("g")
    driver.type("12:24:23.687313954Z")
    driver.press("enter")
    assert driver.view == (29_500_000, 30_500_000)
    driver.do("goto 12:24:23Z")
    assert driver.view == (-500_000, 500_000)
    with pytest.raises(TraceError, match=r"runs from \S+:23.657 to \S+:23.694"):
        driver.do("goto 12:24:25Z")


def test_a_trace_without_a_clock_says_so(drive):
    driver = drive(NO_CLOCK)
    for line in ("axis clock", "goto 12:00:00", "window link clock"):
        with pytest.raises(TraceError, match="no wall clock"):
            driver.do(line)
    before = driver.picture()
    driver.do("set axis clock")
    assert (driver.picture() == before).all()


def test_linked_windows_align_by_the_clock(drive, tmp_path):
    assert glviewer("cut", GENERATIONS, tmp_path / "late.trace", "--from", "20ms").status == 0
    driver = drive(GENERATIONS)
    first = driver.window
    driver.do(f"file open {tmp_path / 'late.trace'}", "view 1ms 2ms", "window link clock")
    lead = driver.context.trace.wall_origin - first.trace.wall_origin
    assert 13_000_000 < lead < 14_000_000
    assert first.context.timeline.camera.view.start == 1_000_000 + lead
    first.run("view 0 3ms")
    driver.app.settle()
    assert driver.view == (-lead, 3_000_000 - lead)
    with pytest.raises(TraceError, match="no time in common"):
        driver.do("window link off", f"file open {DEMO}", "window link clock")
