"""What the program's user would notice between two traces: latency, throughput or wall time, and the cause of it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from glviewer.core.analysis.bounds.descent import Limit
from glviewer.core.analysis.bounds.diagnosis import MAIN_FUNCTIONS, Diagnosis, can_diagnose, diagnosis_of
from glviewer.core.analysis.bounds.naming import Named
from glviewer.core.analysis.bounds.uses import Use
from glviewer.core.analysis.compare.change import FEWEST_FOR, PERCENTILES, SECOND, Change, most_changed
from glviewer.core.analysis.findings.find_leaks import blocked_to_end
from glviewer.core.analysis.wording import call_site
from glviewer.core.base.arrays import Array
from glviewer.core.base.text import without_package_path
from glviewer.core.model.trace import Trace

Headline = tuple[str, Change]
_FEWEST_UNITS = 20
_CAUSES_TOLD, _WORTH_TELLING = 2, 0.1  # of the larger whole
_ENTRIES_EXAMINED = 50


@dataclass(frozen=True)
class Outcome:
    unit: str  # of work: "request", "task", "run", "operation" or, if nothing better is known, "second"
    counts: tuple[float, float]  # of those
    headlines: list[Headline]


def outcome_of(before: Trace, after: Trace) -> Outcome:
    wall_time = [("The run's wall time", Change(before.duration, after.duration, "ns"))]
    if not can_diagnose(before) or not can_diagnose(after):  # An eventlog covers its whole run.
        return Outcome("run", (1, 1), [line for line in wall_time if line[1].is_notable])
    old, new = before.derived(diagnosis_of), after.derived(diagnosis_of)
    lines: list[Headline] = []
    unit, counts = "second", (before.duration / SECOND, after.duration / SECOND)
    if old.workload and new.workload:
        unit, counts = new.workload.noun, (len(old.workload.indices), len(new.workload.indices))
        lines = [*_latency(old, new), (f"The throughput of {unit}s", _rates(old, new, counts))]
    elif wall_time[0][1].is_notable and _are_whole_jobs(old, new):
        unit, counts, lines = "run", (1, 1), wall_time
    elif operation := _common_operation(old, new):
        unit, counts = "operation", operation[1]
        lines = [(f"The throughput, counted in {operation[0]},", _rates(old, new, counts))]
    lines = [line for line in lines if line[1].is_notable]
    causes = _causes(old, new, unit, counts) if lines or unit != "second" else []
    return Outcome(unit, counts, [*_leaks(before, after), *lines[:1], *causes, *lines[1:]])


def _rates(old: Diagnosis, new: Diagnosis, counts: tuple[float, float]) -> Change:
    before, after = (
        count * SECOND / each.program.trace.duration for count, each in zip(counts, (old, new), strict=True)
    )
    return Change(before, after, "1/s", more_is_better=True)


def _latency(old: Diagnosis, new: Diagnosis) -> Iterator[Headline]:
    """Of all requests together, since a trace names a request only where it happens to show the handler."""
    assert old.workload and new.workload
    sides, noun = (old.workload.latencies, new.workload.latencies), new.workload.noun
    percentiles = {
        key: Change(_percentile(sides[0], key), _percentile(sides[1], key), "ns")
        for key, fewest in FEWEST_FOR.items()
        if min(map(len, sides)) >= fewest
    }
    names = np.unique(new.workload.table.name[new.workload.indices])
    whose = f"task “{new.program.trace.strings[names[0]]}”" if noun == "task" and len(names) == 1 else f"all {noun}s"
    mean = Change(old.whole, new.whole, "ns")
    moved = [(f"The {key} of {whose}", change) for key, change in most_changed(percentiles)]
    if mean.is_notable:  # What goes against the mean is not the main news.
        moved = [line for line in moved if line[1].difference * mean.difference > 0]
    yield from moved or [(f"The mean latency of {whose}", mean)]


def _percentile(latencies: Array, key: str) -> int:
    return int(np.percentile(latencies, PERCENTILES[key], method="inverted_cdf"))


def _are_whole_jobs(old: Diagnosis, new: Diagnosis) -> bool:
    """Not if the longer trace only shows more of the same."""
    if not any(each.party and each.party.function in MAIN_FUNCTIONS for each in (old, new)):
        return False
    if not old.bounds or not new.bounds or old.bounds[0].limit == Limit.CPU:
        return True
    first, second = Named(old.bounds[0]), Named(new.bounds[0])
    return first.text != second.text or _rates(old, new, (first.bound.book.count, second.bound.book.count)).is_notable


def _common_operation(old: Diagnosis, new: Diagnosis) -> tuple[str, tuple[float, float]] | None:
    """The kind of wait that the parties at work have most often in both: it stands for a piece of work."""
    sides = []
    for diagnosis in (old, new):
        counts = Counter[str]()
        parties = {
            party
            for bound in diagnosis.bounds
            if bound.share >= _WORTH_TELLING
            for party in (bound.party, bound.queue.servers if bound.queue else None)
        }
        for party in filter(None, parties):
            waits = party.book.using(Use.HANDOFF, Use.SLEEP, Use.PEER, Use.SYSCALL)
            for stack, count in waits.entries[["stack", "count"]][:_ENTRIES_EXAMINED].tolist():
                if site := call_site(diagnosis.program.trace, stack):
                    counts[f"waits in {without_package_path(site.function)}"] += count
        sides.append(counts)
    for name, count in (sides[0] & sides[1]).most_common(1):
        if count >= _FEWEST_UNITS:
            return name, (sides[0][name], sides[1][name])
    return None


def _causes(old: Diagnosis, new: Diagnosis, unit: str, counts: tuple[float, float]) -> list[Headline]:
    sides, wholes = [], [old.total / counts[0], new.total / counts[1]]
    for diagnosis, whole in zip((old, new), wholes, strict=True):
        times = Counter[str]()
        for bound in diagnosis.bounds:
            if bound.share >= _WORTH_TELLING / 5 and bound.limit != Limit.OTHER:
                times[Named(bound).text] += round(bound.share * whole)
        sides.append(times)
    each = "" if unit == "run" else f" for each {unit}"
    changes = [(f"Time {text}{each}", Change(sides[0][text], sides[1][text], "ns")) for text in sides[0] | sides[1]]
    told = [line for line in changes if line[1].is_notable and abs(line[1].difference) >= _WORTH_TELLING * max(wholes)]
    slower = wholes[1] >= wholes[0]
    return sorted(told, key=lambda line: line[1].difference, reverse=slower)[:_CAUSES_TOLD]


def _leaks(before: Trace, after: Trace) -> Iterator[Headline]:
    old, new = (
        Counter({each.culprit or "": each.count for each in blocked_to_end(trace) if each.is_problem})
        for trace in (before, after)
    )
    for culprit in old | new:
        if not old[culprit] or not new[culprit]:
            yield (
                f"Goroutines that pile up in {without_package_path(culprit)}",
                Change(old[culprit], new[culprit], "count"),
            )
