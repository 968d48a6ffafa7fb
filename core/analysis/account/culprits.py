"""Finds the line of the user's code that a bound comes from: for a lock its holder, for the collector who allocates."""

import re
from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.account.herds import herds_of
from glviewer.core.analysis.account.limits import Limit, acting_rows
from glviewer.core.analysis.account.samples import Hot, hottest
from glviewer.core.base.arrays import Array
from glviewer.core.base.text import without_package_path
from glviewer.core.graph.edges import NO_SPAN
from glviewer.core.graph.resources import Resource
from glviewer.core.graph.sites import sites_of
from glviewer.core.index.actors import group_title, pools_of
from glviewer.core.index.marks import has, meanings_of, stack_marks
from glviewer.core.index.span_search import rows_concerned, spans_lasting
from glviewer.core.index.user_code import (
    NO_FRAME,
    call_sites,
    frame_or_none,
    functions_of,
    has_own_frames,
    own_frames,
    telling_sites,
    without_closure,
)
from glviewer.core.model.meanings import Mark
from glviewer.core.model.stack_labels import has_call_sites
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, Category, Role

_NOBODYS = (Limit.UNKNOWN, Limit.WAKING, Limit.RECORDING)
_RUNS = (Limit.CPU, Limit.PROCESSORS, Limit.SYNC, Limit.IMBALANCE, Limit.WORKERS)
_OF_WHAT_IS_BEHIND = (Limit.PROCESSORS, Limit.SYNC, Limit.PAUSE, Limit.GC)


class Culprit(NamedTuple):
    name: str | None  # the function of `site` or, where there are no stacks, an actor's label
    site: Frame | None = None
    stack: int = 0
    hot: Hot | None = None  # where the running time went

    @property
    def called(self) -> str:
        short = without_package_path(self.name or "")
        return short if self.site else f"“{short}”" if short else "unnamed code"


def culprit_of(trace: Trace, limit: Limit, entries: Array, resource: Resource | None) -> Culprit:
    if limit in _NOBODYS:
        return Culprit(None)
    seen = entries[(entries["samples"] + entries["interruptions"] > 0) & (limit in _RUNS)]
    hot = hottest(trace, seen["run_stack"], seen["time"])
    stack, frame = _place(trace, limit, entries, resource, hot)
    if site := frame_or_none(trace, frame):
        function = re.sub(meanings_of(trace).loop_body_suffix, "", site.function)
        return Culprit(function, site._replace(function=function), stack, hot)
    rows = rows_concerned(trace, entries["behind"]) if limit in _OF_WHAT_IS_BEHIND else acting_rows(trace, entries)
    is_known = (rows != NO_ROW) & ((entries["behind"] != NO_SPAN) | (limit not in _OF_WHAT_IS_BEHIND))
    own, pool = (_chief(names[rows] * is_known, entries["time"]) for names in (trace.rows.name, pools_of(trace).of_row))
    is_shared = resource is not None and resource.size > 1
    name = trace.strings[own] if own and not is_shared else group_title(trace, pool)
    # Where there are stacks, an actor's name is a function's.
    return Culprit(name or None, Frame(name, "", 0) if name and has_call_sites(trace) else None, stack, hot)


def _chief(names: Array, times: Array) -> int:
    """The name that has most of the time, or else 0."""
    name = heaviest(names, times)
    return name if 2 * times[names == name].sum() > times.sum() else 0


def heaviest(values: Array, weights: Array) -> int:
    distinct, which = np.unique(values, return_inverse=True)
    return int(distinct[np.bincount(which, weights).argmax()])


def calling_stacks(trace: Trace, entries: Array) -> Array:
    """For each entry the stack nearest to what it waited for that has any of the user's code."""
    is_behind_call = trace.category_of_state[entries["run_state"]] == Category.SYSCALL
    stack = np.where(is_behind_call, entries["run_stack"], entries["stack"])
    caller = entries["caller_stack"]
    is_own = trace.derived(has_own_frames)
    # A library's own actor may call back into the program, to dial, but that is not who asked.
    is_callback = has(entries["marks"], Mark.CALL | Mark.POOL) & is_own[caller]
    return np.where((is_own[stack] & ~is_callback) | (caller == 0), stack, caller)


def _place(trace: Trace, limit: Limit, entries: Array, resource: Resource | None, hot: Hot | None) -> tuple[int, int]:
    """The stack and the frame to name."""
    if limit == Limit.LOCK and entries["release"].any():
        return _holder(trace, entries[entries["release"] != 0])
    if limit == Limit.GC:
        return allocator(trace)
    if limit == Limit.WORKERS and resource and np.isin(resource.workers, sites_of(trace)["loop"]).any():
        computes = 2 * entries["time"][entries["run_length"] > 0].sum() > entries["time"].sum()
        stack = hot.stack if hot and computes else heaviest(calling_stacks(trace, entries), entries["time"])
        return stack, _entry_point(trace, stack, _is_generic(trace, resource))
    if hot and limit != Limit.WORKERS:
        # What crowds others out is best named by its job, unless a server's frames lie below that.
        is_a_job = limit == Limit.PROCESSORS and trace.stacks[hot.stack][-1] in own_frames(trace, hot.stack)
        return hot.stack, _entry_point(trace, hot.stack, False) if is_a_job else hot.frame
    if limit in (Limit.CPU, Limit.PROCESSORS):
        return 0, NO_FRAME
    if limit == Limit.HERD:
        herds = herds_of(trace)
        stack = int((herds.get(entries["name"][0]) or herds[entries["run_name"][0]]).waits["stack"][0])
    elif resource:
        stack = resource.stack
    else:
        stacks = entries["run_stack"] if limit in _OF_WHAT_IS_BEHIND else calling_stacks(trace, entries)
        stack = heaviest(stacks, entries["time"])
    return stack, telling_sites(trace)[stack]


def _holder(trace: Trace, entries: Array) -> tuple[int, int]:
    """The function that released a lock, at the line where it spent its time if the trace shows that."""
    functions = functions_of(trace, call_sites(trace)[entries["release"]])
    function = heaviest(functions, entries["time"])
    own = entries[functions == function]
    stack = heaviest(np.where(own["category"] == Category.RUNNING, own["run_stack"], own["stack"]), own["time"])
    name = without_closure(trace, trace.strings[function])  # A deferred closure may release it.
    inside = (frame for frame in trace.stacks[stack].tolist() if trace.frame(frame).function == name)
    return stack, next(inside, int(call_sites(trace)[own["release"][0]]))


def allocator(trace: Trace) -> tuple[int, int]:
    """The stack and frame that force most collections, or else allocate most.

    A collection starts at one of the bytes that were allocated since the last, and so stands for them all.
    """
    cycles = spans_lasting(trace, Category.GC, role=Role.GC)
    cycles = cycles[trace.spans.stack[cycles] != 0]
    heap = next((counter for counter in trace.counters if counter.plot == "Heap" and len(counter.time)), None)
    if not len(cycles) or heap is None:
        return 0, NO_FRAME
    stacks = trace.spans.stack[cycles]
    allocated = np.cumsum(np.diff(heap.value, prepend=heap.value[0]).clip(0))
    so_far = allocated[(heap.time.searchsorted(trace.spans.start[cycles], "right") - 1).clip(0)]
    is_forced = has(stack_marks(trace)[stacks], Mark.FORCES_GC)
    weights = is_forced.astype(float) if 2 * is_forced.sum() > len(cycles) else np.diff(so_far, prepend=0) + 1.0
    hot = hottest(trace, stacks[weights > 0], weights[weights > 0])
    return (hot.stack, hot.frame) if hot else (heaviest(stacks, weights), NO_FRAME)


def _is_generic(trace: Trace, workers: Resource) -> bool:
    """Whether as many other actors start in the workers' function, as the stages of a pipeline may."""
    sites = sites_of(trace)
    alike = sites["loop"][(sites["name"] == pools_of(trace).of_row[workers.workers[0]]) & (sites["loop"] != NO_ROW)]
    return workers.is_saturated and len(np.unique(alike)) >= 2 * len(workers.workers)


def _entry_point(trace: Trace, stack: int, skip_root: bool) -> int:
    """The outermost of the user's frames that has a name of its own."""
    frames = own_frames(trace, stack)[::-1].tolist()
    functions = {frame: trace.frame(frame).function for frame in frames[skip_root:]}
    named = (frame for frame, function in functions.items() if without_closure(trace, function) == function)
    return next(named, frames[0] if frames else NO_FRAME)
