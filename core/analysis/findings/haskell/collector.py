"""Finds time lost to garbage collection, and to waiting for a thread to stop for it."""

from collections.abc import Iterator

import numpy as np

from glviewer.core.analysis.findings.finding import MILLISECOND, Finding
from glviewer.core.analysis.findings.haskell.run import Run
from glviewer.core.analysis.rts.census import heap_profile
from glviewer.core.analysis.rts.collections import Collections, collections
from glviewer.core.analysis.rts.figures import nursery_size, rts_figures
from glviewer.core.analysis.wording import percent
from glviewer.core.base.arrays import Array
from glviewer.core.base.indexing import distinct_in_order
from glviewer.core.base.units import counted, format_bytes, format_duration
from glviewer.core.model.vocabulary import NO_ROW, Category, Role

_GC_SHARE, _LEAST_GC = 0.3, 10 * MILLISECOND
_NOTABLE_GC_SHARE, _LONG_PAUSE = 0.1, 10 * MILLISECOND
_ROOMY_NURSERY = 32 << 20
_POOR_BALANCE = 0.3
_SYNC_SHARE, _NOTABLE_SYNC_SHARE = 0.15, 0.05
_SLOW_SYNC = MILLISECOND // 5
_BEYOND_A_TIME_SLICE = 20 * MILLISECOND  # A busy machine delays a thread too, but for less than this.


def _for_a_census(run: Run, cycles: Collections) -> Array:
    """A heap census forces a major collection, which the program does not have otherwise."""
    cycle = np.searchsorted(cycles.start, heap_profile(run.trace).time, "right") - 1
    return np.isin(np.arange(len(cycles.span)), cycle) & cycles.is_major


def pressure(run: Run) -> Iterator[Finding]:
    cycles = collections(run.trace).between(run.start, run.end)
    is_census = _for_a_census(run, cycles)
    censuses, cycles = cycles.keeping(is_census), cycles.keeping(~is_census)
    profiling, total = int(censuses.duration.sum()), int(cycles.duration.sum())
    if profiling >= max(_GC_SHARE * run.duration, _LEAST_GC):
        yield _census_overhead(run, censuses)
    share, longest = total / max(run.duration - profiling, 1), int(cycles.duration.max(initial=0))
    if total < _LEAST_GC or (share < _NOTABLE_GC_SHARE and longest < _LONG_PAUSE):
        return
    figures, majors = rts_figures(run.trace, run.start, run.end), cycles.keeping(cycles.is_major)
    split = "; the log does not say which were major"
    if cycles.major_count is not None:
        split = f", {percent(majors.duration.sum(), total)} of it in {counted(cycles.major_count, 'major one')}"
    evidence = [
        f"{counted(len(cycles.span), 'collection')} took {format_duration(total)}{split}. "
        f"The longest took {format_duration(longest)}."
    ]
    if profiling:
        evidence.append("Those that heap censuses forced are not counted.")
    if figures["allocated_bytes"] and (copied := int(cycles.copied.clip(0).sum())):
        nursery = f", with a nursery of {format_bytes(size)}" if (size := nursery_size(run.trace)) else ""
        evidence.append(
            f"They copied {format_bytes(copied)}, for {format_bytes(figures['allocated_bytes'])} allocated{nursery}."
        )
    started = cycles.started_by != NO_ROW
    starter, part = run.heaviest(cycles.started_by[started], cycles.duration[started]) if started.any() else (NO_ROW, 0)
    is_one = part * cycles.duration[started].sum() > total / 2
    if is_one:
        evidence.append(f"Most of that time began when {run.called(starter)} had filled its nursery.")
    yield Finding(
        kind="stop-the-world",
        category=Category.GC,
        title=f"Garbage collection stopped the world for {percent(total, run.duration)} of the time"
        if share >= _NOTABLE_GC_SHARE
        else f"Garbage collection paused the program for up to {format_duration(longest)}",
        evidence=evidence,
        count=len(cycles.span),
        span=int(cycles.span[cycles.duration.argmax()]),
        is_problem=share >= _GC_SHARE,
        cause="gc-pressure",
        culprit=run.label(starter) if is_one else None,
        share=min(total / run.duration, 1),
        advice=" ".join(_remedies(run, cycles, figures["work_balance"])),
    )


def _remedies(run: Run, cycles: Collections, balance: float | None) -> Iterator[str]:
    total, unasked = cycles.duration.sum(), cycles.is_major & (cycles.started_by == NO_ROW)
    if run.trace.rows_of(Role.ACTOR) and cycles.duration[unasked].sum() > total / 2:
        yield "No full nursery brought these on: look for calls of performGC, or stop idle collections with -I0."
    elif cycles.duration[cycles.is_major].sum() > total / 2:
        yield (
            "Each major collection copies all live data. Have fewer with +RTS -F4 or -O, keep lasting data in "
            "unboxed arrays or a compact region, or try --nonmoving-gc."
        )
    elif cycles.major_count is None:
        yield "Run with +RTS -s to see which generation takes the time: -A enlarges the nursery, -F the old one."
    elif (nursery_size(run.trace) or 0) < _ROOMY_NURSERY:
        yield "Give short-lived data time to die with a larger nursery, such as +RTS -A64m."
    else:
        yield "Much data outlives even this nursery. Keep less of it, with strict and unpacked fields or by streaming."
    if balance is not None and balance < _POOR_BALANCE:
        yield f"Parallel collection is only {balance:.0%} balanced, so try -qg, or fewer GC threads with -qn."


def _census_overhead(run: Run, censuses: Collections) -> Finding:
    total = int(censuses.duration.sum())
    return Finding(
        kind="census-overhead",
        category=Category.GC,
        title=f"Heap profiling took {percent(total, run.duration)} of the time",
        evidence=[
            f"Each census forces a major collection, and those {len(censuses.span):,} took {format_duration(total)}. "
            "The program does not have them otherwise."
        ],
        count=len(censuses.span),
        span=int(censuses.span[censuses.duration.argmax()]),
        share=min(total / run.duration, 1),
        advice="Take fewer with a longer interval, such as +RTS -i1, and measure times without -h.",
    )


def slow_sync(run: Run) -> Iterator[Finding]:
    cycles = collections(run.trace).between(run.start, run.end)
    cycles = cycles.keeping(cycles.last_to_stop != NO_ROW)
    slow = cycles.keeping(cycles.sync >= _SLOW_SYNC)
    total = int(slow.sync.sum())
    if total < max(_NOTABLE_SYNC_SHARE * run.duration, 2 * MILLISECOND):
        return
    thread, part = run.heaviest(slow.last_to_stop, slow.sync)
    is_habit = np.median(cycles.sync[np.isin(cycles.last_to_stop, slow.last_to_stop)]) >= _SLOW_SYNC
    is_long = slow.sync[slow.sync >= _BEYOND_A_TIME_SLICE].sum() >= _SYNC_SHARE * run.duration
    is_problem = bool(total >= _SYNC_SHARE * run.duration and (is_habit or is_long))
    own = slow.keeping(slow.last_to_stop == thread)
    evidence = [
        f"{counted(len(slow.span), 'collection')} waited {format_duration(total)} in all for the last thread to stop, "
        f"and up to {format_duration(slow.sync.max())}. The other capabilities stood still meanwhile.",
        f"{percent(part, 1)} of that was for {run.called(thread)}. +RTS -s counts the wait as MUT.",
    ]
    if not is_problem:
        evidence.append("A machine with fewer free cores than capabilities has such waits too.")
    yield Finding(
        kind="gc-sync",
        category=Category.STOP_THE_WORLD,
        title=f"Collections waited for {run.called(thread) if part >= 0.5 else 'threads'} to stop "
        f"for {percent(total, run.duration)} of the time",
        evidence=evidence,
        count=len(slow.span),
        span=int(own.span[own.sync.argmax()]) - 1,
        is_problem=is_problem,
        cause="gc-sync",
        culprit=run.label(thread),
        share=min(total / run.duration, 1),
        advice="A thread stops only when it allocates. Compile its loop with -fno-omit-yields, or import a long "
        "foreign call as safe.",
        rows=distinct_in_order(slow.last_to_stop[np.argsort(-slow.sync)]),
        context=Role.PROCESSOR,
    )
