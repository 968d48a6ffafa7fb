"""Tells the waits for a lock or a slot from those for a signal or a message, by their use: a lock goes round.

    t1  ┄┄wait┄┄┐──holds──┐
    t2  ┄┄┄┄┄┄┄wait┄┄┄┄┄┄┄┴──holds──┐
    t3       ┄┄┄┄┄┄┄┄┄┄wait┄┄┄┄┄┄┄┄┄┴──holds──

The actor that is given it hands it on to the next. Idle stages of a pipeline wake each other in turn too, but their
chains are short and always run the same way.
"""

import numpy as np

from glviewer.core.base.arrays import Array, Bools
from glviewer.core.graph.edges import wakers_of
from glviewer.core.index.actors import pools_of
from glviewer.core.index.requests.signs import sort_keys
from glviewer.core.index.span_search import durations_of, owners_of
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW

_NONE = -1
_LONG_CHAIN = 12  # hand-overs. An item passes through a pipeline in fewer.
_PING_PONG = 50_000  # Two actors that take turns quicker than this may just as well be talking.


def latest_before(trace: Trace, rows: Array, times: Array, asked_rows: Array, asked_times: Array) -> Array:
    """For each row and time asked for, the place of that row's last time up to then, or -1. They come sorted."""
    found = np.searchsorted(sort_keys(trace, rows, times), sort_keys(trace, asked_rows, asked_times), "right") - 1
    return np.where(np.append(rows, NO_ROW)[found] == asked_rows, found, _NONE)


def go_round(trace: Trace, waits: Array, may_take: Bools, is_needed: Bools) -> Bools:
    """Which of these waits, in the order of their spans, are for something that is passed round.

    Only those that `may_take` can be. One that `is_needed` by a piece of work is no idle stage's.
    """
    waiter = owners_of(trace, waits)
    waker = wakers_of(trace, waits)
    names = pools_of(trace).of_row
    ended = trace.spans.start[waits + 1]
    before = latest_before(trace, waiter, ended, waker, ended)  # the wait with which the waker got it
    are_alike = (waker != NO_ROW) & (names[waiter] == names[waker])

    parent = trace.rows.parent
    forks_or_joins = (parent[waiter] == waker) | (parent[waker] == waiter)
    returns = (before != _NONE) & (waker[before] == waiter)
    is_quick = 2 * returns.sum() > len(waits) and np.median(durations_of(trace, waits)) < _PING_PONG
    replies = returns & (~are_alike | is_quick)
    before[(waker == NO_ROW) | forks_or_joins | replies | ~may_take | ~may_take[before]] = _NONE

    chain = _chain_lengths(before)
    is_long = chain >= np.minimum(np.bincount(waiter)[waiter] + 2, _LONG_CHAIN)
    among_peers = are_alike & (before != _NONE)
    pairs = np.sort(waiter[among_peers].astype(np.int64) << 32 | waker[among_peers])
    partners = np.bincount(pairs[np.diff(pairs, prepend=-1) != 0] >> 32, minlength=len(names))
    is_varied = partners[waiter] > 2
    handed = ((before != _NONE) & is_long) | (among_peers & (chain > 2) & (is_varied | is_needed))
    handed[before[handed]] = True
    return handed & (waker != NO_ROW)


def _chain_lengths(before: Array) -> Array:
    """The number of waits in the longest chain through each. It is exact up to _LONG_CHAIN."""
    back, forth = np.zeros((2, len(before)), np.int8)
    behind = ahead = np.flatnonzero(before != _NONE)
    for step in range(1, _LONG_CHAIN + 1):
        back[behind], forth[before[ahead]] = step, step
        behind = behind[back[before[behind]] >= step]
        ahead = ahead[forth[ahead] >= step]
    return back + forth + 1
