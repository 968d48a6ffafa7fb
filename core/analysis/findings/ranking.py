"""A short ranked list of what looks wrong in a trace."""

import pkgutil
from dataclasses import replace
from typing import Any

from glviewer.core.analysis.findings.finding import Finding
from glviewer.core.analysis.wording import damage_caveat, function_names, site_json
from glviewer.core.base.progress import Progress
from glviewer.core.index.marks import meanings_of
from glviewer.core.index.user_code import call_site
from glviewer.core.model.trace import Trace

# The account's bounds, and then what it does not show. A format's meanings name those of RULES that apply to it.
_FOR_ANY_FORMAT = (
    "of_bounds:bounds",
    "stalls:herds",
    "tails:slow_outliers",
    "collector:long_pauses",
    "recording:flush_overhead",
)
RULES = {
    "deadlocks": "stalls:deadlocks",
    "starvation": "stalls:starvation",
    "run queue": "stalls:run_queue",
    "finalizers": "stalls:finalizers",
    "leaks": "leaks:leaks",
    "missing events": "recording:missing_events",
    "generations": "haskell.collector:census_overhead",
    "heap growth": "haskell.heap:growth",
    "sparks": "haskell.sparks:wasted",
}
# A symptom is only a note beside a problem with one of these causes.
_SERIALIZING = ("wasted-sparks", "lock-contention", "pool-limit", "black-hole", "gc-sync", "wasted-wakeups")
_SYMPTOM_OF = {
    "imbalance": (*_SERIALIZING, "slow-stage", "gc-pressure", "heap-growth"),
    "gc-pressure": ("heap-growth", "wasted-sparks", "gc-sync"),
    "heap-growth": ("wasted-sparks", "goroutine-leak"),
    "goroutine-leak": ("deadlock",),
    "sleep": ("stop-the-world", "starved"),
}
_MOST = 10
_MOST_NOTES = 2


def findings(trace: Trace, progress: Progress | None = None, every: bool = False, fixes: bool = True) -> list[Finding]:
    """The most important first; a short list, unless `every` one is wanted. To try `fixes` takes longer."""
    found = _unranked(trace, progress or Progress()) if trace.duration else []
    causes = {finding.cause for finding in found if finding.is_problem}
    found = [
        replace(each, is_problem=False, weight=0)
        if causes.intersection(_SYMPTOM_OF.get(each.cause or "", ()))
        else each
        for each in found
    ]
    found.sort(key=lambda finding: finding.rank, reverse=True)
    if not every:
        tails = {finding.name for finding in found if finding.percentile}
        told = {finding.stack for finding in found if finding.is_problem}
        found = [
            each for each in found if each.cause or not each.name or not (each.name in tails or each.stack in told)
        ]
        problems = sum(finding.is_problem for finding in found)
        found = found[: min(problems + _MOST_NOTES, _MOST)]
    found = [_completed(trace, finding) for finding in found]
    if not (fixes and any(finding.is_problem for finding in found)):
        return found
    from glviewer.core.analysis.findings.fixes import with_fixes

    return with_fixes(trace, found, progress)


def _unranked(trace: Trace, progress: Progress) -> list[Finding]:
    rules = (*_FOR_ANY_FORMAT, *(RULES[name] for name in meanings_of(trace).rules))
    told = list[Finding]()
    for number, rule in enumerate(rules):
        progress.report(number / len(rules), "Looking for findings")
        earlier = told.copy()
        for finding in pkgutil.resolve_name(f"{__package__}.{rule}")(trace):
            same = [each for each in earlier if _tell_the_same(each, finding)]
            if not same or (finding.is_problem and not any(each.is_problem for each in same)):
                told = [each for each in told if each not in same] + [finding]
    return told


def _tell_the_same(one: Finding, other: Finding) -> bool:
    is_of_the_whole = one.kind in ("stop-the-world", "wasted-wakeups")
    return one.kind == other.kind and (is_of_the_whole or one.stack == other.stack)


def _completed(trace: Trace, finding: Finding) -> Finding:
    start, end = (finding.subject.start, finding.subject.end) if finding.subject else trace.extent_of(finding.span)
    site = finding.site or call_site(trace, finding.stack)
    return replace(finding, site=site, caveat=damage_caveat(trace, start, end, "this example"))


def finding_json(trace: Trace, finding: Finding) -> dict[str, Any]:
    """One element of what `glviewer findings --json` prints."""
    start, end = trace.extent_of(finding.span)
    return {
        "kind": finding.kind,
        "cause": finding.cause,
        "culprit": finding.culprit,
        "severity": finding.severity,
        "share": None if finding.share is None else round(float(finding.share), 4),
        "percentile": finding.percentile,
        "saves": finding.saves and finding.saves.as_json(),
        "title": finding.title,
        "count": finding.count,
        "stack": function_names(trace, finding.stack),
        "site": site_json(finding.site),
        "evidence": finding.evidence,
        "advice": finding.advice,
        "caveat": finding.caveat or None,
        "row": trace.row_name(trace.owner_of(finding.span)),
        "start_ns": start,
        "end_ns": end,
    }
