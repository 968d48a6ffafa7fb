"""Finds transactions that are woken only to retry: a commit wakes every thread that has read one of its TVars."""

from collections.abc import Iterator

import numpy as np

from glviewer.core.analysis.findings.finding import Finding, owners_by_duration
from glviewer.core.analysis.findings.haskell.run import Run, latest_before
from glviewer.core.analysis.wording import percent
from glviewer.core.base.arrays import Array
from glviewer.core.base.units import counted, format_duration
from glviewer.core.formats.ghc import states
from glviewer.core.index.span_search import durations_of, owners_of
from glviewer.core.model.vocabulary import NO_ROW, Category

_BRIEF = 30_000  # nanoseconds of running, within which a thread has done little but look
_HERD, _HERD_GAP = 3, 20_000  # threads that one wakes, each within this time of the one before
_FEWEST = 200
_FUTILE_SHARE, _NEARLY_ALL = 0.6, 0.85  # of the wake-ups
_COSTLY, _NOTABLE = 0.15, 0.03  # of the running time


def futile_retries(run: Run) -> Iterator[Finding]:
    trace, spans = run.trace, run.trace.spans
    waits = run.spans_in(states.STM_RETRY)
    wakers = run.wakers(waits)
    ran = (wakers != NO_ROW) & states.mask_of(trace, states.RUNNING)[spans.state.take(waits + 2, mode="clip")]
    waits, wakers = waits[ran], wakers[ran]
    if len(waits) < _FEWEST:
        return
    # A futile wake-up is followed by the wait for a capability, one brief run that wakes nobody, and the same wait.
    herds = _herd_sizes(wakers, spans.start[waits + 1])
    again = states.mask_of(trace, states.STM_RETRY)[spans.state.take(waits + 3, mode="clip")]
    looks = waits[again & (herds >= _HERD)] + 2
    looks = looks[durations_of(trace, looks) < _BRIEF]
    looks = looks[~_wake_someone(run, looks, wakers, spans.start[waits + 1])]
    if len(looks) < max(_FEWEST, _FUTILE_SHARE * len(waits)):
        return
    durations = durations_of(trace, looks)
    cost = min(float(durations.sum()) / max(run.running_time, 1), 1)
    rows = owners_by_duration(trace, looks, durations)
    weight = max(cost, _typical_cost(run, looks, waits[~np.isin(waits + 2, looks)] + 2, rows))
    if weight < _NOTABLE:
        return
    yield Finding(
        kind="wasted-wakeups",
        category=Category.CHANNEL,
        title=f"{percent(len(looks), len(waits))} of the wake-ups from STM retry found nothing to do",
        evidence=[
            f"{counted(len(rows), 'thread')}{run.pool_note(rows)} woke {counted(len(looks), 'time')} only to retry, "
            f"which took {format_duration(durations.sum())}: {percent(cost, 1)} of all running time.",
            f"A commit woke about {np.median(herds[herds >= _HERD]):.0f} at once. A run counts as finding nothing if "
            f"it wakes nobody and retries within {format_duration(_BRIEF)}.",
        ],
        count=len(looks),
        span=int(looks[len(looks) // 2]),
        is_problem=weight >= _COSTLY or len(looks) >= _NEARLY_ALL * len(waits),
        cause="wasted-wakeups",
        culprit=run.label(int(rows[0])),
        share=cost if cost >= _NOTABLE else None,
        weight=weight,
        advice="Give each waiter a TVar or TMVar of its own, or let them queue on an MVar, which wakes just one.",
        rows=rows,
    )


def _typical_cost(run: Run, looks: Array, useful: Array, rows: Array) -> float:
    """By medians. On a busy machine a few transactions spin for a whole time slice, and swamp the sums."""
    futile, rest = (
        len(each) * np.median(durations_of(run.trace, each)) if len(each) else 0 for each in (looks, useful)
    )
    return float(futile / max(futile + rest, 1) * np.isin(run.thread, rows).sum() / max(run.running.sum(), 1))


def _herd_sizes(wakers: Array, time: Array) -> Array:
    """For each wake-up, how many its waker made in the same burst."""
    order = np.lexsort((time, wakers))
    herd = np.cumsum(np.append(True, (np.diff(wakers[order]) != 0) | (np.diff(time[order]) > _HERD_GAP)))
    sizes = np.empty(len(order), np.int64)
    sizes[order] = np.bincount(herd)[herd]
    return sizes


def _wake_someone(run: Run, looks: Array, wakers: Array, time: Array) -> Array:
    times = run.trace.spans.start
    look = latest_before(owners_of(run.trace, looks), times[looks], wakers, time)
    is_within = (look >= 0) & (time <= np.append(times[looks + 1], 0)[look])
    return np.isin(np.arange(len(looks)), look[is_within])
