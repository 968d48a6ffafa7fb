"""Judges rules. One that cannot be judged is an error, never a pass."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal

import numpy as np

from glviewer.core.analysis.availability import lacking, not_logged
from glviewer.core.analysis.check.rules import ANY_PROBLEM, STATISTICS, Absence, Limit, Rule
from glviewer.core.analysis.explain.contrast import mean_causes
from glviewer.core.analysis.explain.subjects import Instances, instances_named
from glviewer.core.analysis.findings.finding import KINDS, Finding
from glviewer.core.analysis.findings.ranking import finding_json, findings
from glviewer.core.analysis.wording import source_line
from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import counted, format_duration
from glviewer.core.index.actors import actor_noun
from glviewer.core.index.marks import meanings_of
from glviewer.core.index.span_search import is_whole
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Role

_OF_THE_COLLECTOR = ("gc-pressure", "gc-sync", "heap-growth", "stop-the-world")  # These need no scheduler events.
_EXPLAINED = 9  # instances at and above a percentile, whose causes are averaged
_CAUSES_TOLD = 3
_WORTH_TELLING = 0.05  # a share of the largest


@dataclass(frozen=True)
class Measure:
    """A rule's figure in one trace. It outlives the trace, so that the baseline need not stay in memory."""

    noun: str
    count: int
    time: int
    causes: dict[str, float]  # mean nanoseconds in the instances at that figure, by the cause's text
    sites: dict[str, str]
    example: str


@dataclass(frozen=True)
class Verdict:
    rule: Rule
    status: Literal["held", "broken", "error"]
    text: str  # the figure, or why there is none
    reasons: list[str] = field(default_factory=list)
    data: dict[str, Any] = field(default_factory=dict)  # for JSON


def measure_baseline(trace: Trace, rules: Sequence[Rule]) -> dict[Rule, Measure | str]:
    """For each rule that needs it, the figure or why there is none."""
    measures: dict[Rule, Measure | str] = {}
    for rule in rules:
        if isinstance(rule, Limit) and rule.factor is not None:
            try:
                measures[rule] = _measure(trace, rule, _enough(rule, instances_named(trace, rule.name)))
                if losses := _losses(trace):
                    measures[rule] = f"The baseline is damaged. {losses[0]}"
            except TraceError as error:
                measures[rule] = f"In the baseline: {error}"
    return measures


def judge(trace: Trace, rules: Sequence[Rule], baseline: Mapping[Rule, Measure | str]) -> list[Verdict]:
    found = cache(lambda: findings(trace, every=True))
    verdicts = []
    for rule in rules:
        try:
            if isinstance(rule, Limit):
                verdicts.append(judge_limit(trace, rule, instances_named(trace, rule.name), baseline.get(rule)))
            else:
                verdicts.append(_absence(trace, rule, found))
        except TraceError as error:
            verdicts.append(Verdict(rule, "error", str(error)))
    return [_doubted(trace, verdict) if verdict.status == "held" else verdict for verdict in verdicts]


def _losses(trace: Trace) -> list[str]:
    return [damage.text for damage in trace.warnings if not damage.is_harmless]


def _doubted(trace: Trace, verdict: Verdict) -> Verdict:
    """What is missing from a damaged trace may be just what breaks the rule."""
    if not (losses := _losses(trace)):
        return verdict
    return replace(verdict, status="error", text=f"{verdict.text}, but the trace is damaged. {losses[0]}")


def verdict_json(verdict: Verdict) -> dict[str, Any]:
    return {"rule": verdict.rule.text, "status": verdict.status, "text": verdict.text, **verdict.data}


def _enough(rule: Limit, instances: Instances) -> Instances:
    fewest = STATISTICS[rule.statistic].fewest
    if len(instances.indices) < fewest:
        have = counted(len(instances.indices), f"“{rule.name}” {instances.noun}")
        raise TraceError(f"Too few to judge: {rule.statistic} needs {fewest}, and the trace has {have}.")
    return instances


def _measure(trace: Trace, rule: Limit, instances: Instances, explained: int = _EXPLAINED) -> Measure:
    count = len(instances.indices)
    rank = instances.rank_at(STATISTICS[rule.statistic].percent)
    # A few neighbours keep one instance's accident from passing for the cause.
    neighbours = instances.indices[rank : rank + min(explained, (count - rank + 1) // 2)]
    causes, times = mean_causes(trace, instances, neighbours) if explained else ([], [[]])
    by_text = {cause.text: time for cause, time in zip(causes, times[0], strict=True)}
    subject = instances.subject(trace, rank)
    sites = {cause.text: cause.call_sites for cause in causes}
    return Measure(instances.noun, count, subject.duration, by_text, sites, subject.title)


def judge_limit(trace: Trace, rule: Limit, instances: Instances, before: Measure | str | None = None) -> Verdict:
    """Raises `TraceError` if it cannot be judged."""
    now = _measure(trace, rule, _enough(rule, instances), explained=0)
    if isinstance(before, str):
        raise TraceError(before)
    text = f"{rule.statistic} is {format_duration(now.time)}"
    data: dict[str, Any] = {"value_ns": now.time, "count": now.count}
    if before is None or rule.factor is None:
        if rule.time is None:
            raise TraceError("A factor needs a baseline.")
        limit: Any = rule.time
    elif before.noun != now.noun or not before.time:
        raise TraceError(f"In the baseline it is a {before.noun} of {format_duration(before.time)}: no match for this.")
    else:
        limit = rule.factor * before.time
        text += f", {now.time / before.time:.2f}× the baseline's {format_duration(before.time)}"
        data |= {"baseline_ns": before.time, "ratio": round(now.time / before.time, 4)}
    text += f" ({counted(now.count, now.noun)}{_unfinished(instances)})"
    data["limit_ns"] = round(limit)
    if now.time < limit or (rule.or_equal and now.time == limit):
        return Verdict(rule, "held", text, data=data)
    return _explained(Verdict(rule, "broken", text, data=data), _measure(trace, rule, instances), before)


def _unfinished(instances: Instances) -> str:
    cut = np.count_nonzero(~is_whole(instances.table.flags[instances.indices]))
    return f", of which {cut:,} count with the part that the trace shows" if cut else ""


def _explained(verdict: Verdict, now: Measure, before: Measure | None) -> Verdict:
    """By the causes that take longest or, against a baseline, that grew most."""
    earlier = before.causes if before else {}
    growth = {text: time - earlier.get(text, 0) for text, time in now.causes.items()}
    ranked = sorted(growth, key=growth.__getitem__, reverse=True)[:_CAUSES_TOLD]
    reasons, causes = [], []
    for text in [text for text in ranked if growth[text] > _WORTH_TELLING * growth[ranked[0]]] or ranked:
        was = f", up from {format_duration(earlier[text])}" if 0 < earlier.get(text, 0) < now.causes[text] else ""
        site = f" ({now.sites[text]})" if now.sites[text] else ""
        reasons.append(f"{format_duration(now.causes[text])}{was}: {text}{site}")
        causes.append({"text": text, "duration_ns": round(now.causes[text])})
        if before:
            causes[-1]["baseline_ns"] = round(earlier.get(text, 0))
    data = verdict.data | {"causes": causes, "example": now.example}
    return replace(verdict, reasons=[*reasons, f"For example {now.example}."], data=data)


def _absence(trace: Trace, rule: Absence, found: Callable[[], list[Finding]]) -> Verdict:
    if rule.what in KINDS:
        noun = "finding"
        against = [each for each in found() if each.kind == rule.what]
    else:
        problems = (each for each in found() if each.is_problem)
        noun = "problem"
        against = [each for each in problems if rule.what in (ANY_PROBLEM, each.cause)]
    has_evidence = trace.rows_of(Role.ACTOR) or (rule.what in _OF_THE_COLLECTOR and trace.facts.get("gc_cycles"))
    if not against and rule.what not in (ANY_PROBLEM, *meanings_of(trace).rules_out):
        raise TraceError(f"A trace of {trace.version} cannot rule out {rule.what}.")
    if (
        not against
        and (missing := not_logged(trace))
        and (rule.what not in _OF_THE_COLLECTOR or "GC events" in missing)
    ):
        raise TraceError(lacking(trace, missing[0]))
    if not against and not (trace.duration and has_evidence):
        raise TraceError(f"The trace does not show any {actor_noun(trace)} at work, so there is nothing to judge.")
    reasons = []
    for each in against:
        line = source_line(each.site)
        reasons.append(each.title + (f" ({line})" if line else ""))
        reasons += [f"  {text}" for text in (*each.evidence[:1], each.advice) if text]
    data = {"count": len(against), "findings": [finding_json(trace, each) for each in against]}
    return Verdict(rule, "broken" if against else "held", counted(len(against), noun), reasons, data)
