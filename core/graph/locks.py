"""Finds the locks and pools that actors waited for.

A trace does not name them. One is a set of call sites at which actors handed it over, so all the locks that one line
takes count as one. Where there are no stacks, it is a set of actors' names.
"""

from collections.abc import Hashable, Iterable, Iterator

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.graph.edges import Ending, spans_where, waiting_states
from glviewer.core.graph.queues import Kind, Queue, are_in_work, split_by, waits_from
from glviewer.core.graph.rounds import go_round
from glviewer.core.graph.sections import lock_sites, section_ending_at, taking_lines
from glviewer.core.graph.sites import sites_of
from glviewer.core.graph.uses import Use
from glviewer.core.index.actors import pools_of
from glviewer.core.index.marks import has, stack_marks, state_marks
from glviewer.core.index.span_search import owners_of
from glviewer.core.index.user_code import call_sites
from glviewer.core.model.meanings import Mark
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_START, NO_ROW

WAITS_EXAMINED = 100_000  # at one site, to tell what it is
_PASSED_ROUND = 0.25  # of a site's waits. Those that end a short queue were not handed anything by a waiter.


def find_locks(trace: Trace) -> Iterator[Queue]:
    yield from _by_call_site(trace)
    yield from _by_name(trace)


def _by_call_site(trace: Trace) -> Iterator[Queue]:
    sites = sites_of(trace)
    marks = stack_marks(trace)
    sites = sites[waiting_states(trace)[sites["state"]] & (sites["stack"] != 0)]
    is_lock = sites["use"] == Use.LOCK
    was_handed = (sites["ending"] == Ending.ACTOR) & ~has(marks[sites["waker_stack"]], Mark.DIAL)
    was_handed &= ~_end_for_good(trace, sites)
    is_pool = ~is_lock & was_handed & (has(sites["marks"], Mark.POOL) | np.isin(sites["stack"], _slots(trace, sites)))

    def place(stack: int) -> Hashable:
        frame = (call_sites if marks[stack] & Mark.POOL.value else lock_sites)(trace)[stack]
        return bool(marks[stack] & Mark.MUTEX.value), trace.frames.function[frame], trace.frames.line[frame]

    pairs = set(sites[["stack", "waker_stack"]][is_lock | is_pool].tolist())
    number = _connected((place(stack), place(release or stack)) for stack, release in pairs)
    taken, released = np.full((2, len(trace.stacks)), -1)
    for stack, release in pairs:
        taken[stack] = released[release] = number[place(stack)]
    released[0] = -1

    # A wait that is older than the trace may have no stack, but the release that ends it has one.
    spans = spans_where(
        trace, waiting_states(trace), (taken >= 0) | (np.arange(len(taken)) == 0) if pairs else taken >= 0
    )
    stack = trace.spans.stack[spans]
    release = trace.spans.stack[spans + 1]
    keys = np.where(stack, taken[stack], np.where(trace.spans.flags[spans] & CUT_START, released[release], -1))
    kept = (keys >= 0) & ~(has(marks[release], Mark.DIAL) & ~has(marks[release], Mark.MUTEX))
    locks = set(taken[sites["stack"][is_lock]].tolist())
    for key, its in zip(np.unique(keys[kept]).tolist(), split_by(spans[kept], keys[kept]), strict=True):
        yield Queue(Kind.LOCK if key in locks else Kind.POOL, waits_from(trace, its))


def _end_for_good(trace: Trace, sites: Array) -> Array:
    """A join or a closed channel lets all go on. After a condition's broadcast, all but one may wait again."""
    return has(stack_marks(trace)[sites["waker_stack"]], Mark.BROADCAST | Mark.JOIN) & ~has(
        sites["marks"], Mark.CONDITION
    )


def _slots(trace: Trace, sites: Array) -> list[int]:
    """The stacks that wait for a semaphore or pool that the program made from channels or conditions.

    One function both waits and, at a later line, ends another's wait. So does a generic stage of a pipeline.
    """
    sites = sites[(sites["use"] == Use.HANDOFF) & ~_end_for_good(trace, sites)]
    found = []
    for own in split_by(sites, sites["stack"]):
        stack = int(own["stack"][0])
        count = int(own["count"].sum())
        taking = taking_lines(trace, [stack])
        releases = [each for each in set(own["waker_stack"].tolist()) if section_ending_at(trace, taking, each)]
        if own["count"][np.isin(own["waker_stack"], releases)].sum() < _PASSED_ROUND * count:
            continue
        until = trace.start + trace.duration * WAITS_EXAMINED // count + 1
        waits = spans_where(trace, waiting_states(trace), np.arange(len(trace.stacks)) == stack, min(until, trace.end))
        is_needed = are_in_work(trace, owners_of(trace, waits), trace.spans.start[waits])
        # Nobody waits for work by sending, or in the middle of a request.
        is_slot = is_needed | has(own["marks"][:1], Mark.SEND) | go_round(trace, waits, waits >= 0, is_needed)
        if len(waits) and is_slot.mean() >= _PASSED_ROUND:
            found.append(stack)
    return found


def _by_name(trace: Trace) -> Iterator[Queue]:
    marks = state_marks(trace)
    names = pools_of(trace).of_row
    if not has(marks, Mark.HANDED_ON | Mark.THUNK).any():
        return
    spans = spans_where(trace, waiting_states(trace), np.arange(len(trace.stacks)) == 0)
    is_thunk = has(marks[trace.spans.state[spans]], Mark.THUNK)
    thunks = waits_from(trace, spans[is_thunk])
    spans = spans[~is_thunk]
    evaluator = trace.spans.link[thunks["span"]]
    thunks["holder"] = np.where(evaluator == NO_ROW, thunks["holder"], evaluator)
    thunks = thunks[thunks["holder"] != NO_ROW]
    yield from (Queue(Kind.THUNK, its) for its in split_by(thunks, names[thunks["holder"]]))

    may_take = has(marks[trace.spans.state[spans]], Mark.HANDED_ON)
    is_needed = are_in_work(trace, owners_of(trace, spans), trace.spans.start[spans])
    waits = waits_from(trace, spans[go_round(trace, spans, may_take, is_needed)])
    pairs = np.unique(names[waits["row"]].astype(np.int64) << 32 | names[waits["holder"]])
    number = _connected(divmod(pair, 1 << 32) for pair in pairs.tolist())
    key_of_name = np.zeros(len(trace.strings), np.int32)
    key_of_name[np.array(list(number), np.int64)] = list(number.values())
    yield from (Queue(None, its) for its in split_by(waits, key_of_name[names[waits["row"]]]))


def _connected(edges: Iterable[tuple[Hashable, Hashable]]) -> dict[Hashable, int]:
    """Gives the ends of the edges a number for each connected group."""
    neighbours: dict[Hashable, list[Hashable]] = {}
    for one, other in edges:
        neighbours.setdefault(one, []).append(other)
        neighbours.setdefault(other, []).append(one)
    group: dict[Hashable, int] = {}
    for number, first in enumerate(neighbours):
        pending = [first]
        while pending:
            if (node := pending.pop()) not in group:
                group[node] = number
                pending += neighbours[node]
    return group
