"""Finds contended locks, long system calls, and actors that were left waiting."""

from collections.abc import Iterator

import numpy as np

from glviewer.core.analysis.explain.causes import wait_phrase
from glviewer.core.analysis.explain.locks_and_timers import locks_and_timers
from glviewer.core.analysis.explain.sampling import main_cause
from glviewer.core.analysis.explain.subjects import of_span
from glviewer.core.analysis.findings.finding import MILLISECOND, Finding, of_the_program, owners_by_duration, saturating
from glviewer.core.analysis.wording import at_site, percent
from glviewer.core.base.arrays import Array, in_range
from glviewer.core.base.indexing import heaviest_groups
from glviewer.core.base.text import without_package_path
from glviewer.core.base.units import counted, format_duration, format_time
from glviewer.core.index.actors import actor_noun, of_the_runtime
from glviewer.core.index.span_search import durations_of, is_whole, owners_of, seen_before, spans_lasting
from glviewer.core.model.stack_labels import stack_labels, tags_of, user_frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, WOKEN, Category, Role

_LOCKS_REPORTED, _SYSCALLS_REPORTED = 3, 2
_LOCK_SHARE = 0.05  # of the trace's duration, in waits summed over actors
_FEWEST_UNNAMED_WAITS = 50  # Without stacks, a few long waits are more likely joins than contention.
_LONG_SYSCALL, _SYSCALL_SHARE = 10 * MILLISECOND, 0.01
_GROUPS_EXAMINED, _GROUPS_REPORTED = 200, 4
_STUCK_SHARE = 0.1  # of the trace: what began to wait later may only have been in flight
_STUCK_ANYWAY = 1000 * MILLISECOND
_PILE = 10


def _site_keys(trace: Trace, spans: Array) -> Array:
    """Equal for spans with one state and one call site, however they got there."""
    stacks, stack = trace.stacks, trace.spans.stack[spans]
    has_frames = stacks.offsets[stack + 1] > stacks.offsets[stack]
    frame = stacks.frames[(stacks.offsets[stack] + stack_labels(trace).depth_of_user_frame[stack])[has_frames]]
    keys = trace.spans.state[spans].astype(np.int64)
    keys[has_frames] |= trace.frames.function[frame].astype(np.int64) << 32 | (trace.frames.line[frame] & 0xFFFFFF) << 8
    return keys


def _passed_around(trace: Trace, waits: Array) -> Array:
    """Without stacks, only its use tells a lock from a signal: those who wait for a lock also release it to others.

    That leaves out a wait for work or for a result. One for an own child is most likely a join, so it goes too.
    """
    waiters, wakers, actors = owners_of(trace, waits), trace.spans.link[waits + 1], trace.rows_of(Role.ACTOR)
    woken = (trace.spans.flags[waits + 1] & WOKEN != 0) & in_range(wakers, actors)
    releases, is_signal = np.zeros(len(trace.rows.id), bool), np.zeros(len(waits), bool)
    releases[wakers[woken]] = True
    is_signal[woken] = of_the_runtime(trace, wakers[woken]) | (trace.rows.parent[wakers[woken]] == waiters[woken])
    return waits[releases[waiters] & ~is_signal]


def contended_locks(trace: Trace) -> Iterator[Finding]:
    clues = trace.derived(locks_and_timers)
    waits = clues.lock_waits[is_whole(trace.spans.flags[clues.lock_waits])]
    stacks = trace.spans.stack[waits]
    has_stacks = stacks.any()
    waits = waits[clues.by_stack["lock"][stacks] != 0] if has_stacks else _passed_around(trace, waits)
    durations = durations_of(trace, waits)
    for members in heaviest_groups(_site_keys(trace, waits), durations, _LOCKS_REPORTED):
        enough = int(durations[members].sum()) >= max(_LOCK_SHARE * trace.duration, 2 * MILLISECOND)
        if enough and (has_stacks or len(members) >= _FEWEST_UNNAMED_WAITS):
            yield _contention(trace, waits[members], durations[members])


def _contention(trace: Trace, waits: Array, durations: Array) -> Finding:
    verdict = main_cause(trace, durations, lambda position: of_span(trace, int(waits[position])))
    total, example = int(durations.sum()), int(waits[verdict.example])
    stack, rows = int(trace.spans.stack[example]), owners_by_duration(trace, waits, durations)
    what = "sync.Once" if "once" in tags_of(trace, stack) else "lock"
    return Finding(
        kind="contended-lock",
        category=Category.LOCK,
        title=f"Contended {what}{at_site(trace, stack) or f' ({trace.state_of(example).name})'}",
        evidence=[
            f"{counted(len(rows), actor_noun(trace))} waited {counted(len(waits), 'time')}, for up to "
            f"{format_duration(durations.max())} and {format_duration(total)} in all, in a trace of "
            f"{format_duration(trace.duration)}.",
            f"They spent about {percent(verdict.time, total)} of that {verdict.cause.text}.",
        ],
        count=len(waits),
        weight=0.25 + 0.6 * saturating(total / trace.duration, 0.5),
        span=example,
        stack=stack,
        subject=of_span(trace, example),
        rows=rows,
    )


def long_syscalls(trace: Trace) -> Iterator[Finding]:
    """A call that the trace's start cuts is left out: it is nearly always a loop waiting for input or a signal."""
    calls = spans_lasting(trace, Category.SYSCALL, _LONG_SYSCALL)
    calls = of_the_program(trace, calls[trace.spans.flags[calls] & CUT_START == 0])
    users = [stack for stack in np.unique(trace.spans.stack[calls]).tolist() if "runtime" not in tags_of(trace, stack)]
    calls = calls[np.isin(trace.spans.stack[calls], users)]
    durations = durations_of(trace, calls)
    for members in heaviest_groups(_site_keys(trace, calls), durations, _SYSCALLS_REPORTED):
        total, worst = int(durations[members].sum()), int(calls[members[durations[members].argmax()]])
        if total < _SYSCALL_SHARE * trace.duration:
            continue
        stack, (start, end) = int(trace.spans.stack[worst]), trace.extent_of(worst)
        names = (tag.removeprefix("syscall.") for tag in tags_of(trace, stack) if tag.startswith("syscall."))
        call = next((f" ({name})" for name in names), "")
        what = wait_phrase(trace, worst).removeprefix("in a ")
        unfinished = ", and had not returned when the trace ended" if trace.spans.flags[worst] & CUT_END else ""
        # One call that fills much of the trace sets the length of the run, unless it is a loop waiting for input.
        filled = 0 if unfinished else (end - start) / trace.duration
        yield Finding(
            kind="long-syscall",
            category=Category.SYSCALL,
            title=f"{counted(len(members), f'long {what}')}{call}{at_site(trace, stack, 'from')}",
            evidence=[
                f"Calls of {format_duration(_LONG_SYSCALL)} or more took {format_duration(total)} in all. "
                f"The longest took {format_duration(end - start)}{unfinished}.",
                "Each holds an operating-system thread. The trace does not show what it was waiting for.",
            ],
            count=len(members),
            weight=0.2 + 0.6 * saturating(total / trace.duration, 0.3) + 0.25 * filled,
            span=worst,
            stack=stack,
            rows=owners_by_duration(trace, calls[members], durations[members]),
        )


def blocked_to_end(trace: Trace) -> Iterator[Finding]:
    actors, spans = trace.rows_of(Role.ACTOR), trace.spans
    lanes = trace.rows.first_lane[actors.start : actors.stop]
    last = trace.lanes.stop[lanes][trace.lanes.stop[lanes] > trace.lanes.first[lanes]] - 1
    blocked = np.isin(trace.category_of_state[spans.state[last]], (Category.CHANNEL, Category.LOCK))
    last = last[blocked & (spans.flags[last] & (CUT_START | CUT_END) == CUT_END)]
    # Without a stack, the actor's function is the best clue to where it waits.
    place = np.where(spans.stack[last], spans.stack[last], -trace.rows.name[owners_of(trace, last)].astype(np.int64))
    groups = heaviest_groups(place << 8 | spans.state[last], durations_of(trace, last), _GROUPS_EXAMINED)
    suspects = filter(None, (_suspects(trace, last[members]) for members in groups))
    yield from sorted(suspects, key=lambda finding: -finding.weight)[:_GROUPS_REPORTED]


def _suspects(trace: Trace, waits: Array) -> Finding | None:
    waits = waits[np.argsort(trace.spans.start[waits], kind="stable")]
    since, oldest, count = trace.spans.start[waits], int(waits[0]), len(waits)
    stack, state, age = int(trace.spans.stack[oldest]), trace.state_of(oldest), trace.end - int(since[0])
    if age < min(max(_STUCK_SHARE * trace.duration, MILLISECOND), _STUCK_ANYWAY) or "runtime" in tags_of(trace, stack):
        return None
    # Nobody waits for work by sending, or by taking a mutex.
    sends = "send" in state.name
    never_idle = sends or trace.derived(locks_and_timers).by_stack["lock"][stack] != 0
    loops = not never_idle and seen_before(trace, waits).any()
    piles_up = count >= _PILE and since[count * 9 // 10] - since[count // 10] >= trace.duration / 4
    if loops and not piles_up:
        return None  # A pool that ran out of work.

    noun, rows = actor_noun(trace), owners_of(trace, waits)
    began = f"It began to wait at {_time(trace, since[0])}"
    if count > 1:
        began = f"They began to wait between {_time(trace, since[0])} and {_time(trace, since[-1])}"
    evidence = [f"{began}, and nothing woke {'it' if count == 1 else 'them'} before the trace ended."]
    if creator := user_frame(trace, int(trace.rows.stack[rows[0]])):
        evidence.append(f"Started by {without_package_path(creator.function)}.")
    if loops:
        evidence.append("Some were woken here before, so they may be idle workers. But they pile up over time.")
    else:
        evidence.append("This may be a leak or a deadlock, but a trace cannot tell whether a wait would have ended.")
    phrase = "waiting to send on a channel" if sends else wait_phrase(trace, oldest)
    base = 0.05 if loops else 0.35 if never_idle or piles_up else 0.1
    return Finding(
        kind="blocked-to-end",
        category=state.category,
        title=f"{counted(count, noun)} still {phrase}{at_site(trace, stack)} at the end",
        evidence=evidence,
        count=count,
        weight=base + (0.1 if loops else 0.5) * saturating(count, 10),
        span=oldest,
        stack=stack,
        rows=rows,
    )


def _time(trace: Trace, time: int) -> str:
    return format_time(int(time), max(trace.duration // 100, 1))
