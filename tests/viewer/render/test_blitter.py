"""The copy that stands in for a software renderer's shaders, in a real window."""

import os
import subprocess
import sys

import pytest

from tests.support import DEMO
from tests.xvfb import virtual_display

COMPARE = """
import pathlib, sys
import numpy as np
from glviewer.viewer.platform.desktop import DesktopSurface, start_desktop
from glviewer.viewer.render import canvas
from glviewer.viewer.session.settings import SettingsFile
from glviewer.viewer.shell.app import App

start_desktop()
app = App(lambda: DesktopSurface((900, 600)), SettingsFile())
window = app.open(pathlib.Path(sys.argv[1]))
app.settle()
window.run("overlays on")
app.settle()
if not window.canvas.blitter:
    sys.exit()
pictures, present, copies, draw = [], window.surface.present, [], window.canvas.blitter.draw
window.surface.present = lambda: (pictures.append(np.array(window.canvas.picture(), int)), present())
window.canvas.blitter.draw = lambda *arguments: copies.append(draw(*arguments))
for is_copied in (False, True):
    canvas.is_worth_copying = lambda layer, waits: is_copied and layer.opacity == 1
    window.frame()
print(len(copies), (abs(pictures[0] - pictures[1]).max(axis=2) > 3).mean())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Xvfb")
def test_a_window_looks_the_same_with_copied_layers():
    with virtual_display("1000x700") as display:
        environment = os.environ | {"DISPLAY": display, "GLVIEWER_THREADS": "2"}
        done = subprocess.run([sys.executable, "-c", COMPARE, DEMO], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    if not done.stdout:
        pytest.skip("needs Mesa's software renderer")
    copies, share_that_differs = map(float, done.stdout.split())
    assert copies >= 3 and share_that_differs < 0.001, done.stdout
