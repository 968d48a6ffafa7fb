"""Cuts an excerpt into strands: stretches of one actor that are replayed in order, once something has set them off.

    connection  ┄read┄│──request 1──────│┄read┄│──request 2──     Each request is a root, which a clock or a client
    child                │──────────│                             sets off. What it starts or hands in has that root.
    worker      ┄┄idle┄┄┄┄┄│──job──│──job──│┄┄idle┄┄

An actor's order across its strands is an accident of the old timing, and is not kept. In a run, which has no
requests, everything has one root and only workers are cut.
"""

from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.replay.excerpt import NOWHERE, Excerpt, Stretches
from glviewer.core.analysis.replay.jobs import Jobs
from glviewer.core.base.arrays import Array, Bools
from glviewer.core.index.marks import has, row_marks
from glviewer.core.index.user_code import call_sites, functions_of, has_own_frames
from glviewer.core.model.meanings import Mark
from glviewer.core.model.vocabulary import Activity


class Strands(NamedTuple):
    begin: Array  # places, sorted
    trigger: Array  # the place that sets it off, or NOWHERE for the clock
    follows_arrival: Bools  # Its trigger is the very place where a request begins.
    root: Array
    is_needed: Bools  # Somebody waits for its root.
    is_between: Bools  # for each span, whether it only leads to the next strand

    def at(self, places: Array) -> Array:
        """The strand that goes on from each."""
        return self.begin.searchsorted(places, "right") - 1

    def before(self, excerpt: Excerpt, places: Array) -> Array:
        """The strand that leads to each."""
        strand = self.at(places)
        is_next = (self.begin[strand] == places) & ~excerpt.is_first(places)
        return strand - is_next


def strands_of(excerpt: Excerpt, arrived: Array, ended: Array, jobs: list[Jobs], held: Stretches) -> Strands:
    """`arrived` and `ended` are the places of the requests, if there are any."""
    begins = [arrived, *(each.begin for each in jobs), excerpt.begin[excerpt.first]]
    triggers = [np.full(len(arrived), NOWHERE), *(each.trigger for each in jobs), excerpt.creator]
    is_between = np.zeros(len(excerpt.span), bool)
    for each in jobs:
        is_between[each.idle] = True
    strands = _joined(excerpt, begins, triggers, is_between)
    if not len(arrived):
        return strands._replace(root=strands.root * 0, is_needed=np.ones(len(strands.begin), bool))

    is_child = strands.is_needed[strands.at(excerpt.begin[excerpt.first])] & (excerpt.creator != NOWHERE)
    is_child &= ~has(row_marks(excerpt.trace, excerpt.rows), Mark.CONNECTION | Mark.RUNTIME)
    is_child[excerpt.number_of(arrived)] = False
    # One that ends on another actor keeps this one at work only until the next arrives.
    own_end = np.where(excerpt.number_of(ended) == excerpt.number_of(arrived), ended, arrived)
    at_work = Stretches(
        np.concatenate([arrived, *(each.begin for each in jobs)]),
        np.concatenate([own_end, *(each.finish for each in jobs)]),
    )
    rests = (
        excerpt.waits
        & ~at_work.hold(excerpt.begin)
        & ~held.hold(excerpt.begin)
        & ~is_child[excerpt.number_of(excerpt.begin)]
        & ~is_between
    )
    woken = np.flatnonzero(rests & ~excerpt.is_cut)
    begins, triggers = [*begins, excerpt.finish[woken]], [*triggers, excerpt.waker[woken]]
    return _joined(excerpt, begins, triggers, is_between | rests)


def _joined(excerpt: Excerpt, begins: list[Array], triggers: list[Array], is_between: Bools) -> Strands:
    """The first to name a place gives its trigger. The arrivals come first."""
    begin, source = np.unique(np.concatenate(begins), return_index=True)
    begin, source = begin[~excerpt.is_last(begin)], source[~excerpt.is_last(begin)]
    trigger = np.concatenate(triggers)[source]
    strands = Strands(begin, trigger, np.isin(trigger, begins[0]), source, source < len(begins[0]), is_between)
    root = np.where(strands.follows_arrival, strands.at(trigger), strands.before(excerpt, trigger))
    root = np.where(trigger == NOWHERE, np.arange(len(begin)), root)
    for _ in range(len(begin).bit_length()):
        root = root[root]
    return strands._replace(root=root, is_needed=strands.is_needed[root])


def joins_of(excerpt: Excerpt, strands: Strands, edges: Array, jobs: list[Jobs], ended: Array) -> tuple[Array, Array]:
    """Places that also wait for another, which the trace does not show as that had come first.

    One that waits for an actor to finish has waited for that actor's siblings, or for the earlier jobs of its group.
    One of `ended` has waited for the children that finished before it.
    """
    trace, rows = excerpt.trace, excerpt.rows
    finished = np.flatnonzero(~excerpt.is_cut[excerpt.last] & (excerpt.creator != NOWHERE))
    finished = finished[~has(row_marks(trace, rows[finished]), Mark.RUNTIME | Mark.CONNECTION)]
    family = trace.rows.parent[rows].astype(np.int64) << 32 | functions_of(
        trace, call_sites(trace)[trace.rows.stack[rows]]
    )
    for number, each in enumerate(jobs):
        family[excerpt.number_of(each.begin)] = -1 - number
    done = np.unique(np.concatenate([excerpt.finish[excerpt.last[finished]], *(each.finish for each in jobs)]))
    root = strands.root[strands.before(excerpt, done)]

    waker = excerpt.number_of(excerpt.waker[edges])
    blocked_so_far = np.cumsum(excerpt.activity == Activity.WAITING)
    is_last_act = blocked_so_far[excerpt.at(excerpt.waker[edges])] == blocked_so_far[excerpt.last[waker]]
    joins = edges[is_last_act & ~excerpt.is_cut[excerpt.last[waker]]]
    waiter = _next_alike(
        (family[excerpt.number_of(done)], root, excerpt.time_of(done)),
        (
            family[excerpt.number_of(excerpt.waker[joins])],
            strands.root[strands.at(excerpt.begin[joins])],
            excerpt.time_of(excerpt.waker[joins]),
        ),
    )
    is_child = trace.derived(has_own_frames)[trace.rows.stack[rows[excerpt.number_of(done)]]] & (waiter == NOWHERE)
    parent = _next_alike(
        (root * 0, root, excerpt.time_of(done)),
        (ended * 0, strands.root[strands.before(excerpt, ended)], excerpt.time_of(ended)),
    )
    is_child &= parent != NOWHERE
    at = np.append(excerpt.finish[joins[waiter[waiter != NOWHERE]]], ended[parent[is_child]])
    awaited = np.append(done[waiter != NOWHERE], done[is_child])
    is_other = excerpt.number_of(at) != excerpt.number_of(awaited)
    return at[is_other], awaited[is_other]


def _next_alike(these: tuple[Array, Array, Array], those: tuple[Array, Array, Array]) -> Array:
    """For each of these the first of those with the same two keys and a later time, or NOWHERE."""
    one, other, time = map(np.concatenate, zip(those, these, strict=True))
    order = np.lexsort((time, other, one))
    count = len(those[0])
    ahead = np.minimum.accumulate(np.where(order < count, np.arange(len(order)), len(order) - 1)[::-1])[::-1]
    found = np.full(len(order), NOWHERE)
    match = order[ahead]
    found[order] = np.where(
        (match < count) & (one[match] == one[order]) & (other[match] == other[order]), match, NOWHERE
    )
    return found[count:]
