"""The script of `frames` through EGL, with no display. It is meant for a machine with a GPU."""

from tests.benchmarks.frames import TRACES, measure
from tests.benchmarks.measure import Result


def run():
    for name in TRACES:
        figures = measure(name, display=None)
        for kind, (slow, *_) in figures["frames"].items():
            target = "4 ms, but this is no GPU" if figures["software"] else "4 ms"
            figure = f"{slow:.1f} ms on {figures['renderer']}"
            yield Result(f"{name}, {kind}, 95th percentile", figure, target, slow <= 4 and not figures["software"])
