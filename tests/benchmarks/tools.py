"""`check`, `sql` and the exports on the service trace, each as a process, against one that only loads it."""

import os
import sys
import time
from collections.abc import Iterator

from tests.benchmarks.measure import FOLDER, GLVIEWER, Cost, Result, cost_of, go_trace, megabytes

BY_STATE = "SELECT state, count(*), sum(duration_ns) FROM spans GROUP BY state"
LOAD = "import os, sys; from glviewer import core; core.load(sys.argv[1]); os._exit(0)"


def _quickest(*command) -> Cost:
    return min(cost_of(*command, OPENBLAS_NUM_THREADS="1") for _ in range(3))


def _seconds_to_write(size: float) -> float:
    """The disk's own part in an export of so many megabytes."""
    began, block = time.perf_counter(), os.urandom(4_000_000)
    with open(path := FOLDER / "disk.bin", "wb") as file:
        file.writelines([block] * round(size / 4))
        os.fsync(file.fileno())
    seconds = time.perf_counter() - began
    path.unlink()
    return seconds


def run() -> Iterator[Result]:
    trace, page, perfetto = go_trace("service"), FOLDER / "report.html", FOLDER / "service.pftrace"
    load = _quickest(sys.executable, "-c", LOAD, trace)
    rules = "--rule", "p99(checkout) < 60s", "no deadlock"
    for name, words, most in (
        ("check, with a percentile and the findings", ("check", trace, *rules), 2),
        ("sql, all spans by state", ("sql", BY_STATE, trace), 2),
        ("report", ("report", trace, "-o", page), 4),
        ("Perfetto export", ("convert", trace, perfetto), 4),
    ):
        cost = _quickest(*GLVIEWER, *words)
        slower, larger = cost.seconds / load.seconds, cost.megabytes / load.megabytes
        figure = f"{cost.seconds:.1f} s, {slower:.2f}× the load's {load.seconds:.1f} s"
        figure += f"; {cost.megabytes:.0f} MB, {larger:.2f}× its {load.megabytes:.0f} MB"
        yield Result(name, figure, f"{most}× the time, 1.5× the memory", slower <= most and larger <= 1.5)
    size = megabytes(perfetto)
    perfetto.unlink()
    print(f"          the export has {size:.0f} MB, which the disk alone writes in {_seconds_to_write(size):.1f} s")
    yield Result("the report's size", f"{megabytes(page):.2f} MB", "under 3 MB", megabytes(page) < 3)
    two, twenty = (cost_of(*GLVIEWER, "sql", BY_STATE, *[trace] * copies) for copies in (2, 20))
    figure = f"{twenty.megabytes:.0f} MB in {twenty.seconds:.0f} s; over 2, {two.megabytes:.0f} MB"
    yield Result("sql over 20 copies", figure, "the memory of 2, within 10%", twenty.megabytes <= 1.1 * two.megabytes)
