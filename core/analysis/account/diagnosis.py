"""A workload with its bounds, and the one that stands for a whole trace."""

from dataclasses import dataclass

import numpy as np

from glviewer.core.analysis.account.bounds import Bound, bounds_of
from glviewer.core.analysis.account.limits import Limit
from glviewer.core.analysis.account.paths import account_of
from glviewer.core.analysis.account.workload import (
    Workload,
    busiest_actors,
    by_kind,
    main_run,
    pieces_of_work,
)
from glviewer.core.base.arrays import Array
from glviewer.core.model.trace import Trace

NOT_HELD_UP = (Limit.IDLE, Limit.SLEEP, Limit.UNKNOWN)
FEW = 10  # requests may be a side line, such as the scraping of metrics.


@dataclass(frozen=True, eq=False)
class Diagnosis:
    workload: Workload
    bounds: list[Bound]  # the largest first. Their times add up to the workload's.

    @property
    def total(self) -> int:
        return sum(cell.total for cell in self.workload.cells)

    @property
    def count(self) -> int:
        return len(self.workload.intervals)

    def by_cell(self, bound: Bound, column: str = "time") -> Array:
        return np.bincount(bound.entries["cell"], bound.entries[column], len(self.workload.cells))

    def share_of(self, *limits: Limit) -> float:
        return sum(bound.time for bound in self.bounds if bound.limit in limits) / max(self.total, 1)

    @property
    def entries(self) -> Array:
        return np.concatenate([bound.entries for bound in self.bounds])


def diagnose(trace: Trace, workload: Workload) -> Diagnosis:
    entries = account_of(trace, workload)
    return Diagnosis(workload, bounds_of(trace, entries, workload) if len(entries) else [])


def diagnosis_of(trace: Trace) -> Diagnosis | None:
    """None if the trace shows no actor of the program."""
    return trace.derived(_diagnosis)


def _diagnosis(trace: Trace) -> Diagnosis | None:
    work = _of_work(trace)
    if work and work.count >= FEW:
        return work
    run = diagnose(trace, main) if (main := main_run(trace)) else None
    if (not run or _held_up(run) < 0.5) and (busiest := busiest_actors(trace)):
        run = max(filter(None, (run, diagnose(trace, busiest))), key=_held_up)
    if work and not (run and _held_up(run) >= 0.5 and 2 * work.total < _held_up(run) * trace.duration):
        return work
    return run if run and run.bounds else None


def whole_job(trace: Trace) -> Workload | None:
    """The main actor's life, if that waits for the program's work as a batch job's does."""
    return trace.derived(_whole_job)


def _whole_job(trace: Trace) -> Workload | None:
    main = main_run(trace)
    return main if main and _held_up(diagnose(trace, main)) >= 0.5 else None


def _held_up(run: Diagnosis) -> float:
    """The share of the time in which it was not just waiting for its next piece of work."""
    return 1 - run.share_of(*NOT_HELD_UP) if run.bounds else 0


def _of_work(trace: Trace) -> Diagnosis | None:
    """Without the long polls: the kinds that mostly wait for an event, or sleep through most of the trace."""
    table, indices = pieces_of_work(trace)
    if not len(indices):
        return None
    found = diagnose(trace, by_kind(trace, table, indices))
    cells = found.workload.cells
    idle, asleep = (
        sum((found.by_cell(bound) for bound in found.bounds if bound.limit == limit), np.zeros(len(cells)))
        for limit in (Limit.IDLE, Limit.SLEEP)
    )
    if len({cell.name for cell in cells}) > 1:
        idle += asleep * np.array([2 * cell.mean > trace.duration for cell in cells])
    polls = [cell for number, cell in enumerate(cells) if cell.typical is None and 2 * idle[number] > cell.total]
    kept = [cell.indices for cell in cells if cell.name not in {poll.name for poll in polls}]
    if polls and kept:
        found = diagnose(trace, by_kind(trace, table, np.concatenate(kept)))
    return found if kept and found.bounds else None
