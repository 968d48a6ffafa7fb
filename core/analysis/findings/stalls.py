"""Finds what the account cannot weigh: deadlocks, a starved process, and trouble that no request waits for."""

from collections.abc import Iterator

import numpy as np

from glviewer.core.analysis.account.diagnosis import diagnosis_of
from glviewer.core.analysis.account.herds import herds_of
from glviewer.core.analysis.account.limits import Limit
from glviewer.core.analysis.account.stalls import share_of_work, starvation_of, stuck_waits
from glviewer.core.analysis.explain import subjects
from glviewer.core.analysis.explain.causes import wait_phrase
from glviewer.core.analysis.findings.evidence import herd_words
from glviewer.core.analysis.findings.finding import Finding, advice_for
from glviewer.core.analysis.findings.judging import FELT, FELT_IN_A_RUN, NOTE, P99, PROBLEM
from glviewer.core.analysis.wording import at_site, percent
from glviewer.core.base.units import counted, format_duration, format_time, plural
from glviewer.core.graph.processors import occupancy_of
from glviewer.core.graph.queues import split_by
from glviewer.core.graph.sites import sites_of
from glviewer.core.graph.uses import Use
from glviewer.core.index.actors import actor_noun, processor_noun
from glviewer.core.index.marks import has, marks_at, marks_of_span, name_marks
from glviewer.core.index.span_search import owners_of
from glviewer.core.index.user_code import call_site, has_own_frames
from glviewer.core.model.meanings import Mark
from glviewer.core.model.processors import usual_count
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_START, Category, Role

_STARVED = 0.4  # of the time. A profiler also misses some samples on a machine that is merely busy.
_EXPLAINS_THE_REST = 100  # a weight above that of any bound
_NEEDS_CPU = (Limit.CPU, Limit.WAKING, Limit.SYSCALL, Limit.PROCESSORS, Limit.GC, Limit.SYNC)
_MOST_TOLD = 3


def deadlocks(trace: Trace) -> Iterator[Finding]:
    """Nobody waits for work by taking a mutex, or by sending. Other waits count if a request is behind them."""
    waits = stuck_waits(trace)
    diagnosis = diagnosis_of(trace)
    stuck = [bound for bound in diagnosis.bounds if bound.limit == Limit.STUCK] if diagnosis else []
    time_at = {int(stack): bound.time for bound in stuck for stack in bound.entries["stack"]}
    marks = marks_at(trace, trace.spans.state[waits], trace.spans.stack[waits])
    stacks = trace.spans.stack[waits]
    sends = has(marks, Mark.SEND) & (trace.spans.flags[waits] & CUT_START == 0)
    waits = waits[has(marks, Mark.MUTEX) | sends | np.isin(stacks, list(time_at))]
    waits = waits[np.argsort(trace.spans.start[waits], kind="stable")]
    places = sorted(
        split_by(waits, trace.spans.stack[waits]),
        key=lambda own: (-time_at.get(trace.spans.stack[own[0]], 0), -len(own)),
    )
    for own in places[:_MOST_TOLD]:
        oldest = int(own[0])
        stack = int(trace.spans.stack[own[0]])
        is_mutex = Mark.MUTEX in marks_of_span(trace, oldest)
        is_deadlock = stack in time_at or (is_mutex and len(own) > 1)
        site = call_site(trace, stack)
        share = time_at[stack] / diagnosis.total if diagnosis and stack in time_at else None
        since = format_time(trace.extent_of(oldest)[0], max(trace.duration // 100, 1))
        others = sorted({at_site(trace, int(trace.spans.stack[each[0]]), "in") for each in places if each is not own})
        evidence = [f"The first began to wait at {since}. Nothing woke any, and nobody who could is seen at work."]
        evidence += [f"Others are stuck{','.join(others[:_MOST_TOLD])}."] if others else []
        waiting = f"{wait_phrase(trace, oldest)}{at_site(trace, stack)}"
        yield Finding(
            kind="blocked-to-end",
            category=trace.state_of(oldest).category,
            title=f"{counted(len(own), actor_noun(trace))} {'stuck' if is_deadlock else 'still'} {waiting}",
            evidence=[*evidence, "A trace cannot tell whether a wait would have ended later."],
            count=len(own),
            span=oldest,
            is_problem=is_deadlock,
            cause="deadlock" if is_deadlock else None,
            culprit=site.function if site else None,
            share=share,
            share_of="the time that work took" if share else "",
            weight=2 * _EXPLAINS_THE_REST + (share or 0) if is_deadlock else PROBLEM,
            advice=advice_for(trace, "deadlock") if is_mutex else "",
            stack=stack,
            subject=subjects.of_span(trace, oldest),
            rows=owners_of(trace, waits if is_deadlock else own),
        )
        if is_deadlock:
            return  # It tells of the others.


def starvation(trace: Trace) -> Iterator[Finding]:
    signs = starvation_of(trace)
    diagnosis = diagnosis_of(trace)
    # Requests that come while the process is frozen wait where the trace cannot see them.
    least_frozen = PROBLEM if not diagnosis or diagnosis.workload.is_run else P99
    told = (
        (signs.unsampled, _STARVED, "CPU samples are missing for {} of the time in which something was running."),
        (signs.frozen, least_frozen, "For {} of the trace, runs outlasted their time slice and nothing else happened."),
        (signs.slow_wakeups, PROBLEM, "For {} of the trace, work waited for milliseconds beside idle processors."),
    )
    if evidence := [sentence.format(percent(share)) for share, least, sentence in told if share >= least]:
        is_felt = diagnosis is not None and np.percentile(diagnosis.workload.latencies, 99) >= FELT
        is_felt |= signs.frozen >= least_frozen
        # A quota is used up just when there is most work, so brief freezes may hold much of the latency.
        of_work = share_of_work(trace, signs, diagnosis.workload) if diagnosis else 0
        yield Finding(
            kind="starved",
            category=Category.RUNNABLE,
            title="The process was starved of CPU, which stretches every other figure",
            evidence=evidence,
            count=len(evidence),
            span=signs.span,
            is_problem=bool(is_felt and diagnosis and diagnosis.share_of(*_NEEDS_CPU) >= PROBLEM),
            cause="starved",
            share=signs.share,
            share_of="its time",
            weight=_EXPLAINS_THE_REST if max(signs.share, of_work) >= PROBLEM else PROBLEM,
            advice=advice_for(trace, "starved"),
            context=Role.PROCESSOR,
        )


def run_queue(trace: Trace) -> Iterator[Finding]:
    """A run that only computes, in no one place, is bound by its processors if more work is always ready."""
    diagnosis = diagnosis_of(trace)
    sites = sites_of(trace)
    occupancy = occupancy_of(trace)
    if not diagnosis or not diagnosis.workload.is_run or diagnosis.share_of(Limit.CPU, Limit.PROCESSORS) < 2 * PROBLEM:
        return
    ready = sites[(sites["use"] == Use.RUNNABLE) & ~has(name_marks(trace)[sites["name"]], Mark.RUNTIME)]
    processors = usual_count(trace)
    waiting = ready["time"].sum() / trace.duration
    are_busy = occupancy.idle.mean() <= NOTE * processors and occupancy.paused.mean() <= NOTE
    if waiting >= processors > 0 and are_busy and trace.duration >= FELT_IN_A_RUN:
        noun = processor_noun(trace)
        yield Finding(
            kind="scheduler-latency",
            category=Category.RUNNABLE,
            title=f"More work is ready than {counted(processors, noun)} can run",
            evidence=[
                f"On average {waiting:,.1f} {plural(actor_noun(trace))} were waiting for one, and none was idle."
            ],
            count=int(ready["count"].sum()),
            span=int(ready["span"][0]),
            is_problem=processors == 1,  # To keep several busy is what a parallel job is meant to do.
            cause="oversubscribed",
            weight=NOTE / 2,
            advice=f"Give it more {plural(noun)}, if the machine has the cores.",
            context=Role.PROCESSOR,
        )


def finalizers(trace: Trace) -> Iterator[Finding]:
    """One actor runs them all, so one that blocks keeps every other object alive."""
    sites = sites_of(trace)
    sites = sites[has(sites["marks"], Mark.FINALIZES)]
    sites = sites[trace.derived(has_own_frames)[sites["stack"]]]
    if (share := sites["time"].sum() / trace.duration) >= 2 * PROBLEM:
        span = int(sites["span"][0])
        stack = int(sites["stack"][0])
        site = call_site(trace, stack)
        yield Finding(
            kind="slow-stage",
            category=trace.state_of(span).category,
            title=f"A finalizer{at_site(trace, stack)} holds up all the others",
            evidence=[
                f"Finalizers run one at a time, and for {percent(share)} of the trace one was "
                f"{wait_phrase(trace, span)}."
            ],
            count=int(sites["count"].sum()),
            span=span,
            is_problem=True,
            cause="slow-stage",
            culprit=site.function if site else None,
            weight=NOTE,
            advice=f"Hand a finalizer's slow work to another {actor_noun(trace)}, or release such things explicitly.",
            stack=stack,
        )


def herds(trace: Trace) -> Iterator[Finding]:
    """A herd wastes a processor even if nothing waits for it. Its share is then that of one processor's time."""
    for name, herd in herds_of(trace).items():
        if (share := min(herd.running_time / trace.duration, 1)) >= NOTE:
            words = herd_words(trace, name)
            stack = int(herd.waits["stack"][0])
            site = call_site(trace, stack)
            yield Finding(
                kind=words.kind,
                category=Category.RUNNABLE,
                title=words.title,
                evidence=[*words.evidence, f"They ran for {format_duration(herd.running_time)}."],
                count=words.count,
                span=int(herd.waits["span"][0]),
                is_problem=share >= PROBLEM and herd.running_time >= FELT_IN_A_RUN,
                cause="wasted-wakeups",
                culprit=site.function if site else trace.strings[name] or None,
                share=share,
                share_of="a processor's time",
                weight=share,
                advice=advice_for(trace, "wasted-wakeups", words.case),
                stack=stack,
                rows=herd.rows,
            )
