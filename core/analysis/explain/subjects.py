"""The things that can be explained, each as an interval that ends on one actor."""

import math
from dataclasses import dataclass
from itertools import chain

import numpy as np

from glviewer.core.analysis.account.workload import Lives, cell_of, ending_rows
from glviewer.core.analysis.options import Annotation
from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import without_package_path
from glviewer.core.base.units import format_time
from glviewer.core.index.actors import actor_noun
from glviewer.core.index.names import full_name, nearest_names
from glviewer.core.index.requests import Requests, arrivals_of, requests_of
from glviewer.core.model.trace import Regions, Tasks, Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, GAP, NO_ROW, Role


@dataclass(frozen=True)
class Subject:
    title: str  # "checkout (task 400)"
    row: int
    start: int
    end: int
    flags: int = 0  # CUT_START, CUT_END
    stack: int = 0  # for a task or region, where it began
    family: tuple[Tasks | Regions, int] | None = None  # for a task or region, its table and name
    task_row: int = NO_ROW  # for a task, its own row
    first_row: int = NO_ROW  # for a task, the actor that began it

    @property
    def duration(self) -> int:
        return self.end - self.start


@dataclass(frozen=True, eq=False)
class Instances:
    """The tasks, regions or requests of one name. One that the trace cuts off counts with the time that it shows."""

    name: str
    table: Tasks | Regions
    indices: Array  # into `table`, quickest first

    @property
    def noun(self) -> str:
        return noun_of(self.table)

    @property
    def title(self) -> str:
        return without_package_path(self.name) if self.noun == "request" else self.name

    @property
    def durations(self) -> Array:
        return self.table.end[self.indices] - arrivals_of(self.table)[self.indices]

    def subject(self, trace: Trace, rank: int) -> Subject:
        """Rank 0 is the quickest and -1 the slowest."""
        return of_instance(trace, self.table, int(self.indices[rank]))

    def rank_at(self, percent: float) -> int:
        """The nearest rank, as in the tables of names."""
        return max(math.ceil(round(len(self.indices) * percent / 100, 6)) - 1, 0)


def noun_of(table: Tasks | Regions) -> Annotation:
    return "task" if isinstance(table, Tasks) else "request" if isinstance(table, Requests) else "region"


def noun_for(trace: Trace, table: Tasks | Regions | None) -> str:
    """What a workload consists of."""
    return "run" if table is None else actor_noun(trace) if isinstance(table, Lives) else noun_of(table)


def of_instance(trace: Trace, table: Tasks | Regions, index: int) -> Subject:
    if isinstance(table, Lives):
        return of_row(trace, int(table.row[index]))
    return {"task": of_task, "region": of_region, "request": of_request}[noun_of(table)](trace, index)


def find_request(trace: Trace, request_id: int) -> int:
    if not 1 <= request_id <= len(requests_of(trace).row):
        raise TraceError(f"This trace has no request {request_id}. `glviewer list FILE requests` shows those it has.")
    return request_id - 1


def of_request(trace: Trace, request: int) -> Subject:
    requests = requests_of(trace)
    name = int(requests.name[request])
    row = int(requests.row[request])
    start = int(requests.arrived[request])
    end = int(requests.end[request])
    title = f"{without_package_path(trace.strings[name])} (inferred request {request + 1})"
    return Subject(title, row, start, end, int(requests.flags[request]), family=(requests, name))


def find_task(trace: Trace, task_id: int) -> int:
    row = trace.find_row(f"task{task_id}") if abs(task_id) < 2**63 else NO_ROW
    if row == NO_ROW:
        raise TraceError(f"This trace has no task {task_id}. `glviewer list FILE tasks` shows those it has.")
    return row - trace.rows_of(Role.TASK).start


def of_task(trace: Trace, task: int) -> Subject:
    tasks = trace.tasks
    actors = trace.rows_of(Role.ACTOR)
    name, number = trace.strings[tasks.name[task]], f"task {tasks.id[task]}"
    row = next((row for row in (int(tasks.end_row[task]), int(tasks.row[task])) if row in actors), NO_ROW)
    if row == NO_ROW:
        row = next((row for row in map(int, trace.regions.row[trace.regions.task == task]) if row in actors), NO_ROW)
    if row == NO_ROW:
        raise TraceError(f"The trace does not say which {actor_noun(trace)} worked on {number}.")
    start = int(tasks.start[task])
    end = int(tasks.end[task])
    flags = int(tasks.flags[task])
    title = f"{name} ({number})" if name else number
    stack = int(tasks.stack[task]) if tasks.row[task] == row else 0
    family = (tasks, int(tasks.name[task]))
    task_row = trace.rows_of(Role.TASK)[task]
    return Subject(title, row, start, end, flags, stack, family, task_row, first_row=int(tasks.row[task]))


def of_region(trace: Trace, region: int) -> Subject:
    regions = trace.regions
    row = _checked(trace, int(regions.row[region]))
    title = f"{trace.strings[regions.name[region]]} (region on {trace.row_name(row)})"
    start, end, flags, stack = (
        int(each[region]) for each in (regions.start, regions.end, regions.flags, regions.stack)
    )
    return Subject(title, row, start, end, flags, stack, (regions, int(regions.name[region])))


def of_span(trace: Trace, span: int) -> Subject:
    """A span that draws a task or a region stands for it."""
    row = trace.owner_of(span)
    if row in trace.rows_of(Role.TASK):
        return of_row(trace, row)
    if (region := trace.region_of(span)) is not None:
        return of_region(trace, region)
    if trace.spans.state[span] == GAP:
        raise TraceError("There is nothing here to explain.")
    title = f"{trace.state_of(span).name} on {trace.row_name(_checked(trace, row))}"
    return Subject(title, row, *trace.extent_of(span), int(trace.spans.flags[span]) & (CUT_START | CUT_END))


def of_row(trace: Trace, row: int, start: int | None = None, end: int | None = None) -> Subject:
    """A task, or the part of an actor's life between two times."""
    if row in (tasks := trace.rows_of(Role.TASK)):
        return of_task(trace, row - tasks.start)
    lane = trace.rows.first_lane[_checked(trace, row)]
    first = int(trace.lanes.first[lane])
    stop = int(trace.lanes.stop[lane])
    if first == stop:
        raise TraceError(f"The trace does not say what {trace.row_name(row)} was doing.")
    born = int(trace.spans.start[first])
    died = int(trace.spans.start[stop])
    since = born if start is None else max(born, start)
    until = died if end is None else min(died, end)
    if since >= until:
        life = f"{format_time(born)} to {format_time(died)}"
        raise TraceError(f"That range holds none of the life of {trace.row_name(row)}, which is from {life}.")
    flags = (trace.spans.flags[first] & CUT_START) * (since == born)
    flags |= (trace.spans.flags[stop - 1] & CUT_END) * (until == died)
    return Subject(trace.row_title(row), row, since, until, int(flags))


def _checked(trace: Trace, row: int) -> int:
    if row not in trace.rows_of(Role.ACTOR):
        raise TraceError(f"Only a task, a region or a {actor_noun(trace)} can be explained, not {trace.row_name(row)}.")
    return row


def instances_of(trace: Trace, table: Tasks | Regions, name: int) -> Instances:
    indices = np.flatnonzero((table.name == name) & (ending_rows(trace, table) != NO_ROW))
    return Instances(trace.strings[name], table, cell_of(table, "", indices).indices)


def instances_named(trace: Trace, name: str, among: Tasks | Regions | None = None) -> Instances:
    """Unless `among` says which, the tasks of that name or, if there are none, the regions, or the requests."""
    known: dict[str, None] = {}
    inferred = map(requests_of, [trace])  # Only if it comes to them, as that takes a while.
    own: list[Tasks | Regions] = [trace.tasks, trace.regions]
    for table in chain(own, inferred) if among is None else [among]:
        strings = {trace.strings[string]: string for string in np.flatnonzero(np.bincount(table.name)).tolist()}
        full = full_name(name, strings, are_functions=isinstance(table, Requests))
        if full is not None and len((found := instances_of(trace, table, strings[full])).indices):
            return found
        known |= dict.fromkeys(filter(None, strings))
    if not known:
        raise TraceError(f"This trace has no named tasks, regions or requests. Explain a {actor_noun(trace)} instead.")
    raise TraceError(
        f"No task, region or request is named {name!r}. The nearest names are: {nearest_names(name, known)}."
    )
