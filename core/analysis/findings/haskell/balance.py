"""Finds capabilities that idle while the program is bound by the work on others."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from glviewer.core.analysis.findings.finding import MILLISECOND, Finding, of_the_program
from glviewer.core.analysis.findings.haskell.run import FOR_A_THREAD, MOMENTS, Run
from glviewer.core.analysis.wording import percent
from glviewer.core.base.arrays import Array
from glviewer.core.base.units import counted, format_duration
from glviewer.core.formats.ghc import states
from glviewer.core.index.actors import of_the_runtime
from glviewer.core.index.span_search import owners_of, spans_lasting
from glviewer.core.model.vocabulary import NO_ROW, Category, Role

_SLICES = 64
_BUSY_SLICE = 0.9  # A program with more rest than this is waiting for work, and needs no more cores.
_STARVED_SHARE, _LEAST_TIME = 0.5, 20 * MILLISECOND
_DOMINANT = 0.6
_FEW_TURNS = 100
_OTHERS_WORK = 0.01  # of the running time: with less, the program was never meant to be parallel
_FEWEST_ITEMS = 20
_LONG_QUEUE_WAIT = MILLISECOND


def _starved(run: Run) -> Array:
    """The moments at which half of the capabilities or more had nothing to do. A foreign call may be work."""
    idle = run.idle - run.count_spans(run.spans_in(states.FOREIGN_CALL))
    is_bound = ((run.running > 0) | run.paused).reshape(_SLICES, -1).mean(axis=1) >= _BUSY_SLICE
    return np.asarray((2 * idle >= run.existing) & (run.running > 0) & np.repeat(is_bound, MOMENTS // _SLICES))


def idle_capabilities(run: Run) -> Iterator[Finding]:
    trace, starved = run.trace, _starved(run)
    if starved.sum() < _STARVED_SHARE * (~run.paused).sum() or starved.mean() * run.duration < _LEAST_TIME:
        return
    threads, everyone = run.thread[:, starved], run.thread[run.thread != NO_ROW]
    thread, part = run.heaviest(threads[threads != NO_ROW])
    alone, everyone = (threads == thread).any(axis=0), everyone[~of_the_runtime(trace, everyone)]
    capability = int((threads == thread).sum(axis=1).argmax())
    example = np.flatnonzero(starved & (run.thread[capability] == thread))
    share = float((run.idle[starved] / run.existing[starved].clip(1)).sum() / MOMENTS)
    time = format_duration(starved.mean() * run.duration)
    finding = Finding(
        kind="idle-capabilities",
        category=Category.IDLE,
        title=f"Capabilities idled while {run.called(thread)} had the work",
        evidence=[
            f"For {time}, {percent(starved.mean(), 1)} of the run, {run.idle[starved].mean():.2g} of "
            f"{counted(int(run.existing[starved].max()), 'capability')} had nothing to do while the program computed.",
            f"{percent(part, 1)} of the work in that time fell to {run.called(thread)}.",
        ],
        count=1,
        span=int(run.span[capability, example[len(example) // 2]]),
        is_problem=True,
        cause="imbalance",
        culprit=run.label(thread),
        share=share,
        advice="Cut the work into more and smaller pieces, and let threads take them from a shared queue.",
        rows=np.array([thread], np.int32),
        context=Role.PROCESSOR,
    )
    queues = of_the_program(trace, spans_lasting(trace, Category.RUNNABLE, _LONG_QUEUE_WAIT))
    if (queued := (run.count_spans(queues) > 0)[starved].mean()) > 0.5:
        yield replace(
            finding,
            title=f"Threads queued on {trace.row_name(run.capabilities[capability])} while other capabilities idled",
            evidence=[finding.evidence[0], f"In {percent(queued, 1)} of that time, a thread was ready to run."],
            advice="Threads move only if forkIO made them and +RTS -qm is off, so spread pinned ones out. "
            "A capability also seems idle while the machine has no core for it.",
        )
    elif np.count_nonzero(everyone != thread) < _OTHERS_WORK * len(everyone):
        advice = "Run it with +RTS -N1, which makes collections cheaper, or share out the work."
        yield replace(finding, title=f"Only {run.called(thread)} did any work", is_problem=False, advice=advice)
    elif alone.mean() >= _DOMINANT and (items := _items_passed(run, thread)) >= _FEWEST_ITEMS:
        yield replace(
            finding,
            title=f"Other threads kept waiting for {run.called(thread)}, which was always busy",
            evidence=[*finding.evidence, f"It ended {counted(items, 'wait')} of theirs on an MVar or in STM."],
            cause="slow-stage",
            advice="Run several threads for this stage, or make it quicker. A longer queue will not help.",
        )
    elif alone.mean() >= _DOMINANT or np.count_nonzero(np.diff(threads.max(axis=0))) <= _FEW_TURNS:
        yield finding
    else:
        advice = "Each waits for another's result. Hand over work in batches, or keep several items in flight."
        yield replace(finding, title="Threads took turns, and left capabilities idle", is_problem=False, advice=advice)


def _items_passed(run: Run, thread: int) -> int:
    """Its parent is more likely collecting results than a stage of the same pipeline."""
    waits = run.spans_in(*FOR_A_THREAD)
    waits = waits[run.wakers(waits) == thread]
    return int(np.count_nonzero(owners_of(run.trace, waits) != run.trace.rows.parent[thread]))
