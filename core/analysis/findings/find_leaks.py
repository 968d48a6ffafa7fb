"""Finds actors that pile up and never finish, and those that seem stuck at the trace's end."""

import re
from collections.abc import Iterator

import numpy as np

from glviewer.core.analysis.bounds.parties import Program
from glviewer.core.analysis.explain.causes import wait_phrase
from glviewer.core.analysis.explain.locks_and_timers import locks_and_timers
from glviewer.core.analysis.findings.finding import MILLISECOND, Finding, saturating
from glviewer.core.analysis.wording import at_site, call_site
from glviewer.core.base.arrays import Array, in_range
from glviewer.core.base.indexing import heaviest_groups, runs
from glviewer.core.base.text import without_package_path
from glviewer.core.base.units import counted, format_duration, format_time
from glviewer.core.index.actors import actor_noun, of_the_runtime
from glviewer.core.index.requests.signs import actors_named, lives_of
from glviewer.core.index.span_search import durations_of, owners_of
from glviewer.core.model.stack_labels import user_frame
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, NO_ROW, WOKEN, Category, Role

_GROUPS_EXAMINED, _GROUPS_REPORTED = 50, 3
_STUCK_SHARE, _STUCK_ANYWAY = 0.1, 1000 * MILLISECOND  # What began to wait later may only have been in flight.
_PILE, _SLEEPERS = 10, 50
_SPREAD = 0.25  # of the trace, over which a pile grew
_OVERDUE = 3  # times the life of nearly all that did finish
_SPANS_EXAMINED = 64
# They last as long as a connection, which is up to its other end.
_OF_A_CONNECTION = re.compile(r"net/http\.|golang\.org/x/net/http2\.|google\.golang\.org/grpc[./]")
_READS_RESPONSES = "net/http.(*persistConn).readLoop"  # It blocks, other than on the network, until a body is closed.


def blocked_to_end(trace: Trace) -> Iterator[Finding]:
    actors, spans = trace.rows_of(Role.ACTOR), trace.spans
    lanes = trace.rows.first_lane[actors.start : actors.stop]
    last = trace.lanes.stop[lanes][trace.lanes.stop[lanes] > trace.lanes.first[lanes]] - 1
    last = last[spans.flags[last] & (CUT_START | CUT_END) == CUT_END]
    last = last[~of_the_runtime(trace, owners_of(trace, last))]
    category = trace.category_of_state[spans.state[last]]
    connections = owners_of(trace, last[category == Category.NETWORK])
    last = last[np.isin(category, (Category.CHANNEL, Category.LOCK, Category.IDLE, Category.SLEEP))]
    # Without a stack, the actor's function is the best clue to where it waits.
    place = np.where(spans.stack[last], spans.stack[last], -trace.rows.name[owners_of(trace, last)].astype(np.int64))
    groups = heaviest_groups(place << 8 | spans.state[last], durations_of(trace, last), _GROUPS_EXAMINED)
    ordered = (last[members[np.argsort(spans.start[last[members]], kind="stable")]] for members in groups)
    suspects = filter(None, (_leak(trace, waits, connections) or _stuck(trace, waits) for waits in ordered))
    yield from sorted(suspects, key=lambda finding: finding.rank, reverse=True)[:_GROUPS_REPORTED]


def _leak(trace: Trace, waits: Array, connections: Array) -> Finding | None:
    lives = lives_of(trace, owners_of(trace, waits))
    is_new = lives["flags"] & CUT_START == 0
    waits, rows, born = waits[is_new], lives["row"][is_new], np.sort(lives["arrived"][is_new])
    count = len(rows)
    if count < _PILE or born[count * 9 // 10] - born[count // 10] < _SPREAD * trace.duration:
        return None
    name = int(trace.rows.name[rows[0]])
    holds_a_body = trace.strings[name] == _READS_RESPONSES
    if not holds_a_body and (
        _OF_A_CONNECTION.match(trace.strings[name]) or _attend(trace, rows, connections) or _take_work(trace, waits)
    ):
        return None
    everyone = lives_of(trace, actors_named(trace, [name]))
    ended = everyone[everyone["flags"] == 0]
    age = trace.end - int(born[count // 4])
    if len(ended) and age < _OVERDUE * np.percentile(ended["end"] - ended["arrived"], 90):
        return None  # They are only in flight.

    oldest, noun = int(waits[0]), actor_noun(trace)
    stack, sleeps = int(trace.spans.stack[oldest]), trace.state_of(oldest).category == Category.SLEEP
    # A sleep ends by itself, so only a great many that loop around one are suspect.
    is_sure = bool(stack) and (
        not sleeps or (count >= _SLEEPERS and np.diff(trace.rows.first_span)[rows].mean() >= _PILE)
    )
    site = _http_caller(trace) if holds_a_body else call_site(trace, stack)
    evidence = [
        f"They were started between {_time(trace, born[0])} and {_time(trace, born[-1])}, about "
        f"{count * 1e9 / (trace.end - int(born[0])):,.0f} a second, and {len(ended) or 'no'} others of their "
        "function finished.",
        *_creator(trace, int(rows[0])),
        f"The oldest has lived {format_duration(trace.end - born[0])}. A trace cannot tell if they would end.",
    ]
    advice = "Give them a way out: a context that is cancelled, or a channel that is closed."
    if "send" in trace.state_of(oldest).name:
        advice = "Nobody receives what they send. Give the channel room for every reply, or select on a context too."
    doing = _phrase(trace, oldest) + at_site(trace, stack)
    if holds_a_body:
        doing, advice = "waiting for a response's body to be closed", "Close the body of every response."
    return Finding(
        kind="blocked-to-end",
        category=trace.state_of(oldest).category,
        title=f"{counted(count, noun)} pile up, {doing}",
        evidence=evidence,
        count=count,
        span=oldest,
        is_problem=is_sure,
        cause="goroutine-leak" if stack else None,
        culprit=site.function if site else None,
        weight=0.1 + 0.4 * saturating(count, 50),
        advice=advice,
        stack=stack,
        site=site,
        rows=rows,
    )


def _http_caller(trace: Trace) -> Frame | None:
    """Where the program most often waited for a response."""
    program = trace.derived(Program)
    calls = program.book.where(program.traits["call"][program.book["stack"]])
    return call_site(trace, int(calls["stack"][calls["count"].argmax()])) if len(calls) else None


def _attend(trace: Trace, rows: Array, connections: Array) -> bool:
    """Whether there is an open connection for nearly each of them, held by its creator or by a sibling."""
    parents = trace.rows.parent[rows]
    parents = parents[parents != NO_ROW]
    related = np.isin(connections, parents) | np.isin(trace.rows.parent[connections], [*parents, *rows])
    return bool(1.5 * related.sum() >= len(rows))


def _take_work(trace: Trace, waits: Array) -> bool:
    """Whether other actors woke many of them here before, as in a pool that grows on demand. A timer does not count."""
    spans, first = trace.spans, trace.rows.first_span[owners_of(trace, waits)]
    first = np.maximum(first, waits - _SPANS_EXAMINED)
    earlier, wait = runs(first, waits - first), np.repeat(waits, waits - first)
    same = (spans.stack[earlier] == spans.stack[wait]) & (spans.state[earlier] == spans.state[wait])
    by_actor = (spans.flags[earlier + 1] & WOKEN != 0) & in_range(spans.link[earlier + 1], trace.rows_of(Role.ACTOR))
    by_timer = trace.derived(locks_and_timers).by_stack["timer"][spans.stack[earlier + 1]]
    return 2 * int((same & by_actor & ~by_timer).sum()) >= 3 * len(waits)


def _stuck(trace: Trace, waits: Array) -> Finding | None:
    """Nobody waits for work by sending, or by taking a mutex."""
    oldest, stack = int(waits[0]), int(trace.spans.stack[waits[0]])
    if "send" not in trace.state_of(oldest).name and not trace.derived(locks_and_timers).by_stack["lock"][stack]:
        return None
    since = trace.spans.start[waits]
    waits = waits[trace.end - since >= min(max(_STUCK_SHARE * trace.duration, MILLISECOND), _STUCK_ANYWAY)]
    if not len(waits):
        return None
    rows, count, site = owners_of(trace, waits), len(waits), call_site(trace, stack)
    first, last = _time(trace, since[0]), _time(trace, since[count - 1])
    began = f"It began to wait at {first}" if count == 1 else f"They began to wait between {first} and {last}"
    return Finding(
        kind="blocked-to-end",
        category=trace.state_of(oldest).category,
        title=f"{counted(count, actor_noun(trace))} still {_phrase(trace, oldest)}{at_site(trace, stack)} at the end",
        evidence=[
            f"{began}, and nothing woke {'it' if count == 1 else 'them'} before the trace ended.",
            *_creator(trace, int(rows[0])),
            "This may be a leak or a deadlock, but a trace cannot tell whether a wait would have ended.",
        ],
        count=count,
        span=oldest,
        culprit=site.function if site else None,
        weight=0.2 + 0.5 * saturating(count, 10),
        stack=stack,
        rows=rows,
    )


def _phrase(trace: Trace, span: int) -> str:
    return "waiting to send on a channel" if "send" in trace.state_of(span).name else wait_phrase(trace, span)


def _creator(trace: Trace, row: int) -> Iterator[str]:
    if creator := user_frame(trace, int(trace.rows.stack[row])):
        yield f"Started by {without_package_path(creator.function)}."


def _time(trace: Trace, time: int) -> str:
    return format_time(int(time), max(trace.duration // 100, 1))
