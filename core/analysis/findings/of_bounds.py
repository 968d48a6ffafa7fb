"""Makes a finding of each bound that is judged worth one: its words, what it costs, and where to look."""

from collections.abc import Iterator

import numpy as np

from glviewer.core.analysis.account.diagnosis import Diagnosis, diagnosis_of
from glviewer.core.analysis.account.limits import Limit, acting_rows
from glviewer.core.analysis.account.words import category_of, cause_of
from glviewer.core.analysis.account.workload import unfinished_in
from glviewer.core.analysis.explain import subjects
from glviewer.core.analysis.findings.evidence import words_for
from glviewer.core.analysis.findings.finding import Finding, advice_for
from glviewer.core.analysis.findings.judging import NOTE, P99, Case, cases_of
from glviewer.core.base.indexing import distinct_in_order
from glviewer.core.base.text import without_package_path
from glviewer.core.base.units import counted, format_duration
from glviewer.core.graph.edges import NO_SPAN
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Role

_SHOWN_BY_WHAT_IS_BEHIND = (Limit.PAUSE, Limit.SYNC)
_SHOWN_WITH_PROCESSORS = (Limit.PROCESSORS, Limit.IMBALANCE, Limit.SYNC)


def bounds(trace: Trace) -> Iterator[Finding]:
    if diagnosis := diagnosis_of(trace):
        yield from (_finding(trace, diagnosis, case) for case in cases_of(trace, diagnosis))


def _finding(trace: Trace, diagnosis: Diagnosis, case: Case) -> Finding:
    bound, workload, entry = case.bound, diagnosis.workload, case.entry
    words = words_for(trace, case)
    cause = cause_of(trace, bound)
    is_queued = bound.resource is not None and entry["origin"] != NO_SPAN
    span = int(entry["origin" if is_queued else "behind" if bound.limit in _SHOWN_BY_WHAT_IS_BEHIND else "span"])
    subject = subjects.of_span(trace, span) if is_queued else None
    if workload.table is not None:
        subject = subjects.of_instance(trace, workload.table, int(workload.indices[entry["interval"]]))
    rows = [np.array([trace.owner_of(span)]), acting_rows(trace, bound.entries)]
    if bound.resource:
        rows += [bound.resource.workers, bound.resource.waits["row"]]
    kind = _kind_of(trace, diagnosis, case)
    return Finding(
        kind=words.kind,
        category=category_of(bound),
        title=words.title,
        evidence=[*words.evidence[:1], *_cost(diagnosis, case, kind), *words.evidence[1:]],
        count=words.count,
        span=span,
        is_problem=case.is_problem,
        cause=cause,
        culprit=case.culprit.name,
        share=min(case.time / case.cell.total, 1),
        share_of="the run's time" if workload.is_run else f"the {'slowest ' * case.is_in_tail}{kind}s' latency",
        percentile=_percentile(diagnosis, case),
        weight=case.weight,
        advice=words.advice or advice_for(trace, cause or "", words.case),
        stack=case.culprit.stack,
        site=case.culprit.site,
        subject=subject,
        name=case.cell.name,
        rows=distinct_in_order(np.concatenate(rows).astype(np.int32)),
        context=Role.PROCESSOR if bound.limit in _SHOWN_WITH_PROCESSORS else None,
        resource=bound.resource,
    )


def _kind_of(trace: Trace, diagnosis: Diagnosis, case: Case) -> str:
    """`“checkout” task`, or just `task` if there is no other kind."""
    noun = subjects.noun_for(trace, diagnosis.workload.table)
    names = {cell.name for cell in diagnosis.workload.cells}
    return f"“{without_package_path(case.cell.name)}” {noun}" if case.cell.name and len(names) > 1 else noun


def _percentile(diagnosis: Diagnosis, case: Case) -> float | None:
    if case.cell.typical is None:
        return None
    slow = len(case.cell.indices)
    typical = len(diagnosis.workload.cells[case.cell.typical].indices)
    return 99 if slow >= P99 * (slow + typical) else 99.9


def _cost(diagnosis: Diagnosis, case: Case, kind: str) -> Iterator[str]:
    cell = case.cell
    count = len(case.cell.indices)
    part = format_duration(case.time / count)
    whole = format_duration(cell.mean)
    if diagnosis.workload.is_run:
        yield f"That accounts for {part} of the run's {whole}."
    elif cell.typical is None:
        yield f"On average, {counted(count, kind)} spent {part} of {whole} on this."
    else:
        typical = diagnosis.workload.cells[cell.typical]
        everyone = counted(count + len(typical.indices), kind)
        yield f"On average, the slowest {count:,} of {everyone} spent {part} of {whole} on this."
        yield f"The others took {format_duration(typical.mean)} in all."
    if (unfinished := unfinished_in(diagnosis.workload, cell)) >= NOTE * count:
        yield f"{unfinished:,} had not finished when the trace did."
