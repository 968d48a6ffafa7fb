"""Notes on a trace that the next run cannot simply open again, and notes in a file that is about to be replaced."""

import gzip
import io
import os
import shutil
import sys
from dataclasses import replace

import pytest

from glviewer.core import TraceError, load
from glviewer.core.base.progress import Progress
from glviewer.viewer.platform.folders import state_folder
from glviewer.viewer.session import recovery
from glviewer.viewer.session.recent import recent_files
from glviewer.viewer.shell import capturing
from glviewer.viewer.timeline.opening import open_document
from tests.core.capture.conftest import no_proxies  # noqa: F401
from tests.core.formats.go.builder import header
from tests.servers import serving
from tests.support import DEMO, TRACES, glviewer
from tests.viewer.features.test_live import SECOND, Live, generation, texts_in
from tests.viewer.features.test_saving import FIXTURE, recovery_files, saved_texts

WHOLE = TRACES / "generations.trace"


def killed():
    """No window gets to do anything more, and the next one finds the files as they are."""
    recovery._in_use.clear()


@pytest.mark.parametrize("is_stopped", [False, True], ids=["loading", "stopped"])
def test_a_note_on_a_part_is_offered_on_the_whole(drive, is_stopped):
    driver = drive(None)
    part = open_document(WHOLE, None, 5 * 10**6, Progress())
    driver.window.show(replace(part, loaded=0.3, is_stopped=is_stopped))
    driver.app.settle()
    driver.do("annotate 1ms early")
    killed()
    again = drive(WHOLE)
    again.do("recover")
    assert texts_in(again) == ["early"] and len(recovery_files()) == 1


@pytest.mark.parametrize("from_live", [False, True], ids=["empty window", "live window"])
def test_a_note_on_a_live_trace_is_recovered_with_its_trace(drive, tmp_path, from_live):
    live = Live(drive(None), tmp_path / "growing.trace", 2 * SECOND, header(26) + generation(1))
    live.driver.do("annotate 500ms first")
    live.grow(9)
    live.driver.do("annotate 9500ms second")
    live.grow(9)
    assert len(list(state_folder().glob("unsaved/*/*.catz"))) == 1
    killed()
    again = Live(drive(None), live.path, SECOND, header(26) + generation(1)).driver if from_live else drive(None)
    again.do("recover" if from_live else "file recover")
    assert texts_in(again) == ["first", "second"] and {1, 10} <= set(again.context.trace.tasks.id.tolist())
    again.press("ctrl+s")
    assert "unsaved" not in again.state["typed"]
    again.do("cancel", f"save {tmp_path / 'kept.catz'}")
    assert saved_texts(tmp_path / "kept.catz") == ["first", "second"] and not recovery_files()
    assert all(path.exists() for path in recent_files()) and not list(state_folder().glob("unsaved/*"))


def test_a_note_on_standard_input_is_recovered_with_its_trace(drive, monkeypatch):
    with open(WHOLE, "rb") as piped:
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(piped))
        drive("-").do("annotate 1ms piped")
    killed()
    again = drive(None)
    again.do("file recover")
    assert texts_in(again) == ["piped"] and again.context.trace.end == load(WHOLE).end


def test_discarding_removes_the_copy_of_a_trace_that_had_gone(drive, tmp_path):
    driver = drive(shutil.copy(WHOLE, tmp_path / "trace.out"))
    shutil.copy(DEMO, tmp_path / "trace.out")
    driver.do("annotate 1ms late")
    killed()
    drive(recent_files()[0]).do("recover discard")
    assert not recovery_files() and not list(state_folder().glob("unsaved/*"))
    with pytest.raises(TraceError, match="No unsaved work"):
        drive(None).do("file recover")


def test_a_recording_with_a_note_outlasts_later_ones(drive, monkeypatch):
    monkeypatch.setattr(capturing, "_RECORDINGS_KEPT", 1)
    driver = drive(None)
    with serving() as server:
        driver.do(f"file record {server.url}", "annotate 1ms recorded")
        noted = driver.window.path
        os.utime(noted, (0, 0))
        killed()
        driver.do(*[f"file record {server.url}"] * 2)
    again = drive(None)
    again.do("file recover")
    assert (again.window.path, texts_in(again), len(list(noted.parent.iterdir()))) == (noted, ["recorded"], 2)


def test_notes_in_another_file_are_replaced_only_on_request(drive, tmp_path):
    other = shutil.copy(FIXTURE, tmp_path / "other.catz")
    for line in (("convert", DEMO, other), ("cut", DEMO, other, "--to", "1s"), ("merge", WHOLE, WHOLE, "-o", other)):
        assert "has 3 notes, which would be lost" in glviewer(*line).err
    driver = drive()
    for _ in range(2):
        with pytest.raises(TraceError, match="has 3 notes"):
            driver.do(f"save {other}")
    assert other.read_bytes() == FIXTURE.read_bytes()
    assert glviewer("convert", FIXTURE, other).status == 0  # It has those notes too.
    driver.do("annotate 1ms mine", f"save --force {other}")
    assert saved_texts(other) == ["mine"]
    assert glviewer("convert", WHOLE, other, "--force").status == glviewer("convert", DEMO, other).status == 0


@pytest.mark.parametrize("command", ["screenshot", "export report", "export perfetto", "profile save"])
def test_no_other_output_replaces_a_trace(drive, tmp_path, command):
    (packed := tmp_path / "other.gz").write_bytes(gzip.compress(WHOLE.read_bytes()))
    driver = drive(opened := shutil.copy(DEMO, tmp_path / "trace.out"))
    for path in (opened, packed, shutil.copy(FIXTURE, tmp_path / "noted")):
        with pytest.raises(TraceError, match=r"is (a|the) trace"):
            driver.do(f"{command} {path}")
    assert opened.read_bytes() == DEMO.read_bytes()
