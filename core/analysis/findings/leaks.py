"""Finds actors that pile up and never finish."""

from collections.abc import Iterator

import numpy as np

from glviewer.core.analysis.explain.causes import wait_phrase
from glviewer.core.analysis.findings.finding import Finding, advice_for
from glviewer.core.analysis.findings.judging import PROBLEM
from glviewer.core.analysis.wording import at_site
from glviewer.core.base.arrays import Array
from glviewer.core.base.indexing import heaviest_groups
from glviewer.core.base.units import counted, format_duration, format_time
from glviewer.core.graph.edges import NO_SPAN, Ending, last_spans, spans_before, unfinished_spans
from glviewer.core.graph.resources import awaits_reply, resources_of
from glviewer.core.graph.sites import LONG_LIFE, sites_of
from glviewer.core.index.actors import actor_noun, of_the_runtime, pools_of
from glviewer.core.index.marks import has, marks_of_span, name_marks, row_marks, stack_marks
from glviewer.core.index.requests.signs import actors_named, lives_of
from glviewer.core.index.span_search import durations_of, owners_of
from glviewer.core.index.user_code import call_site, has_own_frames
from glviewer.core.model.meanings import Mark
from glviewer.core.model.stack_labels import has_call_sites
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_START, NO_ROW, Category

_PILE = 10  # actors
_GREAT_PILE = 50  # more than a client of a few hosts keeps open
_OVERDUE = 3  # times the life of nearly all that did finish
_GROUPS_EXAMINED = 50


def leaks(trace: Trace) -> Iterator[Finding]:
    spans = trace.spans
    last = _open_at_the_end(trace)
    last = last[spans.flags[last] & CUT_START == 0]
    last = last[~of_the_runtime(trace, owners_of(trace, last))]
    category = trace.category_of_state[spans.state[last]]
    connections = owners_of(trace, last[category == Category.NETWORK])
    calls = int(awaits_reply(trace)[spans.stack[last]].sum())
    may_leak = np.isin(category, (Category.CHANNEL, Category.LOCK, Category.IDLE, Category.SLEEP))
    last = last[may_leak | has(row_marks(trace, owners_of(trace, last)), Mark.HOLDS_RESPONSE)]
    last = np.setdiff1d(last, resources_of(trace).spans)  # Those are in a queue, or deadlocked.
    # Without a stack, the actor's name is the best clue to where it waits.
    names = pools_of(trace).of_row[owners_of(trace, last)].astype(np.int64)
    place = np.where(spans.stack[last], spans.stack[last], -names) << 8 | spans.state[last]
    for members in heaviest_groups(place, durations_of(trace, last), _GROUPS_EXAMINED):
        waits = last[members[np.argsort(spans.start[last[members]], kind="stable")]]
        if len(waits) >= _PILE and (finding := _leak(trace, waits, connections, calls)):
            yield finding


def _open_at_the_end(trace: Trace) -> Array:
    """The spans that last until the main actor ends, or else the trace. A program's exit may end the others."""
    last = last_spans(trace)
    rows = owners_of(trace, last)
    ends = trace.spans.start[last + 1]
    end = ends[has(row_marks(trace, rows), Mark.MAIN)].max(initial=trace.start)
    if end in (trace.start, trace.end):
        return unfinished_spans(trace)
    spans = spans_before(trace, rows[ends >= end], np.full(np.count_nonzero(ends >= end), end))
    return spans[spans != NO_SPAN]


def _leak(trace: Trace, waits: Array, connections: Array, calls: int) -> Finding | None:
    """`connections` are the actors that wait for the network at the end, and `calls` how many await a reply."""
    lives = lives_of(trace, owners_of(trace, waits))
    is_new = lives["flags"] & CUT_START == 0
    waits = waits[is_new]
    rows = lives["row"][is_new]
    born = np.sort(lives["arrived"][is_new])
    count = len(rows)
    if count < _PILE or np.ptp(np.percentile(born, (10, 90))) < LONG_LIFE * trace.duration:
        return None
    oldest = int(waits[0])
    name = int(trace.rows.name[rows[0]])
    marks = Mark(int(name_marks(trace)[name]))
    state = trace.state_of(oldest)
    if marks & Mark.HOLDS_RESPONSE:
        is_meant = 3 * calls >= 2 * count or (state.category == Category.NETWORK and _are_reused(trace, oldest))
    else:
        # A handler that has a connection to itself may be left waiting after its client has gone.
        is_a_handler = trace.derived(has_own_frames)[trace.spans.stack[oldest]] and not marks & Mark.SERVES_ONE
        is_meant = bool(marks & Mark.CONNECTION) and not is_a_handler
        is_meant = is_meant or _attend(trace, rows, connections) or _serve_streams(trace, rows)
        is_meant = is_meant or _take_work(trace, oldest, count)
    if is_meant:
        return None
    everyone = lives_of(trace, actors_named(trace, [name]))
    ended = everyone[(everyone["flags"] == 0) & ~np.isin(everyone["row"], rows)]
    if len(ended) and trace.end - born[count // 4] < _OVERDUE * np.percentile(ended["end"] - ended["arrived"], 90):
        return None  # They are only in flight.

    stack = int(trace.spans.stack[oldest])
    # A sleep ends by itself, and an idle connection times out. So only a great many of those are suspect.
    is_suspect = count >= _GREAT_PILE or state.category not in (Category.SLEEP, Category.NETWORK)
    if state.category == Category.SLEEP:
        is_suspect &= bool(np.diff(trace.rows.first_span)[rows].mean() >= _PILE)  # They loop around it.
    is_placed = bool(stack) or not has_call_sites(trace)
    site = call_site(trace, stack)
    doing = wait_phrase(trace, oldest) + at_site(trace, stack)
    sends = marks_of_span(trace, oldest) & Mark.SEND
    advice = advice_for(trace, "goroutine-leak", "send" if sends else "")
    if marks & Mark.HOLDS_RESPONSE:
        site = _main_caller(trace)
        is_idle = state.category == Category.NETWORK
        doing = "on connections that were used once" if is_idle else "waiting for a response's body to be closed"
        advice = advice_for(trace, "goroutine-leak", "connection" if is_idle else "response")
    first, last = (format_time(int(time), max(trace.duration // 100, 1)) for time in born[[0, -1]])
    starter = at_site(trace, int(trace.rows.stack[rows[0]]), "by")
    rate = count * 1e9 / (trace.end - int(born[0]))
    return Finding(
        kind="blocked-to-end",
        category=state.category,
        title=f"{counted(count, actor_noun(trace))} pile up, {doing}",
        evidence=[
            f"They were started{starter} between {first} and {last}, about {rate:,.0f} a second.",
            f"{len(ended) or 'No'} others like them finished.",
            f"The oldest has lived {format_duration(trace.end - born[0])}. A trace cannot tell if they would end.",
        ],
        count=count,
        span=oldest,
        is_problem=is_placed and is_suspect,
        cause="goroutine-leak" if is_placed else None,
        culprit=site.function if site else trace.strings[name] or None,
        weight=2 * PROBLEM * count / (count + _PILE),
        advice=advice,
        stack=stack,
        site=site,
        rows=rows,
    )


def _main_caller(trace: Trace) -> Frame | None:
    """Where the program most often waited for a response."""
    calls = sites_of(trace)[has(sites_of(trace)["marks"], Mark.CALL)]
    return call_site(trace, int(calls["stack"][calls["count"].argmax()])) if len(calls) else None


def _attend(trace: Trace, rows: Array, connections: Array) -> bool:
    """Whether there is an open connection for nearly each of them, held by its creator or by a sibling."""
    parents = trace.rows.parent[rows]
    parents = parents[parents != NO_ROW]
    related = np.isin(connections, parents) | np.isin(trace.rows.parent[connections], [*parents, *rows])
    return bool(3 * related.sum() >= 2 * len(rows))


def _serve_streams(trace: Trace, rows: Array) -> bool:
    """Whether nearly all were started for streams that are still open. Many of those may share one connection."""
    last = unfinished_spans(trace)
    is_open = has(stack_marks(trace)[trace.spans.stack[last]], Mark.OPEN_ENDED)
    return bool(3 * np.isin(trace.rows.parent[rows], owners_of(trace, last[is_open])).sum() >= 2 * len(rows))


def _are_reused(trace: Trace, wait: int) -> bool:
    """Whether the readers of a client's connections got more than two replies each, on average."""
    sites = sites_of(trace)
    replies = sites["count"][(sites["stack"] == trace.spans.stack[wait]) & (sites["cut"] == 0)].sum()
    return bool(replies > 2 * (trace.rows.name == trace.rows.name[trace.owner_of(wait)]).sum())


def _take_work(trace: Trace, wait: int, count: int) -> bool:
    """Whether other actors often woke them here before, as in a pool that grows on demand."""
    sites = sites_of(trace)
    here = (sites["stack"] == trace.spans.stack[wait]) & (sites["state"] == trace.spans.state[wait])
    here &= (sites["name"] == pools_of(trace).of_row[trace.owner_of(wait)]) & (sites["ending"] == Ending.ACTOR)
    others = int((trace.rows.name == trace.rows.name[trace.owner_of(wait)]).sum())
    return bool(2 * sites["count"][here].sum() >= 3 * max(count, others))
