"""Chooses what to explain, and gives its bounds."""

from dataclasses import dataclass

import numpy as np

from glviewer.core.analysis.bounds.descent import Bound, Descent, Limit
from glviewer.core.analysis.bounds.parties import Party, Program
from glviewer.core.analysis.bounds.uses import Use
from glviewer.core.analysis.bounds.workload import Workload, workload_of
from glviewer.core.model.trace import Trace

MAIN_FUNCTIONS = ("main.main", "runtime.main")
_NOT_HELD_UP = (Limit.SLEEP, Limit.OTHER)
_AT_WORK = 0.5
_PRESENT = 0.25  # of the trace, summed over a party's members
_PARTIES_TRIED = 8


@dataclass(frozen=True, eq=False)
class Diagnosis:
    program: Program
    workload: Workload | None
    party: Party | None  # with no workload, the one that stands for the run
    bounds: list[Bound]  # the largest first

    @property
    def whole(self) -> float:
        """The nanoseconds that a share of 1 stands for: the mean latency, or the run's wall time."""
        return float(self.workload.latencies.mean()) if self.workload else self.program.trace.duration

    @property
    def total(self) -> int:
        """The same, summed over all requests."""
        return int(self.workload.latencies.sum()) if self.workload else self.program.trace.duration


def can_diagnose(trace: Trace) -> bool:
    """It goes by the stacks at which actors wait, which an eventlog lacks."""
    return trace.labels is not None and trace.duration > 0


def diagnosis_of(trace: Trace) -> Diagnosis:
    """Call it through `Trace.derived`."""
    program, workload = trace.derived(Program), trace.derived(workload_of)
    descent = Descent(program, workload is not None)
    if workload:
        return Diagnosis(program, workload, None, descent.bounds_of(program.book_of(workload.covered)))
    best, most = Diagnosis(program, None, None, []), -1.0
    for party in _candidates(program):
        bounds = descent.bounds_of(party.book)
        held_up = sum(bound.share for bound in bounds if bound.limit not in _NOT_HELD_UP)
        if held_up > most:
            best, most = Diagnosis(program, None, party, bounds), held_up
        if held_up >= _AT_WORK:
            break
    return best


def _candidates(program: Program) -> list[Party]:
    """The main function, which a batch job's user waits for; then, in case it only waits for a signal, the busiest."""
    book, trace = program.book, program.trace
    active = book.where(~np.isin(book.use, (Use.IDLE, Use.SLEEP, Use.HANDOFF)) | program.traits["sends"][book["stack"]])
    mains = [name for name in np.unique(book["party"]).tolist() if program.party(name).function in MAIN_FUNCTIONS]
    parties = map(
        program.party, dict.fromkeys([*mains, *(int(each["party"][0]) for each in active.by(active["party"]))])
    )
    present = (party for party in parties if not party.is_runtimes and party.book.time >= _PRESENT * trace.duration)
    return list(present)[:_PARTIES_TRIED]
