"""Judges the bounds of a diagnosis: which are problems, which are worth a note, and which are neither.

Each kind of request is judged by itself, and its tail apart from the rest. A bound is a problem in a cell if it has
a large share of it, and is large enough to matter.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from glviewer.core.analysis.account.bounds import Bound
from glviewer.core.analysis.account.culprits import Culprit
from glviewer.core.analysis.account.diagnosis import FEW, Diagnosis
from glviewer.core.analysis.account.limits import Limit
from glviewer.core.analysis.account.words import HOT
from glviewer.core.analysis.account.workload import Cell
from glviewer.core.base.arrays import Record
from glviewer.core.graph.sites import sites_of
from glviewer.core.graph.uses import Use
from glviewer.core.index.marks import has, name_marks
from glviewer.core.index.span_search import durations_of, spans_lasting
from glviewer.core.model.meanings import Mark
from glviewer.core.model.stack_labels import has_call_sites
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category, Role

PROBLEM = 0.25  # of a cell's time
NOTE = 0.1  # of a cell's time, and of the size at which a bound matters
FELT = 4_000_000  # for each request. A user, or a service that makes several such calls, would notice.
FELT_IN_A_RUN = 10_000_000  # A process takes about this long just to start.
_ORDINARY = 12_000_000  # for each request. A healthy database or upstream server may well take that long.
FEWEST_SIGNS = 3  # slow requests, collections or samples, for a pattern to be more than chance
_ADDS_UP = 300_000  # for each request. Less is within what any server spends on its own machinery.
_STEADY = 0.1  # of the trace, summed over all requests. Then a delay that is not felt still costs capacity.
_ALWAYS_COLLECTING = 0.4  # of the trace. A collector with room to breathe runs for a few percent.
_TAIL_WEIGHT = 4  # The same time does more harm when a few requests bear all of it.
P99 = 0.01  # The share of the requests that lie beyond it.
# A healthy program's time is made of these too. They must be felt, and rank below waste of the same size.
_MAY_BE_MEANT = (Limit.PEER, Limit.SLEEP, Limit.IMBALANCE)
# These are the program's work itself, and not waste. Something always bounds a program, so they must be larger.
_WORK = (Limit.CPU, Limit.WORKERS, Limit.POOL, Limit.PEER, Limit.IMBALANCE)
_WORK_FACTOR = 6
_NEVER = (Limit.IDLE, Limit.UNKNOWN, Limit.WAKING, Limit.RECORDING, Limit.STUCK)  # Rules of their own tell of some.


@dataclass(frozen=True, eq=False)
class Case:
    """A bound in the cell where it does most harm."""

    bound: Bound
    cell: Cell
    time: float  # in that cell
    entry: Record  # its largest there
    weight: float  # the harm in all cells, as a share of all time
    is_problem: bool
    is_of_a_run: bool

    @property
    def is_in_tail(self) -> bool:
        """Then the typical requests do not suffer from it."""
        return self.cell.typical is not None

    @property
    def culprit(self) -> Culprit:
        return self.bound.culprit or Culprit(None)


def cases_of(trace: Trace, diagnosis: Diagnosis) -> Iterator[Case]:
    for bound in diagnosis.bounds:
        if bound.culprit and bound.limit not in _NEVER and (cases := list(_in_each_cell(trace, diagnosis, bound))):
            worst = max(cases, key=lambda case: (case.is_problem, case.weight))
            typical = (case for case in cases if case.cell.name == worst.cell.name and not case.is_in_tail)
            worst = next((case for case in typical if case.is_problem), worst)
            yield replace(worst, weight=sum(case.weight for case in cases))


def _in_each_cell(trace: Trace, diagnosis: Diagnosis, bound: Bound) -> Iterator[Case]:
    workload = diagnosis.workload
    hot = bound.culprit and bound.culprit.hot
    times = diagnosis.by_cell(bound)
    votes = diagnosis.by_cell(bound, "votes")
    counts = workload.counts
    alike = np.array([diagnosis.by_cell(each) for each in diagnosis.bounds if each.limit == bound.limit])
    for number in np.flatnonzero(times).tolist():
        cell = workload.cells[number]
        each = times[number] / counts[number]
        # It counts both how long and how many it delayed, so that neither one giant nor a crowd hides the other.
        share = float(np.sqrt(times[number] / cell.total * votes[number] / counts[number]))
        share *= hot.share if hot and bound.limit == Limit.CPU else 1
        # Several calls in a row to slow peers are a problem too, and the longest stands for them.
        with_alike = share * (alike[:, number].sum() / times[number] if times[number] >= alike[:, number].max() else 1)
        weight = share * cell.total / diagnosis.total / (2 if bound.limit in _MAY_BE_MEANT else 1)

        if workload.is_run:
            size = _size_in_a_run(diagnosis, bound, share)
        elif cell.typical is None:
            size = max(each / (_ORDINARY if _is_a_call(trace, bound) else FELT), _size_for_capacity(trace, bound, each))
        else:
            excess = max(each - times[cell.typical] / counts[cell.typical], 0)
            for_each_of_kind = excess * counts[number] / (counts[number] + counts[cell.typical])
            size = _size_in_a_tail(cell, workload.cells[cell.typical], excess)
            weight *= 1 + (_TAIL_WEIGHT - 1) * excess / each * (size >= 1)
            size = max(size, _size_for_capacity(trace, bound, for_each_of_kind))

        least = 2 * PROBLEM if bound.limit == Limit.IMBALANCE else PROBLEM  # Every program has some serial part.
        is_aside = counts[number] < FEW and cell.typical is None and cell.total < PROBLEM * diagnosis.total
        is_problem = with_alike >= least and size >= 1 and not is_aside and _is_clear(trace, diagnosis, bound, each)
        says_something = cell.typical is None and (bound.limit != Limit.CPU or _has_hot_spot(bound))
        is_notable = size >= 1 or (cell.total >= _STEADY * trace.duration and not workload.is_run)
        if is_problem or (share >= NOTE and is_notable and says_something):
            entry = bound.entries[(bound.entries["cell"] == number).argmax()]
            yield Case(bound, cell, times[number], entry, weight, is_problem, workload.is_run)


def _is_a_call(trace: Trace, bound: Bound) -> bool:
    """A handler's own sleep is as much a part of its design as a call is."""
    entry = bound.entries[0]
    return bound.limit == Limit.PEER or (entry["is_own"] and trace.category_of_state[entry["state"]] == Category.SLEEP)


def _size_for_capacity(trace: Trace, bound: Bound, each: float) -> float:
    """From 1 up it matters, here and in the next two."""
    if bound.limit == Limit.GC and _collecting_time(trace) >= _ALWAYS_COLLECTING * trace.duration:
        return 1
    return min(each / _ADDS_UP / _factor(bound), bound.time / (_STEADY * trace.duration)) * (
        bound.limit not in _MAY_BE_MEANT
    )


def _collecting_time(trace: Trace) -> int:
    return int(durations_of(trace, spans_lasting(trace, Category.GC, role=Role.GC)).sum())


def _size_in_a_tail(tail: Cell, typical: Cell, excess: float) -> float:
    count = len(tail.indices)
    reaches_p99 = count >= max(FEWEST_SIGNS, P99 * (count + len(typical.indices)))
    outweighs = tail.total >= typical.total and excess >= _TAIL_WEIGHT * FELT_IN_A_RUN
    return excess / FELT * (reaches_p99 or outweighs)


def _size_in_a_run(diagnosis: Diagnosis, bound: Bound, share: float) -> float:
    """A run with more slack than this bound takes is keeping up with its work."""
    has_slack = bound.limit != Limit.SLEEP and diagnosis.share_of(Limit.IDLE, Limit.SLEEP) > share
    return 0 if has_slack else bound.time / np.sqrt(diagnosis.count) / FELT_IN_A_RUN / _factor(bound)


def _factor(bound: Bound) -> int:
    return _WORK_FACTOR if bound.limit in _WORK else 1


def _has_hot_spot(bound: Bound) -> bool:
    signs = bound.entries["samples"].sum() + bound.entries["interruptions"].sum()
    seen = bound.entries["time"][bound.entries["samples"] + bound.entries["interruptions"] > 0].sum()
    hot = bound.culprit and bound.culprit.hot
    return bool(hot and signs >= FEWEST_SIGNS and seen >= NOTE * bound.time and hot.near_share >= HOT)


def _is_clear(trace: Trace, diagnosis: Diagnosis, bound: Bound, each: float) -> bool:
    """Whether the evidence rules out the harmless things that look the same."""
    is_felt = not diagnosis.workload.is_run and each >= FELT
    if bound.limit == Limit.CPU:
        return is_felt or _has_hot_spot(bound)
    if bound.limit == Limit.GC:
        return is_felt or trace.facts.get("gc_cycles", 0) >= FEWEST_SIGNS
    if not has_call_sites(trace) and bound.limit in (Limit.IMBALANCE, Limit.SYSCALL):
        # Nothing tells whether a foreign call computes or waits for work.
        return bound.limit == Limit.IMBALANCE and not works_alone(trace, bound)
    return not (bound.limit == Limit.SLEEP and diagnosis.workload.is_run)  # A run may pace itself on purpose.


def works_alone(trace: Trace, bound: Bound) -> bool:
    """Whether others hardly ran at all, so that the program was never meant to be parallel."""
    sites = sites_of(trace)
    sites = sites[(sites["use"] == Use.RUNNING) & ~has(name_marks(trace)[sites["name"]], Mark.RUNTIME)]
    return bool(sites["time"][sites["loop"] != bound.entries["row"][0]].sum() < P99 * sites["time"].sum())
