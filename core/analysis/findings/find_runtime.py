"""Finds time lost to the runtime: to stopping the world, and to writing the log."""

from collections.abc import Iterator

import numpy as np

from glviewer.core.analysis.bounds.processors import running_between
from glviewer.core.analysis.findings.finding import MILLISECOND, Finding, saturating
from glviewer.core.analysis.wording import percent
from glviewer.core.base.arrays import Array
from glviewer.core.base.units import counted, format_duration
from glviewer.core.index.actors import actor_noun, pool_name, processor_noun
from glviewer.core.index.pauses import Pauses, are_collections, flushes_by_processor, starters, world_stops
from glviewer.core.index.span_search import durations_of, rows_concerned
from glviewer.core.model.processors import existing_time
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, Category, Role

_LONG_PAUSE, _PAUSED_SHARE = 2 * MILLISECOND, 0.05
_NAMES_EXAMINED = 1000
_NOTABLE_SHARE = 0.25  # of a pause
_FLUSH_SHARE = 0.005  # of the processors' time
_LONG_FLUSH = MILLISECOND // 5


def long_pauses(trace: Trace) -> Iterator[Finding]:
    pauses = trace.derived(world_stops)
    of_tracer = np.array(["trace" in state.name for state in trace.states])  # Go stops the world to start tracing.
    kept = ~of_tracer[trace.spans.state[pauses.spans]]
    pauses = Pauses(pauses.spans[kept], pauses.start[kept], pauses.end[kept])
    durations = pauses.durations
    total, long = int(durations.sum()), int(np.count_nonzero(durations >= _LONG_PAUSE))
    if not long and total < max(_PAUSED_SHARE * trace.duration, 2 * MILLISECOND):
        return
    worst, longest = int(pauses.spans[durations.argmax()]), format_duration(durations.max())
    share, collects = percent(total, trace.duration), are_collections(trace, pauses.spans)
    if long and total < _PAUSED_SHARE * trace.duration:
        title = f"{counted(long, 'long stop-the-world pause')}, {'of' if long == 1 else 'up to'} {longest}"
    elif durations[collects].sum() >= 0.95 * total:
        title = f"Garbage collection stopped the world for {share} of the time"
    else:
        title = f"The world was stopped for {share} of the time"
    of_them = (
        f" {long:,} took {format_duration(_LONG_PAUSE)} or more."
        if long and total >= _PAUSED_SHARE * trace.duration
        else ""
    )
    weight = 0.1 + 0.5 * saturating(total / trace.duration, 0.1) + 0.3 * saturating(durations.max(), 20 * MILLISECOND)
    yield Finding(
        kind="stop-the-world",
        category=Category.STOP_THE_WORLD,
        title=title,
        evidence=[
            f"{counted(len(durations), 'pause')} took {format_duration(total)}, {share} of the trace.{of_them}",
            f"The longest took {longest}: {trace.state_of(worst).name}.",
            *_still_running(trace, worst),
            *_main_starter(trace, pauses.spans, durations),
        ],
        count=long or len(durations),
        weight=weight,
        span=worst,
        stack=int(trace.spans.stack[worst]),
    )


def _still_running(trace: Trace, stop: int) -> Iterator[str]:
    """A sentence, if the timeline shows others running for much of a pause."""
    start, end = trace.extent_of(stop)
    spans = running_between(trace, start, end)
    others = Pauses.of(trace, spans[rows_concerned(trace, spans) != trace.spans.link[stop]])
    time = int(others.time_within(np.array([start]), np.array([end]))[0])
    if time >= _NOTABLE_SHARE * (end - start):
        yield (
            f"Some {actor_noun(trace)}s ran for {percent(time, end - start)} of the longest, since a pause "
            "includes the time that it takes to stop them all and to start them again."
        )


def _main_starter(trace: Trace, stops: Array, durations: Array) -> Iterator[str]:
    """A sentence, if the actors of one name started the pauses that took most of the time."""
    rows = starters(trace, stops)
    known = rows != NO_ROW
    names, which = np.unique(trace.rows.name[rows[known]], return_inverse=True)
    time, count = np.bincount(which, durations[known]), np.bincount(which)
    pools: dict[str, list[int]] = {}
    for each in np.argsort(-time)[:_NAMES_EXAMINED].tolist():
        pools.setdefault(pool_name(trace.strings[names[each]]), []).append(each)
    for name, members in pools.items():
        if name and 2 * time[members].sum() > durations.sum():
            share = percent(time[members].sum(), durations.sum())
            yield f"“{name}” started {count[members].sum():,} of the pauses, with {share} of their time."


def flush_overhead(trace: Trace) -> Iterator[Finding]:
    flushes = trace.derived(flushes_by_processor)
    spans = np.concatenate([np.zeros(0, np.int32), *(each.spans for each in flushes.values())])
    durations, processors = durations_of(trace, spans), trace.rows_of(Role.PROCESSOR)
    total, available = int(durations.sum()), int(existing_time(trace, trace.start, trace.end).sum())
    if not total or (total < _FLUSH_SHARE * available and durations.max() < _LONG_FLUSH):
        return
    yield Finding(
        kind="flush-overhead",
        category=Category.FLUSH,
        title=f"{counted(len(spans), 'pause')} to write the log, {'of' if len(spans) == 1 else 'up to'} "
        f"{format_duration(durations.max())}",
        evidence=[
            f"The pauses took {format_duration(total)}, {percent(total, available)} of the time of "
            f"{counted(len(processors), processor_noun(trace))}.",
            "They come from recording, and the program does not have them otherwise. Log fewer events to have fewer.",
        ],
        count=len(spans),
        weight=0.15 + 0.7 * saturating(total / available, 0.05),
        span=int(spans[durations.argmax()]),
        rows=np.array(list(flushes), np.int32),
    )
