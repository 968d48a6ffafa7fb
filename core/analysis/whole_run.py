"""Explains a whole trace: what its requests' latency, or its wall time, is made of."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from glviewer.core.analysis.bounds.descent import Limit
from glviewer.core.analysis.bounds.diagnosis import Diagnosis, can_diagnose, diagnosis_of
from glviewer.core.analysis.bounds.naming import Named
from glviewer.core.analysis.explain import subjects
from glviewer.core.analysis.explain.causes import words_for
from glviewer.core.analysis.explain.explanation import Explanation, explain, explanation_json
from glviewer.core.analysis.explain.wake_walk import NO_SPAN
from glviewer.core.analysis.findings.ranking import findings
from glviewer.core.analysis.wording import function_names, site_json
from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import counted, format_duration
from glviewer.core.index.actors import actor_noun
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category

_WORTH_A_LINE = 0.02
_CANDIDATES = 6


@dataclass(frozen=True)
class Part:
    text: str
    category: Category
    share: float
    count: int = 0
    cause: str | None = None
    culprit: str | None = None
    site: Frame | None = None
    stack: int = 0
    span: int | None = None  # one that shows it


@dataclass(frozen=True, eq=False)
class WholeRun:
    title: str
    whole: int  # the nanoseconds that the shares are of
    parts: list[Part]  # the largest first, and then the rest
    example: Explanation  # of a request that shows the leading cause, or of the actor that stands for the run


def explain_whole_run(trace: Trace) -> WholeRun:
    diagnosis = trace.derived(diagnosis_of) if can_diagnose(trace) else None
    if not (candidates := _candidates(trace, diagnosis)):
        raise TraceError(f"This trace shows no {actor_noun(trace)} of the program, so there is nothing to explain.")
    title, whole = f"The run took {format_duration(trace.duration)}", trace.duration
    if diagnosis and diagnosis.workload:
        whole, requests = round(diagnosis.whole), counted(len(diagnosis.workload.indices), diagnosis.workload.noun)
        inferred = ", inferred from stacks," if diagnosis.workload.noun == "request" else ""
        title = f"{requests}{inferred} took {format_duration(whole)} on average"
    parts = _of_bounds(diagnosis) if diagnosis else _of_findings(trace)
    if (rest := 1 - sum(part.share for part in parts)) > 0:
        parts.append(Part("on everything else", Category.IDLE, rest))
    return WholeRun(title, whole, parts, _example(trace, candidates, parts[0]))


def _candidates(trace: Trace, diagnosis: Diagnosis | None) -> list[subjects.Subject]:
    """For the example. Of requests, one that takes about the mean, and then ever slower ones."""
    if diagnosis and (workload := diagnosis.workload):
        by_latency = workload.latencies.argsort(kind="stable")
        usual = int(np.abs(workload.latencies[by_latency] - diagnosis.whole).argmin())
        ranks = usual + np.arange(_CANDIDATES) * (len(by_latency) - usual) // _CANDIDATES
        return [workload.subject(trace, each) for each in by_latency[np.unique(ranks)].tolist()]
    if diagnosis and diagnosis.party:
        return [subjects.of_row(trace, trace.owner_of(int(diagnosis.party.book["span"][0])))]
    return [main] if (main := subjects.main_actor(trace)) else []


def _example(trace: Trace, candidates: list[subjects.Subject], leading: Part) -> Explanation:
    """The first of those whose largest cause is most like the one that leads the run."""

    def likeness(found: Explanation) -> int:
        if not found.causes:
            return 0
        cause = found.causes[0]
        own_wait = cause.category if cause.behind == NO_SPAN else trace.state_of(cause.behind).category
        functions = [site.function for site in (cause.site, cause.waited_at) if site]
        return (leading.category in (cause.category, own_wait)) + (leading.culprit in functions)

    return max((explain(trace, subject) for subject in candidates), key=likeness)


def _of_bounds(diagnosis: Diagnosis) -> list[Part]:
    named = (Named(bound) for bound in diagnosis.bounds if bound.share >= _WORTH_A_LINE and bound.limit != Limit.OTHER)
    return [
        Part(
            each.text,
            each.category,
            each.bound.share,
            each.bound.book.count,
            each.cause,
            each.culprit,
            each.site,
            each.stack,
            each.span,
        )
        for each in named
    ]


def _of_findings(trace: Trace) -> list[Part]:
    """Their shares may overlap."""
    return [
        Part(
            each.title,
            each.category,
            each.share,
            each.count,
            each.cause,
            each.culprit,
            each.site,
            each.stack,
            each.span,
        )
        for each in findings(trace)
        if each.share and each.is_problem
    ]


def whole_run_json(trace: Trace, run: WholeRun) -> dict[str, Any]:
    """What `glviewer explain --json` prints with no subject. The path is the example's."""
    causes = [
        {
            "text": part.text,
            "state": words_for(part.category).state,
            "duration_ns": round(part.share * run.whole),
            "count": part.count,
            "site": site_json(part.site),
            "waited_at": None,
            "stack": function_names(trace, part.stack),
            "culprit": part.culprit,
            "cause": part.cause,
            "share": round(part.share, 4),
        }
        for part in run.parts
    ]
    return {
        "subject": run.title,
        "start_ns": trace.start,
        "end_ns": trace.end,
        "whole_ns": run.whole,
        "segments": [],
        "causes": causes,
        "caveats": run.example.caveats,
        "example": explanation_json(trace, run.example),
    }
