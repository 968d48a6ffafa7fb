"""glviewer mmu"""

import argparse
import sys

from glviewer.core.analysis.options import COSTS, Options
from glviewer.core.analysis.utilization import mutator
from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import parse_time
from glviewer.core.catalog import analyses
from glviewer.core.tables import export
from glviewer.viewer.cli.inputs import add_trace_argument, load_trace, scope_from


def _costs(text: str) -> frozenset[str]:
    costs = frozenset(text.split(","))
    if unknown := costs - COSTS.keys():
        raise argparse.ArgumentTypeError(f"{min(unknown)!r} is none of {', '.join(COSTS)}")
    return costs


def _window(text: str) -> int:
    try:
        window = parse_time(text)
    except TraceError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
    if window <= 0:
        raise argparse.ArgumentTypeError("A window must be longer than zero.")
    return window


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trace_argument(parser)
    parser.add_argument(
        "--include",
        metavar="LIST",
        type=_costs,
        default=Options().costs,
        help=f"what counts as the collector's, of {','.join(COSTS)}; by default all but sweep",
    )
    parser.add_argument("--per-processor", action="store_true", help="judge each processor alone")
    parser.add_argument("--like-go", action="store_true", help="miscount background workers as go tool trace does")
    parser.add_argument("--worst", metavar="WINDOW", type=_window, help="list the worst windows of this length instead")
    parser.add_argument("--format", choices=export.TEXT_WRITERS, default="table")


def run(arguments: argparse.Namespace) -> None:
    trace = load_trace(arguments)
    options = Options(arguments.include, arguments.per_processor, arguments.like_go)
    series = mutator.utilization(trace, scope_from(arguments, trace), options)
    if not series:
        raise TraceError("There is no processor in this part of the trace, so it has no mutator utilization.")
    if arguments.worst:
        table = analyses.window_table(series, arguments.worst)
    else:
        table = analyses.curve_table(mutator.curve(series, mutator.default_windows(series), percentiles=True))
    export.TEXT_WRITERS[arguments.format](table, sys.stdout)
