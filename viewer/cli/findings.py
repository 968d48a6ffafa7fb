"""glviewer findings"""

import argparse
import json
from collections.abc import Iterator

from glviewer.core.analysis.findings.finding import Finding
from glviewer.core.analysis.findings.ranking import finding_json, findings
from glviewer.core.analysis.findings.verdict import verdict_of
from glviewer.core.analysis.wording import source_line
from glviewer.core.base.text import printable
from glviewer.core.base.units import format_time
from glviewer.core.model.trace import Trace
from glviewer.viewer.cli.inputs import add_trace_argument, load_trace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trace_argument(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> None:
    trace = load_trace(arguments)
    found = findings(trace)
    if arguments.json:
        print(json.dumps([finding_json(trace, finding) for finding in found]))
        return
    texts = ("\n".join(map(printable, _describe(trace, rank, each))) for rank, each in enumerate(found, 1))
    verdict = verdict_of(trace, found)
    summary = [] if verdict.state == "problem" else [printable(f"{verdict.headline} {verdict.detail}")]
    print("\n\n".join([*summary, *texts]))


def _describe(trace: Trace, rank: int, finding: Finding) -> Iterator[str]:
    yield f"{rank}. {'' if finding.is_problem else 'Note: '}{finding.title}"
    yield from (f"   {sentence}" for sentence in (*finding.evidence, finding.advice, finding.caveat) if sentence)
    row, start = trace.row_name(trace.owner_of(finding.span)), trace.extent_of(finding.span)[0]
    line = source_line(finding.site)
    yield f"   See {row} at {format_time(start, 1000)}{f', and {line}' if line else ''}."
