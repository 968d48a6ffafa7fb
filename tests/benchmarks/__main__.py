"""Runs the benchmarks named on the command line, or all of them, and prints each figure beside its target."""

import shutil
import sys
from importlib import import_module

from tests.benchmarks.measure import FOLDER

BENCHMARKS = (
    "loading",
    "frames",
    "start",
    "old_format",
    "eventlog",
    "catz",
    "filters",
    "analyses",
    "panels",
    "insight",
)

if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
    sys.exit(f"There is no benchmark {min(unknown)}. Choose from: {' '.join(BENCHMARKS)}")
if not shutil.which("go"):
    sys.exit("The benchmarks need Go 1.26 on PATH, to record traces and as the peer. It takes up to 16 GB of memory.")
FOLDER.mkdir(parents=True, exist_ok=True)
print(f"Traces are kept in {FOLDER}")
for name in sys.argv[1:] or BENCHMARKS:
    print(f"\n{name}", flush=True)
    for result in import_module(f"tests.benchmarks.{name}").run():
        print(
            f"  {'met   ' if result.met else 'MISSED'}  {result.name}: {result.figure}  (target: {result.target})",
            flush=True,
        )
