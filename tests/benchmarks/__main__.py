"""Runs the benchmarks named on the command line, or all of them, and prints each figure beside its target."""

import compileall
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from tests.benchmarks.measure import FOLDER

BENCHMARKS = "loading size frames live gpu start install old_format eventlog catz filters analyses panels insight tools"
BENCHMARKS += " subcommands searching triage against_release"

names = sys.argv[1:] or BENCHMARKS.split()
if unknown := set(names) - set(BENCHMARKS.split()):
    sys.exit(f"There is no benchmark {min(unknown)}. Choose from: {BENCHMARKS}")
if not shutil.which("go") and set(names) - {"frames", "gpu", "start", "install", "searching", "against_release"}:
    sys.exit("The benchmarks need Go 1.26 on PATH, to record traces and as the peer. It takes up to 20 GB of memory.")
FOLDER.mkdir(parents=True, exist_ok=True)
for package in ("core", "viewer"):  # An install has its bytecode, even where Python is told to write none.
    compileall.compile_dir(Path(__file__).parents[2] / package, quiet=1)
if len(names) > 1:
    # A process for each, as a child's peak memory is reported as at least that of the process that started it.
    sys.exit(max(subprocess.run([sys.executable, "-m", "tests.benchmarks", name]).returncode != 0 for name in names))
print(f"\n{names[0]}", flush=True)
for name, figure, target, met in import_module(f"tests.benchmarks.{names[0]}").run():
    print(f"  {'met   ' if met else 'MISSED'}  {name}: {figure}  (target: {target})", flush=True)
