"""Start-up on the demo trace, warm and on the first run ever of a source checkout, which compiles on demand."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import ImageGrab

from tests.benchmarks.measure import FOLDER, GLVIEWER, Result, cost_of, first_picture
from tests.support import DEMO
from tests.xvfb import virtual_display

FLOOR = """
import sys
import imgui_bundle, glfw, moderngl, numba, numpy, pyperclip

@numba.njit(cache=True)
def first(values):
    return values[0]

first(numpy.ones(1))
moderngl.create_context(330, standalone=True, **({"backend": "egl"} if sys.platform == "linux" else {}))
"""


def _seconds_to_a_window():
    """With nothing compiled, until the screen shows more than a blank window."""
    with tempfile.TemporaryDirectory() as folder, virtual_display("800x600") as display:
        environment = os.environ | {"DISPLAY": display, "GLVIEWER_CACHE": folder, "GLVIEWER_HOME": folder}
        began = time.perf_counter()
        with subprocess.Popen([*GLVIEWER, DEMO], env=environment) as viewer:
            while viewer.poll() is None and ImageGrab.grab(xdisplay=display).getcolors(16):
                time.sleep(0.02)
            seconds = time.perf_counter() - began
            viewer.terminate()
    return seconds


def run():
    with tempfile.TemporaryDirectory() as folder:
        (script := Path(folder, "floor.py")).write_text(FLOOR)
        floor = min(cost_of(sys.executable, script).seconds for _ in range(7))
        warm = first_picture(DEMO).seconds
        figure = f"{warm:.2f} s, {warm / floor:.2f}× the {floor:.2f} s of imports, one kernel and a context"
        yield Result("warm start", figure, "2×", warm <= 2 * floor)
        window = _seconds_to_a_window()
        figure = f"{window:.2f} s, {window / floor:.2f}× the imports, one kernel and a context"
        yield Result("first run ever, window with progress", figure, "at once: 1×", window <= floor)
        cold = cost_of(*GLVIEWER, "render", DEMO, "-o", FOLDER / "picture.png", GLVIEWER_CACHE=folder).seconds
        yield Result("first run ever", f"{cold:.1f} s, {cold / warm:.1f}× the warm start", "20×", cold <= 20 * warm)
        modules = sorted(name.rpartition("-")[0] for name in os.listdir(Path(folder, "kernels")))
        foreign = {part for module in modules for part in module.split(".")} & {"ghc", "catz", "legacy"}
        yield Result("kernels compiled", ", ".join(modules), "none of another format", not foreign)
