"""Says why a collector is busy, and finds pauses that no critical path runs through."""

from collections.abc import Iterator

import numpy as np

from glviewer.core.analysis.account.culprits import Culprit, heaviest
from glviewer.core.analysis.findings.finding import Finding, Words
from glviewer.core.analysis.findings.judging import FELT_IN_A_RUN, NOTE, PROBLEM
from glviewer.core.analysis.wording import percent
from glviewer.core.base.units import counted, format_bytes, format_duration
from glviewer.core.graph.sites import sites_of
from glviewer.core.graph.uses import Use
from glviewer.core.index.marks import has, marks_of_stack, meanings_of, state_marks
from glviewer.core.index.pauses import are_collections, starters, world_stops
from glviewer.core.index.span_search import spans_lasting
from glviewer.core.model.meanings import Mark
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, Activity, Category, Role

_NO_ROOM = 1.03  # The goal for the heap, over what is live. Even GOGC=5 leaves more.
_LONG_PAUSE = 2_000_000  # A usual one is well under a millisecond.


def collector_words(trace: Trace, culprit: Culprit) -> Words:
    if "generations" in meanings_of(trace).rules:
        from glviewer.core.analysis.findings.haskell.collector import collection_words

        return collection_words(trace, culprit)
    sites = sites_of(trace)
    count = trace.facts.get("gc_cycles", 0)
    collects = (sites["use"] == Use.GC) & (trace.activity_of_state[sites["state"]] == Activity.RUNNING)
    collecting, running = (
        format_duration(sites["time"][each].sum()) for each in (collects, sites["use"] == Use.RUNNING)
    )
    evidence = [f"{counted(count, 'collection')} ran for {collecting}, against {running} for the program."]
    if marks_of_stack(trace, culprit.stack) & Mark.FORCES_GC:
        return Words("gc-assist", f"{culprit.called} keeps forcing collections", evidence, count, "forced")
    title = f"Allocation in {culprit.called} keeps the collector busy" if culprit.name else "The collector is busy"
    if full := _heap_at_limit(trace):
        evidence.append(
            f"After many of them the heap had no room to grow from {format_bytes(full)}: it is at its limit."
        )
    return Words("gc-assist", title, evidence, count, "limit" * bool(full))


def _heap_at_limit(trace: Trace) -> int:
    """Its size, if a third of the collections leave a goal that is no higher. Else 0."""
    counters = [counter for counter in trace.counters if counter.plot == "Heap" and len(counter.time)]
    cycles = spans_lasting(trace, Category.GC, role=Role.GC)
    if len(counters) < 2 or not len(cycles):
        return 0
    heap, goal = counters[:2]
    live = heap.value[heap.time.searchsorted(goal.time, "right").clip(1) - 1]
    is_full = (goal.value > 0) & (goal.value <= _NO_ROOM * live)
    return int(np.median(live[is_full])) if 3 * is_full.sum() >= max(len(cycles), 3) else 0


def long_pauses(trace: Trace) -> Iterator[Finding]:
    pauses = trace.derived(world_stops)
    spans = pauses.spans[kept := ~has(state_marks(trace)[trace.spans.state[pauses.spans]], Mark.TRACER)]
    durations = pauses.durations[kept]
    total = int(durations.sum())
    share = durations.sum() / trace.duration
    if durations.max(initial=0) < _LONG_PAUSE and (share < NOTE / 2 or total < _LONG_PAUSE):
        return
    worst = int(spans[durations.argmax()])
    longest = format_duration(durations.max())
    title = f"The world was stopped for {percent(share)} of the time"
    evidence = [
        f"{counted(len(spans), 'pause')} took {format_duration(total)}, with the time to stop everything.",
        f"The longest took {longest}: {trace.state_of(worst).name}.",
    ]
    words = Words(
        "stop-the-world",
        title if share >= NOTE / 2 else f"The world was stopped for up to {longest}",
        evidence,
        len(spans),
    )
    culprit = Culprit(None)
    cause = None
    if "generations" in meanings_of(trace).rules and share >= NOTE and are_collections(trace, spans).all():
        rows = starters(trace, spans)
        name = trace.strings[heaviest(np.where(rows == NO_ROW, 0, trace.rows.name[rows]), durations)]
        culprit = Culprit(name or None)
        cause = "gc-pressure"
        words = collector_words(trace, culprit)
    yield Finding(
        kind=words.kind,
        category=Category.STOP_THE_WORLD,
        title=words.title,
        evidence=words.evidence,
        count=words.count,
        span=worst,
        is_problem=cause is not None and share >= 2 * PROBLEM - NOTE and total >= FELT_IN_A_RUN,
        cause=cause,
        culprit=culprit.name,
        share=min(share, 1),
        weight=share,
        advice=words.advice,
        stack=int(trace.spans.stack[worst]),
    )
