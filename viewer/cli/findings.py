"""glviewer findings"""

import argparse
import json
from collections.abc import Iterator
from functools import partial

from glviewer.core.analysis.findings.finding import Finding
from glviewer.core.analysis.findings.ranking import finding_json, findings
from glviewer.core.analysis.findings.verdict import verdict_of
from glviewer.core.analysis.wording import source_line
from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import Progress
from glviewer.core.base.text import printable
from glviewer.core.base.units import format_time
from glviewer.core.formats.streams import Place
from glviewer.core.model.trace import Trace
from glviewer.viewer.cli.inputs import (
    add_range_arguments,
    add_request_argument,
    all_traces,
    counted_off,
    load_trace,
    print_warnings,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    purpose = "traces, folders or archives; - for standard input. Several traces are ranked, the worst first"
    parser.add_argument("files", metavar="FILE", nargs="+", help=purpose)
    add_range_arguments(parser)
    add_request_argument(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int | None:
    places = all_traces(arguments, arguments.files)
    if len(places) > 1:
        return _triage(arguments, places)
    trace = load_trace(arguments, places[0])
    found = findings(trace)
    if arguments.json:
        print(json.dumps([finding_json(trace, finding) for finding in found]))
        return None
    texts = ("\n".join(map(printable, describe_finding(trace, rank, each))) for rank, each in enumerate(found, 1))
    verdict = verdict_of(trace, found)
    summary = [] if verdict.state == "problem" else [printable(f"{verdict.headline} {verdict.detail}")]
    print("\n\n".join([*summary, *texts]))
    return None


def _triage(arguments: argparse.Namespace, places: list[Place]) -> int:
    from glviewer.core.analysis.triage.fleet import fleet_json, fleet_of
    from glviewer.core.analysis.triage.judgement import judge
    from glviewer.core.analysis.triage.listing import describe_fleet
    from glviewer.core.analysis.triage.sweep import sweep

    work = partial(judge, request_functions=arguments.request)
    judged, status = {}, 0
    for place, judgement, error in counted_off(sweep(places, work, Progress(), arguments.start, arguments.end), places):
        if judgement:
            judged[place.name] = judgement
            print_warnings(f"{place.name}: {text}" for text in judgement.warnings)
        else:
            print_warnings([error])
            status |= place.name in arguments.files
    if not judged:
        raise TraceError(f"None of the {len(places):,} traces could be read.")
    fleet = fleet_of(judged)
    print(json.dumps(fleet_json(fleet)) if arguments.json else "\n".join(map(printable, describe_fleet(fleet))))
    return status


def describe_finding(trace: Trace, rank: int, finding: Finding) -> Iterator[str]:
    yield f"{rank}. {'' if finding.is_problem else 'Note: '}{finding.title}"
    yield from (f"   {sentence}" for sentence in (*finding.evidence, finding.advice, finding.caveat) if sentence)
    if finding.saves and finding.saves.text:
        yield f"   Predicted. {finding.saves.text}"
    row, start = trace.row_name(trace.owner_of(finding.span)), trace.extent_of(finding.span)[0]
    line = source_line(finding.site)
    yield f"   See {row} at {format_time(start, 1000)}{f', and {line}' if line else ''}."
