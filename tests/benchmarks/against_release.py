"""Frame times against another release, whose Python is in GLVIEWER_BENCH_RELEASE. The two run in turn."""

import os
import statistics
import sys

from tests.benchmarks.frames import TRACES, measure
from tests.benchmarks.measure import Result
from tests.xvfb import virtual_display

_RUNS = 3


def run():
    if not (release := os.environ.get("GLVIEWER_BENCH_RELEASE")):
        print("          skipped, as GLVIEWER_BENCH_RELEASE is not set")
        return
    with virtual_display() as display:
        for name in (name for name in TRACES if name != "vast"):
            for part, screen, most in (("frames", display, 1), ("not painted", None, 0.7)):
                runs = [[measure(name, screen, each)[part] for each in (sys.executable, release)] for _ in range(_RUNS)]
                for kind in runs[0][0]:
                    ours, theirs = (
                        statistics.median(each[kind][0] for each in side) for side in zip(*runs, strict=True)
                    )
                    figure = f"{ours:.1f} ms, {ours / theirs:.2f}× its {theirs:.1f} ms"
                    yield Result(f"{name}, {kind}, {part}, 95th percentile", figure, f"{most}×", ours <= most * theirs)
