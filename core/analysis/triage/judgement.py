"""What is kept of one trace among many. It refers to no column, so the trace can be freed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from glviewer.core.analysis.account.diagnosis import diagnosis_of
from glviewer.core.analysis.findings.ranking import finding_json, findings
from glviewer.core.analysis.findings.verdict import Verdict, verdict_of
from glviewer.core.analysis.wording import source_line
from glviewer.core.index.requests import treating_as_requests
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace


class Cause(NamedTuple):
    """Problems of different traces are the same if these are."""

    cause: str
    culprit: str | None


class Problem(NamedTuple):
    title: str
    site: Frame | None
    advice: str

    @property
    def line(self) -> str:
        return source_line(self.site)


@dataclass(frozen=True, eq=False)
class Judgement:
    wall_start: int | None
    duration: int
    p99: int | None  # of its tasks or requests, if it has any
    verdict: Verdict
    problems: dict[Cause, Problem]  # the worst first
    weight: float  # of the worst
    findings: list[dict[str, Any]]  # as JSON
    warnings: list[str]

    @property
    def rank(self) -> tuple[bool, int, float]:
        """The larger, the worse."""
        return bool(self.problems), self.p99 or 0, self.weight


def cause_in(finding: dict[str, Any]) -> Cause:
    return Cause(finding["cause"] or finding["kind"], finding["culprit"])


def judge(trace: Trace, request_functions: Sequence[str] = ()) -> Judgement:
    if request_functions:
        trace = treating_as_requests(trace, list(request_functions))
    found = findings(trace, fixes=False)
    records = [finding_json(trace, finding) for finding in found]
    problems: dict[Cause, Problem] = {}
    for finding, record in zip(found, records, strict=True):
        if finding.is_problem:
            problems.setdefault(cause_in(record), Problem(finding.title, finding.site, finding.advice))
    return Judgement(
        None if trace.wall_origin is None else trace.wall_origin + trace.start,
        trace.duration,
        _p99(trace),
        verdict_of(trace, found),
        problems,
        found[0].weight if problems else 0,
        records,
        [warning.text for warning in trace.warnings],
    )


def _p99(trace: Trace) -> int | None:
    diagnosis = diagnosis_of(trace) if trace.duration else None
    if diagnosis is None or diagnosis.workload.is_run:
        return None
    return int(np.percentile(diagnosis.workload.latencies, 99, method="inverted_cdf"))
