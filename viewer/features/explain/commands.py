"""Commands that explain."""

import re
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, cast, get_args

from glviewer.core.analysis.availability import has_work
from glviewer.core.analysis.explain import subjects
from glviewer.core.analysis.explain.span_ids import required_holder
from glviewer.core.analysis.explain.subjects import Subject
from glviewer.core.analysis.options import Annotation, Focus
from glviewer.core.base.errors import TraceError
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.features.explain.explainer import Explainer
from glviewer.viewer.session.arguments import check_choice, time_range
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.toolkit.arguments import row_named
from glviewer.viewer.toolkit.context import Context

if TYPE_CHECKING:
    pass

commands = CommandTable()


@commands.add("explain [ROW] [START END]")
def explain(
    context: Context, name: str = "", start: str = "", end: str = "", *, subject: Subject | None = None, width: int = 0
) -> None:
    """Show the critical path of a task or a goroutine, of what is selected, or else of the whole run."""
    if start and not end:
        raise TraceError("Usage: explain [ROW] [START END]")
    if name:
        times = time_range(start, end) if start else (None, None)
        subject = subjects.of_row(context.trace, row_named(context, name), *times)
    elif not subject and context.timeline.work and not context.timeline.menu:
        _explain_work(context, context.timeline.work)
        return
    elif not subject and context.timeline.subject:
        subject = _selected(context, context.timeline.range)
    if subject:
        context.extension(Explainer).explain(subject, width or None)
    else:
        explain_run(context)


def _selected(context: Context, times: tuple[int, int] | None) -> Subject:
    trace, hit = context.trace, context.timeline.subject
    if hit is None:
        raise TraceError("Select a span to explain.")
    if hit.request is not None:
        return subjects.of_request(trace, hit.request)
    if times and hit.row in trace.rows_of(Role.ACTOR):
        return subjects.of_row(trace, hit.row, *times)
    if hit.span is not None:
        return subjects.of_span(trace, hit.span)
    return subjects.of_row(trace, hit.row, *hit.extent(trace))


@commands.add("explain run")
def explain_run(context: Context) -> None:
    """Show what bounds the requests' latency, or the run's wall time."""
    trace = context.trace
    context.extension(Explainer).explain_many("explain run", lambda: _overviews().explain_whole_run(trace))


@commands.add("explain percentile P [NAME]")
def explain_percentile(context: Context, number: str, name: str | None = None) -> None:
    """Explain the tasks or requests at or above a percentile, against the typical ones."""
    if not re.fullmatch(r"\d+(\.\d+)?", number):
        raise TraceError(f"{number!r} is not a percentile. Write one such as 99 or 99.9.")
    trace = context.trace
    context.extension(Explainer).explain_many(
        f"explain percentile {number} {name or ''}".rstrip(),
        lambda: _overviews().explain_percentile(trace, _overviews().instances_for(trace, name), float(number)),
    )


@commands.add("explain between task|region|request SHORTEST LONGEST NAME")
def explain_between(context: Context, annotation: str, shortest: str, longest: str, name: str) -> None:
    """Explain those of a name that last at least the one time and less than the other, against the typical ones."""
    check_choice("kind", annotation, get_args(Annotation))
    _explain_work(context, Focus(cast(Annotation, annotation), name, *time_range(shortest, longest)))


def _explain_work(context: Context, work: Focus) -> None:
    trace, scope = context.trace, context.timeline.scope
    command = "" if work.chosen else f"explain between {work.by} {work.shortest} {work.longest} {work.name}"
    context.extension(Explainer).explain_many(command, lambda: _overviews().explain_selected(trace, scope, work))


def _overviews() -> ModuleType:
    """Imported by the job that first needs it."""
    return import_module("glviewer.core.analysis.explain.overview")


@commands.add("explain request ID")
def explain_request(context: Context, number: str) -> None:
    """Show why an inferred request took as long as it did."""
    if not number.isdecimal():
        raise TraceError(f"{number!r} is not a request's ID. For a name, use `explain slowest NAME`.")
    request = subjects.find_request(context.trace, int(number))
    context.extension(Explainer).explain(subjects.of_request(context.trace, request))


@commands.add("explain region ROW START END")
def explain_region(context: Context, name: str, start: str, end: str) -> None:
    """Explain the region that lasts exactly from one time to another."""
    regions, row, (since, until) = context.trace.regions, row_named(context, name), time_range(start, end)
    found = ((regions.row == row) & (regions.start == since) & (regions.end == until)).nonzero()[0]
    if not len(found):
        raise TraceError(f"{name} has no region from {start} to {end}.")
    context.extension(Explainer).explain(subjects.of_region(context.trace, int(found[0])))


@commands.add("explain span")
def explain_span(context: Context) -> None:
    """Explain the selected span or region, whatever range is selected."""
    context.extension(Explainer).explain(_selected(context, None))


@commands.add("explain task ID")
def explain_task(context: Context, number: str) -> None:
    """Show why a task took as long as it did."""
    if not number.isdecimal():
        raise TraceError(f"{number!r} is not a task's ID. For a name, use `explain slowest NAME`.")
    context.extension(Explainer).explain(
        subjects.of_task(context.trace, subjects.find_task(context.trace, int(number)))
    )


@commands.add("explain span-id ID")
def explain_span_id(context: Context, span_id: str) -> None:
    """Explain the task that logged an ID, such as that of a span in a distributed trace."""
    context.extension(Explainer).explain(required_holder(context.trace, span_id).subject)


@commands.add("explain slowest NAME")
def explain_slowest(context: Context, name: str) -> None:
    """Explain the slowest task, region or request of a name, and contrast the slow ones with the median."""
    context.extension(Explainer).explain(subjects.instances_named(context.trace, name).subject(context.trace, -1))


@commands.add("explain off")
def explain_off(context: Context) -> None:
    """Remove the critical path and show all rows again."""
    context.extension(Explainer).dismiss()


commands.action("Explain why it was slow", "explain", "Analyze", 10, "Y")
commands.action("Explain the whole run", "explain run", "Analyze", 10)
commands.action("Explain the slowest 1%", "explain percentile 99", "Analyze", 10, needs=has_work)
commands.action("Remove the critical path", "explain off", group=49)
