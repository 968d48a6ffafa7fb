import os
import threading
import time
import weakref

import pytest

from glviewer.core import TraceError, load
from glviewer.core.draw.row_order import sorted_rows
from glviewer.core.formats import previews
from glviewer.core.model.storage import budget
from glviewer.viewer.features.explain.explainer import Explainer
from glviewer.viewer.shell import remote
from glviewer.viewer.timeline import opening
from tests.support import DEMO, TRACES, cached_load, glviewer


class Gate:
    """Lets the loader hand over one document at a time."""

    def __init__(self, driver, monkeypatch, path):
        self._driver, self._passes, make = driver, threading.Semaphore(0), opening.document_of
        monkeypatch.setattr(opening, "document_of", lambda *given: self._passes.acquire() and make(*given))
        monkeypatch.setattr(previews, "FIRST_BYTES", os.path.getsize(path) // 12)
        monkeypatch.setattr("glviewer.core.formats.go.merge.CHUNK_EVENTS", 500)
        driver.app.loads_in_parts = True
        self._loading = driver.app.open(path, driver.window).loading

    def let_through(self):
        before, deadline = self._loading.document, time.monotonic() + 280
        self._passes.release()
        while self._loading.document is before and not self._loading.is_over and time.monotonic() < deadline:
            self._driver.app.jobs.deliver(wait=0.05)
        self._driver.window.redraw()
        self._driver.app.settle()

    def finish(self):
        while not self._loading.is_over:
            self.let_through()
        self._passes.release(10)


@pytest.fixture
def loading(drive, monkeypatch):
    """A window that shows the first part of the demo."""
    driver = drive(None)
    driver.gate = Gate(driver, monkeypatch, DEMO)
    driver.gate.let_through()
    yield driver
    driver.gate.finish()


def test_the_trace_fills_in_and_all_that_the_user_did_stays(loading, demo):
    first, trace = loading.state, loading.context.trace
    assert 0 < first["loaded"] < 0.3 and first["trace"]["end_ns"] < demo.end / 2
    assert first["view"]["end_ns"] == pytest.approx(demo.end, rel=0.02)
    middle, row = trace.end // 2, trace.row_name(trace.owner_of(len(trace.spans) // 2))
    loading.do(f"view {middle // 2} {middle}", f"pin {row}", "sort cpu", "panel functions", f"annotate {middle} early")
    loading.click(*loading.place_of(row, middle * 3 // 4))
    before, earlier, part = loading.state, weakref.ref(trace), loading.context.document.coverage
    assert before["selection"]["spans"] and part in loading.window.panels.notice
    del trace
    for step in (loading.gate.let_through, loading.gate.finish):
        step()
        after = loading.state
        assert after["loaded"] > before["loaded"]
        for key in ("view", "panels", "error", "selection"):
            assert after[key] == before[key]
        assert loading.context.saved_state()["timeline"]["pins"] == [row]
        assert [note["text"] for note in loading.context.saved_state()["annotations"]] == ["early"]
    assert (after["loaded"], after["trace"]) == (1, {"start_ns": 0, "end_ns": demo.end})
    assert not loading.window.panels.notice and earlier() is None
    assert any(each.has_unsaved_work() for each in loading.window.extensions)
    order = loading.timeline.rows.order.tolist()
    assert order == sorted_rows(demo, "cpu").tolist()
    loading.do("undo")
    assert loading.state["view"] == first["view"]


def test_a_filter_and_its_typing_go_on(loading, drive):
    loading.do("filter state = running")
    loading.do("filter-edit")
    loading.type(" and duration")
    loading.gate.finish()
    loading.type(" > 1ms")
    loading.press("enter")
    assert loading.context.saved_state()["filter"]["source"] == "state = running and duration > 1ms"
    assert len(loading.timeline.scope.spans) == len(cached_load(DEMO).spans.start[:])


def test_an_explanation_and_the_groups_stay(loading):
    loading.do("group on", "explain g1 1ms 5ms")
    before, subject = loading.state, loading.context.extension(Explainer).explanation.subject
    loading.gate.finish()
    explainer = loading.context.extension(Explainer)
    assert explainer.is_shown and explainer.explanation.subject.duration == subject.duration
    assert [loading.state[key] for key in ("view", "panels", "group")] == [before["view"], before["panels"], True]


def test_a_drag_ends_before_the_trace_is_replaced_in_every_window(loading):
    first = loading.window
    loading.do("window new")
    loading.move(600, 400)
    loading.send("add_mouse_button_event", 0, True)
    loading.gate.finish()
    assert loading.state["loaded"] < 1 == first.run("state")["loaded"]
    loading.send("add_mouse_button_event", 0, False)
    assert loading.context.document is first.context.document


def test_a_part_is_saved_only_once_loading_is_stopped_and_says_so(loading, tmp_path):
    with pytest.raises(TraceError, match="still loading"):
        loading.do(f"save {tmp_path / 'part.catz'}")
    loading.press("escape")
    loading.do(f"save {tmp_path / 'part.catz'}")
    assert not loading.window.loading and loading.state["loaded"] < 1
    assert "only the first" in load(tmp_path / "part.catz").warnings[0].text


def test_a_script_gets_answers_meanwhile_and_its_files_cover_everything(loading, tmp_path, demo):
    server = remote._Server(loading.app)
    loading.app.after_step.append(server.advance)
    requests = [remote._Request(line, None, str(tmp_path)) for line in ("save all.catz", "wait", "state")]
    for request in requests:
        server._enqueue(request)
    for _ in range(2):
        loading.app.settle()
    assert [each.answered.is_set() for each in requests] == [False, False, True]
    loading.gate.finish()
    while not requests[1].answered.is_set():
        loading.app.settle()
    assert load(tmp_path / "all.catz").end == demo.end


def test_the_picture_is_the_same_from_files_and_after_reopening(drive, monkeypatch, request):
    expected = drive(grouped=True).picture()
    folder = request.getfixturevalue("on_disk")
    monkeypatch.setattr("glviewer.viewer.timeline.state.bands._SPANS_WORTH_KEEPING", 0)
    assert (drive(grouped=True).picture() == expected).all()
    written = set(folder.glob("*.columns"))
    assert (drive(grouped=True).picture() == expected).all()
    # No part is made twice. A further band may be: until the findings' banner comes, one more group is in view.
    parts = [path.name.split(".")[1] for path in folder.glob("*.columns")]
    assert written <= set(folder.glob("*.columns")) and len(parts) == len(set(parts))
    assert any(".band" in path.name for path in written)


def test_the_budget_is_a_setting_and_indexes_are_cleared_from_the_settings(drive, request):
    driver = drive(None)
    driver.do("set memory_mb 1")
    assert glviewer("summary", TRACES / "swarm.trace").status == 0
    assert budget.memory_budget() == 10**6
    folder = request.getfixturevalue("on_disk")
    assert os.listdir(folder)
    driver.do("settings")
    assert driver.do("index clear") == {"remaining_bytes": 0}
    assert not os.listdir(folder)
