"""The first runs after `pip install` from a git URL into a new environment, against later ones."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.measure import Result, cost_of
from tests.support import DEMO, ROOT


def run():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        seconds = cost_of(f"{folder}/bin/pip", "install", "--quiet", f"git+{ROOT.as_uri()}").seconds
        yield Result("installing, with the dependencies", f"{seconds:.0f} s", "none", True)
        for name, *options in (("render", "-o", f"{folder}/picture.png"), ("findings",)):
            # As in a new container, Mesa has compiled no shaders either.
            empty = dict.fromkeys(("GLVIEWER_CACHE", "GLVIEWER_HOME", "XDG_CACHE_HOME"), f"{folder}/{name}")
            first, *later = (cost_of(f"{folder}/bin/glviewer", name, DEMO, *options, **empty).seconds for _ in range(4))
            figure = f"{first:.2f} s, {first / min(later):.2f}× a warm one"
            yield Result(f"first {name}", figure, "2×", first <= 2 * min(later))
        compiled = [each.name for each in Path(folder).glob("*/kernels/*")]
        yield Result("kernels compiled", ", ".join(compiled) or "none", "none", not compiled)
