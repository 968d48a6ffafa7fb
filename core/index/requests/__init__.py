"""Requests that nobody annotated, inferred from stacks and wake-ups."""

from dataclasses import dataclass, replace

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int64
from glviewer.core.base.errors import TraceError
from glviewer.core.index.marks import has, name_marks
from glviewer.core.index.names import full_name, nearest_names
from glviewer.core.index.requests.loops import turns_of
from glviewer.core.index.requests.servers import are_streams, handler_names, served
from glviewer.core.index.requests.signs import EXTENT
from glviewer.core.index.stack_search import frame_functions
from glviewer.core.model.meanings import Mark
from glviewer.core.model.trace import Regions, Tasks, Trace
from glviewer.core.model.vocabulary import CUT_END, NO_TASK, Role


@dataclass(frozen=True, eq=False)
class Requests(Regions):
    """Regions that no lane draws. Those of one row do not overlap. A request's ID is its index plus one."""

    arrived: Int64  # when its actor became runnable for it
    is_stream: Bools  # It is long by design.


def arrivals_of(table: Tasks | Regions) -> Int64:
    """When each one's latency begins. A request's includes its wait for a processor."""
    return table.arrived if isinstance(table, Requests) else table.start


def latencies_of(table: Tasks | Regions) -> Int64:
    """One that the trace's edge cuts counts with the time that the trace shows."""
    return table.end - arrivals_of(table)


def stand_for_the_run(trace: Trace) -> Bools:
    """For each task, whether all of its name last for most of the trace. Those are no pieces of work."""
    tasks = trace.tasks
    is_brief = np.zeros(len(trace.strings), bool)
    is_brief[tasks.name[2 * (tasks.end - tasks.start) < trace.duration]] = True
    return ~is_brief[tasks.name]


def requests_of(trace: Trace) -> Requests:
    return trace.derived(_requests)


def are_requests_inferred(trace: Trace) -> bool:
    """Whether `requests_of` answers at once."""
    return trace.has_derived(_requests)


def may_have_requests(trace: Trace) -> bool:
    """From the names of its functions alone, and so at once."""
    signs = Mark.SERVES_ONE | Mark.SERVES_IN_TURN | Mark.BETWEEN_REQUESTS | Mark.IN_REQUEST | Mark.REQUEST_DONE
    return bool(trace.request_functions) or bool(has(name_marks(trace), signs).any())


def treating_as_requests(trace: Trace, functions: list[str]) -> Trace:
    """The same trace, in which each actor of these functions, or each turn of their receive loops, is a request."""
    return replace(trace, request_functions=tuple(dict.fromkeys(find_function(trace, each) for each in functions)))


def find_function(trace: Trace, name: str) -> str:
    """The full name of a function or of an actor's label."""
    known = function_strings(trace)
    if (found := full_name(name, known)) is None:
        raise TraceError(f"This trace has no function {name!r}. The nearest names are: {nearest_names(name, known)}.")
    return found


def request_at(trace: Trace, row: int, time: int) -> int | None:
    requests = requests_of(trace)
    first, stop = np.searchsorted(requests.row, np.array([row, row + 1], np.int32))
    index = int(first + np.searchsorted(requests.end[first:stop], time, "right"))
    return index if index < stop and requests.start[index] <= time else None


def function_strings(trace: Trace) -> dict[str, int]:
    actors = trace.rows_of(Role.ACTOR)
    names = np.flatnonzero(np.bincount(trace.rows.name[actors.start : actors.stop])).tolist()
    of_frames = dict(zip(frame_functions(trace), trace.frames.function.tolist(), strict=True))
    return of_frames | {trace.strings[name]: name for name in names if name}


def _requests(trace: Trace) -> Requests:
    known = function_strings(trace) if trace.request_functions else {}
    parts: list[Array] = [turns_of(trace, known[name]) for name in trace.request_functions if name in known]
    workers = np.flatnonzero(has(name_marks(trace), Mark.SERVES_IN_TURN)).tolist()
    by_servers = [served(trace), *(turns_of(trace, function) for function in workers)]
    for part in by_servers:
        part["name"] = handler_names(trace, part)
    found = np.zeros(0, EXTENT)
    for part in (*parts, *by_servers):  # The first to claim a row keeps it.
        found = np.append(found, part[~np.isin(part["row"], found["row"])])
    found = found[np.lexsort((found["start"], found["row"]))]
    for damage in (each for each in trace.warnings if each.start < each.end):
        # What seems to last through a gap may be two requests, one on either side.
        crossing = (found["start"] <= damage.start) & (found["end"] >= damage.end)
        found["end"][crossing], found["flags"][crossing] = damage.start, found["flags"][crossing] | CUT_END
    zeros = np.zeros(len(found), np.int32)
    columns = {name: np.ascontiguousarray(found[name]) for name in ("row", "start", "end", "name", "flags", "arrived")}
    return Requests(task=zeros + NO_TASK, stack=zeros, depth=zeros, is_stream=are_streams(trace, found), **columns)
