"""The analyses as scripts call them. Each gives what its subcommand prints."""

from typing import Any

from glviewer.core.analysis.compare import comparison
from glviewer.core.analysis.explain import questions
from glviewer.core.analysis.findings import ranking
from glviewer.core.analysis.options import BY, Focus
from glviewer.core.analysis.profiles import choice, flame
from glviewer.core.analysis.replay import prediction
from glviewer.core.analysis.replay.changes import changes_in
from glviewer.core.base.errors import TraceError
from glviewer.core.catalog.analyses import hot_function_table
from glviewer.core.catalog.listing import Listing
from glviewer.core.filters import scope_of
from glviewer.core.model.trace import Trace


def findings(trace: Trace) -> list[dict[str, Any]]:
    """What looks wrong, the most important first, as `glviewer findings --json` prints it."""
    return [ranking.finding_json(trace, finding) for finding in ranking.findings(trace)]


def explain(
    trace: Trace,
    *,
    task: int | None = None,
    slowest: str | None = None,
    row: str | None = None,
    request: int | None = None,
    name: str | None = None,
    percentile: float | None = None,
    start: int | None = None,
    end: int | None = None,
    span_id: int | str | None = None,
) -> dict[str, Any]:
    """Why a task, the slowest of a name, a percentile, or a row between two times was slow.

    With no subject, what bounds the whole run. The answer is what `glviewer explain --json` prints.
    """
    logged = None if span_id is None else str(span_id)
    question = questions.Question(task, slowest, row, request, name, percentile, start, end, logged)
    return questions.answer_json(trace, questions.answer(trace, question))


def predict(trace: Trace, *changes: str, name: str | None = None) -> dict[str, Any]:
    """What some changes would save, as `glviewer predict --json` prints it. Write each as "--workers main.work=4"."""
    parsed = [change for line in changes for change in changes_in(line)]
    return prediction.prediction_json(trace, prediction.predict(trace, parsed, name))


def compare(before: Trace, after: Trace) -> dict[str, Any]:
    """What changed, as `glviewer compare --json` prints it."""
    return comparison.comparison_json(comparison.compare(before, after))


def profile(
    trace: Trace,
    kind: str = "wall",
    *,
    function: str | None = None,
    row: str | None = None,
    region: str | None = None,
    task: str | None = None,
    request: str | None = None,
    where: str = "",
    start: int | None = None,
    end: int | None = None,
    all_waits: bool = False,
    name: str | None = None,
    percentile: float | None = None,
) -> Listing:
    """A line for each function, with its `self_ns` and `total_ns`. The arguments are those of `glviewer profile`."""
    names = zip(BY, (function, row, region, task, request), strict=True)
    chosen = [Focus(by, whose) for by, whose in names if whose is not None]
    if len(chosen) > 1:
        raise TraceError("Give only one of function, row, region, task and request.")
    scope = scope_of(trace, where).between(start, end)
    found = choice.asked_profile(trace, scope, kind, next(iter(chosen), None), all_waits, name, percentile)
    return Listing.from_table(trace, hot_function_table(trace, flame.named_stacks(trace, found)))
