"""Finds time lost to the runtime: to its scheduler, its collector, and writing the log."""

from collections.abc import Iterator

import numpy as np

from glviewer.core.analysis.critical_path import flushes_by_processor, world_stops
from glviewer.core.analysis.finding import MILLISECOND, Finding, of_the_program, owners_by_duration, saturating
from glviewer.core.analysis.indexing import heaviest_groups
from glviewer.core.analysis.meaning import user_functions
from glviewer.core.analysis.span_search import (
    actor_time_by_state,
    durations_of,
    is_whole,
    rows_concerned,
    spans_lasting,
)
from glviewer.core.analysis.subjects import actor_noun, processor_noun
from glviewer.core.analysis.wording import at_site, percent
from glviewer.core.arrays import Array
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Activity, Category, Role
from glviewer.core.text import without_package_path
from glviewer.core.units import counted, format_duration

_LONG_QUEUE_WAIT, _WORST_QUEUE_WAIT = MILLISECOND, 5 * MILLISECOND
_QUEUE_SHARE = 0.25  # of the trace's duration, in long waits summed over actors
_LONG_PAUSE, _PAUSED_SHARE = 2 * MILLISECOND, 0.05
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


def _what_ran(trace: Trace, start: int, end: int) -> str:
    times, processors = trace.spans.start, trace.rows_of(Role.PROCESSOR)
    found: list[Array] = [np.zeros(0, np.int32)]
    for processor in processors[:_PROCESSORS_EXAMINED]:
        spans = np.asarray(trace.spans_in(int(trace.rows.first_lane[processor])), np.int32)
        first, stop = np.searchsorted(times[spans], (start, end))
        found.append(spans[max(first - 1, 0) : stop])
    spans = np.concatenate(found)
    spans = spans[trace.activity_of_state[trace.spans.state[spans]] == Activity.RUNNING]
    time = np.maximum(np.minimum(times[spans + 1], end) - np.maximum(times[spans], start), 0)
    if not time.any():
        return "During the longest, nothing ran: the operating system may have held the process back."
    rows = np.maximum(rows_concerned(trace, spans), 0)
    members = heaviest_groups(trace.rows.name[rows], time, 1)[0]
    name = without_package_path(trace.strings[trace.rows.name[rows[members[0]]]]) or f"unnamed {actor_noun(trace)}s"
    kind = trace.kind_of(processors.start)
    busy, share = percent(time.sum(), len(processors) * (end - start)), percent(time[members].sum(), time.sum())
    return f"During the longest, the {kind.title.lower()} were {busy} busy, {share} of that with {name}."


def long_pauses(trace: Trace) -> Iterator[Finding]:
    pauses = trace.derived(world_stops)
    durations = durations_of(trace, pauses.spans)
    total, long = int(durations.sum()), int(np.count_nonzero(durations >= _LONG_PAUSE))
    if not long and total < max(_PAUSED_SHARE * trace.duration, 2 * MILLISECOND):
        return
    worst, longest = int(pauses.spans[durations.argmax()]), format_duration(durations.max())
    many = f"{counted(len(durations), 'pause')} took {format_duration(total)}"
    title = f"{counted(long, 'long stop-the-world pause')}, {'of' if long == 1 else 'up to'} {longest}"
    weight = 0.1 + 0.5 * saturating(total / trace.duration, 0.1) + 0.3 * saturating(durations.max(), 20 * MILLISECOND)
    yield Finding(
        kind="stop-the-world",
        category=Category.STOP_THE_WORLD,
        title=title if long else f"The world was stopped for {percent(total, trace.duration)} of the time",
        evidence=[
            f"{many}, {percent(total, trace.duration)} of the trace.",
            f"The longest took {longest}: {trace.state_of(worst).name}.",
        ],
        count=long or len(durations),
        weight=weight,
        span=worst,
        stack=int(trace.spans.stack[worst]),
    )


def heavy_assist(trace: Trace) -> Iterator[Finding]:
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
    total, available = int(durations.sum()), trace.duration * len(processors)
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
