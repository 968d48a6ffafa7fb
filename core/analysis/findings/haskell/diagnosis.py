"""Runs the finders, and keeps a symptom from standing beside its cause."""

from collections.abc import Iterator
from dataclasses import replace

from glviewer.core.analysis.availability import lacking, not_logged
from glviewer.core.analysis.findings.finding import Finding
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category

_SERIALIZING = ("wasted-sparks", "lock-contention", "pool-limit", "black-hole", "gc-sync", "wasted-wakeups")
_SYMPTOM_OF = {"imbalance": _SERIALIZING, "slow-stage": _SERIALIZING}
_MADE_WORSE_BY = {"gc-pressure": ("heap-growth", "wasted-sparks"), "heap-growth": ("wasted-sparks", "goroutine-leak")}


def diagnose(trace: Trace) -> Iterator[Finding]:
    found = list(_all_findings(trace))
    causes = {finding.cause for finding in found if finding.is_problem}
    for finding in found:
        if not causes.intersection(_SYMPTOM_OF.get(finding.cause or "", ())):
            yield finding if not finding.is_problem else _ranked_below_causes(finding, found)


def _ranked_below_causes(finding: Finding, found: list[Finding]) -> Finding:
    deeper = _MADE_WORSE_BY.get(finding.cause or "", ())
    if any(other.is_problem and other.cause in deeper for other in found):
        return replace(finding, is_problem=False)
    return finding


def _not_logged(trace: Trace, missing: list[str], span: int) -> Finding:
    return Finding(
        kind="not-logged",
        category=Category.IDLE,
        title=f"Without {' or '.join(missing)}, most causes cannot be looked for",
        evidence=[lacking(trace, events) for events in missing],
        count=len(missing),
        span=span,
    )


def _all_findings(trace: Trace) -> Iterator[Finding]:
    """None rests on a class of events that was not logged."""
    from glviewer.core.analysis.findings.haskell import balance, collector, heap, mvars, sparks, stalls, stm
    from glviewer.core.analysis.findings.haskell.run import Run

    run, missing = Run(trace), not_logged(trace)
    if not run.duration:
        return
    if missing and run.capabilities:
        yield _not_logged(trace, missing, int(run.span[0, 0]))
    yield from heap.growth(run)
    yield from sparks.wasted(run)
    if "GC events" not in missing:
        yield from collector.pressure(run)
        yield from collector.slow_sync(run)
    if "scheduler events" not in missing:
        yield from mvars.contention(run)
        yield from stm.futile_retries(run)
        yield from stalls.black_holes(run)
        yield from stalls.piling_up(run)
        yield from stalls.long_foreign_calls(run)
        yield from stalls.long_run_queues(run)
    if not missing:
        yield from balance.idle_capabilities(run)
