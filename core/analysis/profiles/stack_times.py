"""Time by stack: where actors waited, and where they ran."""

from dataclasses import dataclass

import numpy as np

from glviewer.core.analysis.availability import has_samples, lacking, profiled_states
from glviewer.core.analysis.latency.groups import grouped
from glviewer.core.analysis.options import KINDS
from glviewer.core.base.arrays import Array, Int32, Int64, UInt8
from glviewer.core.base.indexing import summed
from glviewer.core.index import interval_sums
from glviewer.core.index.breakdown import breakdown, span_source
from glviewer.core.index.interval_sums import StackRules, Stretches
from glviewer.core.index.intervals import Intervals, actor_rows, of_rows
from glviewer.core.index.overlaps import holding
from glviewer.core.model.scope import Scope
from glviewer.core.model.symbols import Stacks
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import GAP, Activity, Category, InstantKind


@dataclass(frozen=True, eq=False)
class Profile:
    """One entry for each stack and state that has any time. Time without a stack is kept by its row's name."""

    kind: str
    stack: Int32
    row_name: Int32  # string; 0 if there is a stack
    state: UInt8  # GAP for running time
    count: Int64
    time: Int64  # nanoseconds
    joined: Stacks | None = None  # If its stacks are not the trace's, but each made of several.

    def stacks(self, trace: Trace) -> Stacks:
        return self.joined or trace.stacks

    @property
    def total(self) -> int:
        return int(self.time.sum())

    def categories(self, trace: Trace) -> Array:
        return np.where(self.state == GAP, Category.RUNNING, trace.category_of_state[self.state]).astype(np.uint8)


def state_name(trace: Trace, state: int) -> str:
    return "running" if state == GAP else trace.states[state].name


def profile(
    trace: Trace, scope: Scope, kind: str, within: Intervals | None = None, *, all_waits: bool = False
) -> Profile:
    """The profile of everything in the scope, or of the part of it `within` some rows, regions or tasks.

    Like `go tool trace`, the four wait profiles leave out what comes before an actor first runs and what the trace's
    end cuts off, unless `all_waits` is set.
    """
    if kind == "cpu":
        return _samples(trace, scope, None if within is None else within.within(scope).disjoint())
    covered = (of_rows(trace, actor_rows(trace)) if within is None else within).within(scope).disjoint()
    if kind != "wall":
        return _waits(trace, scope, kind, covered, all_waits)
    parts = _waits(trace, scope, kind, covered, True), _running(trace, scope, covered)
    columns = zip(*((part.stack, part.row_name, part.state, part.count, part.time) for part in parts), strict=True)
    stack, row_name, state, count, time = map(np.concatenate, columns)
    return Profile(kind, stack, row_name, state, count, time)


def _waits(trace: Trace, scope: Scope, kind: str, covered: Intervals, all_waits: bool) -> Profile:
    chosen = np.flatnonzero(profiled_states(trace, kind)).tolist()
    columns = [chosen.index(state) if state in chosen else -1 for state in range(len(trace.states))]
    source = span_source(trace, scope, columns)
    names, _, named = grouped(trace, trace.rows.name[covered.row])
    stacks = len(trace.stacks)
    rules = StackRules(trace.activity_of_state, named + stacks, all_waits, kind == "wall")
    count, time = np.zeros((2, len(chosen), stacks + len(names)), np.int64)
    interval_sums.sum_by_stack(source, Stretches(*covered.slots(trace), covered.start, covered.end), rules, count, time)
    column, key = found = np.nonzero(time)
    stack = np.where(key < stacks, key, 0).astype(np.int32)
    row_name = np.append(np.int32(0), names)[np.maximum(key - stacks + 1, 0)]
    return Profile(kind, stack, row_name, np.array(chosen, np.uint8)[column], count[found], time[found])


def _samples(trace: Trace, scope: Scope, covered: Intervals | None) -> Profile:
    instants = trace.instants
    samples = np.flatnonzero(instants.kind == InstantKind.SAMPLE)
    row, time = instants.row[samples], instants.time[samples]
    kept = (time >= scope.start) & (time <= scope.end)
    if covered is not None:
        interval_sums.mark_inside(row, time, covered.row, covered.start, covered.end, kept)
    elif scope.rows is not None:
        kept &= scope.rows[row]
    if scope.spans is not None:
        kept &= holding(trace, row, time, time, scope.spans)
    stack, which, count = np.unique(instants.stack[samples[kept]], return_inverse=True, return_counts=True)
    weight = summed(which, instants.value[samples[kept]], len(stack))
    return Profile("cpu", stack, np.zeros_like(stack), np.full(len(stack), GAP, np.uint8), count, weight)


def _running(trace: Trace, scope: Scope, covered: Intervals) -> Profile:
    """The exact running time, in the proportions of the samples. With no samples it has no stack."""
    row_name, _, named = grouped(trace, trace.rows.name[covered.row])
    numbered = covered._replace(source=np.arange(len(named), dtype=np.int32))
    time = breakdown(trace, scope, numbered, named, len(row_name)).of_activity(Activity.RUNNING)
    stack = np.zeros_like(row_name)
    count = np.zeros_like(time)
    sampled = _samples(trace, scope, covered)
    if sampled.total:
        stack, row_name, count = sampled.stack, sampled.row_name, sampled.count
        time = np.diff(np.rint(np.cumsum(sampled.time) / sampled.total * time.sum()).astype(np.int64), prepend=0)
    kept = time > 0
    return Profile("wall", stack[kept], row_name[kept], np.full(kept.sum(), GAP, np.uint8), count[kept], time[kept])


def why_empty(trace: Trace, kind: str) -> str:
    if kind == "cpu" and not trace.derived(has_samples):
        return lacking(trace, "CPU samples")
    return f"No {KINDS[kind].event} lies in the chosen part of the trace."


def assumption(trace: Trace, kind: str) -> str:
    """What a profile's times rest on that the trace does not tell, if anything."""
    period = trace.facts.get("assumed_cpu_sample_ns")
    if kind != "cpu" or not period:
        return ""
    return f"The trace does not tell the profiler's rate, so {10**9 / period:.0f} Hz is assumed."
