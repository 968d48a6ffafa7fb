"""What the command line and scripts can ask to have explained, and the answers as JSON."""

from dataclasses import replace
from typing import Any, NamedTuple

from glviewer.core.analysis.explain import subjects
from glviewer.core.analysis.explain.contrast import Contrast, contrast, contrast_json
from glviewer.core.analysis.explain.explanation import Explanation, explain, explanation_json
from glviewer.core.analysis.explain.overview import (
    Overview,
    explain_percentile,
    explain_whole_run,
    instances_for,
    overview_json,
)
from glviewer.core.analysis.explain.span_ids import required_holder
from glviewer.core.base.errors import TraceError
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW

Answer = Explanation | Contrast | Overview


class Question(NamedTuple):
    """With no subject, it is about the whole run."""

    task: int | None = None
    slowest: str | None = None
    row: str | None = None
    request: int | None = None
    name: str | None = None
    percentile: float | None = None
    start: int | None = None  # of a row's life
    end: int | None = None
    span_id: str | None = None


def answer(trace: Trace, question: Question) -> Answer:
    of_many = question.name is not None or question.percentile is not None
    of_one = question.task, question.slowest, question.row, question.request, question.span_id
    if sum(each is not None for each in of_one) + of_many > 1:
        raise TraceError(
            "Give only one of task, slowest, row, request, span ID and name. A percentile goes with a name, or alone."
        )
    if of_many:
        return explain_percentile(trace, instances_for(trace, question.name), question.percentile)
    if question.slowest is not None:
        return contrast(trace, subjects.instances_named(trace, question.slowest))
    if question.task is not None:
        return explain(trace, subjects.of_task(trace, subjects.find_task(trace, question.task)))
    if question.span_id is not None:
        holder = required_holder(trace, question.span_id)
        found = explain(trace, holder.subject)
        return replace(found, caveats=[*holder.caveats, *found.caveats])
    if question.request is not None:
        return explain(trace, subjects.of_request(trace, subjects.find_request(trace, question.request)))
    if question.row is None:
        return explain_whole_run(trace)
    if (row := trace.find_row(question.row)) == NO_ROW:
        raise TraceError(f"This trace has no row {question.row!r}. Rows are named like g17 or t5.")
    return explain(trace, subjects.of_row(trace, row, question.start, question.end))


def answer_json(trace: Trace, found: Answer) -> dict[str, Any]:
    if isinstance(found, Contrast):
        return explanation_json(trace, found.slowest[0]) | {"contrast": contrast_json(trace, found)}
    return overview_json(trace, found) if isinstance(found, Overview) else explanation_json(trace, found)
