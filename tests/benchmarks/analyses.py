"""How long each analysis takes on the service trace, against a fifth of the time that it takes to load."""

from collections.abc import Iterator
from functools import partial

from glviewer.core.analysis.latency import groups
from glviewer.core.analysis.options import COSTS, KINDS, Focus, Options
from glviewer.core.analysis.profiles import flame, focus, stack_times
from glviewer.core.analysis.utilization import mutator
from glviewer.core.analysis.utilization.processors import utilization
from glviewer.core.catalog import analyses
from glviewer.core.model.scope import Scope
from tests.benchmarks.against_load import against_load
from tests.benchmarks.measure import Result


def _flame(trace, kind, whose=None):
    within = whose and focus.intervals_of(trace, whose)
    flame.flame_tree(flame.named_stacks(trace, stack_times.profile(trace, Scope.whole(trace), kind, within)))


def _curve(trace, options):
    series = mutator.utilization(trace, Scope.whole(trace), options)
    mutator.curve(series, mutator.default_windows(series))
    mutator.worst_windows(series, 1_000_000)


def _instances(trace, annotation):
    found = groups.by_name(trace, Scope.whole(trace), annotation)
    analyses.instance_table(trace, annotation, found.members(int(found.count.argmax())))


ANALYSES = {
    **{f"{kind} flame graph": partial(_flame, kind=kind) for kind in KINDS},
    "sync flame graph of a region": partial(_flame, kind="sync", whose=Focus("region", "reserve")),
    "wall flame graph of a task": partial(_flame, kind="wall", whose=Focus("task", "checkout")),
    **{f"table {name}": maker for name, maker in analyses.TABLES.items()},
    "task names and instances": partial(_instances, annotation="task"),
    "region names and instances": partial(_instances, annotation="region"),
    "mutator utilization": partial(_curve, options=Options()),
    "mutator utilization per processor": partial(_curve, options=Options(frozenset(COSTS), True)),
    "heatmap": lambda trace: utilization(trace, Scope.whole(trace), 400),
}


def run() -> Iterator[Result]:
    return (against_load(name, analysis) for name, analysis in ANALYSES.items())
