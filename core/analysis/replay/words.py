"""Puts changes and their effects into words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from glviewer.core.analysis.replay.changes import Change
from glviewer.core.base.text import without_package_path
from glviewer.core.base.units import counted, format_duration
from glviewer.core.index.actors import processor_noun
from glviewer.core.model.trace import Trace

if TYPE_CHECKING:
    from glviewer.core.analysis.replay.prediction import Prediction

METRICS = {"mean_ns": "mean", "p50_ns": "median", "p99_ns": "p99", "wall_ns": "wall time", "per_second": "throughput"}


def changes_words(trace: Trace, changes: Sequence[Change]) -> str:
    """`4 workers of main.work, and no lock in main.post`."""
    words = ", and ".join(_change_words(trace, change) for change in changes) or "no change"
    return words.replace("no ", "No ", 1) if words.startswith("no ") else words


def _change_words(trace: Trace, change: Change) -> str:
    function = without_package_path(change.function)
    count = int(change.amount)
    return {
        "faster": f"{function} {change.amount:g}× as fast",
        "workers": f"{counted(count, 'worker')} of {function}",
        "slots": f"{counted(count, 'slot')} in {function}",
        "unlocked": f"no lock in {function}",
        "processors": counted(count, processor_noun(trace)),
        "no-gc": "no garbage collection",
    }[change.kind]


def figure_words(metric: str, value: float) -> str:
    return f"{value:,.{0 if value >= 100 else 1}f}/s" if metric == "per_second" else format_duration(value)


def effect_words(prediction: "Prediction", metric: str) -> str:
    """`p99 from 84.0 ms to about 8.12 ms`."""
    before, after = (figure_words(metric, getattr(each, metric)) for each in (prediction.before, prediction.after))
    return f"{METRICS[metric]} from {before} to about {after}"
