"""Notes the tasks, requests and regions that took far longer than others of their name."""

from collections.abc import Iterator

import numpy as np

from glviewer.core.analysis.account.diagnosis import Diagnosis, diagnose, diagnosis_of
from glviewer.core.analysis.account.words import category_of, text_of
from glviewer.core.analysis.account.workload import by_kind, ending_rows
from glviewer.core.analysis.explain import subjects
from glviewer.core.analysis.findings.finding import Finding
from glviewer.core.analysis.findings.judging import NOTE
from glviewer.core.analysis.wording import percent
from glviewer.core.base.text import without_package_path
from glviewer.core.base.units import counted, format_duration
from glviewer.core.graph.edges import spans_before
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW

_FEWEST = 10  # of a name, for a median to mean much
_TIMES_THE_MEDIAN = 5  # Work of one name commonly varies by less.


def slow_outliers(trace: Trace) -> Iterator[Finding]:
    """A slow region of a slow task is one story, so regions are looked at only where there is no other."""
    diagnosis = diagnosis_of(trace)
    found = list(_outliers(trace, diagnosis)) if diagnosis else []
    is_short = 2 * (trace.regions.end - trace.regions.start) < trace.duration
    regions = np.flatnonzero(is_short & (ending_rows(trace, trace.regions) != NO_ROW))
    if not found and len(regions):
        found += _outliers(trace, diagnose(trace, by_kind(trace, trace.regions, regions)))
    yield from found


def _outliers(trace: Trace, diagnosis: Diagnosis) -> Iterator[Finding]:
    table, cells = diagnosis.workload.table, diagnosis.workload.cells
    for number, tail in enumerate(cells):
        if table is None or tail.typical is None or not tail.name:
            continue
        latencies = np.append(cells[tail.typical].latencies, tail.latencies)
        median, upper_quartile = (int(latencies[len(latencies) * part // 4]) for part in (2, 3))
        # The quartile keeps a name whose instances come in all sizes from counting as one with outliers.
        slow = tail.latencies[tail.latencies >= max(_TIMES_THE_MEDIAN * median, 2 * upper_quartile)]
        share = (slow - median).sum() / latencies.sum()
        if len(latencies) < _FEWEST or share < NOTE / 2:
            continue
        counts = diagnosis.workload.counts
        excess = [
            (each := diagnosis.by_cell(bound) / counts)[number] - each[tail.typical] for bound in diagnosis.bounds
        ]
        bound = diagnosis.bounds[int(np.argmax(excess))]
        noun = subjects.noun_for(trace, table)
        subject = subjects.of_instance(trace, table, int(tail.indices[-1]))
        name = without_package_path(tail.name) if noun == "request" else tail.name
        yield Finding(
            kind=f"slow-{subjects.noun_of(table)}s",
            category=category_of(bound),
            title=f"{len(slow):,} of {counted(len(latencies), f'“{name}” {noun}')} took over "
            f"{int(slow[0]) // max(median, 1):,} times the median",
            evidence=[
                f"The median is {format_duration(median)} and the slowest took {format_duration(slow[-1])}. "
                f"The delays make up {percent(share)} of the time of all.",
                f"The slow ones spent, on average, {format_duration(max(excess))} more {text_of(trace, bound)}.",
            ],
            count=len(slow),
            weight=share * latencies.sum() / diagnosis.total / 2,
            span=int(
                spans_before(trace, np.array([subject.row]), np.array([(subject.start + subject.end) // 2 + 1]))[0]
            ),
            stack=bound.culprit.stack if bound.culprit else 0,
            subject=subject,
            name=tail.name,
        )
