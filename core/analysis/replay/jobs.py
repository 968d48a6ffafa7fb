"""Cuts the lives of a group of workers into jobs, which any of them could have done.

A job begins where a worker is woken from its wait for work, lets a blocked sender go on, or has just replied.
"""

from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.replay.excerpt import NOWHERE, Excerpt, Stretches
from glviewer.core.base.arrays import Array, Bools
from glviewer.core.graph.queues import are_in_work
from glviewer.core.graph.resources import Resource
from glviewer.core.index.marks import has
from glviewer.core.model.meanings import Mark
from glviewer.core.model.vocabulary import Category

_AT_ONCE = 50_000  # What a worker does within this time of a reply is still the end of that job.
_BUFFERED = 2  # jobs. A trace does not show a channel's size, but with no room at all every delay would stall it.
_MANY = 10  # times that, for it to make no other difference
_SLICES = 64  # of a life that shows no jobs. With that many, the last one hardly matters.


class Group(NamedTuple):
    rows: Array
    size: int
    resource: Resource | None


class Jobs(NamedTuple):
    begin: Array  # places, sorted
    finish: Array
    trigger: Array  # where each was handed in; NOWHERE if it waits for the clock
    idle: Array  # the positions of the waits between them
    queued: Array  # the positions of blocked sends that are only the first part of a wait for a reply


def jobs_of(excerpt: Excerpt, group: Group, held: Stretches, are_for_others: bool) -> Jobs:
    """No job ends where a lock is `held`. Jobs that `are_for_others` were asked for by those that they reply to."""
    numbers = np.flatnonzero(np.isin(excerpt.rows, group.rows))
    is_own = np.isin(excerpt.row, group.rows)
    idle = _waits_for_work(excerpt, is_own & ~held.hold(excerpt.begin))
    served = np.isin(excerpt.waker_row, group.rows) & ~is_own & excerpt.may_be_handed & (excerpt.waker != NOWHERE)
    served &= ~has(excerpt.marks, Mark.MUTEX) & ~excerpt.is_cut
    sends = np.flatnonzero(served & excerpt.sends)
    replies = np.flatnonzero(served & ~excerpt.sends)
    sends = sends[~held.hold(excerpt.waker[sends])]
    asked, replied = excerpt.begin[replies], excerpt.waker[replies]
    if are_for_others:
        is_needed = are_in_work(excerpt.trace, excerpt.row[replies], excerpt.time_of(asked))
        replies = replies[is_needed]
        asked, replied = _with_tasks(excerpt, group, asked[is_needed], replied[is_needed])

    sends = sends[np.argsort(excerpt.time_of(excerpt.waker[sends]))]
    woken = idle[~excerpt.is_cut[idle]]
    sent = excerpt.begin[sends if are_for_others else _sent_earlier(excerpt, sends, woken)]
    begin = np.concatenate([excerpt.begin[excerpt.first[numbers]], excerpt.finish[woken], excerpt.waker[sends]])
    trigger = np.concatenate([excerpt.creator[numbers], excerpt.waker[woken], sent])
    stops = np.append(excerpt.begin[idle], excerpt.finish[excerpt.last[numbers]])
    others = np.sort(np.concatenate([begin, stops, replied, [np.iinfo(np.int64).max]]))
    inferred = replied[others[others.searchsorted(replied, "right")] - replied > _AT_ONCE]
    if len(begin) + len(inferred) <= 3 * len(numbers) <= 6 * group.size:
        inferred = _slices(excerpt, numbers)
    inferred = inferred[~held.hold(inferred)]

    begin, source = np.unique(np.append(begin, inferred), return_index=True)
    is_known = source < len(trigger)
    was_idle = source < len(numbers) + len(woken)
    trigger = np.append(trigger, inferred)[source]
    queued = sends[:0]
    if are_for_others and len(replied):
        job, first = np.unique(begin.searchsorted(replied[order := np.argsort(replied)]) - 1, return_index=True)
        asked, queued = _handed_in(excerpt, served, replies, asked, excerpt.time_of(begin), was_idle, replied, begin)
        is_told = (job >= 0) & (source[job] >= len(numbers) + len(woken))
        is_told &= excerpt.time_of(asked[order][first]) <= excerpt.time_of(begin[job])
        trigger[job[is_told]], is_known[job[is_told]] = asked[order][first][is_told], True
    # One of which nothing is known was there as early as the one before.
    before = np.maximum.accumulate(np.where(is_known, np.arange(len(begin)), 0))
    trigger = trigger[before]
    if not are_for_others:  # That holds also if the one before was under way when the excerpt began.
        trigger = np.where(~is_known & (trigger == NOWHERE), begin[before], trigger)
    ends = np.sort(np.append(stops, begin))
    is_job = ~np.isin(begin, stops)
    return Jobs(begin[is_job], ends[ends.searchsorted(begin[is_job], "right")], trigger[is_job], idle, queued)


def _waits_for_work(excerpt: Excerpt, is_candidate: Bools) -> Array:
    """Those nearest to the workers' own loop."""
    is_candidate = is_candidate & excerpt.may_be_handed & ~excerpt.sends
    is_candidate &= ~has(excerpt.marks, Mark.MUTEX | Mark.JOIN | Mark.SEND)
    is_fed = is_candidate & (excerpt.waker != NOWHERE) & (excerpt.trace.rows.parent[excerpt.waker_row] != excerpt.row)
    depth = np.diff(excerpt.trace.stacks.offsets)[excerpt.stack]
    least = depth[is_fed & (depth > 0)].min(initial=np.iinfo(np.int32).max)
    intakes = excerpt.stack[is_fed & (depth == least)]
    return np.flatnonzero(is_candidate & (np.isin(excerpt.stack, intakes) | (depth == 0)))


def _sent_earlier(excerpt: Excerpt, sends: Array, woken: Array) -> Array:
    """A full buffer gives a worker an earlier value than the one whose sender it lets go on."""
    if len(sends) < _MANY * _BUFFERED:
        return sends
    emptied = np.sort(excerpt.time_of(excerpt.finish[woken])).searchsorted(excerpt.time_of(excerpt.waker[sends]))
    return sends[np.maximum(np.arange(len(sends)) - _BUFFERED, emptied.searchsorted(emptied))]


def _with_tasks(excerpt: Excerpt, group: Group, asked: Array, replied: Array) -> tuple[Array, Array]:
    """To end a task that another began is a reply too."""
    tasks = excerpt.trace.tasks
    jobs = np.flatnonzero((tasks.end > excerpt.start) & (tasks.end < excerpt.end))
    jobs = jobs[np.isin(tasks.end_row[jobs], group.rows) & ~np.isin(tasks.row[jobs], group.rows)]
    begun = excerpt.place(tasks.row[jobs], tasks.start[jobs])
    ended = excerpt.place(tasks.end_row[jobs], tasks.end[jobs])
    return np.append(asked, begun[ended != NOWHERE]), np.append(replied, ended[ended != NOWHERE])


def _handed_in(
    excerpt: Excerpt,
    served: Bools,
    replies: Array,
    asked: Array,
    job_times: Array,
    was_idle: Bools,
    replied: Array,
    begin: Array,
) -> tuple[Array, Array]:
    """Where the job of each reply was handed in, and the blocked sends that came first.

    That is where the wait for it began. But if one of several waits in a row began after its job did, then all were
    handed in together before the first.
    """
    blocks = np.flatnonzero(excerpt.blocks)
    goes_on = np.append(False, served[blocks[1:]] & served[blocks[:-1]] & (np.diff(excerpt.row[blocks]) == 0))
    head = np.maximum.accumulate(np.where(goes_on, 0, np.arange(len(blocks))))
    own = blocks.searchsorted(replies)
    job = begin.searchsorted(replied[: len(replies)]) - 1
    is_ahead = ~was_idle[job] & (job_times[job] < excerpt.time_of(excerpt.begin[replies]))
    are_together = np.bincount(head[own], is_ahead, len(blocks))[head[own]] > 0
    after_send = goes_on[own] & excerpt.sends[blocks[own - 1]]
    first = np.where(are_together, head[own], own - after_send)
    return np.append(excerpt.begin[blocks[first]], asked[len(replies) :]), blocks[own[after_send] - 1]


def _slices(excerpt: Excerpt, numbers: Array) -> Array:
    """Evenly spaced places, but for those in a wait for another actor or for a processor."""
    born, died = excerpt.begin[excerpt.first[numbers]], excerpt.finish[excerpt.last[numbers]]
    places = (born[:, None] + (died - born)[:, None] * np.arange(1, _SLICES) // _SLICES).ravel()
    inside = excerpt.at(places)
    return places[~excerpt.may_be_handed[inside] & (excerpt.category[inside] != Category.RUNNABLE)]
