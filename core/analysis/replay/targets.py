"""Finds what in a trace a change is about: the spans of a function, a lock, a pool or a group of workers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.account.entries import describe_runs, own_stacks
from glviewer.core.analysis.account.samples import sampled_share
from glviewer.core.analysis.replay.changes import Change
from glviewer.core.analysis.replay.holds import limits_children
from glviewer.core.analysis.replay.jobs import Group
from glviewer.core.base.arrays import Array, Bools
from glviewer.core.base.text import without_package_path
from glviewer.core.graph.queues import Kind, work_tables
from glviewer.core.graph.resources import Resource, alive_at_once, resources_of
from glviewer.core.graph.sites import sites_of
from glviewer.core.graph.uses import REMOTE, Use
from glviewer.core.index.actors import actor_noun, pools_of
from glviewer.core.index.intervals import actor_rows
from glviewer.core.index.marks import has, marks_at, row_marks
from glviewer.core.index.requests import Requests, find_function, function_strings
from glviewer.core.index.requests.signs import actors_named
from glviewer.core.index.span_search import durations_of, owners_of
from glviewer.core.index.stack_search import stacks_holding
from glviewer.core.index.user_code import call_site, has_own_frames
from glviewer.core.model.meanings import Mark
from glviewer.core.model.stack_labels import has_call_sites
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, NO_ROW, Activity, Category, InstantKind

_NEARLY_ALL = 0.9  # of its waits. The collector and its start add a few elsewhere.
_TIMER_SLACK = 1_000_000  # A sleep ends up to this much late, however short it is.
_MOST_OFFERED = 5


class CannotTell(Exception):
    """The trace does not hold the answer. The text says why, and what to record."""


class Code(NamedTuple):
    """A function, or a thread's label."""

    name: str
    on_stack: Bools  # by stack
    names: list[int]  # of the actors that are in it throughout

    @property
    def short(self) -> str:
        return without_package_path(self.name)


def code_named(trace: Trace, name: str) -> Code:
    pools = pools_of(trace)
    rows = actor_rows(trace)
    if pool := next((string for string, title in pools.titles.items() if title == name), None):
        names = np.unique(trace.rows.name[rows[pools.of_row[rows] == pool]]).tolist()
        return Code(name, np.zeros(len(trace.stacks), bool), names)
    name = find_function(trace, name)
    string = function_strings(trace)[name]
    return Code(name, stacks_holding(trace, trace.frames.function == string), [string])


def share_in(trace: Trace, code: Code, spans: Array) -> Array:
    """How much of each span is the actor's own doing in that code. NaN where only a sample could tell."""
    state = trace.spans.state[spans]
    stack = own_stacks(trace, spans)
    rows = owners_of(trace, spans)
    category = trace.category_of_state[state]
    is_throughout = np.isin(trace.rows.name[rows], code.names)
    marks = marks_at(trace, state, stack)
    is_timed = (category == Category.CHANNEL) & (trace.spans.link[spans + 1] == NO_ROW)
    is_timed |= has(marks_at(trace, state * 0, trace.spans.stack[spans + 1]), Mark.TIMER)
    is_timed |= has(marks, Mark.CHOICE) & np.isin(stack, stack[is_timed])  # A loop that lingers until its timer fires.
    is_own = np.isin(category, (Category.SYSCALL, Category.SLEEP, Category.NETWORK)) | is_timed
    is_own |= (
        has(marks, REMOTE & ~Mark.POOL) & ~has(marks, Mark.MUTEX) & (trace.activity_of_state[state] == Activity.WAITING)
    )
    # A library may start an actor of its own to do the waiting.
    is_delegated = code.on_stack[trace.rows.stack[rows]] & ~trace.derived(has_own_frames)[stack] & (stack != 0)
    share = (is_own & (code.on_stack[stack] | is_throughout | is_delegated)).astype(float)

    runs = np.flatnonzero(category == Category.RUNNING)
    at_ends = code.on_stack[own_stacks(trace, spans[runs] - 1)] & code.on_stack[trace.spans.stack[spans[runs] + 1]]
    sampled = sampled_share(trace, describe_runs(trace, spans[runs], rows[runs]), code.on_stack)
    unsampled = np.where(
        at_ends, 1, np.where(np.isin(pools_of(trace).of_row[rows[runs]], _computing(trace, code)), np.nan, 0)
    )
    share[runs] = np.where(is_throughout[runs], 1, np.where(np.isnan(sampled), unsampled, sampled))

    sleeps = np.flatnonzero((category == Category.SLEEP) & (share > 0))
    slept = durations_of(trace, spans[sleeps])
    shortest = np.full(len(trace.stacks), trace.duration)
    is_whole = trace.spans.flags[spans[sleeps]] & (CUT_START | CUT_END) == 0
    np.minimum.at(shortest, stack[sleeps[is_whole]], slept[is_whole])
    share[sleeps] -= (slept - shortest[stack[sleeps]]).clip(0, _TIMER_SLACK) / slept.clip(1)
    return share


def _computing(trace: Trace, code: Code) -> Array:
    """In a trace without samples, the names of the actors that were interrupted in the code or never blocked there."""
    sites = sites_of(trace)
    if (trace.instants.kind == InstantKind.SAMPLE).any():
        return sites["name"][:0]
    inside = sites[code.on_stack[sites["stack"]]]
    is_interrupted = np.isin(inside["use"], (Use.RUNNABLE, Use.GC))
    return inside["name"][is_interrupted] if len(inside) else sites["waker"][code.on_stack[sites["waker_stack"]]]


def queues_of(trace: Trace, change: Change, code: Code) -> list[Resource]:
    """The locks or pools that the code is nearest to."""
    is_lock = change.kind == "unlocked"
    fitting = [each for each in resources_of(trace).all if _is_a(trace, each, is_lock)]
    distances = [_distance(trace, each, code, is_lock) for each in fitting]
    if (least := min(distances, default=np.inf)) < np.inf:
        return [each for each, distance in zip(fitting, distances, strict=True) if distance == least]
    noun = "lock" if is_lock else "semaphore or pool"
    fitting.sort(key=lambda each: -each.queued.sum())
    others = dict.fromkeys(filter(None, (name_of(trace, each) for each in fitting[:_MOST_OFFERED])))
    offer = f"It shows waits for one in {', '.join(map(without_package_path, others))}." if others else ""
    raise CannotTell(
        f"The trace shows nobody waiting for a {noun} in {code.short}. {offer or 'Record it under more load.'}"
    )


def name_of(trace: Trace, resource: Resource) -> str:
    """One by which a change finds it."""
    if resource.kind == Kind.WORKERS and not limits_children(trace, resource):
        row = resource.workers[0]
    elif site := call_site(trace, resource.stack):
        return site.function
    else:
        row = resource.waits["row"][0]
    string = int(pools_of(trace).of_row[row])
    return pools_of(trace).titles.get(string) or trace.strings[string]


def _is_a(trace: Trace, resource: Resource, is_lock: bool) -> bool:
    if is_lock:
        return resource.kind == Kind.LOCK or (resource.kind == Kind.POOL and resource.size == 1)
    return resource.kind == Kind.POOL or limits_children(trace, resource)


def _distance(trace: Trace, resource: Resource, code: Code, by_holder: bool) -> float:
    """The number of calls from the code to where it takes or releases the resource. Infinite if it does neither."""
    waits = resource.waits
    if not has_call_sites(trace):
        rows = np.append(waits["row"], waits["holder"][waits["holder"] != NO_ROW])
        share = np.isin(trace.rows.name[rows], code.names).mean()
        return -share * resource.queued.sum() if share else np.inf
    stacks = np.union1d(trace.spans.stack[waits["span"]], list(resource.sections) if by_holder else [0]).astype(int)
    string = code.names[0]
    return min(
        (
            float((trace.frames.function[trace.stacks[stack]] == string).argmax())
            for stack in stacks[code.on_stack[stacks]].tolist()
        ),
        default=np.inf,
    )


def workers_of(trace: Trace, code: Code) -> Group:
    """The actors that start in the code, or that hardly leave it."""
    sites = sites_of(trace)
    sites = sites[(sites["stack"] != 0) & (sites["cut"] == 0)]
    inside, seen = (np.bincount(sites["name"], sites["count"] * each) for each in (code.on_stack[sites["stack"]], 1))
    rows = actors_named(trace, code.names)
    rows = rows if len(rows) else actors_named(trace, np.flatnonzero(inside > _NEARLY_ALL * seen).tolist())
    rows = rows[~has(row_marks(trace, rows), Mark.MAIN)]
    if not len(rows):
        raise CannotTell(f"No {actor_noun(trace)} of this trace starts in {code.short}.")
    alike = [
        each
        for each in resources_of(trace).all
        if np.isin(each.waits["holder"], rows).any() or np.isin(each.workers, rows).any()
    ]
    if limited := next((each for each in alike if limits_children(trace, each)), None):
        return Group(rows[:0], limited.size, limited)
    if stage := next((each for each in alike if each.is_saturated and 2 * len(each.workers) <= len(rows)), None):
        return Group(stage.workers, stage.size, stage)  # All the stages of a pipeline may start in one function.
    size = alive_at_once(trace, rows)
    if any(isinstance(table, Requests) and np.isin(rows, table.row).mean() > 0.5 for table in work_tables(trace)):
        raise CannotTell(f"Each {actor_noun(trace)} of {code.short} serves its own requests, so they share no queue.")
    return Group(rows, size, next((each for each in alike if each.kind == Kind.WORKERS), None))


def groups_with(trace: Trace, named: Sequence[Group]) -> list[Group]:
    """Those, and all the others that the table of resources has."""
    groups = [each for each in named if len(each.rows)]
    names = pools_of(trace).of_row
    for each in resources_of(trace).all:
        if each.kind == Kind.WORKERS and not limits_children(trace, each):
            rows = actors_named(trace, np.unique(trace.rows.name[each.workers]).tolist())
            rows = rows[
                (trace.rows.stack[rows] == trace.rows.stack[each.workers[0]]) & (names[rows] == names[each.workers[0]])
            ]
            rows = each.workers if each.is_saturated else rows
            is_taken = any(np.isin(rows, group.rows).any() for group in groups)
            if len(rows) and not is_taken and not has(row_marks(trace, rows), Mark.MAIN | Mark.CONNECTION).any():
                groups.append(Group(rows, alive_at_once(trace, rows), each))
    return groups
