"""Start-up on the demo trace, warm and on the first run ever."""

import os
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.measure import FOLDER, GLVIEWER, Result, cost_of, first_picture
from tests.support import DEMO

FLOOR = """
import sys
import imgui_bundle, glfw, moderngl, numba, numpy, pyperclip

@numba.njit(cache=True)
def first(values):
    return values[0]

first(numpy.ones(1))
moderngl.create_context(330, standalone=True, **({"backend": "egl"} if sys.platform == "linux" else {}))
"""


def run():
    with tempfile.TemporaryDirectory() as folder:
        (script := Path(folder, "floor.py")).write_text(FLOOR)
        floor = min(cost_of(sys.executable, script).seconds for _ in range(7))
        warm = first_picture(DEMO, runs=7).seconds
        figure = f"{warm:.2f} s, {warm / floor:.2f}× the {floor:.2f} s of imports, one kernel and a context"
        yield Result("warm start", figure, "2×", warm <= 2 * floor)
        cold = cost_of(*GLVIEWER, "render", DEMO, "-o", FOLDER / "picture.png", GLVIEWER_CACHE=folder).seconds
        yield Result("first run ever", f"{cold:.1f} s, {cold / warm:.1f}× the warm start", "20×", cold <= 20 * warm)
        modules = sorted(name.rpartition("-")[0] for name in os.listdir(Path(folder, "kernels")))
        foreign = {module.partition(".")[0] for module in modules} & {"ghc", "catz", "legacy"}
        yield Result("kernels compiled", ", ".join(modules), "none of another format", not foreign)
