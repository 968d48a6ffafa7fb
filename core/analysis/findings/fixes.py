"""Tries each problem's fixes in a replay: says what the best would save, and ranks the problems by that."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from glviewer.core.analysis.account.culprits import calling_stacks, heaviest
from glviewer.core.analysis.account.diagnosis import Diagnosis, diagnosis_of
from glviewer.core.analysis.findings.finding import Finding, Saving
from glviewer.core.analysis.findings.judging import PROBLEM
from glviewer.core.analysis.replay.changes import Change
from glviewer.core.analysis.replay.leading import Leading
from glviewer.core.analysis.replay.prediction import Prediction, leading_after, predict
from glviewer.core.analysis.replay.suggestions import change_for_resource
from glviewer.core.analysis.replay.words import changes_words, effect_words
from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import Progress
from glviewer.core.graph.queues import Kind
from glviewer.core.graph.resources import Resource, resources_of
from glviewer.core.index.user_code import frame_or_none, telling_sites
from glviewer.core.model.processors import usual_count
from glviewer.core.model.trace import Trace

FUTILE = 0.9  # A change that leaves more than this saves no more than noise.
_MOST_TRIED = 3  # problems
_FASTER = 2  # times. Most slow code can be made that much quicker.
_TO_OVERTAKE = 2  # times the saving of the problem before it. Different changes are hard to compare any closer.
_NO_DIFFERENCE = 0.02  # A replay with no change may be off by this much.
_MADE_FASTER = ("cpu-hotspot", "syscall", "slow-dependency", "sleep", "imbalance")


def with_fixes(trace: Trace, found: list[Finding], progress: Progress | None = None) -> list[Finding]:
    """A problem whose fix cannot be replayed keeps its place."""
    diagnosis = diagnosis_of(trace) if trace.duration else None
    tried = found.copy()
    for place, finding in enumerate(found[:_MOST_TRIED]):
        (progress or Progress()).report(place / _MOST_TRIED, "Trying fixes")
        if diagnosis and finding.is_problem:
            tried[place] = _with_fix(trace, diagnosis, finding, is_first=not place)
    savings = {place: each.saves for place, each in enumerate(tried) if each.saves}
    ranked = sorted(savings, key=lambda place: -savings[place].weight / _TO_OVERTAKE**place)
    moved = dict(zip(savings, ranked, strict=True))
    tried = [tried[moved.get(place, place)] for place in range(len(tried))]
    if any(saving.weight > 1 - FUTILE for saving in savings.values()):
        tried = [replace(each, is_problem=False) if _is_beside_the_point(each) else each for each in tried]
    return sorted(tried, key=lambda each: not each.is_problem)


def _is_beside_the_point(finding: Finding) -> bool:
    """Slow code that only runs while something else holds the work up."""
    return finding.cause in _MADE_FASTER and finding.saves is not None and finding.saves.weight < _NO_DIFFERENCE


def changes_for(trace: Trace, finding: Finding) -> Iterator[Change]:
    """The one that its advice names first, and then any other."""
    if finding.resource and (change := change_for_resource(trace, finding.resource, finding.culprit)):
        yield change
        if finding.resource.kind != Kind.LOCK and (held_in := _held_in(trace, finding.resource)):
            yield Change("faster", held_in, _FASTER)
    elif finding.cause == "gc-pressure":
        yield Change("no-gc")
    elif finding.cause == "oversubscribed":
        yield Change("processors", amount=2 * usual_count(trace))
    elif finding.cause in _MADE_FASTER and finding.culprit:
        yield Change("faster", finding.culprit, _FASTER)


def _held_in(trace: Trace, resource: Resource) -> str | None:
    """The function in which its holders spend most time."""
    diagnosis = diagnosis_of(trace)
    bound = next((each for each in diagnosis.bounds if each.resource is resource), None) if diagnosis else None
    if bound is None:
        return None
    entries = bound.entries
    stacks = np.where(entries["run_length"] > 0, entries["run_stack"], calling_stacks(trace, entries))
    site = frame_or_none(trace, heaviest(telling_sites(trace)[stacks], entries["time"]))
    return site.function if site else None


def _with_fix(trace: Trace, diagnosis: Diagnosis, finding: Finding, is_first: bool) -> Finding:
    share = sum(cell.total for cell in diagnosis.workload.cells if cell.name == finding.name) / diagnosis.total
    name = finding.name if finding.name and share < 0.5 else None
    metric = "wall_ns" if diagnosis.workload.is_run else "p99_ns" if finding.percentile else "mean_ns"
    tried = list(_predictions(trace, [[change] for change in changes_for(trace, finding)], name))
    if not tried:
        return finding
    advised = tried[0]
    if metric == "p99_ns" and advised.ratio(metric) > FUTILE:
        helps_otherwise = min(each.ratio(metric) for each in tried) <= FUTILE
        if advised.ratio("mean_ns") <= FUTILE or not helps_otherwise:
            metric = "mean_ns"  # The very slowest may be those that hold the others up.
    evidence = finding.evidence.copy()
    advice = finding.advice
    if advised.ratio(metric) > FUTILE:
        leading = leading_after(trace, advised)
        advice = _why_futile(trace, advised, metric, leading)
        if leading and leading.resource and leading.resource is not finding.resource:
            following = change_for_resource(trace, leading.resource, leading.culprit)
            tried += _predictions(trace, [[*advised.changes, following]] if following else [], name)
    for other in _predictions(trace, _expected(trace, diagnosis, finding) if is_first else [], name):
        if other.ratio(metric) > FUTILE:
            evidence.append(_why_futile(trace, other, metric, None))
    best = advised if advised.ratio(metric) <= FUTILE else min(tried, key=lambda each: each.ratio(metric))
    ratio = best.ratio(metric)
    text = f"{changes_words(trace, best.changes)}: {effect_words(best, metric)}." if ratio <= FUTILE else ""
    alone = min((each for each in tried if len(each.changes) == 1), key=lambda each: each.ratio(metric))
    # To be rid of a function's time would save twice what halving it does.
    weight = (1 - alone.ratio(metric)) * (2 if alone.changes[0].kind == "faster" else 1)
    saves = Saving(best.changes, metric.removesuffix("_ns"), ratio, min(weight, 1) * (share if name else 1), text)
    return replace(finding, saves=saves, evidence=evidence, advice=advice)


def _predictions(trace: Trace, trials: list[list[Change]], name: str | None) -> Iterator[Prediction]:
    for changes in trials:
        try:
            prediction = predict(trace, changes, name, is_quick=True)
        except TraceError:  # Its function or its name is one that the user could not give either.
            continue
        if not prediction.reason:
            yield prediction


def _expected(trace: Trace, diagnosis: Diagnosis, finding: Finding) -> list[list[Change]]:
    """To enlarge the longest queue is what anybody would try first."""
    queues = [each for each in resources_of(trace).all if each.kind in (Kind.POOL, Kind.WORKERS)]
    longest = max(queues, key=lambda each: each.queued.sum(), default=None)
    if longest is None or longest is finding.resource or diagnosis.workload.is_run:
        return []
    change = change_for_resource(trace, longest)
    return [[change]] if change and longest.queued.sum() >= PROBLEM * diagnosis.total else []


def _why_futile(trace: Trace, prediction: Prediction, metric: str, leading: Leading | None) -> str:
    words = f"{changes_words(trace, prediction.changes)} would not help: {effect_words(prediction, metric)}."
    return f"{words} The time would then be spent {leading.text}." if leading else words
