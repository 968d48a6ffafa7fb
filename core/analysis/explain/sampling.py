"""The main cause of many intervals, judged from a few. The very slowest are often slow for a reason of their own."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.explain.causes import Cause
from glviewer.core.analysis.explain.explanation import explain
from glviewer.core.analysis.explain.subjects import Subject
from glviewer.core.base.arrays import Array
from glviewer.core.model.trace import Trace

SAMPLE_SIZE = 32


class Verdict(NamedTuple):
    cause: Cause  # as the example has it
    time: float  # in all the intervals, beyond what is usual
    example: int  # the position of the longest interval found that shows it


def main_cause(
    trace: Trace, durations: Array, subject_at: Callable[[int], Subject], usual: dict[str, float] | None = None
) -> Verdict:
    """`usual` is the time of each cause that does not count, in one interval. The durations must not all be zero."""
    times, usual = Counter[str](), usual or {}
    explained = {}
    for position, stands_for in sample_of(durations).items():
        explained[position] = explain(trace, subject_at(position)).causes
        for cause in explained[position]:
            times[cause.text] += round(stands_for * cause.time)
    excess = {text: time - usual.get(text, 0) * len(durations) for text, time in times.items()}
    text = max(excess, key=excess.__getitem__)
    showing = [
        (rank == 0, durations[position] if rank == 0 else cause.time, position, cause)
        for position, causes in explained.items()
        for rank, cause in enumerate(causes)
        if cause.text == text
    ]
    *_, example, cause = max(showing, key=lambda each: each[:2])
    return Verdict(cause, excess[text], example)


def sample_of(durations: Array) -> dict[int, float]:
    """Positions, and how many intervals each stands for. They lie at even steps through the total time."""
    if len(durations) <= SAMPLE_SIZE:
        return dict.fromkeys(range(len(durations)), 1)
    order = np.argsort(durations)
    reached = np.cumsum(durations[order])
    step = reached[-1] / SAMPLE_SIZE
    picked, counts = np.unique(
        order[np.searchsorted(reached, (np.arange(SAMPLE_SIZE) + 0.5) * step)], return_counts=True
    )
    # The longest is looked at in any case, as it makes the best example.
    return {int(order[-1]): 0} | dict(zip(picked.tolist(), (counts * step / durations[picked]).tolist(), strict=True))
