"""Finds actors that wake, find nothing to do, and block again."""

from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.graph.edges import spans_where
from glviewer.core.graph.locks import WAITS_EXAMINED
from glviewer.core.graph.queues import split_by
from glviewer.core.graph.sites import sites_of
from glviewer.core.graph.uses import Use
from glviewer.core.index.marks import has, name_marks, stack_marks
from glviewer.core.index.span_search import durations_of, owners_of
from glviewer.core.model.meanings import Mark
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import MAX_STATES

_FEWEST_WAKEUPS = 200  # Fewer cost nothing that matters, however idle they are.
_TURNS_EACH = 5  # An actor that is woken less often than this is no looping waiter.
_FUTILE = 0.7  # of the wake-ups
_BRIEF = 30_000  # of running, within which an actor has done little but look
_HERD = 3  # actors that one call wakes, each within _BRIEF of the one before
_SHORT_SLEEP = 2_500_000  # Longer sleeps cost too little to be worth replacing.


class Herd(NamedTuple):
    waits: Array  # SITEs of one stack
    rows: Array
    futile: int  # at least
    polls: bool  # They wake by a timer, and not by a broadcast.
    running_time: int


def herds_of(trace: Trace) -> dict[int, Herd]:
    """By the actors' name."""
    return trace.derived(_herds)


def _herds(trace: Trace) -> dict[int, Herd]:
    sites = sites_of(trace)
    sites = sites[~has(name_marks(trace)[sites["name"]], Mark.RUNTIME)]
    found = {int(own["name"][0]): _herd(trace, own) for own in split_by(sites, sites["name"])}
    return {name: herd for name, herd in found.items() if herd}


def _herd(trace: Trace, own: Array) -> Herd | None:
    """A wake-up was in vain if the actor went on to no system call and no other wait, and woke no other group."""
    waits = own[np.isin(own["use"], (Use.HANDOFF, Use.SLEEP, Use.PACE))]
    if waits["count"].sum() < _FEWEST_WAKEUPS:
        return None
    place = waits["stack"].astype(np.int64) << 8 | waits["state"]
    waits = max(split_by(waits, place), key=lambda each: each["count"].sum())
    count = int(waits["count"].sum())
    sites = sites_of(trace)
    woken = sites[(sites["waker"] == own["name"][0]) & (sites["name"] != own["name"][0]) & (sites["use"] != Use.LOCK)]
    blocks = own[np.isin(own["use"], (Use.HANDOFF, Use.SLEEP, Use.PACE, Use.SYSCALL, Use.PEER))]
    futile = 2 * count - int(blocks["count"].sum() + woken["count"].sum())
    if futile < max(_FUTILE * count, _FEWEST_WAKEUPS):
        return None

    polls = waits["use"][0] != Use.HANDOFF
    running_time = int(own["time"][own["use"] == Use.RUNNING].sum())
    states = np.arange(MAX_STATES) == waits["state"][0]
    stacks = np.arange(len(trace.stacks)) == waits["stack"][0]
    spans = spans_where(trace, states, stacks, trace.start + trace.duration * WAITS_EXAMINED // count + 1)
    rows = np.unique(owners_of(trace, spans))
    if len(rows) <= _HERD or count < _TURNS_EACH * len(rows):
        return None
    is_brief = np.median(durations_of(trace, (spans + 2).clip(max=len(trace.spans) - 2))) < _BRIEF
    if polls:
        is_herd = is_brief and waits["time"].sum() <= _SHORT_SLEEP * count
    else:
        broadcasts = waits["count"][has(stack_marks(trace)[waits["waker_stack"]], Mark.BROADCAST)].sum()
        is_herd = 2 * broadcasts > count or (is_brief and _come_in_bursts(trace, spans))
    return Herd(waits, rows, min(futile, count), bool(polls), running_time) if is_herd else None


def _come_in_bursts(trace: Trace, waits: Array) -> bool:
    waker = trace.spans.link[waits + 1]
    time = trace.spans.start[waits + 1]
    order = np.lexsort((time, waker))
    is_first = (np.diff(waker[order]) != 0) | (np.diff(time[order]) > _BRIEF)
    # One that blocks again between two wake-ups was not woken in the same burst.
    is_next_run = np.diff(np.searchsorted(np.sort(trace.spans.start[waits]), time[order])) > _HERD
    return bool(len(waits) >= _HERD * (1 + np.count_nonzero(is_first | is_next_run)))
