"""What the program's user would notice between two traces: latency, throughput or wall time, and the cause of it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from glviewer.core.analysis.account.diagnosis import Diagnosis, diagnosis_of
from glviewer.core.analysis.account.limits import Limit
from glviewer.core.analysis.account.words import text_of
from glviewer.core.analysis.compare.change import FEWEST_FOR, PERCENTILES, Change
from glviewer.core.analysis.explain.subjects import noun_for
from glviewer.core.analysis.findings.judging import FELT, NOTE
from glviewer.core.analysis.findings.leaks import leaks
from glviewer.core.base.arrays import Array
from glviewer.core.base.text import without_package_path
from glviewer.core.base.units import SECOND
from glviewer.core.graph.sites import sites_of
from glviewer.core.graph.uses import Use
from glviewer.core.index.actors import actor_noun
from glviewer.core.index.marks import has, row_marks
from glviewer.core.index.user_code import call_site
from glviewer.core.model.meanings import Mark
from glviewer.core.model.stack_labels import has_call_sites
from glviewer.core.model.trace import Trace

Headline = tuple[str, Change]
Verdict = Literal["slower", "faster", "same", "mixed"]
_FEWEST_OPERATIONS = 20  # With fewer, a rate of them is mostly chance.
_CAUSES_TOLD = 2
_SITES_EXAMINED = 50


@dataclass(frozen=True)
class Outcome:
    unit: str  # of work: "request", "task", "run", "operation" or, if nothing better is known, "second"
    counts: tuple[float, float]  # of those
    headlines: list[Headline]
    verdict: Verdict


def outcome_of(before: Trace, after: Trace) -> Outcome:
    old = diagnosis_of(before)
    new = diagnosis_of(after)
    unit = "second"
    counts = (before.duration / SECOND, after.duration / SECOND)
    lines = list[Headline]()
    wall_time = Change(before.duration, after.duration, "ns")

    def rates(counts: tuple[float, float]) -> Change:
        return Change(counts[0] * SECOND / before.duration, counts[1] * SECOND / after.duration, "1/s", True)

    judged: list[Change] = []
    if old and new and not old.workload.is_run and not new.workload.is_run:
        unit = noun_for(after, new.workload.table)
        counts = (old.count, new.count)
        names = {cell.name for cell in new.workload.cells}
        whose = f"task “{min(names)}”" if unit == "task" and len(names) == 1 else f"all {unit}s"
        lines = [
            (f"The {key} of {whose}", change) for key, change in _moved(old.workload.latencies, new.workload.latencies)
        ]
        judged = [*(change for _, change in lines), *_moved_kinds(old, new)]
        lines.append((f"The throughput of {unit}s", rates(counts)))
    elif not has_call_sites(after) or (
        old and new and wall_time.is_notable and _are_whole_jobs(before, after, old, new)
    ):
        unit, counts, lines, judged = "run", (1, 1), [("The run's wall time", wall_time)], [wall_time]
    elif old and new and (operation := _common_operation(before, after, old, new)):
        unit, counts = "operation", operation[1]
        lines = [(f"The throughput, counted in {operation[0]},", rates(counts))]
        judged = [rates(counts)]
    lines = [line for line in lines if line[1].is_notable]
    causes = _causes((before, after), (old, new), unit, counts) if old and new and unit != "second" else []
    worse = {(change.difference > 0) != change.more_is_better for change in judged if change.is_notable}
    verdict: Verdict = "same" if not worse else "mixed" if len(worse) > 1 else "slower" if True in worse else "faster"
    return Outcome(unit, counts, [*_leaks(before, after), *lines[:1], *causes, *lines[1:]], verdict)


def _moved(before: Array, after: Array) -> list[Headline]:
    """The figure of two sets of latencies that changed most, if any changed by more than chance.

    The tail of a healthy program jitters by milliseconds, so there a change must be felt.
    """
    mean = Change(before.mean(), after.mean(), "ns")
    changes = {
        key: Change(_percentile(before, key), _percentile(after, key), "ns")
        for key, fewest in FEWEST_FOR.items()
        if min(len(before), len(after)) >= fewest or key == "p50"
    }
    moved = [
        (key, change)
        for key, change in (changes | {"mean latency": mean}).items()
        if change.is_notable and (key == "p50" or abs(change.difference) >= FELT)
    ]
    # What goes against the mean is not the main news.
    with_mean = [line for line in moved if line[1].difference * mean.difference > 0]
    return sorted(with_mean, key=lambda line: (line[0] == "mean latency", -line[1].factor))[:1]


def _percentile(latencies: Array, key: str) -> int:
    return int(np.percentile(latencies, PERCENTILES[key], method="inverted_cdf"))


def _moved_kinds(old: Diagnosis, new: Diagnosis) -> Iterator[Change]:
    """A request is named only where the trace happens to show its handler, so a kind must move by much to count."""
    for name in {cell.name for cell in old.workload.cells} & {cell.name for cell in new.workload.cells}:
        sides = [
            np.concatenate([cell.latencies for cell in each.workload.cells if cell.name == name]) for each in (old, new)
        ]
        if min(map(len, sides)) >= FEWEST_FOR["p90"]:
            yield from (change for _, change in _moved(*sides) if abs(change.difference) >= FELT)


def _are_whole_jobs(before: Trace, after: Trace, old: Diagnosis, new: Diagnosis) -> bool:
    """Whether main waits for the work, and the longer trace does not only show more of the same."""
    sides = (before, old), (after, new)
    if not any(has(row_marks(trace, each.workload.intervals["row"][:1]), Mark.MAIN).any() for trace, each in sides):
        return False
    if old.bounds[0].limit == Limit.CPU or text_of(before, old.bounds[0]) != text_of(after, new.bounds[0]):
        return True
    operation = _common_operation(before, after, old, new)
    return (
        not operation
        or Change(
            operation[1][0] / before.duration * SECOND, operation[1][1] / after.duration * SECOND, "1/s"
        ).is_notable
    )


def _common_operation(
    before: Trace, after: Trace, old: Diagnosis, new: Diagnosis
) -> tuple[str, tuple[float, float]] | None:
    """The kind of wait in which the actors at work spend most time in both: it stands for a piece of work."""
    sides = []
    times = Counter[str]()
    for trace, diagnosis in ((before, old), (after, new)):
        counts = Counter[str]()
        sites = sites_of(trace)
        large = [bound.entries[0] for bound in diagnosis.bounds if bound.time >= NOTE * diagnosis.total]
        names = [
            trace.rows.name[trace.owner_of(int(entry[span]))]
            for entry in large
            for span in ("span", "caller")
            if entry[span] >= 0
        ]
        waits = sites[
            np.isin(sites["name"], names)
            & np.isin(sites["use"], (Use.HANDOFF, Use.SLEEP, Use.PACE, Use.PEER, Use.SYSCALL))
        ]
        for stack, count, time in waits[["stack", "count", "time"]][:_SITES_EXAMINED].tolist():
            if site := call_site(trace, stack):
                name = f"waits in {without_package_path(site.function)}"
                counts[name] += count
                times[name] += time
        sides.append(counts)
    in_both = sides[0] & sides[1]
    name = max(in_both, key=times.__getitem__, default="")
    return (name, (sides[0][name], sides[1][name])) if in_both[name] >= _FEWEST_OPERATIONS else None


def _causes(
    traces: tuple[Trace, Trace], sides: tuple[Diagnosis, Diagnosis], unit: str, counts: tuple[float, float]
) -> list[Headline]:
    times, wholes = [], []
    for trace, diagnosis, count in zip(traces, sides, counts, strict=True):
        count *= diagnosis.count if diagnosis.workload.is_run else 1
        times.append(Counter[str]())
        wholes.append(diagnosis.total / count)
        for bound in diagnosis.bounds:
            times[-1][text_of(trace, bound)] += round(bound.time / count) * (bound.limit != Limit.IDLE)
    each = "" if unit == "run" else f" for each {unit}"
    changes = [(f"Time {text}{each}", Change(times[0][text], times[1][text], "ns")) for text in times[0] | times[1]]
    told = [line for line in changes if line[1].is_notable and abs(line[1].difference) >= NOTE * max(wholes)]
    return sorted(told, key=lambda line: line[1].difference, reverse=wholes[1] >= wholes[0])[:_CAUSES_TOLD]


def _leaks(before: Trace, after: Trace) -> Iterator[Headline]:
    old, new = (
        Counter({each.culprit or "": each.count for each in leaks(trace) if each.is_problem})
        for trace in (before, after)
    )
    for culprit in old | new:
        if not old[culprit] or not new[culprit]:
            title = f"{actor_noun(after).capitalize()}s that pile up in {without_package_path(culprit)}"
            yield title, Change(old[culprit], new[culprit], "count")
