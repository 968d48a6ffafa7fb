import gc
import threading
import time
import weakref

import pytest

from glviewer.core import TraceError, load
from glviewer.core.formats.go import spec
from glviewer.viewer.features.findings import search
from glviewer.viewer.features.latency.panel import TaskLatencyPanel
from glviewer.viewer.features.live.following import Following
from glviewer.viewer.timeline.opening import document_of
from glviewer.viewer.timeline.state.hit import Hit
from tests.core.capture.test_following import second_of_log
from tests.core.formats.ghc import logs
from tests.core.formats.go.builder import Generation, header, running
from tests.cycles import assert_freed, no_collector, watch
from tests.support import DEMO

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
        deadline = time.monotonic() + 120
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
    live.grow(shows=False)
    assert driver.view == view and not driver.state["live"]["following"]
    driver.press("space")
    live.grow()
    assert driver.view == (9 * SECOND, 10 * SECOND)
    assert driver.context.saved_state()["timeline"]["pins"] == ["g1"]


def test_a_slow_search_for_findings_neither_holds_up_pictures_nor_is_thrown_away(live, monkeypatch):
    may_end, find = threading.Event(), search._find

    def slowly(trace, progress):
        may_end.wait(60)
        return find(trace, progress)

    monkeypatch.setattr(search, "_find", slowly)
    monkeypatch.setattr(search.Findings, "is_unasked", False)
    findings = live.driver.context.extension(search.Findings)
    findings.start(awaited=False)
    live.grow()
    live.grow()
    assert findings.verdict is None
    may_end.set()
    live.until(lambda: findings.verdict)


def test_each_picture_is_freed_by_the_next_ones_without_the_collector(live):
    live.driver.do("latency task", "panel findings", "filter id > 0")
    live.grow()
    with no_collector():
        live.grow()
        references = watch(live.driver.context.trace)
        for _ in range(3):
            live.grow()
        assert_freed(references)


@pytest.mark.parametrize("pause", ["view 200ms 300ms", "live off", "view 0 5s"])
def test_a_paused_picture_stays(live, tmp_path, pause):
    live.grow(4)
    live.driver.do(pause)
    live.grow(3, shows=False)
    assert live.extent == (0, 5 * SECOND)
    live.driver.do(f"save {tmp_path / 'seen.trace'}", "live on")
    live.until(lambda: live.extent == (3 * SECOND, 8 * SECOND))
    assert load(tmp_path / "seen.trace").tasks.id.tolist() == [1, 2, 3, 4, 5]


def texts_in(driver):
    return [note["text"] for note in driver.do("notes")]


@pytest.mark.parametrize("pauses", [True, False])
def test_a_note_keeps_what_it_is_about(live, tmp_path, pauses):
    driver = live.driver
    live.grow(4)
    driver.do(*["live off"] * pauses, "annotate span g1 1500ms slow")
    live.grow(20, shows=not pauses)
    driver.do("live on")
    live.grow()
    assert texts_in(driver) == ["slow"] and driver.state["live"]["held"]["start_ns"] == 21 * SECOND
    driver.do(f"save {tmp_path / 'kept.catz'}")
    assert {2, 26} <= set(load(tmp_path / "kept.catz").tasks.id.tolist()) - set(range(7, 22))
    assert len(load(tmp_path / "kept.catz").tasks.id) <= 10
    live.grow()
    driver.do("note delete 1", f"save {tmp_path / 'kept.catz'}")
    live.grow()
    assert live.extent == (23 * SECOND, 28 * SECOND)


def test_a_note_that_is_being_typed_keeps_its_picture(live):
    live.grow(2)
    live.driver.do("annotate")
    live.grow(9, shows=False)
    live.driver.type("typed")
    live.driver.press("enter")
    live.grow()
    assert texts_in(live.driver) == ["typed"]


def test_a_paused_window_keeps_its_view_while_another_follows(live):
    live.grow(2)
    live.driver.do("window new", "view 1200ms 1300ms")
    live.grow(9)
    assert 2 in live.driver.context.trace.tasks.id and live.driver.view == (1_200_000_000, 1_300_000_000)


def test_notes_on_an_eventlog_outlast_its_blocks_and_a_restart(drive, tmp_path):
    opening = logs.header() + b"".join(map(second_of_log, range(3)))
    live = Live(drive(None), tmp_path / "run.eventlog", 3 * SECOND, opening)
    live.until(lambda: live.extent[1] == 3 * SECOND)
    live.driver.do("annotate span t3 1000000005ns here")
    for numbers in (range(3, 20), range(20, 30)):
        with open(live.path, "ab") as file:
            file.writelines(map(second_of_log, numbers))
        live.until(lambda end=numbers.stop * SECOND: live.extent[1] == end)
    trace = live.driver.context.trace
    assert texts_in(live.driver) == ["here"] and trace.row_title(trace.find_row("t3")) == "t3 w3"
    assert trace.facts["flush_ns"] == 0 and trace.find_row("t12") < 0
    ((since, until),) = ((each.start, each.end) for each in trace.warnings)
    assert 1.25 * SECOND <= since <= 2 * SECOND and until // SECOND == 26
    live.driver.do(f"save {tmp_path / 'kept.catz'}")
    assert load(tmp_path / "kept.catz").start == trace.start
    live.path.write_bytes(logs.header() + second_of_log(0))
    live.until(lambda: "started again" in (live.driver.state["live"]["problem"] or ""))
    assert texts_in(live.driver) == ["here"]
    live.driver.do("note delete 1")
    live.until(lambda: live.extent[1] == SECOND)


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
    assert driver.context is shown
    driver.do("live on")
    live.until(lambda: live.extent[1] == 5 * SECOND)


def test_the_picture_and_what_is_saved_have_all_that_is_held(live, tmp_path):
    live.grow()
    live.grow(4)
    assert live.extent == (SECOND, 6 * SECOND) and not live.driver.window.panels.notice
    live.driver.do("annotate 5500ms here")
    for name in ("all.catz", "all.trace"):
        live.driver.do(f"save {tmp_path / name}")
        assert load(tmp_path / name).duration == 5 * SECOND
    assert b"here" in load(tmp_path / "all.catz").saved_in.work
    with pytest.raises(TraceError, match="being read"):
        live.driver.do(f"save {live.path}")


def test_two_windows_share_the_stream_and_the_last_stops_it(live):
    driver, first, follower = live.driver, live.driver.window, live.driver.context.document.live.follower
    driver.do("window new")
    live.grow()
    assert first.context.document is driver.context.document and first is not driver.window
    first.close()
    driver.do("live on")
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


def test_a_window_keeps_its_timeline_and_panels_and_nothing_of_the_earlier_trace(drive):
    driver = drive(DEMO, grouped=True)
    context, window = driver.context, driver.window
    span = next(each for each in context.trace.spans_in(context.trace.lanes_of(context.trace.find_row("g1"))[0])[3:])
    context.timeline.select(Hit.of_span(context.trace, span))
    driver.do("similar", "explain", "locks on", "filter state = running", "findings 1")
    for name in context.panels._makers:
        driver.do(f"panel {name} on")
        driver.picture()
        driver.do(f"panel {name} off")  # One that is not drawn again must let go too.
    parts, earlier = [context.timeline, *context.extensions, *context.panels.made], weakref.ref(context.trace)

    window.replace_trace(document_of(DEMO, load(DEMO)))
    driver.app.settle()
    assert driver.context is context and [context.timeline, *context.extensions, *context.panels.made] == parts
    gc.collect()
    assert earlier() is None
    for name in context.panels._makers:
        driver.do(f"panel {name} on")
        driver.picture()
    assert not window.error and not context.panels.failures
