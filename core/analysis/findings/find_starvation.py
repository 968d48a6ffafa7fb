"""Finds signs that the operating system kept the process from running, which stretches every other figure."""

from collections.abc import Iterator

import numpy as np

from glviewer.core.analysis.bounds.diagnosis import can_diagnose
from glviewer.core.analysis.bounds.processors import occupants_in
from glviewer.core.analysis.findings.finding import MILLISECOND, Finding
from glviewer.core.analysis.wording import percent
from glviewer.core.base.units import counted, format_duration
from glviewer.core.index.span_search import durations_of, is_whole, spans_lasting
from glviewer.core.model.totals import time_by_group
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Activity, Category, InstantKind, Role

_LONG_WAIT, _FEWEST_WAITS, _WAITED_SHARE = 3 * MILLISECOND, 5, 0.1
_MOSTLY_IDLE = 0.6
_FEWEST_SAMPLES_DUE, _SAMPLED_SHARE = 40, 0.6


def starved_from_outside(trace: Trace) -> Iterator[Finding]:
    if not can_diagnose(trace) or not trace.rows_of(Role.PROCESSOR):
        return
    signs = [*_too_few_samples(trace), *_waits_beside_idle_processors(trace)]
    if signs:
        yield Finding(
            kind="starved",
            category=Category.RUNNABLE,
            title="The process seems to have been starved of CPU, which distorts every figure here",
            evidence=[sentence for sentence, _ in signs],
            count=len(signs),
            span=signs[0][1],
            weight=1,
            advice="Look for other work on the machine or a container's CPU limit, and keep GOMAXPROCS within it.",
            context=Role.PROCESSOR,
        )


def _too_few_samples(trace: Trace) -> Iterator[tuple[str, int]]:
    """Samples come by CPU time, and spans by the clock."""
    is_sample = trace.instants.kind == InstantKind.SAMPLE
    times, sampled = trace.instants.time[is_sample], int(trace.instants.value[is_sample].sum())
    if len(times) < 2:
        return
    runs = (trace.activity_of_state == Activity.RUNNING).astype(np.uint8)
    ran = int(time_by_group(trace, trace.rows_of(Role.PROCESSOR), runs, 2, int(times.min()), int(times.max()))[1].sum())
    if ran * len(times) >= _FEWEST_SAMPLES_DUE * sampled and sampled < _SAMPLED_SHARE * ran:
        long_runs = spans_lasting(trace, Category.RUNNING, MILLISECOND)
        example = long_runs[durations_of(trace, long_runs).argmax()] if len(long_runs) else 0
        yield (
            f"Goroutines were running for {format_duration(ran)}, but CPU samples stand for only "
            f"{percent(sampled, ran)} of that.",
            int(example) or int(trace.rows.first_span[trace.rows_of(Role.ACTOR).start]),
        )


def _waits_beside_idle_processors(trace: Trace) -> Iterator[tuple[str, int]]:
    waits = spans_lasting(trace, Category.RUNNABLE, _LONG_WAIT)
    waits = waits[is_whole(trace.spans.flags[waits])]
    durations = durations_of(trace, waits)
    if len(waits) < _FEWEST_WAITS or durations.sum() < _WAITED_SHARE * trace.duration:
        return
    if (busy := occupants_in(trace, trace.rows.name, waits).busy) < _MOSTLY_IDLE:
        yield (
            f"{counted(len(waits), 'wait')} for a processor took {format_duration(_LONG_WAIT)} or more, although the "
            f"processors were only {percent(busy)} busy meanwhile.",
            int(waits[durations.argmax()]),
        )
