"""glviewer explain"""

import argparse
import json
from collections.abc import Iterator

from glviewer.core.analysis.explain.contrast import Contrast
from glviewer.core.analysis.explain.explanation import Explanation
from glviewer.core.analysis.explain.overview import Overview
from glviewer.core.analysis.explain.questions import Answer, Question, answer, answer_json
from glviewer.core.analysis.wording import percent, source_line
from glviewer.core.base.progress import Progress
from glviewer.core.base.text import printable
from glviewer.core.base.units import counted, format_duration, format_time
from glviewer.core.formats.streams import Place
from glviewer.core.model.trace import Trace
from glviewer.viewer.cli.inputs import add_trace_argument, all_traces, counted_off, load_trace

_CAUSES_SHOWN = 8
_ROWS_SHOWN = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trace_argument(parser)
    subject = parser.add_mutually_exclusive_group()
    subject.add_argument("--task", metavar="ID", type=int, help="the task with this ID")
    subject.add_argument("--request-id", metavar="ID", type=int, help="the inferred request with this ID")
    purpose = "the task that logged this ID, in decimal, 0x form or as text; FILE may hold many traces"
    subject.add_argument("--span-id", metavar="ID", help=purpose)
    subject.add_argument("--slowest", metavar="NAME", help="the slowest tasks, regions or requests of a name")
    subject.add_argument("--row", metavar="ROW", help="a goroutine or thread, such as g17, between --from and --to")
    subject.add_argument("--name", metavar="NAME", help="all the tasks, regions or requests of a name")
    parser.add_argument(
        "--percentile", metavar="P", type=float, help="only those at or above this percentile, against the typical ones"
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with every segment of the path")


def run(arguments: argparse.Namespace) -> None:
    holder = None if arguments.span_id is None else _holder(arguments)
    trace = load_trace(arguments, holder)
    among_others = {"trace": holder.name} if holder and holder.name != arguments.file else {}
    subject = arguments.task, arguments.slowest, arguments.row, arguments.request_id, arguments.name
    found = answer(trace, Question(*subject, arguments.percentile, arguments.start, arguments.end, arguments.span_id))
    if arguments.json:
        print(json.dumps(answer_json(trace, found) | among_others))
    else:
        lines = [*(f"In {name}" for name in among_others.values()), *describe_answer(trace, found)]
        print("\n".join(map(printable, lines)))


def _holder(arguments: argparse.Namespace) -> Place:
    from glviewer.core.analysis.triage.locating import best_holder, looking_for

    if len(places := all_traces(arguments, [arguments.file])) == 1:
        return places[0]
    return best_holder(counted_off(looking_for(places, arguments.span_id, Progress()), places), arguments.span_id)


def describe_answer(trace: Trace, found: Answer) -> Iterator[str]:
    if isinstance(found, Overview):
        return _describe_overview(trace, found)
    return _describe(trace, found.slowest[0], found) if isinstance(found, Contrast) else _describe(trace, found, None)


def _describe_overview(trace: Trace, overview: Overview) -> Iterator[str]:
    yield overview.title
    if overview.unfinished:
        yield f"{overview.unfinished:,} had not finished, and count with their time so far."
    yield ""
    if overview.typical is not None:
        yield f"{'these':>10}{'':6}{'typical':>10}"
        yield f"{format_duration(overview.whole):>10}{'':6}{format_duration(overview.typical):>10}  in all"
    for part in overview.lines:
        typical = "" if overview.typical is None else f"{format_duration(part.typical) if part.typical else '-':>10}"
        figures = f"{format_duration(part.time):>10} {percent(part.share):>5}{typical}  "
        yield figures + part.text
        if line := source_line(part.site):
            yield f"{'':{len(figures)}}at {line}"
    yield from ("", "For example", "")
    yield from _describe(trace, overview.example, None)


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
