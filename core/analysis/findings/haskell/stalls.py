"""Finds threads that stand still: on a black hole, for good, in a foreign call or in a run queue."""

from collections.abc import Iterator

import numpy as np

from glviewer.core.analysis.explain.subjects import of_span
from glviewer.core.analysis.findings.finding import MILLISECOND, Finding, of_the_program, owners_by_duration
from glviewer.core.analysis.findings.haskell.run import FOR_A_THREAD, Run
from glviewer.core.analysis.wording import percent
from glviewer.core.base.units import counted, format_duration
from glviewer.core.formats.ghc import states
from glviewer.core.index.pauses import world_stops
from glviewer.core.index.span_search import durations_of, is_whole, owners_of, seen_before, spans_lasting
from glviewer.core.model.vocabulary import CUT_END, CUT_START, NO_ROW, Category, Role

_PROBLEM_SHARE, _NOTABLE_SHARE = 0.25, 0.1
_PILE = 20
_LONG_CALL = 10 * MILLISECOND
_LONG_QUEUE_WAIT = 5 * MILLISECOND
_FOR_THE_WORLD = (states.DELAY, states.IO_WAIT, states.IO_OR_DELAY)


def black_holes(run: Run) -> Iterator[Finding]:
    trace, waits = run.trace, run.spans_in(states.BLACK_HOLE)
    owners = np.where(trace.spans.link[waits] != NO_ROW, trace.spans.link[waits], run.wakers(waits))
    waits, owners = waits[owners != NO_ROW], owners[owners != NO_ROW]
    share = float(np.mean((run.count_spans(waits) > 0) & (run.idle > 0)))
    if share < _NOTABLE_SHARE or share * run.duration < 2 * MILLISECOND:
        return
    durations = durations_of(trace, waits)
    rows, (owner, part) = owners_by_duration(trace, waits, durations), run.heaviest(owners, durations)
    if len(rows) == 1 and run.is_spark(owner):
        return  # That is how a spark's result is awaited.
    worst = int(waits[durations.argmax()])
    yield Finding(
        kind="black-hole",
        category=Category.LOCK,
        title=f"{counted(len(rows), 'thread')}{run.pool_note(rows)} waited for thunks that "
        f"{run.called(owner) if part > 0.5 else 'others'} evaluated",
        evidence=[
            f"They blocked on a black hole {counted(len(waits), 'time')}, for up to {format_duration(durations.max())} "
            f"and {format_duration(durations.sum())} in all.",
            f"For {percent(share, 1)} of the run, one waited while a capability was idle. {percent(part, 1)} of the "
            f"waiting was for {run.called(owner)}.",
        ],
        count=len(waits),
        span=worst,
        is_problem=share >= _PROBLEM_SHARE,
        cause="black-hole",
        culprit=run.label(owner),
        share=share,
        advice="Evaluate a value before other threads can see it, with evaluate, $! or force. "
        "atomicModifyIORef' publishes its thunk first, so keep its function cheap.",
        subject=of_span(trace, worst),
        rows=rows,
    )


def piling_up(run: Run) -> Iterator[Finding]:
    """Threads that block for good all through the run. A pool's workers start together, and have waited before."""
    trace, spans = run.trace, run.trace.spans
    waits = run.spans_in(*FOR_A_THREAD)
    waits = waits[(spans.start[waits + 1] >= run.end) & (spans.flags[waits] & CUT_START == 0)]
    waits = waits[np.argsort(spans.start[waits], kind="stable")]
    rows = owners_of(trace, waits)
    born = np.sort(spans.start[trace.lanes.first[trace.rows.first_lane[rows]]])
    if (
        len(waits) < _PILE
        or min(np.ptp(np.percentile(at, (10, 90))) for at in (born, spans.start[waits])) < run.duration / 2
    ):
        return
    oldest, idle_workers = int(waits[0]), seen_before(trace, waits).mean() > 0.5
    yield Finding(
        kind="blocked-to-end",
        category=trace.state_of(oldest).category,
        title=f"{counted(len(rows), 'thread')}{run.pool_note(rows)} piled up, waiting on {trace.state_of(oldest).name}",
        evidence=[
            "They were created and blocked all through the run, and nothing woke them before it ended.",
            "Most were woken before, so they may be idle." if idle_workers else "Each keeps its stack alive.",
        ],
        count=len(rows),
        span=oldest,
        is_problem=not idle_workers,
        cause="goroutine-leak",
        culprit=run.label(run.heaviest(rows)[0]),
        weight=0.5,
        advice="Tie each thread's life to its parent's with withAsync, or give the wait a timeout.",
        rows=rows,
    )


def long_foreign_calls(run: Run) -> Iterator[Finding]:
    trace, calls = run.trace, run.spans_in(states.FOREIGN_CALL)
    calls = calls[(trace.spans.flags[calls] & (CUT_START | CUT_END) == 0) & (durations_of(trace, calls) >= _LONG_CALL)]
    share = float(np.mean((run.count_spans(calls) > 0) & (run.running == 0)))
    if share < _NOTABLE_SHARE:
        return
    durations = durations_of(trace, calls)
    rows = owners_by_duration(trace, calls, durations)
    yield Finding(
        kind="long-syscall",
        category=Category.SYSCALL,
        title=f"{counted(len(calls), 'long foreign call')}{run.pool_note(rows)}",
        evidence=[
            f"Calls of {format_duration(_LONG_CALL)} or more took {format_duration(durations.sum())} in all, and for "
            f"{percent(share, 1)} of the run no Haskell code ran beside them.",
            "The log does not show whether they computed or waited.",
        ],
        count=len(calls),
        span=int(calls[durations.argmax()]),
        cause="syscall",
        culprit=run.label(int(rows[0])),
        share=share,
        rows=rows,
    )


def long_run_queues(run: Run) -> Iterator[Finding]:
    """Only a late answer to a timer or to I/O counts: threads that compute lose nothing by taking turns."""
    trace, times = run.trace, run.trace.spans.start
    waits = of_the_program(trace, spans_lasting(trace, Category.RUNNABLE, _LONG_QUEUE_WAIT))
    waits = waits[
        is_whole(trace.spans.flags[waits]) & states.mask_of(trace, *_FOR_THE_WORLD)[trace.spans.state[waits - 1]]
    ]
    durations = durations_of(trace, waits) - trace.derived(world_stops).time_within(times[waits], times[waits + 1])
    waits, durations = waits[durations >= _LONG_QUEUE_WAIT], durations[durations >= _LONG_QUEUE_WAIT]
    share = float(np.mean((run.count_spans(waits) > 0) & ~run.paused))
    if share < _PROBLEM_SHARE:
        return
    rows = owners_by_duration(trace, waits, durations)
    yield Finding(
        kind="scheduler-latency",
        category=Category.RUNNABLE,
        title=f"Woken threads{run.pool_note(rows)} waited up to {format_duration(durations.max())} for a capability",
        evidence=[
            f"{counted(len(waits), 'wait')} of {format_duration(_LONG_QUEUE_WAIT)} or more took "
            f"{format_duration(durations.sum())} in all, not counting collections."
        ],
        count=len(waits),
        span=int(waits[durations.argmax()]),
        cause="oversubscribed",
        share=share,
        advice="A thread that computes keeps its capability for 20 ms. If these waits matter, shorten that with "
        "+RTS -C0.002, or keep such threads apart with forkOn.",
        rows=rows,
        context=Role.PROCESSOR,
    )
