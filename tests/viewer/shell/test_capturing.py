"""Recording in a window."""

import os
from pathlib import Path

import pytest

from glviewer.viewer.session.recent import recent_files
from glviewer.viewer.shell import capturing
from tests.core.capture.conftest import no_proxies  # noqa: F401
from tests.servers import PROFILE, RECORDED, TRACE, refuse, serving

SECRET = "hunter2-s3cret"


def test_the_dialog_records_and_no_file_holds_a_credential(drive, tmp_path):
    driver = drive(None)
    with serving({PROFILE: refuse(500, "Could not enable CPU profiling: cpu profiling already in use")}) as server:
        driver.press("ctrl+r")
        for typed in (server.url.replace("//", f"//me:{SECRET}@"), "soon", f"X-Token: {SECRET}"):
            driver.press("ctrl+a")
            driver.type(typed)
            driver.press("tab")
        driver.press("enter")
        assert driver.state["popup"] == "record" and not server.requests
        for keys in ("shift+tab", "shift+tab"):
            driver.press(keys)
        driver.type("2")
        driver.press("enter")
    assert {(each.path[-9:], each.headers["X-Token"]) for each in server.requests} == {("seconds=2", SECRET)}
    assert driver.window.path.read_bytes() == RECORDED and recent_files() == [driver.window.path]
    assert "CPU profile is already running" in driver.context.trace.warnings[0].text
    driver.do("pin p0", f"save {tmp_path / 'kept.catz'}")
    files = [tmp_path / "kept.catz", *(each for each in Path(os.environ["GLVIEWER_HOME"]).rglob("*") if each.is_file())]
    assert not [each for each in files if SECRET.encode() in each.read_bytes() + bytes(each)]


def test_cancelling_opens_what_has_arrived(drive):
    def route(reply):
        reply.begin()
        reply.chunk(RECORDED)
        driver.app.jobs.post(lambda: driver.window.run("cancel"))
        reply.until_hang_up()
        reply.chunk(b"")

    driver = drive(None)
    with serving({TRACE: route}) as server:
        driver.do(f"file record {server.url} 60")
    assert driver.window.path.read_bytes() == RECORDED and "stopped early" in driver.context.trace.warnings[0].text


def test_a_refusal_leaves_no_file_and_old_recordings_go(drive, monkeypatch):
    monkeypatch.setattr(capturing, "_RECORDINGS_KEPT", 1)
    driver, folder = drive(None), Path(os.environ["GLVIEWER_HOME"]) / "recordings"
    with serving() as server:
        driver.do(f"file record {server.url}/elsewhere")
        assert "404" in driver.state["error"] and not list(folder.iterdir())
        (folder / "mine.catz").touch()
        driver.do(f"file open {server.url}", f"file open {server.url}")
    assert set(folder.iterdir()) == {folder / "mine.catz", driver.window.path}


@pytest.fixture(autouse=True)
def an_empty_dialog(monkeypatch):
    monkeypatch.setattr("glviewer.viewer.shell.record_popup.RecordPopup._last", {})
