import json
import os
import shutil
import signal
import subprocess
import sys
import threading

import pytest

from glviewer.core import TraceError, load
from glviewer.core.formats.catz.origin import work_of
from glviewer.viewer.features.saving.saving import Saving
from glviewer.viewer.platform.folders import config_folder, state_folder
from glviewer.viewer.session.recent import recent_files
from tests.core.formats.catz.archives import members_of, write_members
from tests.support import DEMO, ROOT, TRACES, glviewer

FIXTURE = TRACES / "version1-go.catz"
CRASH = """
import os, sys
from tests.driver import Driver
Driver(sys.argv[1]).do("annotate 1ms precious", "pin p1")
os.kill(os.getpid(), 9)
"""


@pytest.fixture
def catz(tmp_path):
    return shutil.copy(FIXTURE, tmp_path / "t.catz")


def title_of(driver):
    titles = []
    driver.window.surface.set_title = titles.append
    driver.window.frame()
    return titles[-1]


def saved_texts(path):
    return [note["text"] for note in work_of(load(path))["annotations"]]


def recovery_files():
    return list(state_folder().glob("recovery/*"))


def test_work_survives_closing(drive, tmp_path):
    driver = drive()
    driver.do(
        "annotate 20ms é", "annotate span g1 10ms waits", "pin g1", "move p0 after p2", "zero 5ms", "view 8ms 30ms"
    )
    driver.do("map customer=text", "filter duration > 1us", "filter-save long")
    (config_folder() / "filters.toml").unlink()  # A colleague does not have it.
    driver.do("scroll 1", f"save {tmp_path / 'my work.catz'}")
    assert title_of(driver) == "my work.catz — glviewer"
    again = drive(tmp_path / "my work.catz")
    assert again.do("notes") == driver.do("notes")
    assert again.context.saved_state() == driver.context.saved_state()
    assert title_of(again) == "my work.catz — glviewer"
    assert again.do("filter-state") == driver.do("filter-state")
    left_of_scrollbar = slice(int(driver.timeline.areas.rows.right))
    assert (again.picture()[:, left_of_scrollbar] == driver.picture()[:, left_of_scrollbar]).all()


def test_the_work_in_a_version_1_file_is_restored_forever(drive):
    driver = drive(FIXTURE)
    assert [(note["text"], note.get("row")) for note in driver.do("notes")] == [
        ("a time, über 100%", None),
        ("a span", "g1"),
        ("a range", None),
    ]
    state = driver.context.saved_state()["timeline"]
    assert (state["pins"], state["zero_ns"], state["order"]["p"]) == (["g1"], 2_000_000, [1, 2, 0, 3])
    assert (driver.view, driver.window.error) == ((500_000, 9_000_000), None)


def test_the_title_shows_work_but_not_looking_around(drive, catz):
    driver = drive(catz)
    driver.do("view 1ms 2ms", "scroll 1", "goto g9", "window new", "window close")
    assert (title_of(driver), recovery_files()) == ("t.catz — glviewer", [])
    changes = [("pin p1", "unpin p1"), ("annotate 0 x", "note delete 1"), ("zero 1ms", "zero 2ms")]
    for change, undoing in [*changes, ("move p0 after p3", "move p0 before p3")]:
        driver.do(change)
        assert (title_of(driver), len(recovery_files())) == ("• t.catz — glviewer", 1)
        driver.do(undoing)
        assert (title_of(driver), recovery_files()) == ("t.catz — glviewer", [])


def test_ctrl_s_asks_for_a_name_only_once(drive, tmp_path):
    driver = drive(shutil.copy(DEMO, tmp_path / "run.out"))
    driver.do("annotate 1ms one")
    driver.press("ctrl+s")
    assert driver.state["typed"] == str(tmp_path / "run.catz")
    driver.press("enter")
    driver.do("annotate 2ms two")
    driver.press("ctrl+s")
    assert (saved_texts(tmp_path / "run.catz"), driver.state["popup"], recovery_files()) == (["one", "two"], None, [])
    driver.press("ctrl+shift+s")
    assert driver.state["popup"] == "file"


@pytest.mark.parametrize(
    ("key", "stays", "saves"), [("escape", True, False), ("enter", False, True), ("d", False, False)]
)
def test_only_the_last_window_asks_before_closing(drive, catz, key, stays, saves):
    driver = drive(catz)
    driver.do("window new", "annotate 1ms new", "window close")
    driver.press("ctrl+q")
    assert (len(driver.app.windows), driver.state["popup"]) == (1, "unsaved")
    driver.press(key)
    assert (bool(driver.app.windows), bool(recovery_files()), "new" in saved_texts(catz)) == (stays, stays, saves)


@pytest.mark.parametrize(("key", "pins"), [("enter", ["g1", "p1"]), ("d", ["g1"])])
def test_a_window_asks_about_the_pins_that_only_it_has(drive, catz, key, pins):
    driver = drive(catz)
    driver.do("window new", "pin p1", "window close")
    driver.press(key)
    saved = work_of(load(catz))
    assert (saved["timeline"]["pins"], saved["filter"]["source"]) == (pins, "duration > 1us")
    assert (len(driver.app.windows), title_of(driver), recovery_files()) == (1, "t.catz — glviewer", [])


def test_a_failed_save_keeps_the_window_and_the_work(drive, tmp_path):
    (tmp_path / "gone").mkdir()
    driver = drive(shutil.copy(FIXTURE, tmp_path / "gone" / "t.catz"))
    shutil.rmtree(tmp_path / "gone")
    driver.do("annotate 1ms new", "quit")
    driver.press("enter")
    assert driver.window.error.startswith("Not saved. Cannot write")
    assert (title_of(driver)[0], len(recovery_files())) == ("•", 1)
    driver.do(f"save {tmp_path / 't.catz'}")
    assert "new" in saved_texts(tmp_path / "t.catz")


def test_changes_and_closing_during_a_save_lose_nothing(drive, catz):
    driver = drive(catz)
    for line in ("annotate 1ms one", "save", "annotate 1ms two", "save", "annotate 1ms three", "quit"):
        driver.window.run(line)
    driver.app.settle()
    assert ({"one", "two", "three"} & set(saved_texts(catz)), driver.state["popup"]) == ({"one", "two"}, "unsaved")


def test_saving_never_destroys_a_trace_or_anothers_work(drive, catz, tmp_path):
    driver, colleague = drive(catz), drive(catz)
    colleague.do("annotate 1ms theirs", "save")
    with pytest.raises(TraceError, match="has changed since it was opened"):
        driver.do(f"save {catz}")
    with pytest.raises(TraceError, match="has changed since it was opened"):
        driver.do("save")
    driver.do(f"save {catz}")
    assert "theirs" not in saved_texts(catz)
    with pytest.raises(TraceError, match=r"no \.catz file"):
        driver.do(f"save {shutil.copy(DEMO, tmp_path / 'other.trace')}")
    with pytest.raises(TraceError, match="the trace being read"):
        drive(shutil.copy(DEMO, tmp_path / "raw.catz")).do(f"save {tmp_path / 'raw.catz'}")


def test_what_this_release_cannot_read_is_saved_again(drive, catz):
    notes = [{"start_ns": 5, "text": "ok", "colour": "red"}, {"start_ns": "5", "text": "?"}, 7]
    notes += [{"start_ns": 5, "text": "?", "row": "g1", "lane": 99}]
    work = {"later": [1], "timeline": {"later": 2}, "annotations": notes}
    driver = drive(write_members(catz, members_of(catz) | {"work.json": work}))
    assert "3 notes in this file cannot be shown" in driver.window.error
    driver.do("note edit 1 changed", "save")
    saved = work_of(load(catz))
    assert (saved["later"], saved["timeline"]["later"], saved["annotations"][1:]) == ([1], 2, notes[1:])
    assert saved["annotations"][0] == {"start_ns": 5, "end_ns": 5, "text": "changed", "colour": "red"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_work_is_recovered_after_a_kill(drive, tmp_path):
    path = shutil.copy(DEMO, tmp_path / "trace.out")
    assert subprocess.run([sys.executable, "-c", CRASH, path], cwd=ROOT).returncode == -signal.SIGKILL
    other_run = drive(shutil.copy(TRACES / "waits.trace", path))
    assert not other_run.context.extension(Saving).saver.leftovers
    driver = drive(DEMO)
    driver.do("annotate 2ms meanwhile")
    area = driver.timeline.areas.rows
    x = area.right - 300
    while driver.context.extension(Saving).saver.leftovers and x < area.right:  # The leftmost button is Restore.
        driver.click(x, area.bottom - 38)
        x += 30
    assert [note["text"] for note in driver.do("notes")] == ["precious", "meanwhile"]
    assert (driver.context.saved_state()["timeline"]["pins"], title_of(driver)[0], len(recovery_files())) == (
        ["p1"],
        "•",
        1,
    )


def test_a_script_quits_without_being_asked_and_leaves_its_work_to_recover(drive):
    driver = drive()
    driver.do("annotate 1ms mine")
    assert not drive().context.extension(Saving).saver.leftovers
    driver.app.session.scripted = True
    driver.do("quit")
    assert not driver.app.windows
    drive().do("recover later")
    assert json.loads(recovery_files()[0].read_text())["annotations"][0]["text"] == "mine"
    drive().do("recover discard")
    assert not recovery_files()


def test_render_saves_but_leaves_no_state_and_asks_nothing(tmp_path):
    render = ("render", DEMO, "-o", tmp_path / "x.png", "--size", "400x300", "--do", "annotate 1ms note")
    assert glviewer(*render, "--do", f"save {tmp_path / 't.catz'}", "--do", "pin g1").status == 0
    assert "save PATH" in glviewer(*render, "--do", "save").err
    assert (saved_texts(tmp_path / "t.catz"), list(state_folder().iterdir())) == (["note"], [])


def test_recent_files_open_from_the_menu_of_an_empty_window(drive, catz):
    (state_folder() / "recent.json").write_text("{broken")
    for path in (catz, DEMO, catz):
        drive(path)
    assert recent_files() == [catz, DEMO]
    driver = drive(None)
    for place in ((25, 14), (60, 64), (300, 66)):
        driver.click(*place)
    assert driver.window.path == catz


@pytest.mark.parametrize("names_it", [False, True])
def test_of_two_viewers_that_save_at_once_one_is_refused_and_keeps_its_work(drive, catz, monkeypatch, names_it):
    drivers, both_have_written, fsync = {"one": drive(catz), "two": drive(catz)}, threading.Barrier(2), os.fsync
    for text, driver in drivers.items():
        driver.window.surface.activate()
        driver.do(f"annotate 1ms {text}")
    monkeypatch.setattr(os, "fsync", lambda file: (fsync(file), both_have_written.wait(30)))
    for driver in drivers.values():
        driver.window.run(f"save {catz}" if names_it else "save")
    for driver in drivers.values():
        driver.app.settle()
    monkeypatch.setattr(os, "fsync", fsync)
    (lost,) = drivers.keys() - set(saved_texts(catz))
    assert "has changed since it was opened" in drivers[lost].window.error
    assert title_of(drivers[lost])[0] == "•" and [lost in path.read_text() for path in recovery_files()] == [True]
