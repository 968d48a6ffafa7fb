"""Saving and recovery in the real program, under Xvfb."""

import signal

from glviewer.core import load
from glviewer.core.formats.catz.origin import work_of
from tests.support import DEMO, glviewer
from tests.viewer.platform.test_desktop import display, eventually, launch, pytestmark  # noqa: F401


def test_work_outlives_a_signal_and_is_saved_by_a_script(launch, tmp_path):  # noqa: F811
    viewer = launch(DEMO)
    viewer.ctl("annotate", "1ms", "before the signal")
    viewer.xdotool("keydown", "ctrl", "key", "q", "sleep", 0.3, "keyup", "ctrl")
    eventually(lambda: viewer.state()["popup"] == "unsaved")
    beside = launch(DEMO)
    assert glviewer("ctl", "--pid", beside.process.pid, "recover").status == 1  # The work is still the first one's.
    beside.ctl("quit")
    viewer.process.send_signal(signal.SIGTERM)
    viewer.process.wait(30)

    viewer = launch(DEMO)
    viewer.ctl("recover")
    for _ in range(2):
        assert "Not saved" in glviewer("ctl", "--pid", viewer.process.pid, "save", tmp_path / "no" / "t.catz").err
    viewer.ctl("save", tmp_path / "t.catz")
    assert work_of(load(tmp_path / "t.catz"))["annotations"][0]["text"] == "before the signal"
    viewer.ctl("pin", "g1")
    viewer.ctl("quit")
    assert viewer.ended_cleanly()
