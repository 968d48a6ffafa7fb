"""A real window under Xvfb, stepped by a script so that its frames can be counted."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from glviewer.viewer.session.settings import SettingsFile
from tests.support import ROOT
from tests.xvfb import virtual_display

pytestmark = pytest.mark.skipif(not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool")
OPEN = """
import json, os, subprocess, sys
from glviewer.viewer.shell.app import App
from glviewer.viewer.platform.desktop import DesktopSurface, start_desktop
from glviewer.viewer.platform.gui import glfw, imgui
from glviewer.viewer.session.settings import SettingsFile
start_desktop()
app = App(lambda: DesktopSurface(ui_scale=SettingsFile().settings.scale), SettingsFile())
window = app.new_window()
"""
TYPE = """
def burst(*words):
    subprocess.run(["xdotool", *words, "sleep", "0.2"], check=True)
    glfw.poll_events()
    frames = 0
    while imgui.get_current_context().input_events_queue.size():
        app.step(paint=False)
        frames += 1
    app.settle()
    return frames

window.run("file demo")
app.settle()
burst("mousemove", "700", "500", "windowfocus", "--sync", str(glfw.get_x11_window(window.surface.handle)))
burst("key", "b")
frames = burst("key", "--delay", "1", *sys.argv[1:])
print(json.dumps([frames, [note["text"] for note in window.run("notes")], window.settings.compact]))
"""


def run(screen, script, *arguments):
    with virtual_display(screen) as display:
        command, environment = [sys.executable, "-c", script, *arguments], os.environ | {"DISPLAY": display}
        done = subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_burst_of_typing_takes_few_frames_and_keys_after_it_still_act():
    sentence = "the lock is held for too long, see line 57. " * 2
    keys = [{" ": "space", ",": "comma", ".": "period"}.get(each, each) for each in sentence]
    frames, notes, compact = run("1300x800", OPEN + TYPE, *keys, "x", "BackSpace", "O", "k", "Return", "c")
    assert (notes, compact) == ([sentence + "Ok"], True) and frames < len(sentence) / 4


@pytest.mark.parametrize(("scale", "size"), [(1, [1600, 900]), (1.25, [2000, 1125]), (2, [2300, 1380])])
def test_the_first_size_follows_the_scale_within_the_screen(scale, size):
    SettingsFile().store("scale", scale)
    assert run("2500x1500", OPEN + "print(json.dumps(window.surface.size))") == size
