"""Says what a generational collector spent its time on, and what would help."""

from collections.abc import Iterator

import numpy as np

from glviewer.core.analysis.account.culprits import Culprit
from glviewer.core.analysis.findings.finding import Finding, Words
from glviewer.core.analysis.findings.judging import FELT_IN_A_RUN, PROBLEM
from glviewer.core.analysis.rts.census import heap_profile
from glviewer.core.analysis.rts.collections import Collections, collections
from glviewer.core.analysis.rts.figures import nursery_size, program_extent, rts_figures
from glviewer.core.analysis.wording import percent
from glviewer.core.base.arrays import Array
from glviewer.core.base.units import counted, format_bytes, format_duration
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, Category, Role

_ROOMY_NURSERY = 32 << 20  # A larger one outgrows the caches, and seldom helps.
_POOR_BALANCE = 0.3  # Below it one capability does most of the copying.


def _for_a_census(trace: Trace, cycles: Collections) -> Array:
    """A heap census forces a major collection, which the program does not have otherwise."""
    cycle = np.searchsorted(cycles.start, heap_profile(trace).time, "right") - 1
    return np.isin(np.arange(len(cycles.span)), cycle) & cycles.is_major


def collection_words(trace: Trace, culprit: Culprit) -> Words:
    start, end = program_extent(trace)
    cycles = collections(trace).between(start, end)
    cycles = cycles.keeping(~_for_a_census(trace, cycles))
    figures = rts_figures(trace, start, end)
    total = int(cycles.duration.sum())
    majors = cycles.keeping(cycles.is_major)
    split = "; the log does not say which were major"
    if cycles.major_count is not None:
        split = f", {percent(majors.duration.sum(), total)} of it in {counted(cycles.major_count, 'major one')}"
    evidence = [
        f"{counted(len(cycles.span), 'collection')} took {format_duration(total)}{split}. "
        f"The longest took {format_duration(cycles.duration.max(initial=0))}."
    ]
    if figures["allocated_bytes"] and (copied := int(cycles.copied.clip(0).sum())):
        nursery = f", with a nursery of {format_bytes(size)}" if (size := nursery_size(trace)) else ""
        evidence.append(
            f"They copied {format_bytes(copied)}, for {format_bytes(figures['allocated_bytes'])} allocated{nursery}."
        )
    if culprit.name:
        evidence.append(f"Most of that time began when {culprit.called} had filled its nursery.")
    title = f"Garbage collection stopped the world for {percent(total, end - start)} of the time"
    advice = " ".join(_remedies(trace, cycles, figures["work_balance"]))
    return Words("stop-the-world", title, evidence, len(cycles.span), advice=advice)


def _remedies(trace: Trace, cycles: Collections, balance: float | None) -> Iterator[str]:
    total = cycles.duration.sum()
    unasked = cycles.is_major & (cycles.started_by == NO_ROW)
    if trace.rows_of(Role.ACTOR) and cycles.duration[unasked].sum() > total / 2:
        yield "No full nursery brought these on: look for calls of performGC, or stop idle collections with -I0."
    elif cycles.duration[cycles.is_major].sum() > total / 2:
        yield (
            "Each major collection copies all live data. Have fewer with +RTS -F4 or -O, keep lasting data in "
            "unboxed arrays or a compact region, or try --nonmoving-gc."
        )
    elif cycles.major_count is None:
        yield "Run with +RTS -s to see which generation takes the time: -A enlarges the nursery, -F the old one."
    elif (nursery_size(trace) or 0) < _ROOMY_NURSERY:
        yield "Give short-lived data time to die with a larger nursery, such as +RTS -A64m."
    else:
        yield "Much data outlives even this nursery. Keep less of it, with strict and unpacked fields or by streaming."
    if balance is not None and balance < _POOR_BALANCE:
        yield f"Parallel collection is only {balance:.0%} balanced, so try -qg, or fewer GC threads with -qn."


def census_overhead(trace: Trace) -> Iterator[Finding]:
    cycles = collections(trace)
    censuses = cycles.keeping(_for_a_census(trace, cycles))
    total = int(censuses.duration.sum())
    if total >= max(PROBLEM * trace.duration, FELT_IN_A_RUN):
        yield Finding(
            kind="census-overhead",
            category=Category.GC,
            title=f"Heap profiling took {percent(total, trace.duration)} of the time",
            evidence=[
                f"Each census forces a major collection, and those {len(censuses.span):,} took "
                f"{format_duration(total)}. The program does not have them otherwise."
            ],
            count=len(censuses.span),
            span=int(censuses.span[censuses.duration.argmax()]),
            share=min(total / trace.duration, 1),
            weight=total / trace.duration,
            advice="Take fewer with a longer interval, such as +RTS -i1, and measure times without -h.",
        )
