"""The verdict on a trace in a sentence: what is wrong, that all is well, or how much could not be attributed."""

from typing import Literal, NamedTuple

import numpy as np

from glviewer.core.analysis.account.diagnosis import Diagnosis, diagnosis_of
from glviewer.core.analysis.account.limits import Limit
from glviewer.core.analysis.availability import lacking, not_logged
from glviewer.core.analysis.explain.overview import parts_of, workload_title
from glviewer.core.analysis.findings.finding import Finding
from glviewer.core.analysis.findings.judging import FELT, PROBLEM
from glviewer.core.analysis.wording import at_site, percent
from glviewer.core.base.units import format_duration
from glviewer.core.index.actors import actor_noun
from glviewer.core.model.trace import Trace

_PARTS_TOLD = 2
_TO_LEARN_MORE = "Record for longer, or name the function that does one piece of work with --request."


class Verdict(NamedTuple):
    state: Literal["problem", "well", "unknown"]
    headline: str
    detail: str = ""


def verdict_of(trace: Trace, found: list[Finding]) -> Verdict:
    """`found` are its findings."""
    if found and (top := found[0]).is_problem:
        return Verdict(
            "problem", top.title + (f": {percent(top.share)} of {top.share_of}." if top.share and top.share_of else ".")
        )
    if missing := not_logged(trace):
        return Verdict("unknown", f"Little can be told without {' or '.join(missing)}.", lacking(trace, missing[0]))
    if not trace.duration or (diagnosis := diagnosis_of(trace)) is None:
        return Verdict(
            "unknown", f"The trace shows no {actor_noun(trace)} of the program at work.", "Record it under load."
        )

    is_run, latencies = diagnosis.workload.is_run, diagnosis.workload.latencies
    # A run may wait for work. A request that waits for an event is waiting for something that the trace does not show.
    unknown = [
        bound
        for bound in diagnosis.bounds
        if bound.limit == Limit.UNKNOWN or (bound.limit == Limit.IDLE and not is_run)
    ]
    share = sum(bound.time for bound in unknown) / max(diagnosis.total, 1)
    if share >= PROBLEM and latencies.max() >= FELT:
        where = at_site(trace, int(unknown[0].entries["stack"][0]))
        headline = f"{percent(share)} of the {'time' if is_run else 'latency'} could not be attributed."
        return Verdict("unknown", headline, f"The trace does not show what the waits{where} were for. {_TO_LEARN_MORE}")

    made_of = _made_of(trace, diagnosis)
    if is_run:
        return Verdict("well", "No one cause holds up the run.", f"Of {format_duration(latencies.mean())}, {made_of}.")
    median, p99 = (format_duration(each) for each in np.percentile(latencies, (50, 99), method="inverted_cdf"))
    headline = f"All is well: {workload_title(trace, diagnosis)} took {median} at the median and {p99} at p99."
    return Verdict("well", headline, f"Of that time, {made_of}.")


def _made_of(trace: Trace, diagnosis: Diagnosis) -> str:
    parts, _ = parts_of(trace, diagnosis, list(range(len(diagnosis.workload.cells))))
    return (
        " and ".join(f"{percent(part.share)} was spent {part.text}" for part in parts[:_PARTS_TOLD])
        or "none is attributed"
    )
