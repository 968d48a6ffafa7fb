"""Finds threads that queue for an MVar.

A log does not say which MVar a thread waits for, so only its use tells a lock from a signal or a mailbox: a lock goes
round. The thread that is given it hands it on to the next one, and waits for no other thread in between.
"""

from collections.abc import Iterator

import numpy as np

from glviewer.core.analysis.explain.subjects import of_span
from glviewer.core.analysis.findings.finding import MILLISECOND, Finding, owners_by_duration
from glviewer.core.analysis.findings.haskell.run import FOR_A_THREAD, Run
from glviewer.core.analysis.wording import percent
from glviewer.core.base.arrays import Array
from glviewer.core.base.indexing import runs
from glviewer.core.base.units import counted, format_duration
from glviewer.core.formats.ghc import states
from glviewer.core.index.actors import pools_of
from glviewer.core.index.span_search import durations_of, owners_of
from glviewer.core.model.vocabulary import NO_ROW, Activity, Category

_NONE = -1
_LONG_CHAIN = 12  # hand-overs; an item passes through a pipeline in fewer
_PING_PONG = 50_000  # Two threads that take turns quicker than this may just as well be talking.
_PROBLEM_SHARE, _NOTABLE_SHARE = 0.3, 0.1
_SEVERAL_HOLDERS = 1.7
_HOLDS_EXAMINED = 2000
_HOLDERS = {
    Activity.RUNNING: (
        "computed",
        "Do the work before taking the MVar, force it there, and keep only the update inside.",
    ),
    Activity.RUNNABLE: (
        "waited for a capability",
        "An MVar goes to the next in line even if that cannot run yet. Take it less often, or use `atomicModifyIORef'` "
        "or a `TVar`.",
    ),
    Activity.SYSCALL: ("was in a foreign call", "Make the call without holding the MVar."),
    Activity.WAITING: ("slept or waited for I/O", "Do not hold the MVar across a wait."),
}


def contention(run: Run) -> Iterator[Finding]:
    trace, times = run.trace, run.trace.spans.start
    waits = run.spans_in(*FOR_A_THREAD)
    waiter, waker, ended = owners_of(trace, waits), run.wakers(waits), times[waits + 1]
    before = _wakers_last_wait(waiter, waker, ended)
    takes = states.mask_of(trace, states.MVAR)[trace.spans.state[waits]]
    before[~(takes & takes[before] & _between_peers(run, waits, waiter, waker, before))] = _NONE
    chain = _chain_lengths(before)
    handed = np.flatnonzero((before != _NONE) & (chain >= np.minimum(np.bincount(waiter)[waiter] + 2, _LONG_CHAIN)))
    if not len(handed):
        return
    holds = waits[before[handed]] + 1
    holders = run.count(np.maximum(times[holds], times[waits[handed]]), ended[handed])
    share = float(np.mean((holders > 0) & (run.idle > 0)))  # With no capability to spare, a queue loses nothing.
    if share < _NOTABLE_SHARE or share * run.duration < 2 * MILLISECOND:
        return
    queued = waits[handed]
    durations, at_once = durations_of(trace, queued), float(holders[holders > 0].mean())
    rows, worst = owners_by_duration(trace, queued, durations), int(queued[durations.argmax()])
    activity, part = _what_holders_did(run, holds, waits[handed])
    did, advice = _HOLDERS[activity]
    is_pool = at_once >= _SEVERAL_HOLDERS
    what = f"about {at_once:.0f} slots" if is_pool else "an MVar"
    yield Finding(
        kind="contended-lock",
        category=Category.LOCK,
        title=f"{counted(len(rows), 'thread')}{run.pool_note(rows)} queued for {what}",
        evidence=[
            f"They waited {counted(len(queued), 'time')}, for up to {format_duration(durations.max())} and "
            f"{format_duration(durations.sum())} in all. For {percent(share, 1)} of the run there was a queue while a "
            "capability was idle.",
            f"For {percent(part, 1)} of a turn, the holder {did}.",
            "A log does not name MVars. These waits count because each thread was woken by one that had waited likewise"
            + (", as with a semaphore, a pool, or several locks." if is_pool else "."),
        ],
        count=len(queued),
        span=worst,
        is_problem=share >= _PROBLEM_SHARE,
        cause="pool-limit" if is_pool else "lock-contention",
        share=share,
        advice="Allow more at once, or hold a slot for less time." if is_pool else f"{advice} Or split what it guards.",
        subject=of_span(trace, worst),
        rows=rows,
    )


def _wakers_last_wait(waiter: Array, waker: Array, ended: Array) -> Array:
    """For each wait, the position of its waker's latest one. They come sorted by waiter, then time."""
    rank = np.argsort(np.argsort(ended, kind="stable"))
    found = np.searchsorted(waiter * np.int64(len(rank)) + rank, waker * np.int64(len(rank)) + rank) - 1
    return np.where((found >= 0) & (waker != NO_ROW) & (waiter[found] == waker), found, _NONE)


def _between_peers(run: Run, waits: Array, waiter: Array, waker: Array, before: Array) -> Array:
    """A parent and its child are forking and joining. A thread that wakes its own waker may be replying to it."""
    parent, pools = run.trace.rows.parent, pools_of(run.trace).of_row
    is_family = (parent[waiter] == waker) | (parent[waker] == waiter)
    is_return = (before != _NONE) & (waker[before] == waiter)
    are_alike = pools[waiter] == pools[waker]
    is_quick = (
        is_return.mean() > 0.5 and np.median(durations_of(run.trace, waits)) < _PING_PONG if len(waits) else False
    )
    return ~is_family & (~is_return | (are_alike & (not is_quick)))


def _chain_lengths(before: Array) -> Array:
    """The number of waits in the longest chain through each. It is exact up to _LONG_CHAIN."""
    back, forth = np.zeros((2, len(before)), np.int8)
    behind = ahead = np.flatnonzero(before != _NONE)
    for step in range(1, _LONG_CHAIN + 1):
        back[behind], forth[before[ahead]] = step, step
        behind, ahead = behind[back[before[behind]] >= step], ahead[forth[ahead] >= step]
    return back + forth + 1


def _what_holders_did(run: Run, holds: Array, ended_waits: Array) -> tuple[Activity, float]:
    """`holds` are the spans with which turns begin, and each lasts until the end of one of `ended_waits`."""
    trace, times, some = run.trace, run.trace.spans.start, slice(None, None, len(holds) // _HOLDS_EXAMINED + 1)
    holds, until = holds[some], times[ended_waits[some] + 1]
    stops = trace.lanes.stop[trace.rows.first_lane[owners_of(trace, holds)]]
    sizes = np.array([np.searchsorted(times[at:stop], end) for at, stop, end in zip(holds, stops, until, strict=True)])
    spans = runs(holds, sizes)
    time = np.minimum(times[spans + 1], np.repeat(until, sizes)) - times[spans]
    time[trace.category_of_state[trace.spans.state[spans]] == Category.GC] = 0
    spent = np.bincount(trace.activity_of_state[trace.spans.state[spans]], time, len(Activity))
    most = max(_HOLDERS, key=spent.__getitem__)
    return most, float(spent[most] / max(spent.sum(), 1))
