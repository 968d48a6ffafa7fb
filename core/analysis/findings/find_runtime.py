"""Finds time lost to the runtime: to its scheduler, its collector, and writing the log."""

from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

from glviewer.core.analysis.availability import offered_costs
from glviewer.core.analysis.findings.finding import MILLISECOND, Finding, of_the_program, owners_by_duration, saturating
from glviewer.core.analysis.wording import at_site, percent
from glviewer.core.base.arrays import Array
from glviewer.core.base.indexing import heaviest_groups
from glviewer.core.base.text import without_package_path
from glviewer.core.base.units import counted, format_duration
from glviewer.core.index.actors import actor_noun, pool_name, processor_noun
from glviewer.core.index.pauses import Pauses, are_collections, flushes_by_processor, starters, world_stops
from glviewer.core.index.span_search import actor_time_by_state, durations_of, is_whole, rows_concerned, spans_lasting
from glviewer.core.model.processors import existing_time
from glviewer.core.model.stack_labels import user_functions
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, Activity, Category, Role

_LONG_QUEUE_WAIT, _WORST_QUEUE_WAIT = MILLISECOND, 5 * MILLISECOND
_QUEUE_SHARE = 0.25  # of the trace's duration, in long waits summed over actors
_LONG_PAUSE, _PAUSED_SHARE = 2 * MILLISECOND, 0.05
_NAMES_EXAMINED = 1000
_NOTABLE_SHARE = 0.25  # of a pause
_ASSIST_SHARE = 0.1  # of the time that the program's own actors ran
_FLUSH_SHARE = 0.005  # of the processors' time
_LONG_FLUSH = MILLISECOND // 5
_PROCESSORS_EXAMINED = 256


def _time_outside_pauses(trace: Trace, spans: Array) -> Array:
    start, end = trace.spans.start[spans], trace.spans.start[spans + 1]
    return end - start - trace.derived(world_stops).time_within(start, end)


def scheduler_latency(trace: Trace) -> Iterator[Finding]:
    waits = of_the_program(trace, spans_lasting(trace, Category.RUNNABLE, _LONG_QUEUE_WAIT))
    waits = waits[is_whole(trace.spans.flags[waits])]
    durations = _time_outside_pauses(trace, waits)
    waits, durations = waits[durations >= _LONG_QUEUE_WAIT], durations[durations >= _LONG_QUEUE_WAIT]
    total = int(durations.sum())
    if not len(waits) or durations.max() < _WORST_QUEUE_WAIT or total < _QUEUE_SHARE * trace.duration:
        return
    worst = int(waits[durations.argmax()])
    yield Finding(
        kind="scheduler-latency",
        category=Category.RUNNABLE,
        title=f"{actor_noun(trace).capitalize()}s waited up to {format_duration(durations.max())} for a "
        + processor_noun(trace),
        evidence=[
            f"{counted(len(waits), 'wait')} of {format_duration(_LONG_QUEUE_WAIT)} or more took "
            f"{format_duration(total)} in all, not counting stop-the-world pauses.",
            _what_ran(trace, *trace.extent_of(worst)),
        ],
        count=len(waits),
        weight=0.25 + 0.65 * saturating(total / trace.duration, 1),
        span=worst,
        rows=owners_by_duration(trace, waits, durations),
        context=Role.PROCESSOR,
    )


def _running_between(trace: Trace, start: int, end: int) -> Array:
    """The running spans on processors. The first of each may have ended by `start`."""
    times, processors = trace.spans.start, trace.rows_of(Role.PROCESSOR)
    found: list[Array] = [np.zeros(0, np.int32)]
    for processor in processors[:_PROCESSORS_EXAMINED]:
        lane = trace.spans_in(int(trace.rows.first_lane[processor]))
        first, stop = (bisect_left(lane, time, key=times.__getitem__) for time in (start, end))
        found.append(np.asarray(lane[max(first - 1, 0) : stop], np.int32))
    spans = np.concatenate(found)
    return spans[trace.activity_of_state[trace.spans.state[spans]] == Activity.RUNNING]


def _what_ran(trace: Trace, start: int, end: int) -> str:
    times, processors, spans = trace.spans.start, trace.rows_of(Role.PROCESSOR), _running_between(trace, start, end)
    time = np.maximum(np.minimum(times[spans + 1], end) - np.maximum(times[spans], start), 0)
    if not time.any():
        return "During the longest, nothing ran: the operating system may have held the process back."
    rows = np.maximum(rows_concerned(trace, spans), 0)
    members = heaviest_groups(trace.rows.name[rows], time, 1)[0]
    name = without_package_path(trace.strings[trace.rows.name[rows[members[0]]]]) or f"unnamed {actor_noun(trace)}s"
    kind = trace.kind_of(processors.start)
    busy = percent(time.sum(), existing_time(trace, start, end).sum())
    share = percent(time[members].sum(), time.sum())
    return f"During the longest, the {kind.title.lower()} were {busy} busy, {share} of that with {name}."


def long_pauses(trace: Trace) -> Iterator[Finding]:
    pauses = trace.derived(world_stops)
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
            *_time_to_stop(trace, pauses),
            *_still_running(trace, worst),
            *_main_starter(trace, pauses.spans, durations),
        ],
        count=long or len(durations),
        weight=weight,
        span=worst,
        stack=int(trace.spans.stack[worst]),
    )


def _time_to_stop(trace: Trace, pauses: Pauses) -> Iterator[str]:
    """Sentences, if the trace tells stopping the world from collecting."""
    total, stopping = pauses.durations.sum(), (trace.spans.start[pauses.spans] - pauses.start).sum()
    if stopping:
        yield (
            f"In all, {format_duration(total - stopping)} went into collecting and {format_duration(stopping)} into "
            f"waiting for every {processor_noun(trace)} to stop."
        )
    if stopping >= _NOTABLE_SHARE * total:
        yield "Stopping is slow on a busy machine, or behind a loop that does not allocate."


def _still_running(trace: Trace, stop: int) -> Iterator[str]:
    """A sentence, if the timeline shows others running for much of a pause."""
    start, end = trace.extent_of(stop)
    spans = _running_between(trace, start, end)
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


def heavy_assist(trace: Trace) -> Iterator[Finding]:
    if "assist" not in offered_costs(trace):
        return  # All that such a collector takes is in its pauses.
    spans = of_the_program(trace, spans_lasting(trace, Category.GC))
    durations = _time_outside_pauses(trace, spans)
    total = int(durations.sum())
    running = int(actor_time_by_state(trace)[trace.category_of_state == Category.RUNNING].sum())
    if total < max(_ASSIST_SHARE * running, 0.02 * trace.duration, 2 * MILLISECOND):
        return
    members = heaviest_groups(user_functions(trace)[trace.spans.stack[spans]], durations, 1)[0]
    worst = int(spans[members[durations[members].argmax()]])
    stack, noun = int(trace.spans.stack[worst]), actor_noun(trace)
    evidence = [
        f"{noun.capitalize()}s that allocate spent {format_duration(total)} helping or waiting for the collector, "
        f"against {format_duration(running)} running their own code."
    ]
    if stack:
        evidence.append(f"{percent(durations[members].sum(), total)} of it fell on allocations{at_site(trace, stack)}.")
    yield Finding(
        kind="gc-assist",
        category=Category.GC,
        title=f"Garbage collection took {percent(total, total + running)} of the {noun}s' working time",
        evidence=evidence,
        count=len(spans),
        weight=0.15 + 0.75 * total / (total + running),
        span=worst,
        stack=stack,
        rows=owners_by_duration(trace, spans, durations),
    )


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
