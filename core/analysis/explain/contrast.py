"""Sets the slowest instances of a name against as many from around the median."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from glviewer.core.analysis.account.paths import account_of
from glviewer.core.analysis.account.workload import cell_of, workload_of
from glviewer.core.analysis.explain.causes import Cause, causes_of
from glviewer.core.analysis.explain.explanation import Explanation, explain
from glviewer.core.analysis.explain.subjects import Instances
from glviewer.core.base.arrays import Array
from glviewer.core.index.intervals import actor_rows
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, Category

_MOST_CONTRASTED = 10


@dataclass(frozen=True)
class Difference:
    """A cause's mean time in one instance."""

    text: str
    category: Category
    slow: float
    typical: float


@dataclass(frozen=True, eq=False)
class Contrast:
    instances: Instances
    slowest: list[Explanation]  # the very slowest first
    slow_mean: float
    typical_mean: float
    differences: list[Difference]  # what the slow ones have most in excess first


def contrast(trace: Trace, instances: Instances) -> Contrast:
    """Takes the slowest tenth, up to a limit."""
    total = len(instances.indices)
    count = max(1, min(_MOST_CONTRASTED, total // 10))
    middle = (total - count) // 2
    causes, (slow, usual) = mean_causes(
        trace, instances, instances.indices[-count:], instances.indices[middle:][:count]
    )
    differences = [
        Difference(cause.text, cause.category, *pair) for cause, *pair in zip(causes, slow, usual, strict=True)
    ]
    differences.sort(key=lambda difference: (difference.typical - difference.slow, -difference.slow))
    slowest = [explain(trace, instances.subject(trace, -1 - rank)) for rank in range(count)]
    return Contrast(instances, slowest, sum(slow), sum(usual), differences)


def mean_causes(trace: Trace, instances: Instances, *sets: Array) -> tuple[list[Cause], list[list[float]]]:
    """The causes in some sets of the instances, and for each set the mean time of each."""
    cells = [cell_of(instances.table, instances.name, indices) for indices in sets]
    entries = account_of(trace, workload_of(trace, instances.table, cells))
    causes, cause = causes_of(trace, entries, actor_rows(trace))
    times = (np.bincount(cause, entries["time"] * (entries["cell"] == at), len(causes)) for at in range(len(sets)))
    return causes, [(each / len(indices)).tolist() for each, indices in zip(times, sets, strict=True)]


def contrast_json(trace: Trace, found: Contrast) -> dict[str, Any]:
    instances = found.instances
    unfinished = int(np.count_nonzero(instances.table.flags[instances.indices] & CUT_END))
    return {
        "name": instances.name,
        "finished": len(instances.indices) - unfinished,
        "unfinished": unfinished,
        "slow_mean_ns": round(found.slow_mean),
        "median_mean_ns": round(found.typical_mean),
        "slowest": [
            {
                "subject": each.subject.title,
                "goroutine": int(trace.rows.id[each.subject.row]),
                "start_ns": each.subject.start,
                "end_ns": each.subject.end,
                "main_cause": each.causes[0].text if each.causes else None,
            }
            for each in found.slowest
        ],
        "causes": [
            {"text": each.text, "slow_ns": round(each.slow), "median_ns": round(each.typical)}
            for each in found.differences
        ],
    }
