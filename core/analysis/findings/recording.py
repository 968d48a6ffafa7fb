"""Notes what the recording costs, and what it lacks."""

from collections.abc import Iterator

import numpy as np

from glviewer.core.analysis.availability import lacking, not_logged
from glviewer.core.analysis.findings.finding import Finding
from glviewer.core.analysis.wording import percent
from glviewer.core.base.units import counted, format_duration
from glviewer.core.index.actors import processor_noun
from glviewer.core.index.pauses import flushes_by_processor
from glviewer.core.index.span_search import durations_of
from glviewer.core.model.processors import existing_time
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category, Role

_LONG_FLUSH = 200_000  # A shorter one is lost among the scheduler's own delays.


def flush_overhead(trace: Trace) -> Iterator[Finding]:
    flushes = trace.derived(flushes_by_processor)
    spans = np.concatenate([np.zeros(0, np.int32), *(each.spans for each in flushes.values())])
    durations = durations_of(trace, spans)
    available = int(existing_time(trace, trace.start, trace.end).sum())
    if durations.max(initial=0) >= _LONG_FLUSH:
        yield Finding(
            kind="flush-overhead",
            category=Category.FLUSH,
            title=f"{counted(len(spans), 'pause')} to write the log, {'of' if len(spans) == 1 else 'up to'} "
            f"{format_duration(durations.max())}",
            evidence=[
                f"The pauses took {format_duration(durations.sum())}, {percent(durations.sum(), available)} of the "
                f"time of {counted(len(trace.rows_of(Role.PROCESSOR)), processor_noun(trace))}.",
                "They come from recording, which the program does not otherwise do. Log fewer events to have fewer.",
            ],
            count=len(spans),
            weight=durations.sum() / max(available, 1),
            span=int(spans[durations.argmax()]),
            rows=np.array(list(flushes), np.int32),
        )


def missing_events(trace: Trace) -> Iterator[Finding]:
    if (missing := not_logged(trace)) and (processors := trace.rows_of(Role.PROCESSOR)):
        yield Finding(
            kind="not-logged",
            category=Category.IDLE,
            title=f"Without {' or '.join(missing)}, most causes cannot be looked for",
            evidence=[lacking(trace, events) for events in missing],
            count=len(missing),
            span=int(trace.rows.first_span[processors[0]]),
            weight=1,
        )
