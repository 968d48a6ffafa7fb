"""What the panel's jobs work out."""

from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.contention import most_contended
from glviewer.core.analysis.findings.fixes import changes_for
from glviewer.core.analysis.findings.ranking import findings
from glviewer.core.analysis.latency.groups import histogram
from glviewer.core.analysis.replay.changes import Change
from glviewer.core.analysis.replay.figures import Figures
from glviewer.core.analysis.replay.leading import Leading
from glviewer.core.analysis.replay.prediction import Prediction, leading_after, predict
from glviewer.core.analysis.replay.suggestions import amounts_for, recorded_amount
from glviewer.core.analysis.replay.targets import CannotTell
from glviewer.core.base.arrays import Array
from glviewer.core.base.progress import Progress
from glviewer.core.model.trace import Trace


class Point(NamedTuple):
    prediction: Prediction
    leading: Leading | None
    edges: Array  # of the histogram's bins
    recorded: Array  # counts
    predicted: Array


class Curve(NamedTuple):
    recorded: int  # the amount that changes nothing
    amounts: list[float]
    figures: list[Figures]


def point_of(trace: Trace, changes: tuple[Change, ...]) -> Point:
    prediction = predict(trace, changes)
    edges = histogram(np.sort(np.append(prediction.recorded, prediction.predicted))).edges
    counts = (
        np.histogram(each, edges)[0] if len(edges) > 1 else edges[:0]
        for each in (prediction.recorded, prediction.predicted)
    )
    return Point(prediction, leading_after(trace, prediction), edges, *counts)


def curve_of(trace: Trace, kept: tuple[Change, ...], change: Change, progress: Progress) -> Curve:
    """Over the amount of one change, with the others as they are. It is empty if the trace cannot tell."""
    try:
        curve = Curve(recorded_amount(trace, change), [], [])
    except CannotTell:
        return Curve(1, [], [])
    amounts = amounts_for(change, curve.recorded)
    for number, amount in enumerate(amounts):
        progress.report(number / len(amounts))
        if not (prediction := predict(trace, [*kept, change._replace(amount=amount)])).reason:
            curve.amounts.append(amount)
            curve.figures.append(prediction.after)
    return curve


def offers_of(trace: Trace) -> list[Change]:
    """The fixes of its findings, those of its queues, and those that any program can try."""
    offers = [change for each in findings(trace, fixes=False) for change in changes_for(trace, each)]
    offers += filter(None, (each.change for each in trace.derived(most_contended)))
    offers += [Change("processors", amount=2 * recorded_amount(trace, Change("processors"))), Change("no-gc")]
    return list({(each.kind, each.function): each for each in offers}.values())
