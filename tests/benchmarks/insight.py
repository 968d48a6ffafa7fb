"""Explanations, findings and predictions on the service trace, against the time that it takes to load."""

import statistics
import time
from collections.abc import Iterator

from glviewer.core import load
from glviewer.core.analysis.account.diagnosis import diagnosis_of
from glviewer.core.analysis.explain.contrast import contrast
from glviewer.core.analysis.explain.explanation import explain
from glviewer.core.analysis.explain.subjects import instances_named
from glviewer.core.analysis.replay.changes import Change
from glviewer.core.analysis.replay.prediction import leading_after, predict
from glviewer.core.graph.resources import resources_of
from tests.benchmarks.against_load import against_load
from tests.benchmarks.measure import GLVIEWER, Result, cost_of, go_trace

EXPLANATIONS = {
    "explain the slowest checkout": lambda trace: explain(trace, instances_named(trace, "checkout").subject(trace, -1)),
    "contrast all checkouts": lambda trace: contrast(trace, instances_named(trace, "checkout")),
}
_RUNS = 5


def run() -> Iterator[Result]:
    yield from _findings()
    for name, work in EXPLANATIONS.items():
        yield against_load(f"{name}, once the resources are known", work, 0.2, resources_of)
    unlock = [Change("unlocked", "main.(*shop).reserve")]
    yield against_load("one prediction, once it is diagnosed", lambda trace: predict(trace, unlock), 1, diagnosis_of)
    yield _slider()


def _findings() -> Iterator[Result]:
    def seconds(*arguments):
        return cost_of(*GLVIEWER, *arguments).seconds

    path, small = go_trace("service"), go_trace("snapshot")
    runs = [(seconds("summary", path), seconds("findings", path), seconds("findings", small)) for _ in range(_RUNS)]
    summary, whole, part = map(statistics.median, zip(*runs, strict=True))
    figure = f"{whole:.2f} s, {whole / summary:.1f}× {summary:.2f} s"
    yield Result("`findings` against `summary`", figure, "2.5×", whole <= 2.5 * summary)
    larger = path.stat().st_size / small.stat().st_size
    figure = f"{whole / part:.1f}× the time for {larger:.0f}× the bytes"
    yield Result("`findings` against that of a smaller trace", figure, "linear", whole / part <= larger)


def _slider() -> Result:
    trace, times = load(go_trace("snapshot")), []
    for count in range(1, 12):
        began = time.perf_counter()
        leading_after(trace, predict(trace, [Change("processors", amount=count)]))
        times.append(time.perf_counter() - began)
    each = statistics.median(times)
    return Result("a move of the slider, on 5 MB", f"{each * 1000:.0f} ms", "100 ms", each < 0.1)
