"""Chooses what the program's user waits for: its tasks, its requests, or else the run."""

from dataclasses import dataclass

import numpy as np

from glviewer.core.base.arrays import Array, in_range
from glviewer.core.graph.edges import NO_SPAN
from glviewer.core.graph.queues import PLENTY_OF_TASKS, split_by
from glviewer.core.graph.sites import sites_of
from glviewer.core.graph.uses import AT_WORK, Use
from glviewer.core.graph.walk import INTERVAL
from glviewer.core.index.actors import pools_of
from glviewer.core.index.intervals import actor_rows
from glviewer.core.index.marks import has, name_marks, row_marks
from glviewer.core.index.requests import Requests, arrivals_of, latencies_of, requests_of, stand_for_the_run
from glviewer.core.index.requests.signs import lives_of
from glviewer.core.model.meanings import Mark
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Regions, Tasks, Trace
from glviewer.core.model.vocabulary import CUT_END, NO_ROW, Role

_MOST_KINDS = 8  # that are judged each by itself. The rest are judged together.
_TAIL_FACTOR = 2  # times the median
_TAIL_MARGIN = 2_000_000  # over the median. Below it lies any operating system's jitter.


class Lives(Regions):
    """The lives of actors that each do one piece of work."""


@dataclass(frozen=True, eq=False)
class Cell:
    """Instances that are judged together: the typical ones of a kind, or its tail."""

    name: str  # empty for several kinds, or the run
    indices: Array  # into the table, quickest first; for the run, rows
    latencies: Array
    typical: int | None = None  # for a tail, the number of the cell that it stands out from

    @property
    def total(self) -> int:
        return int(self.latencies.sum())

    @property
    def mean(self) -> float:
        return self.total / max(len(self.indices), 1)


@dataclass(frozen=True, eq=False)
class Workload:
    table: Tasks | Regions | None  # None for the run
    cells: list[Cell]
    intervals: Array  # INTERVALs, cell after cell
    outer_stack: Array  # for each, where it began, or 0

    @property
    def is_run(self) -> bool:
        return self.table is None

    @property
    def counts(self) -> Array:
        return np.array([len(cell.indices) for cell in self.cells], np.int64)

    @property
    def indices(self) -> Array:
        """For each interval."""
        return np.concatenate([np.zeros(0, np.int64), *(cell.indices for cell in self.cells)])

    @property
    def latencies(self) -> Array:
        return self.intervals["end"] - self.intervals["start"]


def ending_rows(trace: Trace, table: Tasks | Regions) -> Array:
    """The actor on which each ended, or is last seen; NO_ROW if the trace names none."""
    rows = np.where(table.end_row == NO_ROW, table.row, table.end_row) if isinstance(table, Tasks) else table.row
    return np.where(in_range(rows, trace.rows_of(Role.ACTOR)), rows, NO_ROW)


def cell_of(table: Tasks | Regions, name: str, indices: Array, typical: int | None = None) -> Cell:
    latencies = table.end[indices] - arrivals_of(table)[indices]
    return Cell(name, indices[np.argsort(latencies, kind="stable")], np.sort(latencies), typical)


def workload_of(trace: Trace, table: Tasks | Regions, cells: list[Cell]) -> Workload:
    indices = np.concatenate([np.zeros(0, np.int64), *(cell.indices for cell in cells)])
    intervals = np.zeros(len(indices), INTERVAL)
    intervals["start"] = arrivals_of(table)[indices]
    intervals["end"] = table.end[indices]
    intervals["row"] = ending_rows(trace, table)[indices]
    intervals["task"] = NO_SPAN
    if isinstance(table, Tasks):
        intervals["task"] = trace.rows.first_span[trace.rows_of(Role.TASK).start + indices]
    return Workload(table, cells, intervals, table.stack[indices] * (table.row[indices] == intervals["row"]))


def by_kind(trace: Trace, table: Tasks | Regions, indices: Array) -> Workload:
    """For each name a cell of the typical ones and, if there are any, one of those that took far longer."""
    names = table.name[indices]
    totals = np.bincount(names, latencies_of(table)[indices] + 1.0)
    largest = np.argsort(-totals)[:_MOST_KINDS]
    keys = np.where(np.isin(names, largest), names, -1)
    cells: list[Cell] = []
    for key, members in zip(np.unique(keys).tolist(), split_by(indices, keys), strict=True):
        kind = cell_of(table, trace.strings[max(key, 0)], members)
        median = kind.latencies[(len(members) - 1) // 2]
        slow = kind.latencies.searchsorted(max(_TAIL_FACTOR * median, median + _TAIL_MARGIN))
        cells.append(Cell(kind.name, kind.indices[:slow], kind.latencies[:slow]))
        if slow < len(members):
            cells.append(Cell(kind.name, kind.indices[slow:], kind.latencies[slow:], len(cells) - 1))
    return workload_of(trace, table, cells)


def pieces_of_work(trace: Trace) -> tuple[Tasks | Requests, Array]:
    """The table of what the user waits for, and those in it that are not long by design."""
    tasks = _outermost_tasks(trace)[: 0 if trace.request_functions else None]
    if len(tasks) >= PLENTY_OF_TASKS:
        return trace.tasks, tasks
    requests = requests_of(trace)
    wanted = ~requests.is_stream
    if trace.request_functions:
        names = np.unique(requests.name).tolist()
        wanted &= np.isin(requests.name, [name for name in names if trace.strings[name] in trace.request_functions])
    # The program's own tasks say best what matters, unless they are only some side job's.
    return (trace.tasks, tasks) if 2 * len(tasks) >= max(wanted.sum(), 1) else (requests, np.flatnonzero(wanted))


def _outermost_tasks(trace: Trace) -> Array:
    tasks = trace.tasks
    wanted = ~stand_for_the_run(trace) & (tasks.name != 0) & (ending_rows(trace, tasks) != NO_ROW)
    return np.flatnonzero(wanted & ~np.append(wanted, False)[tasks.parent])


def main_run(trace: Trace) -> Workload | None:
    """The life of the main actor, which a batch job's user waits for."""
    rows = _with_spans(trace)
    rows = rows[has(row_marks(trace, rows), Mark.MAIN)][:1]
    return run_of(trace, rows) if len(rows) else None


def busiest_actors(trace: Trace) -> Workload | None:
    """For a program whose main actor only waits for a signal. Many short lives are each a piece of work."""
    sites = sites_of(trace)
    busy = sites[np.isin(sites["use"], AT_WORK) | (has(sites["marks"], Mark.SEND) & (sites["use"] == Use.HANDOFF))]
    busy = busy[~has(name_marks(trace)[busy["name"]], Mark.RUNTIME) & (busy["use"] != Use.RUNNABLE)]
    if not busy["time"].any():
        return None
    own = busy[busy["name"] == np.bincount(busy["name"], busy["time"]).argmax()]
    times = np.bincount(own["loop"] + 1, own["time"])  # The first is that of the short-lived ones.
    if 2 * times[0] <= times.sum():
        return run_of(trace, np.flatnonzero(2 * times[1:] >= times[1:].max()))
    rows = _with_spans(trace)
    lives = lives_of(trace, rows[pools_of(trace).of_row[rows] == own["name"][0]])
    zeros = np.zeros(len(lives), np.int32)
    table = Lives(
        lives["row"], lives["arrived"], lives["end"], zeros + own["name"][0], zeros, zeros, zeros, lives["flags"]
    )
    return by_kind(trace, table, np.arange(len(lives)))


def _with_spans(trace: Trace) -> Array:
    rows = actor_rows(trace)
    lanes = trace.rows.first_lane[rows]
    return rows[trace.lanes.stop[lanes] > trace.lanes.first[lanes]]


def run_of(trace: Trace, rows: Array, scope: Scope | None = None) -> Workload:
    """The lives of some actors, as far as they are in the scope's time."""
    scope = scope or Scope.whole(trace)
    lives = lives_of(trace, np.intersect1d(rows, _with_spans(trace)))
    intervals = np.zeros(len(lives), INTERVAL)
    intervals["row"], intervals["task"] = lives["row"], NO_SPAN
    intervals["start"], intervals["end"] = (lives[edge].clip(scope.start, scope.end) for edge in ("arrived", "end"))
    cell = Cell("", lives["row"], intervals["end"] - intervals["start"])
    return Workload(None, [cell], intervals, np.zeros(len(lives), np.int32))


def unfinished_in(workload: Workload, cell: Cell) -> int:
    return 0 if workload.table is None else int(np.count_nonzero(workload.table.flags[cell.indices] & CUT_END))
