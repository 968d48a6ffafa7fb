"""Sums the whole graph in one pass. A site is all that actors of one name did in one state, at one stack."""

from typing import Annotated

import numpy as np

from glviewer.core.base.arrays import Array, Int32, record_type
from glviewer.core.base.jit import kernel
from glviewer.core.graph import edges
from glviewer.core.graph.edges import Ending, Graph, graph_of
from glviewer.core.graph.uses import Use, uses_of
from glviewer.core.index.actors import pools_of
from glviewer.core.index.intervals import actor_rows
from glviewer.core.index.marks import has, marks_at, name_marks, stack_marks
from glviewer.core.model.id_table import IdTable, new_id_table, number_of, with_room_for_ids
from glviewer.core.model.meanings import Mark
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, GAP, NO_ROW, WOKEN, Activity, Category, Role

NOBODY = -1
# `name` and `waker` are actors' names, as `pools_of` groups them. `span` is the longest, which took `most`. `loop`
# is the actor's row if it is a long-lived one, and else NO_ROW.
SITE = record_type(
    time="i8",
    count="i8",
    most="i8",
    marks="i8",
    span="i8",
    name="i4",
    loop="i4",
    stack="i4",
    waker="i4",
    waker_stack="i4",
    state="u1",
    cut="u1",
    ending="u1",
    use="u1",
)
LONG_LIFE = 0.25  # of the trace. What lasts less could not be a finding by itself.
_MOST_LOOPS = 1024  # Each has sites of its own.
_FIRST_ROOM = 1 << 14
_SCATTER = 0x1E3779B97F4A7C15


def sites_of(trace: Trace) -> Array:
    """SITEs, the longest first. Waits that different actors or stacks ended are apart."""
    return trace.derived(_sites)


def idle_stacks(trace: Trace) -> Array:
    """For each stack, whether actors wait there for work."""
    sites = sites_of(trace)
    is_idle = np.zeros(len(trace.stacks), bool)
    is_idle[sites["stack"][(sites["use"] == Use.IDLE) & (sites["cut"] == 0) & (sites["stack"] != 0)]] = True
    return is_idle


def _sites(trace: Trace) -> Array:
    rows = actor_rows(trace)
    names = pools_of(trace).of_row
    room = _FIRST_ROOM
    loops = np.full(len(rows), NO_ROW, np.int32)
    long_lived = _long_lived(trace, rows)
    loops[long_lived] = rows[long_lived]
    while True:
        table = with_room_for_ids(new_id_table(), room)
        sites = np.zeros(room, SITE)
        if _sum(graph_of(trace), names, loops, table, sites):
            break
        room *= 16
    sites = sites[: table.used[0]]
    sites = sites[np.argsort(-sites["time"], kind="stable")]
    sites["marks"] = marks_at(trace, sites["state"], sites["stack"])
    sites["use"] = uses_of(trace, sites["state"], sites["stack"], sites["ending"])
    sites["use"][_wait_for_work(trace, sites)] = Use.IDLE
    return sites


def _long_lived(trace: Trace, rows: Array) -> Array:
    """Their places in `rows`; if there are too many, those that did most."""
    lanes = trace.rows.first_lane[rows]
    first, stop = trace.lanes.first[lanes], trace.lanes.stop[lanes]
    places = np.flatnonzero(stop > first)
    places = places[trace.spans.start[stop[places]] - trace.spans.start[first[places]] >= LONG_LIFE * trace.duration]
    return places[np.argsort(first[places] - stop[places], kind="stable")[:_MOST_LOOPS]]


def _wait_for_work(trace: Trace, sites: Array) -> Array:
    """The sites that only their use shows to be idle."""
    use, marks, stack = sites["use"], sites["marks"], sites["stack"]
    lasts_throughout = (sites["cut"] == CUT_START | CUT_END) & np.isin(use, (Use.SYSCALL, Use.PEER, Use.UNKNOWN))
    # A select that a timer ends at some times, and work at others, is waiting for work.
    times_out = (sites["ending"] == Ending.TIMER) & (use == Use.PACE) & np.isin(stack, stack[use == Use.HANDOFF])
    reads = (trace.category_of_state[sites["state"]] == Category.NETWORK) & ~has(marks, Mark.WRITE | Mark.DIAL)
    reads &= (use == Use.PEER) & ~has(marks, Mark.CALL | Mark.CHILD | Mark.DNS)
    only_listens = ~np.isin(sites["name"], sites["name"][has(marks, Mark.WRITE) & has(marks, Mark.SOCKET)])
    return lasts_throughout | times_out | (reads & only_listens) | _intakes(trace, sites, reads)


def _intakes(trace: Trace, sites: Array, reads: Array) -> Array:
    """An actor that serves an accepted connection waits for work at the first line where it reads.

    Of one that is older than the trace, the trace cannot tell whether its connection was accepted or dialled.
    """
    intakes = np.zeros(len(sites), bool)
    listeners = sites["name"][has(stack_marks(trace)[sites["stack"]], Mark.ACCEPTS)]
    actors = trace.rows_of(Role.ACTOR)
    names = pools_of(trace).of_row
    for name in np.unique(sites["name"][reads]).tolist() if len(listeners) else ():
        parents = trace.rows.parent[actors.start + np.flatnonzero(names[actors.start : actors.stop] == name)]
        was_accepted = (parents == NO_ROW) | np.isin(names[parents], listeners)
        if was_accepted.mean() >= 0.5 and not name_marks(trace)[name] & Mark.MAIN:
            own = np.flatnonzero(reads & (sites["name"] == name))
            lines = trace.frames.line[trace.stacks.frames[trace.stacks.offsets[sites["stack"][own] + 1] - 1]]
            intakes[own[lines == lines.min()]] = True
    return intakes


@kernel
def _sum(graph: Graph, names: Int32, loops: Int32, table: IdTable, sites: Annotated[Array, SITE]) -> bool:
    """Returns whether there was room."""
    for row in range(graph.first_actor, graph.stop_actor):
        name = names[row]
        loop = loops[row - graph.first_actor]
        owner = np.int64(name) << 32 ^ loop
        for span in range(edges.first_slot(graph, row), edges.stop_slot(graph, row)):
            start, end, (state, flags, stack) = edges.read_span(graph, span)
            if state == GAP:
                continue
            if table.used[0] == len(sites):
                return False
            stack = 0 if flags & WOKEN else stack
            ending = edges.ending_of(graph, span) if graph.activity[state] == Activity.WAITING else 0
            waker = NOBODY
            waker_stack = 0
            if ending == Ending.ACTOR:
                waker = names[edges.link_of(graph, span + 1)]
                waker_stack = edges.stack_of(graph, span + 1)
            cut = flags & (CUT_START | CUT_END)
            who = (owner * _SCATTER + waker) * _SCATTER ^ (state << 4 | cut << 2 | ending)
            # The table places a key by its lowest bits, so those must depend on all the others.
            scattered = (who + stack) * _SCATTER >> 32 & 0x7FFFFFFF
            site = sites[number_of(table, who, np.int64(stack) << 32 | waker_stack ^ scattered)]
            time = end - start
            if time > site["most"] or not site["count"]:
                site["most"], site["span"] = time, span
                site["name"], site["loop"], site["state"], site["stack"] = name, loop, state, stack
                site["waker"], site["waker_stack"], site["cut"], site["ending"] = waker, waker_stack, cut, ending
            site["time"] += time
            site["count"] += 1
    return True
