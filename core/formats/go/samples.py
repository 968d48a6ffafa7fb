"""Works out how much time a CPU sample stands for, since a trace does not record the profiler's rate.

Samples come by CPU time and are stamped by the wall clock, so a process that lacks CPU spaces them out just as a lower
rate does. Their spacing can therefore prove a higher rate than the usual one, but never a lower.
"""

from dataclasses import replace

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.parallel import on_every_core
from glviewer.core.formats.go.spec import USUAL_SAMPLE_PERIOD
from glviewer.core.model.bisection import spans_at
from glviewer.core.model.totals import time_by_group
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Activity, InstantKind, Role

_GAPS_IN_RUN = 8  # Timers fire on the kernel's ticks, so single gaps are off by up to a tick.
_FEWEST = 20  # Fewer samples tell too little about their rate.


def weigh_samples(trace: Trace) -> Trace:
    """Adds the fact `cpu_sample_ns`, or `assumed_cpu_sample_ns` where the samples do not tell."""
    instants = trace.instants
    actors = trace.rows_of(Role.ACTOR)
    is_sample = instants.kind == InstantKind.SAMPLE
    if not is_sample.any():
        return trace
    on_actor = is_sample & (instants.row >= actors.start) & (instants.row < actors.stop)
    period = _period(trace, instants.row[on_actor], instants.time[on_actor])
    if period and period != USUAL_SAMPLE_PERIOD:
        trace = replace(trace, instants=replace(instants, value=np.where(is_sample, period, instants.value)))
    fact = {"cpu_sample_ns": period} if period else {"assumed_cpu_sample_ns": USUAL_SAMPLE_PERIOD}
    return replace(trace, facts=trace.facts | fact)


def _period(trace: Trace, row: Array, time: Array) -> int | None:
    count = int(np.count_nonzero(_are_running(trace, row, time)))
    if count < _FEWEST:
        return None
    is_running = (trace.activity_of_state == Activity.RUNNING).astype(np.uint8)
    extent = (int(time.min()), int(time.max()))
    spent = list[int]()
    on_every_core(
        lambda each: spent.append(time_by_group(trace, range(each, each + 1), is_running, 2, *extent).item(1)),
        trace.rows_of(Role.PROCESSOR),
    )
    mean = sum(spent) / count
    steady = _steady_gap(row, time)
    are_too_many = 0 < mean < USUAL_SAMPLE_PERIOD * min(0.9, 1 - 4 / count**0.5)
    if are_too_many or steady < 0.7 * USUAL_SAMPLE_PERIOD:
        closest = min(steady, mean) if are_too_many and steady > 1.1 * mean else steady
        return round(10**9 / float(f"{10**9 / closest:.2g}"))  # Rates are round numbers.
    return USUAL_SAMPLE_PERIOD if min(mean, steady) < 1.1 * USUAL_SAMPLE_PERIOD else None


def _steady_gap(row: Array, time: Array) -> float:
    """The gap between a goroutine's samples while nothing held it up, or infinity if that is too seldom."""
    runs = (time[_GAPS_IN_RUN:] - time[:-_GAPS_IN_RUN])[row[_GAPS_IN_RUN:] == row[:-_GAPS_IN_RUN]]
    if len(runs) < _FEWEST:
        return np.inf
    short = np.quantile(runs, 0.05, method="lower")
    alike = runs[abs(runs - short) < 0.03 * short]
    return float(np.median(alike)) / _GAPS_IN_RUN if len(alike) >= max(_FEWEST, 0.08 * len(runs)) else np.inf


def _are_running(trace: Trace, row: Array, time: Array) -> Array:
    return trace.activity_of_state[trace.spans.state[spans_at(trace, row, time)]] == Activity.RUNNING
