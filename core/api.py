"""The analyses as scripts call them. Each gives what its subcommand prints."""

from typing import Any

from glviewer.core.analysis import whole_run
from glviewer.core.analysis.compare import comparison
from glviewer.core.analysis.explain import explanation, subjects
from glviewer.core.analysis.findings import ranking
from glviewer.core.analysis.options import BY, Focus
from glviewer.core.analysis.profiles import flame, focus, stack_times
from glviewer.core.base.errors import TraceError
from glviewer.core.catalog.analyses import hot_function_table
from glviewer.core.catalog.listing import Listing
from glviewer.core.filters import scope_of
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW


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
    start: int | None = None,
    end: int | None = None,
) -> dict[str, Any]:
    """Why a task, the slowest of a name, or a row between two times was slow, as `glviewer explain --json` prints it.

    With no subject, what bounds the whole run.
    """
    if sum(each is not None for each in (task, slowest, row, request)) > 1:
        raise TraceError("Give only one of task, slowest, row and request.")
    if slowest is not None:
        compared = explanation.contrast(trace, subjects.instances_named(trace, slowest))
        more = {"contrast": explanation.contrast_json(trace, compared)}
        return explanation.explanation_json(trace, compared.slowest[0]) | more
    if task is not None:
        subject = subjects.of_task(trace, subjects.find_task(trace, task))
    elif request is not None:
        subject = subjects.of_request(trace, subjects.find_request(trace, request))
    elif row is None:
        return whole_run.whole_run_json(trace, whole_run.explain_whole_run(trace))
    elif (index := trace.find_row(row)) != NO_ROW:
        subject = subjects.of_row(trace, index, start, end)
    else:
        raise TraceError(f"This trace has no row {row!r}. Rows are named like g17 or t5.")
    return explanation.explanation_json(trace, explanation.explain(trace, subject))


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
) -> Listing:
    """A line for each function, with its `self_ns` and `total_ns`. The arguments are those of `glviewer profile`."""
    names = zip(BY, (function, row, region, task, request), strict=True)
    chosen = [Focus(by, name) for by, name in names if name is not None]
    if len(chosen) > 1:
        raise TraceError("Give only one of function, row, region, task and request.")
    scope = scope_of(trace, where).between(start, end)
    within = focus.intervals_of(trace, chosen[0]) if chosen else None
    found = stack_times.profile(trace, scope, kind, within, all_waits=all_waits)
    return Listing.from_table(trace, hot_function_table(trace, flame.named_stacks(trace, found)))
