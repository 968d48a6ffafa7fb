"""A short ranked list of what looks wrong in a trace."""

from dataclasses import replace
from typing import Any

from glviewer.core.analysis.availability import has_rts_figures
from glviewer.core.analysis.findings import find_bounds, find_leaks, find_outliers, find_runtime, find_starvation
from glviewer.core.analysis.findings.finding import Finding
from glviewer.core.analysis.findings.haskell import diagnosis as haskell
from glviewer.core.analysis.wording import call_site, damage_caveat, function_names, site_json
from glviewer.core.base.progress import Progress
from glviewer.core.model.trace import Trace

_FINDERS = (
    find_outliers.slow_outliers,
    find_bounds.bounds,
    find_leaks.blocked_to_end,
    find_starvation.starved_from_outside,
    find_runtime.long_pauses,
    find_runtime.flush_overhead,
)
_OF_EVENTLOGS = (haskell.diagnose, find_outliers.slow_outliers, find_runtime.flush_overhead)
_FEW, _MOST = 5, 10


def findings(trace: Trace, progress: Progress | None = None, every: bool = False) -> list[Finding]:
    """The most important first; a short list, unless `every` one is wanted."""
    found: list[Finding] = []
    finders = _OF_EVENTLOGS if has_rts_figures(trace) else _FINDERS
    for number, finder in enumerate(finders if trace.duration else ()):
        if progress:
            progress.report(number / len(finders), "Looking for findings")
        found += finder(trace)
    found.sort(key=lambda finding: finding.rank, reverse=True)
    if every:
        return [_completed(trace, finding) for finding in found]
    # A list that is getting long loses the lesser repeats of a kind first.
    for place in range(len(found) - 1, 0, -1):
        repeat = any(finding.kind == found[place].kind for finding in found[:place])
        if len(found) > _FEW and repeat and not found[place].is_problem:
            del found[place]
    return [_completed(trace, finding) for finding in found[:_MOST]]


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
        "share": None if finding.share is None else round(finding.share, 4),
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
