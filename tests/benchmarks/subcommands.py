"""Each subcommand as a process on dense, service and wide, against `summary`, which does little more than load."""

import shlex
import tempfile
from collections.abc import Iterator

from tests.benchmarks.measure import FOLDER, GLVIEWER, Result, go_trace, median_cost

LONGEST_SPANS = "list {trace} spans --sort duration:desc --limit 10"
OTHERS = (
    "findings {trace}",
    "explain {trace}",
    "predict {trace} --processors 8",
    "check {trace} --rule 'no goroutine-leak'",
    "report {trace} -o {out}/report.html",
    "render {trace} -o {out}/picture.png",
    "profile {trace} sched -o {out}/sched.pb.gz",
    "mmu {trace}",
    "list {trace} goroutines -o {out}/goroutines.csv",
    "sql 'SELECT state, sum(duration_ns) FROM spans GROUP BY state' {trace}",
    "convert {trace} {out}/trace.catz",
    "convert {trace} {out}/trace.pftrace",
    "convert {trace} {out}/trace.parquet",
    "cut {trace} {out}/cut.trace --from 100ms",
)


def _cost(line, name, runs):
    with tempfile.TemporaryDirectory(dir=FOLDER) as out:
        words = [word.format(trace=go_trace(name), out=out) for word in shlex.split(line)]
        return median_cost(*GLVIEWER, *words, runs=runs, may_refuse=line.startswith(("check", "predict")))


def run() -> Iterator[Result]:
    for name in ("dense", "service", "wide"):
        load = _cost("summary {trace}", name, 5)
        for line in (LONGEST_SPANS, *OTHERS):
            is_sort = line == LONGEST_SPANS
            cost = _cost(line, name, 5 if is_sort else 1)
            slower, larger = cost.seconds / load.seconds, cost.megabytes / load.megabytes
            figure = f"{slower:.1f}× {load.seconds:.1f} s, {larger:.2f}× {load.megabytes:.0f} MB"
            target = "1.5× the time, 1.2× the memory" if is_sort else "1.5× the memory"
            met = slower <= 1.5 and larger <= 1.2 if is_sort else larger <= 1.5
            yield Result(line.format(trace=name, out=".")[:60], figure, target, met)
