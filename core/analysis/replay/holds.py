"""Finds each time that a lock or a slot was held in an excerpt, also where nobody had to wait for it.

    g1  ──┐┄┄wait┄┄┐──sleep in post──┬──      held from its own wait, until it woke g2
    g2             ┄┄┄┄┄┄┄wait┄┄┄┄┄┄┄┴──sleep in post──┐──read──
    g3                                                      ──sleep in post──     held, as its stack is the same

A hold in which the actor neither waited nor kept anybody waiting leaves no trace, and is missed.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.replay.excerpt import NOWHERE, Excerpt, Stretches
from glviewer.core.analysis.replay.handovers import others_holding
from glviewer.core.base.arrays import Array, Bools, record_type
from glviewer.core.graph.queues import NO_WAIT, Kind, split_by
from glviewer.core.graph.resources import Resource, awaits_reply, resources_of
from glviewer.core.graph.sections import stacks_inside
from glviewer.core.index.actors import pools_of
from glviewer.core.index.marks import has, stack_marks
from glviewer.core.model.meanings import Mark
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW

# Places. `wait` is the position of the span from `asked` to `granted`, or NOWHERE if it did not have to wait.
HOLD = record_type(asked="i8", granted="i8", released="i8", wait="i8")
_RELEASE = record_type(since="i8", place="i8", is_from_own_wait="?", is_for_many="?", wait="i8")
_NEARLY_ALL = 0.9  # The ends of the trace cut some off.


class Station(NamedTuple):
    """What a replay simulates as a queue."""

    resource: Resource | None
    size: int
    holds: Array  # HOLDs
    keeps_order: bool = False


def limits_children(trace: Trace, resource: Resource) -> bool:
    """Whether an actor takes a slot before it starts each child, which gives it back, as with an errgroup's limit."""
    ended = resource.waits[resource.waits["holder"] != NO_ROW]
    by_child = trace.rows.parent[ended["holder"]] == ended["row"]
    once = len(np.unique(ended["holder"][by_child]))
    return resource.kind in (Kind.POOL, Kind.WORKERS) and once >= max(_NEARLY_ALL * len(ended), 1)


def locks_in(excerpt: Excerpt) -> Iterator[Station]:
    """And pools."""
    for each in resources_of(excerpt.trace).all:
        if each.kind in (Kind.LOCK, Kind.POOL) or limits_children(excerpt.trace, each):
            yield from _stations_of(excerpt, each)


def _stations_of(excerpt: Excerpt, resource: Resource) -> Iterator[Station]:
    position = excerpt.find(resource.waits["span"])
    is_here = (position != NOWHERE) & ~excerpt.is_cut[position]
    waits, position = resource.waits[is_here], position[is_here]
    if not len(waits):
        return
    if limits_children(excerpt.trace, resource):
        yield from _for_each_parent(excerpt, resource, waits, position)
    else:
        releases = _releases(excerpt, resource, waits, position)
        holds, is_certain = _holds(excerpt, np.sort(position), _inside(excerpt, resource, releases), releases)
        if resource.size == 1:  # Those that one release lets in together are readers, and keep nobody out.
            together = np.isin(holds["wait"], releases["wait"][releases["is_for_many"]])
            holds["released"][together] = holds["granted"][together]
        yield Station(resource, resource.size, _fitting(excerpt, holds, is_certain, resource.size))


def _releases(excerpt: Excerpt, resource: Resource, waits: Array, position: Array) -> Array:
    """One for each wait. A library's own actor gives a connection back for whomever it last served."""
    names = pools_of(excerpt.trace).of_row
    previous = resources_of(excerpt.trace).waits[waits["previous"]]
    is_agent = (resource.kind == Kind.POOL) & ~np.isin(names[waits["holder"]], names[resource.waits["row"]])
    holder = np.where(is_agent, _last_served(excerpt, position), waits["holder"])
    is_from_own_wait = (waits["previous"] != NO_WAIT) & (previous["end"] == waits["since"])
    is_from_own_wait &= (previous["row"] == holder) & (~is_agent | (waits["start"] < waits["since"]))
    since = np.where(is_agent, waits["end"], waits["since"])
    if resource.size == 1:  # Somebody held it while the waiter waited, and nobody else is seen to release it.
        since = np.minimum(since, np.maximum(waits["start"], np.append(excerpt.start, waits["end"][:-1])))
    # It may have been taken anywhere in the run during which the waiter came.
    came = excerpt.time_of(excerpt.begin[excerpt.at(excerpt.place(holder, waits["start"]))])
    since = np.where(is_from_own_wait, waits["since"], np.maximum(since, came))

    releases = np.zeros(len(waits), _RELEASE)
    releases["since"] = excerpt.place(holder, since)
    releases["place"] = excerpt.place(holder, waits["end"])
    inside = excerpt.at(releases["since"])  # Nothing is taken in the middle of a wait.
    is_waiting = excerpt.waits[inside] & (excerpt.begin[inside] < releases["since"])
    releases["since"][is_waiting] = np.minimum(excerpt.finish[inside], releases["place"])[is_waiting]
    releases["wait"], releases["is_from_own_wait"] = position, is_from_own_wait
    _, first, same, count = np.unique(excerpt.place(waits["holder"], waits["since"]), True, True, True)
    releases["is_for_many"], releases["since"] = count[same] > 1, releases["since"][first[same]]
    releases = releases[releases["place"] != NOWHERE]
    return releases[np.argsort(releases["place"], kind="stable")]


def _last_served(excerpt: Excerpt, waits: Array) -> Array:
    """For each wait, the actor whose call its waker had last answered."""
    calls = np.setdiff1d(np.flatnonzero(excerpt.is_remote & (excerpt.waker != NOWHERE)), waits)
    calls = np.append(calls[np.argsort(excerpt.waker[calls])], 0)
    last = calls[excerpt.waker[calls[:-1]].searchsorted(excerpt.waker[waits]) - 1]
    return np.where(excerpt.waker_row[last] == excerpt.waker_row[waits], excerpt.row[last], NO_ROW)


def _inside(excerpt: Excerpt, resource: Resource, releases: Array) -> Bools:
    """For each span, whether its stack is one that holders have."""
    certain = releases[releases["is_from_own_wait"]]
    is_inside = stacks_inside(excerpt.trace, resource.sections.values())
    if has(stack_marks(excerpt.trace), Mark.STREAMS)[resource.stack]:
        is_inside = awaits_reply(excerpt.trace)
    is_inside &= ~has(stack_marks(excerpt.trace), Mark.HOLDS_RESPONSE)  # That is the agent's own loop.
    is_inside[excerpt.stack[Stretches(certain["since"], certain["place"]).hold(excerpt.begin) & excerpt.blocks]] = True
    is_inside[excerpt.trace.spans.stack[resource.waits["span"]]] = is_inside[0] = False
    lets_go = has(excerpt.marks, Mark.CONDITION) & (resource.kind == Kind.LOCK)
    return is_inside[excerpt.stack] & excerpt.blocks & ~lets_go


def _holds(excerpt: Excerpt, waits: Array, is_inside: Bools, releases: Array) -> tuple[Array, Bools]:
    """Each begins with a wait or a span inside, and lasts while the next are inside. Says which the trace proves."""
    is_wait = np.zeros(len(excerpt.span), bool)
    is_wait[waits] = True
    blocks = np.flatnonzero(excerpt.blocks)
    is_held = (is_wait | is_inside)[blocks]

    _, first = np.unique(releases["since"], return_index=True)
    releases = releases[np.sort(first)]
    last = (excerpt.begin[blocks].searchsorted(releases["place"]) - 1).clip(0)
    ends_it = is_held[last] & (releases["since"] <= excerpt.finish[blocks[last]]) & (np.diff(last, prepend=-1) != 0)
    ends_it &= excerpt.number_of(excerpt.begin[blocks[last]]) == excerpt.number_of(releases["place"])
    is_released = np.isin(np.arange(len(blocks)), last[ends_it])
    goes_on = np.append(False, (is_held & ~is_released)[:-1] & (np.diff(excerpt.row[blocks]) == 0))
    goes_on &= (is_inside & ~is_wait)[blocks]
    starts = np.flatnonzero(is_held & ~goes_on)
    stops = np.flatnonzero(is_held & ~np.append(goes_on[1:], False))

    holds = np.zeros(len(starts), HOLD)
    first = blocks[starts]
    holds["wait"] = np.where(is_wait[first], first, NOWHERE)
    holds["asked"], holds["released"] = excerpt.begin[first], excerpt.finish[blocks[stops]]
    ended = stops.searchsorted(last[ends_it])
    exact = releases[ends_it]
    holds["released"][ended] = exact["place"]
    earlier = np.minimum(holds["asked"][ended], exact["since"])
    holds["asked"][ended] = np.where(is_wait[first[ended]], holds["asked"][ended], earlier)
    holds["granted"] = np.where(is_wait[first], excerpt.finish[first], holds["asked"])
    holds["released"] = np.maximum(holds["released"], holds["granted"])

    others = np.zeros(np.count_nonzero(~ends_it), HOLD)
    others["asked"] = others["granted"] = releases["since"][~ends_it]
    others["released"], others["wait"] = releases["place"][~ends_it], NOWHERE
    return np.append(holds, others), np.append(is_wait[first] | is_released[stops], np.ones(len(others), bool))


def _fitting(excerpt: Excerpt, holds: Array, is_certain: Bools, size: int) -> Array:
    """Without those for which there was no room. They were of another lock that the same line takes."""
    granted = excerpt.time_of(holds["granted"])
    released = excerpt.time_of(holds["released"])
    moments = np.sort(granted[others_holding(granted, released) >= size])
    kept = is_certain | (moments.searchsorted(granted) == moments.searchsorted(released))
    return holds[kept][others_holding(granted[kept], released[kept]) < size]


def _for_each_parent(excerpt: Excerpt, resource: Resource, waits: Array, position: Array) -> Iterator[Station]:
    rows = excerpt.trace.rows
    children = np.flatnonzero(np.isin(rows.stack[excerpt.rows], rows.stack[waits["holder"]]))
    children = children[np.isin(rows.parent[excerpt.rows[children]], waits["row"])]
    holds = np.zeros(len(children), HOLD)
    born = excerpt.creator[children]
    holds["asked"] = np.where(born == NOWHERE, excerpt.begin[excerpt.first[children]], born)
    holds["granted"], holds["wait"] = holds["asked"], NOWHERE
    holds["released"] = excerpt.finish[excerpt.last[children]]
    gives_back = np.isin(waits["holder"], excerpt.rows[children])
    which = excerpt.rows[children].searchsorted(waits["holder"][gives_back])
    holds["released"][which] = excerpt.waker[position[gives_back]]

    order = np.argsort(born)
    next_child = (
        order[born[order].searchsorted(excerpt.finish[position]).clip(max=len(born) - 1)] if len(born) else born
    )
    follows = excerpt.number_of(born[next_child]) == excerpt.number_of(excerpt.finish[position][: len(next_child)])
    position = position[: len(follows)][follows]
    next_child = next_child[follows]
    holds["wait"][next_child] = position
    holds["asked"][next_child], holds["granted"][next_child] = excerpt.begin[position], excerpt.finish[position]
    for own in split_by(holds, rows.parent[excerpt.rows[children]]):
        granted, released = (np.sort(excerpt.time_of(own[edge])) for edge in ("granted", "released"))
        asked = excerpt.time_of(own["asked"][own["wait"] != NOWHERE])
        if len(asked):
            size = max(int(np.median(granted.searchsorted(asked, "right") - released.searchsorted(asked, "right"))), 1)
            yield Station(resource, size, own)
