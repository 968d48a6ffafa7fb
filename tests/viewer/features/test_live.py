import time

import pytest

from glviewer.core import TraceError, load
from glviewer.core.formats.go import spec
from glviewer.viewer.features.latency.panel import TaskLatencyPanel
from glviewer.viewer.features.live import refresher
from glviewer.viewer.features.live.following import Following
from tests.core.formats.ghc import logs
from tests.core.formats.go.builder import Generation, header, running
from tests.cycles import assert_freed, no_collector, watch

SECOND = 10**9


def generation(number):
    start = (number - 1) * SECOND
    task = (start + 10, spec.TASK_BEGIN, number, 0, "order", 0), (start + 1000, spec.TASK_END, number, 0)
    made = Generation(number, start, start + SECOND)
    made.thread(7, *running(start, 0, 1, 7), *task, (start + SECOND, spec.HEAP_ALLOC, number))
    return b"".join(made.parts())


class Live:
    """A window on a file to which a test adds generations."""

    def __init__(self, driver, path, keep, opening):
        self.driver, self.path, self.count = driver, path, 1
        path.write_bytes(opening)
        driver.app.follow(path, keep, driver.window)
        self.until(lambda: driver.context)

    def until(self, condition):
        deadline = time.monotonic() + 280
        while not condition():
            assert time.monotonic() < deadline and not self.driver.window.error
            if self.driver.app.jobs.deliver(wait=0.02):
                self.driver.app.session.redraw()
            self.driver.app.step(paint=False)
        self.driver.app.settle()

    def grow(self, count=1, shows=True):
        with open(self.path, "ab") as file:
            file.writelines(generation(self.count + 1 + each) for each in range(count))
        self.count += count
        self.until(lambda: self.driver.state["live"]["held"]["end_ns"] == self.count * SECOND)
        self.until(lambda: not shows or self.extent[1] == self.count * SECOND)

    @property
    def extent(self):
        return self.driver.context.trace.start, self.driver.context.trace.end


@pytest.fixture
def live(drive, tmp_path):
    return Live(drive(None), tmp_path / "growing.trace", 5 * SECOND, header(26) + generation(1))


def test_the_view_follows_until_it_is_moved_and_a_key_resumes(live):
    driver = live.driver
    driver.do("latency task", "panel findings", "pin g1")
    live.grow(7)
    assert (live.extent, driver.view) == ((3 * SECOND, 8 * SECOND), (7 * SECOND, 8 * SECOND))
    assert driver.window.panels.get(TaskLatencyPanel).found.latest.table.column("count").values.tolist() == [5]
    driver.press("a")
    view = driver.view
    live.grow()
    assert driver.view == view and not driver.state["live"]["following"]
    driver.press("space")
    live.grow()
    assert driver.view == (9 * SECOND, 10 * SECOND)
    assert driver.context.saved_state()["timeline"]["pins"] == ["g1"]


def test_each_picture_is_freed_by_the_next_ones_without_the_collector(live):
    live.driver.do("latency task", "panel findings", "filter id > 0")
    live.grow()
    with no_collector():
        live.grow()
        references = watch(live.driver.context.trace)
        for _ in range(3):
            live.grow()
        assert_freed(references)


def test_what_is_being_looked_at_is_not_dropped(live, tmp_path):
    live.grow(4)
    live.driver.do("view 200ms 300ms")
    live.grow(3, shows=False)
    assert live.extent == (0, 5 * SECOND)
    live.driver.do(f"save {tmp_path / 'seen.trace'}", "live on")
    live.until(lambda: live.extent == (3 * SECOND, 8 * SECOND))
    assert load(tmp_path / "seen.trace").tasks.id.tolist() == [1, 2, 3, 4, 5]


def test_an_explanation_stays_even_if_a_picture_was_waiting(live):
    driver = live.driver
    live.grow(2)
    driver.send("add_mouse_button_event", 2, True)
    shown, waiting = driver.context, driver.context.extension(Following).refresher
    live.grow(shows=False)
    live.until(lambda: waiting.document is not shown.document)
    driver.do("explain task2")
    driver.send("add_mouse_button_event", 2, False)
    live.grow(shows=False)
    assert driver.context is shown and waiting.is_frozen
    driver.do("live on")
    live.until(lambda: live.extent[1] == 5 * SECOND)


def test_a_fast_stream_shows_its_newest_part_and_pausing_or_saving_gives_all(live, monkeypatch, tmp_path):
    monkeypatch.setattr(refresher, "FEWEST_LIVE_BYTES", 1)
    monkeypatch.setattr(refresher, "_SECONDS_FOR_A_PICTURE", 0)
    live.grow()
    live.grow(4)
    assert live.extent == (5 * SECOND, 6 * SECOND) and "newest 1.00 s" in live.driver.window.panels.notice
    live.driver.do("annotate 5500ms here")
    for name in ("all.catz", "all.trace"):
        live.driver.do(f"save {tmp_path / name}")
        assert load(tmp_path / name).duration == 5 * SECOND
    assert b"here" in load(tmp_path / "all.catz").saved_in.work
    with pytest.raises(TraceError, match="being read"):
        live.driver.do(f"save {live.path}")
    live.driver.do("live off")
    live.until(lambda: live.extent == (SECOND, 6 * SECOND))


def test_two_windows_share_the_stream_and_the_last_stops_it(live):
    driver, first, follower = live.driver, live.driver.window, live.driver.context.document.live.follower
    driver.do("window new")
    live.grow()
    assert first.context.document is driver.context.document and first is not driver.window
    first.close()
    live.grow()
    assert not follower.stopped.is_set()
    driver.do("window close")
    assert follower.stopped.is_set()


def test_an_eventlog_tells_how_to_flush(drive, tmp_path, capsys):
    live = Live(drive(None), tmp_path / "run.eventlog", SECOND, logs.WORKERS.read_bytes())
    live.until(lambda: live.driver.state["live"]["ended"] and live.extent[1] == load(logs.WORKERS).end)
    assert "--eventlog-flush-interval" in capsys.readouterr().err


def test_a_trace_that_is_not_live(drive, tmp_path):
    driver = drive()
    driver.press("space")
    assert (driver.state["live"], driver.state["error"]) == (None, None)
    driver.do(f"file live {tmp_path / 'absent'}")
    assert "absent: No such file" in driver.state["error"]
