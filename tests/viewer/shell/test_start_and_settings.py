import json
import os
import subprocess
import sys
import threading

import pytest
from PIL import Image

from glviewer.core.base.errors import TraceError
from glviewer.viewer.features.notes.notebook import Notebook
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.session.jobs import COMPILING, Job
from glviewer.viewer.session.settings import OPTIONS, Settings, SettingsFile
from glviewer.viewer.toolkit.context import Feature, Panel
from tests.support import DEMO, glviewer


def test_render_draws_the_window_after_its_commands(tmp_path):
    outcome = glviewer(
        "render", DEMO, "-o", tmp_path / "a b.png", "--size", "800x500", "--do", "view 1ms 2ms", "--do", "state"
    )
    assert json.loads(outcome.out)["view"] == {"start_ns": 1_000_000, "end_ns": 2_000_000}
    picture = Image.open(tmp_path / "a b.png")
    assert picture.size == (800, 500) and len(picture.getcolors(1 << 20)) > 100
    assert not os.listdir(os.environ["GLVIEWER_HOME"])


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (("nothing.trace", "-o", "out.png"), 1, "nothing.trace"),
        ((DEMO, "-o", "out.png", "--do", "goto g0"), 1, "no row 'g0'"),
        ((DEMO, "-o", "missing/out.png"), 1, "Cannot write"),
        ((DEMO, "-o", DEMO), 1, "the trace being read"),
        ((DEMO, "-o", "out.png", "--size", "big"), 2, "not a size"),
    ],
)
def test_render_fails_cleanly(tmp_path, monkeypatch, arguments, status, message):
    monkeypatch.chdir(tmp_path)
    outcome = glviewer("render", *arguments)
    assert outcome.status == status and message in outcome.err
    assert not os.listdir(tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="other desktops always have a display")
def test_without_a_display_a_message_says_what_to_do():
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    done = subprocess.run(
        [sys.executable, "-m", "glviewer.viewer", DEMO], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 1 and "glviewer render" in done.stderr and "Traceback" not in done.stderr


def test_after_a_failed_load_another_file_opens(drive):
    driver = drive("no-such-file")
    assert "no-such-file" in driver.state["error"]
    driver.press("ctrl+o")
    driver.press("ctrl+a")
    driver.type(str(DEMO)[:-3])
    driver.press("enter")
    assert driver.window.path == DEMO and driver.state["error"] is None and driver.state["rows"]


def test_the_file_dialog_lists_folders_and_then_traces_first(drive, tmp_path):
    for name in ("Main.hi", "Main.o", "run.eventlog.gz", "trace.out"):
        (tmp_path / name).touch()
    (tmp_path / "work").mkdir()
    driver = drive(None)
    driver.press("ctrl+o")
    popup = driver.window.popups.dialog
    listed = [popup.describe(choice)[0].split()[-1] for choice in range(popup.search(f"{tmp_path}{os.sep}"))]
    assert listed == ["..", "work", "run.eventlog.gz", "trace.out", "Main.hi", "Main.o"]


def test_the_progress_bar_is_not_full_while_code_compiles(drive, monkeypatch):
    driver = drive(None)
    job = Job("Opening", awaited=False)
    monkeypatch.setattr(driver.app.jobs, "start", lambda *_: job)
    driver.window.load(DEMO)
    accent, lit = list(driver.window.style.theme.accent.to_bytes(4, "little")[:3]), []
    for stage in ("Indexing", COMPILING):
        job.report(1, stage)
        lit.append((driver.picture() == accent).all(axis=2).sum())
    assert lit[0] > 2 * lit[1]


def test_a_dropped_file_opens(drive):
    driver = drive(None)
    driver.window.surface.on_drop(DEMO)
    driver.app.settle()
    assert driver.window.trace


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_loading_can_be_cancelled(drive, tmp_path):
    os.mkfifo(pipe := tmp_path / "slow")
    driver = drive(None)
    driver.window.load(pipe)
    driver.window.frame()
    assert driver.window.loading
    driver.do("cancel")
    writer = threading.Thread(target=pipe.write_bytes, args=(DEMO.read_bytes()[:4096],))
    writer.start()
    while driver.app.jobs.running:
        driver.app.jobs.deliver(wait=0.1)
    writer.join()
    assert not driver.window.trace and not driver.window.loading and driver.state["error"] is None


def test_an_exception_stays_in_its_panel(drive):
    class Faulty(Panel):
        name, title = "faulty", "Faulty"

        def draw(self):
            imgui.begin_child("left open")
            imgui.begin_table("also left open", 2)
            imgui.push_style_color(imgui.Col_.text, 0)
            raise ZeroDivisionError("on purpose")

    driver = drive()
    driver.context.install(Feature(CommandTable(), panels=[Faulty]))
    driver.do("annotate 1ms precious", "panel faulty", "view 1ms 2ms")
    assert "on purpose" in driver.window.panels.failures.pop("faulty")
    assert driver.state["error"] is None and driver.view == (1_000_000, 2_000_000)
    assert [note.text for note in driver.context.document.shared(Notebook).notes] == ["precious"]


def test_settings_persist_and_keep_the_users_comments(drive):
    driver = drive()
    driver.type(",")
    assert driver.state["popup"] == "settings"
    dark = driver.picture().mean()
    driver.do("set theme light")
    path = driver.app.session.settings_file.path
    path.write_text("# mine\nfrom_a_later_release = 1\n" + path.read_text())
    driver.do("set scale 1.5", "set compact on")
    assert driver.picture().mean() > dark + 100
    assert SettingsFile().settings == Settings(theme="light", scale=1.5, compact=True)
    assert path.read_text().startswith("# mine\nfrom_a_later_release = 1\n")
    assert all(f"\n{name} = " in path.read_text() for name in OPTIONS)
    with pytest.raises(TraceError, match="dark, light"):
        driver.do("set theme pink")


def test_a_setting_is_changed_by_clicking(drive):
    driver = drive()
    driver.do("settings")
    box = imgui.internal.find_window_by_name("popup settings").pos
    driver.click(box.x + 24, box.y + 188)
    assert SettingsFile().settings.labels is driver.window.settings.labels is False


@pytest.mark.parametrize("line", ["scale = 99", 'theme = "pink"', "compcat = true", "theme = light", "axis = [", "x"])
def test_one_bad_setting_costs_only_itself(line):
    SettingsFile().path.write_text(f"animation_ms = 100\n{line}\nlabels = false\n")
    file = SettingsFile()
    assert file.settings == Settings(animation_ms=100, labels=False) and str(file.path) in file.problem


def test_a_bad_value_is_mended_by_setting_it():
    SettingsFile().path.write_text("scale = 99 # mine\n")
    (file := SettingsFile()).store("scale", 2.0)
    assert (file.problem, file.path.read_text()) == (None, "scale = 2.0 # mine\n")


@pytest.mark.parametrize("content", [b"theme = ", "theme = 'light'".encode("utf-16")])
def test_a_broken_file_warns_and_is_only_replaced_when_asked(drive, content):
    path = SettingsFile().path
    path.write_bytes(content)
    driver = drive(grouped=True)
    assert str(path) in driver.state["error"] and driver.window.settings == Settings()
    driver.do("set theme light")
    assert path.read_bytes() == content
    driver.do("settings reset")
    assert path.with_suffix(".toml.old").read_bytes() == content and SettingsFile().problem is None


def test_a_file_saved_by_notepad_is_read():
    SettingsFile().path.write_bytes(b'\xef\xbb\xbftheme = "Light"\r\nanimation_ms = 100\r\n')
    assert SettingsFile().settings == Settings(theme="light", animation_ms=100)


def test_bytes_that_are_not_text_do_no_harm(drive):
    driver = drive()
    driver.do("profile sync", "profile find \udcff")
    driver.window.report_error("no file \udcff")
    assert driver.do("state")["error"] == "no file \udcff" and not driver.window.panels.failures
