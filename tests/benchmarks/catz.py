""".catz files: their size, how soon they give a picture, and what saving a note costs."""

import time
from collections.abc import Iterator
from pathlib import Path

from glviewer.core import load
from glviewer.core.formats.catz.origin import copy_of
from glviewer.core.formats.catz.writer import save
from tests.benchmarks.measure import GLVIEWER, Result, cost_of, first_picture, go_trace, megabytes


def converted(raw: Path) -> Path:
    cost_of(*GLVIEWER, "convert", raw, raw.with_suffix(".catz"))
    return raw.with_suffix(".catz")


def run() -> Iterator[Result]:
    raw = go_trace("service")
    catz = converted(raw)
    share = megabytes(catz) / megabytes(raw)
    figure = f"{megabytes(catz):.1f} MB, {share:.0%} of {megabytes(raw):.1f} MB"
    yield Result("catz: size of service", figure, "at most 50%", share <= 0.5)

    trace, began = load(catz), time.perf_counter()
    save(catz, trace, {"annotations": [{"start_ns": 0, "text": "a note"}]}, copy_of(trace, catz))
    seconds = time.perf_counter() - began
    yield Result("catz: saving a note on service", f"{seconds:.2f} s", "at most 1 s", seconds <= 1)
    del trace

    raw = go_trace("dense")
    catz = converted(raw)
    before, after = first_picture(raw).seconds, first_picture(catz).seconds
    figure = f"{after:.2f} s from {megabytes(catz):.0f} MB, {before / after:.1f}× sooner than raw ({before:.2f} s)"
    yield Result("catz: first picture of dense", figure, "2× sooner", before >= 2 * after)
