"""Judges the bounds of a program: which are problems, which are worth a note, and which are neither."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.bounds.descent import Bound, Limit
from glviewer.core.analysis.bounds.diagnosis import Diagnosis, can_diagnose, diagnosis_of
from glviewer.core.analysis.bounds.herds import herd_of
from glviewer.core.analysis.bounds.naming import Named
from glviewer.core.analysis.bounds.uses import Use
from glviewer.core.analysis.explain.subjects import Subject, of_span
from glviewer.core.analysis.findings.evidence import account_of
from glviewer.core.analysis.findings.finding import MILLISECOND, Finding
from glviewer.core.base.indexing import distinct_in_order
from glviewer.core.index.span_search import owners_of
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Role


class _Floor(NamedTuple):
    """The least time at which a cause is a problem."""

    of_a_request: float
    of_a_run: float


_FLOORS = {
    Limit.LOCK: _Floor(0.3 * MILLISECOND, 10 * MILLISECOND),
    Limit.SLOTS: _Floor(MILLISECOND, 50 * MILLISECOND),
    Limit.SERVERS: _Floor(MILLISECOND, 60 * MILLISECOND),
    Limit.CPU: _Floor(MILLISECOND, 80 * MILLISECOND),
    Limit.SYSCALL: _Floor(0.3 * MILLISECOND, 8 * MILLISECOND),
    Limit.GC: _Floor(0.2 * MILLISECOND, 15 * MILLISECOND),
    Limit.PROCESSORS: _Floor(MILLISECOND, 30 * MILLISECOND),
    Limit.HERD: _Floor(0.1 * MILLISECOND, 5 * MILLISECOND),
    Limit.PEER: _Floor(4 * MILLISECOND, 50 * MILLISECOND),
    Limit.SLEEP: _Floor(4 * MILLISECOND, float("inf")),
}
_PROBLEM, _NOTE = 0.25, 0.12  # shares
_STEADY, _FELT = 0.1, 10 * MILLISECOND  # It takes this much of the trace, summed over requests, or this much of each.
_MANY_CALLS, _LONG_CALL = 500, 500_000
_SLOW_PEER = 2 * MILLISECOND  # for each wait
_CONCENTRATED, _FEWEST_STACKS = 0.5, 5
_FEWEST_COLLECTIONS, _HEAVY_COLLECTOR = 3, 0.5  # its time, for each unit that the program ran
_MOSTLY_ALLOCATING = 0.4  # of its samples
_FEW_WORKERS, _FEW_IN_A_STAGE, _MANY_TASKS = 6.5, 4.5, 40
_HERDS_TRIED, _HERD_LOAD = 8, 0.1  # of a processor


def bounds(trace: Trace) -> Iterator[Finding]:
    if not can_diagnose(trace):
        return
    diagnosis = trace.derived(diagnosis_of)
    for bound in _with_herds_aside(diagnosis):
        floor = _FLOORS.get(bound.limit)
        if bound.limit == Limit.CPU and bound.party.hot:
            bound = replace(bound, share=bound.share * bound.party.hot.share)
        time = bound.share * diagnosis.whole
        if (
            floor
            and bound.share >= _NOTE
            and _says_anything(diagnosis, bound)
            and time >= floor[diagnosis.workload is None] / 2
        ):
            is_large = bound.share >= _PROBLEM or (bound.limit == Limit.GC and _collects_heavily(diagnosis))
            is_felt = (
                bound.share * diagnosis.total >= _STEADY * trace.duration or time >= _FELT or bound.limit == Limit.PEER
            )
            matters = is_large and is_felt and time >= floor[diagnosis.workload is None]
            yield _finding(diagnosis, bound, matters and _is_clear(diagnosis, bound))


def _with_herds_aside(diagnosis: Diagnosis) -> Iterator[Bound]:
    """A herd wastes a processor even if nothing waits for it. Its share is then that of the processor's time."""
    program = diagnosis.program
    herds = {bound.party: bound for bound in diagnosis.bounds if bound.limit == Limit.HERD}
    running = program.book.using(Use.CPU)
    for own in running.by(running["party"])[:_HERDS_TRIED]:
        party, load = program.party(own["party"][0]), min(own.time / program.trace.duration, 1)
        is_known = party in herds and herds[party].share >= _PROBLEM
        if load >= _HERD_LOAD and not is_known and not party.is_runtimes and (herd := herd_of(party)):
            herds[party] = Bound(Limit.HERD, load, party, herd.waits, herd=herd)
    yield from herds.values()
    yield from (bound for bound in diagnosis.bounds if bound.limit != Limit.HERD)


def _says_anything(diagnosis: Diagnosis, bound: Bound) -> bool:
    if bound.limit == Limit.GC:
        return diagnosis.program.trace.facts.get("gc_cycles", 0) > 0
    return bound.limit != Limit.CPU or bound.party.hot is not None or diagnosis.workload is not None


def _collects_heavily(diagnosis: Diagnosis) -> bool:
    program = diagnosis.program
    is_heavy = program.book.using(Use.GC).time >= _HEAVY_COLLECTOR * program.book.using(Use.CPU).time
    return is_heavy and program.trace.facts.get("gc_cycles", 0) >= _FEWEST_COLLECTIONS


def _is_clear(diagnosis: Diagnosis, bound: Bound) -> bool:
    """Whether the evidence rules out the harmless things that look the same."""
    book, hot = bound.book, bound.party.hot
    if bound.limit == Limit.CPU:
        is_garbage = _collects_heavily(diagnosis) or bound.party.share_of_running("allocates") >= _MOSTLY_ALLOCATING
        is_known = hot is not None and bound.party.running_stacks.total() >= _FEWEST_STACKS
        return is_known and hot is not None and hot.own_share >= _CONCENTRATED and not is_garbage
    if bound.limit == Limit.SYSCALL:
        return book.count >= _MANY_CALLS or book.time >= _LONG_CALL * book.count
    if bound.limit == Limit.PEER:
        return book.count > 2 and (diagnosis.workload is not None or book.time >= _SLOW_PEER * book.count / 2)
    if bound.limit == Limit.GC:
        return diagnosis.program.trace.facts.get("gc_cycles", 0) >= _FEWEST_COLLECTIONS
    if bound.queue and bound.queue.queued == 1:
        servers = bound.queue.servers
        is_small = servers.size <= (_FEW_IN_A_STAGE if bound.queue.is_stage else _FEW_WORKERS)
        return is_small and int(servers.work["count"][0]) >= _MANY_TASKS
    return bound.limit != Limit.SLEEP


def _finding(diagnosis: Diagnosis, bound: Bound, is_problem: bool) -> Finding:
    trace, named = diagnosis.program.trace, Named(bound)
    account = account_of(diagnosis, named)
    others = bound.queue.servers if bound.queue else bound.hog
    rows = np.concatenate([owners_of(trace, np.append(named.span, bound.book["span"])), others.rows if others else []])
    return Finding(
        kind=account.kind,
        category=named.category,
        title=account.title,
        evidence=account.evidence,
        count=bound.book.count,
        span=named.span,
        is_problem=is_problem,
        cause=named.cause,
        culprit=named.culprit,
        share=min(bound.share, 1),
        share_of=f"the {diagnosis.workload.noun}s' latency" if diagnosis.workload else "the run's time",
        advice=account.advice,
        stack=named.stack,
        site=named.site,
        subject=_subject_around(diagnosis, named.span, bound.limit == Limit.LOCK),
        rows=distinct_in_order(rows.astype(np.int32)),
        context=Role.PROCESSOR if bound.limit == Limit.PROCESSORS else None,
    )


def _subject_around(diagnosis: Diagnosis, span: int, or_itself: bool) -> Subject | None:
    trace, workload = diagnosis.program.trace, diagnosis.workload
    if workload:
        middle, covered = sum(trace.extent_of(span)) // 2, workload.covered
        around = (covered.row == trace.owner_of(span)) & (covered.start <= middle) & (covered.end > middle)
        if around.any():
            return workload.subject(trace, int(around.argmax()))
    return of_span(trace, span) if or_itself else None
