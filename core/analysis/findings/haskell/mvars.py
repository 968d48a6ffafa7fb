"""Finds threads that queue for an MVar.

A log does not say which MVar a thread waits for, so only its use tells a lock from a signal or a mailbox: a lock goes
round. The thread that is given it hands it on to the next one, and waits for no other thread in between.
"""

from collections.abc import Iterator

import numpy as np

from glviewer.core.analysis.explain.subjects import of_span
from glviewer.core.analysis.findings.finding import MILLISECOND, Finding, owners_by_duration
from glviewer.core.analysis.findings.haskell.run import FOR_A_THREAD, Run, latest_before
from glviewer.core.analysis.wording import percent
from glviewer.core.base.arrays import Array
from glviewer.core.base.units import counted, format_duration
from glviewer.core.formats.ghc import states
from glviewer.core.index.actors import pools_of
from glviewer.core.index.span_search import durations_of, owners_of
from glviewer.core.model.vocabulary import NO_ROW, Category

_NONE = -1
_LONG_CHAIN = 12  # hand-overs; an item passes through a pipeline in fewer
_PING_PONG = 50_000  # Two threads that take turns quicker than this may just as well be talking.
_PROBLEM_SHARE, _NOTABLE_SHARE = 0.3, 0.1
_SATURATED = 0.85
_SEVERAL_HOLDERS = 1.7
_DOMINANT = 0.6
_MOMENTS_EXAMINED = 2000
_HOLDERS = {
    Category.RUNNING: (
        "computed",
        "Do the work before taking the MVar, force it there, and keep only the update inside.",
    ),
    Category.RUNNABLE: (
        "waited for a capability",
        "An MVar goes to the next in line even if that cannot run yet. Take it less often, or use atomicModifyIORef' "
        "or a TVar.",
    ),
    Category.SYSCALL: ("was in a foreign call", "Make the call without holding the MVar."),
    Category.GC: ("was stopped for GC", "Allocate less while holding the MVar."),
    Category.SLEEP: ("slept, or waited for something else", "Do not hold the MVar across a wait."),
}


def contention(run: Run) -> Iterator[Finding]:
    trace, times = run.trace, run.trace.spans.start
    handed, earlier = _hand_overs(run)
    is_queue = run.count_spans(handed) > 0
    share = float(np.mean(is_queue & (run.idle > 0)))  # With no capability to spare, a queue loses nothing.
    if share * run.duration < MILLISECOND or share < _NOTABLE_SHARE * np.mean(~run.paused):
        return
    queued = _distinct(np.append(handed, earlier))
    queued = queued[run.wakers(queued) != NO_ROW]
    durations = durations_of(trace, queued)
    rows, worst = owners_by_duration(trace, queued, durations), int(queued[durations.argmax()])
    turns = run.count(np.maximum(times[earlier + 1], times[handed]), times[handed + 1])
    at_once = float(turns.sum() / max(np.count_nonzero(turns), 1))
    holders, doing = _holders_at(run, queued, run.moments[is_queue])
    most, (holder, part) = max(_HOLDERS, key=lambda each: np.count_nonzero(doing == each)), run.heaviest(holders)
    did, advice = _HOLDERS[most]
    is_pool, is_one = at_once >= _SEVERAL_HOLDERS, part >= _DOMINANT
    yield Finding(
        kind="pool-limit" if is_pool else "contended-lock",
        category=Category.LOCK,
        title=f"{counted(len(rows), 'thread')}{run.pool_note(rows)} queued for "
        + (f"about {at_once:.0f} slots" if is_pool else "an MVar"),
        evidence=[
            f"They waited {counted(len(queued), 'time')}, for up to {format_duration(durations.max())} and "
            f"{format_duration(durations.sum())} in all. For {percent(share, 1)} of the run there was a queue while a "
            "capability was idle.",
            f"For {percent(np.mean(doing == most), 1)} of the queue's time, the holder {did}."
            + (f" For {percent(part, 1)}, it was {run.called(holder)}." if is_one else ""),
            "A log does not name MVars. These waits count because each thread was woken by one that had waited likewise"
            + (", as with a semaphore, a pool, or several locks." if is_pool else "."),
        ],
        count=len(queued),
        span=worst,
        is_problem=bool(share >= _PROBLEM_SHARE or (share >= 2 * _NOTABLE_SHARE and is_queue.mean() >= _SATURATED)),
        cause="pool-limit" if is_pool else "lock-contention",
        culprit=run.label(holder) if is_one else None,
        share=share,
        advice="Allow more at once, or hold a slot for less time." if is_pool else f"{advice} Or split what it guards.",
        subject=of_span(trace, worst),
        rows=rows,
    )


def _hand_overs(run: Run) -> tuple[Array, Array]:
    """The waits that the holder of a lock ended, and for each the wait with which that holder got it.

    Idle stages of a pipeline also wake each other in turn. But their chains are short, and always run the same way.
    """
    trace, waits = run.trace, run.spans_in(*FOR_A_THREAD)
    waiter, waker, pools = owners_of(trace, waits), run.wakers(waits), pools_of(trace).of_row
    ended = trace.spans.start[waits + 1]
    before = latest_before(waiter, ended, waker, ended)
    takes = states.mask_of(trace, states.MVAR)[trace.spans.state[waits]]
    before[~(takes & takes[before] & _between_peers(run, waits, waiter, waker, before))] = _NONE
    chain, are_alike = _chain_lengths(before), (before != _NONE) & (pools[waiter] == pools[waker])
    is_long = chain >= np.minimum(np.bincount(waiter)[waiter] + 2, _LONG_CHAIN)
    pairs = _distinct(waiter[are_alike].astype(np.int64) << 32 | waker[are_alike])
    is_varied = np.bincount(pairs >> 32, minlength=len(pools))[waiter] > 2
    handed = (before != _NONE) & is_long
    rest = np.flatnonzero(are_alike & (chain > 2) & ~handed)
    handed[rest] = is_varied[rest] | _in_a_request(run, waits[rest], waiter[rest])
    return waits[handed], waits[before[handed]]


def _distinct(values: Array) -> Array:
    """`np.unique` hashes, which for millions is many times slower and holds the GIL."""
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) != 0]


def _in_a_request(run: Run, waits: Array, waiter: Array) -> Array:
    """Whether the thread's latest region ends soon after the wait, which is then no wait for work."""
    regions, times = run.trace.regions, run.trace.spans.start
    last = latest_before(regions.row, regions.start, waiter, times[waits])
    ends = np.append(regions.end, -1)[last]
    return np.asarray((times[waits + 1] <= ends) & (ends - times[waits + 1] <= times[waits + 1] - times[waits]))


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


def _holders_at(run: Run, queued: Array, moments: Array) -> tuple[Array, Array]:
    """At some of the moments: the thread that ended the next wait, and the category of what it was doing."""
    trace, times = run.trace, run.trace.spans.start
    queued, moments = queued[np.argsort(times[queued + 1])], moments[:: len(moments) // _MOMENTS_EXAMINED + 1]
    holders = run.wakers(queued[np.searchsorted(times[queued + 1], moments, "right")])
    lanes = trace.rows.first_lane[holders]
    places = zip(trace.lanes.first[lanes].tolist(), trace.lanes.stop[lanes].tolist(), moments.tolist(), strict=True)
    spans = [first + max(int(np.searchsorted(times[first:stop], at, "right")) - 1, 0) for first, stop, at in places]
    doing = trace.category_of_state[trace.spans.state[spans]]
    return holders, np.where(np.isin(doing, list(_HOLDERS)), doing, Category.SLEEP)
