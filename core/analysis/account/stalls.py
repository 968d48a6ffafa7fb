"""Finds what keeps actors from running that no other actor explains: waits that never end, and a starved process."""

from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.account.workload import Workload
from glviewer.core.base.arrays import Array
from glviewer.core.graph.edges import NO_SPAN, spans_before, unfinished_waits
from glviewer.core.graph.processors import MOMENTS, occupancy_of, occupants
from glviewer.core.graph.resources import resources_of
from glviewer.core.graph.sites import sites_of
from glviewer.core.graph.uses import REMOTE
from glviewer.core.index.actors import of_the_runtime
from glviewer.core.index.marks import has, marks_at, meanings_of
from glviewer.core.index.span_search import durations_of, is_whole, owners_of, spans_lasting
from glviewer.core.model.meanings import Mark
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_START, NO_ROW, Activity, Category, InstantKind, Role

OVERDUE = 10  # times the longest like it that did end
_STUCK_SHARE = 0.1  # of the trace. What began to wait later may only have been in flight,
_STUCK_ANYWAY = 1_000_000_000  # unless it has waited this long.
_FEWEST_SAMPLES_DUE = 40  # With fewer, a shortfall may be chance.
_SLOW_WAKEUP = 3_000_000  # An idle processor starts in well under a millisecond if there is a core for it.
_OVERRUN = 1.5  # time slices. The signal that preempts a run may itself be some milliseconds late.
_FEWEST_SIGNS = 3  # Any machine stalls once or twice.


class Starvation(NamedTuple):
    """Each sign gives the share of the time that the process lost."""

    unsampled: float  # of the running time
    frozen: float  # of the trace
    slow_wakeups: float  # of the trace
    span: int  # one that shows it
    frozen_runs: Array = np.zeros(0, np.int64)

    @property
    def share(self) -> float:
        return max(self.unsampled, self.frozen, self.slow_wakeups)


def stuck_waits(trace: Trace) -> Array:
    """The waits that have lasted to the trace's end for too long, with nobody at work who could end them."""
    return trace.derived(_stuck_waits)


def _stuck_waits(trace: Trace) -> Array:
    waits = unfinished_waits(trace)
    sites = sites_of(trace)
    queued = resources_of(trace).waits
    # Of a wait that is older than the trace, an old format gives at most the function in which its actor began.
    is_placed = np.diff(trace.stacks.offsets)[trace.spans.stack[waits]] > (trace.spans.flags[waits] & CUT_START != 0)
    waits = waits[~of_the_runtime(trace, owners_of(trace, waits)) & is_placed]
    waits = np.setdiff1d(waits, queued["span"][queued["holder"] != NO_ROW])
    stack = trace.spans.stack[waits]
    ended = sites[sites["cut"] == 0]
    longest = np.zeros(len(trace.stacks), np.int64)
    np.maximum.at(longest, ended["stack"], ended["most"])
    marks = marks_at(trace, trace.spans.state[waits], stack)
    # A select or a condition that nothing ever ended may be a long poll.
    may_be_meant = has(marks, Mark.CHOICE | Mark.CONDITION) & ~has(marks, Mark.POOL) & (longest[stack] == 0)
    is_remote = has(marks, REMOTE & ~Mark.POOL) & ~has(marks, Mark.MUTEX)
    least = np.maximum(OVERDUE * longest[stack], min(_STUCK_SHARE * trace.duration, _STUCK_ANYWAY))
    return waits[(durations_of(trace, waits) >= least) & ~may_be_meant & ~is_remote]


def starvation_of(trace: Trace) -> Starvation:
    """Signs that the operating system kept the process from running."""
    return trace.derived(_starvation)


def _starvation(trace: Trace) -> Starvation:
    time_slice = meanings_of(trace).time_slice
    if time_slice is None or not trace.rows_of(Role.PROCESSOR):
        return Starvation(0, 0, 0, NO_SPAN)
    unsampled = _unsampled(trace)
    frozen = _frozen_runs(trace, time_slice) if unsampled is None else np.zeros(0, np.int32)
    slow = _slow_wakeups(trace)
    shown = np.concatenate([frozen, slow, occupancy_of(trace).span.max(axis=0)])
    example = int(shown[(durations_of(trace, shown) * (shown != NO_SPAN)).argmax()])
    return Starvation(unsampled or 0, _share_covered(trace, frozen), _share_covered(trace, slow), example, frozen)


def share_of_work(trace: Trace, signs: Starvation, workload: Workload) -> float:
    """How much of its time fell into a freeze, or into as long again after one, when the backlog is worked off."""
    occupancy = occupancy_of(trace)
    start = trace.spans.start[signs.frozen_runs]
    is_affected = occupancy.count(start, start + 2 * durations_of(trace, signs.frozen_runs)) > 0
    under_way = occupancy.count(workload.intervals["start"], workload.intervals["end"])
    return float(under_way[is_affected].sum() / max(under_way.sum(), 1))


def _share_covered(trace: Trace, spans: Array) -> float:
    occupancy = occupancy_of(trace)
    covered = (occupancy.count(trace.spans.start[spans], trace.spans.start[spans + 1]) > 0) & ~occupancy.paused
    return float(covered.mean()) if len(spans) >= _FEWEST_SIGNS else 0


def _unsampled(trace: Trace) -> float | None:
    """Samples come by CPU time, and spans by the clock."""
    is_sample = trace.instants.kind == InstantKind.SAMPLE
    times = trace.instants.time[is_sample]
    sampled = int(trace.instants.value[is_sample].sum())
    if len(times) < 2:
        return None
    occupancy = occupancy_of(trace)
    spans = occupancy.span[
        :, (occupancy.moments >= times.min()) & (occupancy.moments <= times.max()) & ~occupancy.paused
    ]
    runs = (spans != NO_SPAN) & (trace.activity_of_state[trace.spans.state[spans]] == Activity.RUNNING)
    ran = runs.sum() * trace.duration / MOMENTS
    return max(1 - sampled / ran, 0) if ran * len(times) >= _FEWEST_SAMPLES_DUE * sampled else None


def _frozen_runs(trace: Trace, time_slice: int) -> Array:
    """Runs that the scheduler would have preempted long before, and in whose middle no processor did anything new."""
    runs = spans_lasting(trace, Category.RUNNING, int(_OVERRUN * time_slice))
    runs = runs[is_whole(trace.spans.flags[runs])]
    middle = trace.spans.start[runs] + durations_of(trace, runs) // 2
    is_silent = np.ones(len(runs), bool)
    for processor in trace.rows_of(Role.PROCESSOR) if len(runs) else ():
        before, after = (
            spans_before(trace, np.full(len(runs), processor), middle + shift * time_slice // 2) for shift in (-1, 1)
        )
        is_silent &= before == after
    return runs[is_silent]


def _slow_wakeups(trace: Trace) -> Array:
    """Long waits for a processor while most were idle."""
    waits = spans_lasting(trace, Category.RUNNABLE, _SLOW_WAKEUP)
    waits = waits[is_whole(trace.spans.flags[waits]) & ~of_the_runtime(trace, owners_of(trace, waits))]
    waits = waits[:: len(waits) // MOMENTS + 1]
    in_use = occupants(trace, trace.spans.start[waits] + durations_of(trace, waits) // 2, with_calls=True) != NO_SPAN
    return waits[2 * in_use.sum(axis=0) < len(in_use)]
