"""Requests that nobody annotated, inferred from stacks and wake-ups."""

from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np

from glviewer.core.base.arrays import Array, Int64
from glviewer.core.base.errors import TraceError
from glviewer.core.index.requests import patterns
from glviewer.core.index.requests.loops import turns_of
from glviewer.core.index.requests.servers import handler_names, served
from glviewer.core.index.requests.signs import EXTENT
from glviewer.core.index.stack_search import frame_functions
from glviewer.core.model.trace import Regions, Trace
from glviewer.core.model.vocabulary import CUT_END, NO_TASK, Role


@dataclass(frozen=True, eq=False)
class Requests(Regions):
    """Regions that no lane draws. Those of one row do not overlap. A request's ID is its index plus one."""

    arrived: Int64  # when its actor became runnable for it


def requests_of(trace: Trace) -> Requests:
    return trace.derived(_requests)


def are_requests_inferred(trace: Trace) -> bool:
    """Whether `requests_of` answers at once."""
    return trace.has_derived(_requests)


def may_have_requests(trace: Trace) -> bool:
    """From the names of its functions alone, and so at once."""
    signs = patterns.ONE_EACH, patterns.WORKERS, *(pattern for _, pattern in patterns.PHASES)
    names = set(frame_functions(trace))
    return bool(trace.request_functions) or any(sign.search(name) for name in names for sign in signs)


def treating_as_requests(trace: Trace, functions: list[str]) -> Trace:
    """The same trace, in which each actor of these functions, or each turn of their receive loops, is a request."""
    known = _function_strings(trace)
    for function in functions:
        if function not in known:
            similar = ", ".join(get_close_matches(function, list(known)[:10_000], 5, cutoff=0)) or "none"
            raise TraceError(f"This trace has no function {function!r}. The nearest names are: {similar}.")
    return replace(trace, request_functions=tuple(dict.fromkeys(functions)))


def request_at(trace: Trace, row: int, time: int) -> int | None:
    requests = requests_of(trace)
    first, stop = np.searchsorted(requests.row, np.array([row, row + 1], np.int32))
    index = int(first + np.searchsorted(requests.end[first:stop], time, "right"))
    return index if index < stop and requests.start[index] <= time else None


def _function_strings(trace: Trace) -> dict[str, int]:
    actors = trace.rows_of(Role.ACTOR)
    names = np.flatnonzero(np.bincount(trace.rows.name[actors.start : actors.stop])).tolist()
    of_frames = dict(zip(frame_functions(trace), trace.frames.function.tolist(), strict=True))
    return of_frames | {trace.strings[name]: name for name in names if name}


def _requests(trace: Trace) -> Requests:
    known = _function_strings(trace) if trace.request_functions or len(trace.frames.function) else {}
    parts: list[Array] = [turns_of(trace, known[name]) for name in trace.request_functions if name in known]
    by_servers = [served(trace), *(turns_of(trace, known[name]) for name in known if patterns.WORKERS.search(name))]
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
    return Requests(task=zeros + NO_TASK, stack=zeros, depth=zeros, **columns)
