"""glviewer explain"""

import argparse
import json
from collections.abc import Iterator

from glviewer.core.analysis.explain import subjects
from glviewer.core.analysis.explain.explanation import (
    Contrast,
    Explanation,
    contrast,
    contrast_json,
    explain,
    explanation_json,
)
from glviewer.core.analysis.whole_run import WholeRun, explain_whole_run, whole_run_json
from glviewer.core.analysis.wording import percent, source_line
from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import printable
from glviewer.core.base.units import counted, format_duration, format_time
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW
from glviewer.viewer.cli.inputs import add_trace_argument, load_trace

_CAUSES_SHOWN, _ROWS_SHOWN = 8, 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trace_argument(parser)
    subject = parser.add_mutually_exclusive_group()
    subject.add_argument("--task", metavar="ID", type=int, help="the task with this ID")
    subject.add_argument("--request-id", metavar="ID", type=int, help="the inferred request with this ID")
    subject.add_argument("--slowest", metavar="NAME", help="the slowest tasks, regions or requests of a name")
    subject.add_argument("--row", metavar="ROW", help="a goroutine or thread, such as g17, between --from and --to")
    parser.add_argument("--json", action="store_true", help="print JSON, with every segment of the path")


def run(arguments: argparse.Namespace) -> None:
    trace = load_trace(arguments)
    compared = None
    if arguments.slowest is not None:
        compared = contrast(trace, subjects.instances_named(trace, arguments.slowest))
        explanation = compared.slowest[0]
    elif arguments.row is not None:
        if (row := trace.find_row(arguments.row)) == NO_ROW:
            raise TraceError(f"This trace has no row {arguments.row!r}. Rows are named like g17 or t5.")
        explanation = explain(trace, subjects.of_row(trace, row, arguments.start, arguments.end))
    elif arguments.task is not None:
        explanation = explain(trace, subjects.of_task(trace, subjects.find_task(trace, arguments.task)))
    elif arguments.request_id is not None:
        explanation = explain(trace, subjects.of_request(trace, subjects.find_request(trace, arguments.request_id)))
    else:
        whole = explain_whole_run(trace)
        text = "\n".join(map(printable, _describe_whole(trace, whole)))
        print(json.dumps(whole_run_json(trace, whole)) if arguments.json else text)
        return
    if arguments.json:
        more = {"contrast": contrast_json(trace, compared)} if compared else {}
        print(json.dumps(explanation_json(trace, explanation) | more))
    else:
        print("\n".join(map(printable, _describe(trace, explanation, compared))))


def _describe_whole(trace: Trace, whole: WholeRun) -> Iterator[str]:
    yield from (whole.title, "")
    for part in whole.parts:
        yield f"{format_duration(part.share * whole.whole):>10} {percent(part.share):>5}  {part.text}"
        if line := source_line(part.site):
            yield f"{'':18}at {line}"
    yield from ("", "For example", "")
    yield from _describe(trace, whole.example, None)


def _describe(trace: Trace, explanation: Explanation, compared: Contrast | None) -> Iterator[str]:
    subject, causes = explanation.subject, explanation.causes
    yield f"{subject.title} took {format_duration(subject.duration)}, from {format_time(subject.start, 1000)}"
    yield ""
    for cause in causes[:_CAUSES_SHOWN]:
        yield f"{format_duration(cause.time):>10} {percent(cause.time, subject.duration):>5}  {cause.text}"
        if cause.call_sites:
            yield f"{'':18}{cause.call_sites}"
    if rest := causes[_CAUSES_SHOWN:]:
        time = sum(cause.time for cause in rest)
        yield f"{format_duration(time):>10} {percent(time, subject.duration):>5}  {counted(len(rest), 'smaller cause')}"
    if len(rows := explanation.rows) > 1:
        more = f" and {len(rows) - _ROWS_SHOWN:,} more" if len(rows) > _ROWS_SHOWN else ""
        yield from ("", f"The path runs through {', '.join(map(trace.row_name, rows[:_ROWS_SHOWN]))}{more}.")
    if compared and len(compared.instances.indices) > 1:
        yield from _describe_contrast(compared)
    if explanation.caveats:
        yield from ("", "What the trace cannot tell", *(f"  - {caveat}" for caveat in explanation.caveats))


def _describe_contrast(compared: Contrast) -> Iterator[str]:
    instances, count = compared.instances, len(compared.slowest)
    everything = counted(len(instances.indices), f"“{instances.title}” {instances.noun}")
    yield from ("", f"The slowest {count} of {everything} against {count} at the median, on average", "")
    yield f"{'slowest':>10}{'median':>10}"
    yield f"{format_duration(compared.slow_mean):>10}{format_duration(compared.typical_mean):>10}  in all"
    for each in compared.differences[:_CAUSES_SHOWN]:
        slow, typical = (format_duration(time) if time else "-" for time in (each.slow, each.typical))
        yield f"{slow:>10}{typical:>10}  {each.text}"
    yield ""
    for explanation in compared.slowest:
        cause = "".join(f": {format_duration(cause.time)} {cause.text}" for cause in explanation.causes[:1])
        yield f"{format_duration(explanation.subject.duration):>10}  {explanation.subject.title}{cause}"
