"""glviewer profile"""

import argparse
import sys
from pathlib import Path

from glviewer.core.analysis.options import BY, KINDS, Focus
from glviewer.core.analysis.profiles import flame
from glviewer.core.analysis.profiles.choice import asked_profile
from glviewer.core.analysis.profiles.stack_times import assumption, why_empty
from glviewer.core.base.files import atomic_write, refuse_overwriting
from glviewer.core.base.units import counted, format_duration
from glviewer.core.catalog import analyses
from glviewer.core.export import pprof
from glviewer.core.tables import export
from glviewer.viewer.cli.inputs import add_trace_argument, load_trace, print_warnings, scope_from

_FUNCTIONS_SHOWN = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trace_argument(parser)
    kinds = "; ".join(f"{name}: {kind.title}" for name, kind in KINDS.items())
    parser.add_argument("kind", metavar="|".join(KINDS), choices=KINDS, help=kinds)
    parser.add_argument("-o", "--output", metavar="OUT.pb.gz", help="without it, the top functions are printed")
    whose = parser.add_mutually_exclusive_group()
    whose.add_argument("--function", metavar="NAME", help="only the goroutines that start in this function")
    whose.add_argument("--row", metavar="ROW", help="only this goroutine, thread or task, such as g17 or task4")
    whose.add_argument("--region", metavar="NAME", help="only the time inside the regions with this name")
    whose.add_argument("--task", metavar="NAME", help="only the time of the tasks with this name")
    whose.add_argument("--handler", metavar="NAME", help="only the time inside the inferred requests with this name")
    whose.add_argument("--name", metavar="NAME", help="for critical: the tasks, regions or requests with this name")
    parser.add_argument("--percentile", metavar="P", type=float, help="for critical: only those at or above it")
    parser.add_argument("--where", metavar="EXPR", help="only what this filter lets through")
    parser.add_argument(
        "--all-waits",
        action="store_true",
        help="also count what go tool trace leaves out: waits before a goroutine first runs, and unfinished ones",
    )


def run(arguments: argparse.Namespace) -> None:
    if arguments.output:
        refuse_overwriting(arguments.file, arguments.output)
    trace = load_trace(arguments)
    scope = scope_from(arguments, trace, arguments.where)
    names = arguments.function, arguments.row, arguments.region, arguments.task, arguments.handler
    chosen = [Focus(by, name) for by, name in zip(BY, names, strict=True) if name is not None]
    focus = next(iter(chosen), None)
    found = asked_profile(
        trace, scope, arguments.kind, focus, arguments.all_waits, arguments.name, arguments.percentile
    )
    if not found.total:
        print_warnings([f"The profile is empty. {why_empty(trace, arguments.kind)}"])
    elif note := assumption(trace, found.kind):
        print_warnings([note])
    if arguments.output:
        with atomic_write(arguments.output) as file:
            file.write(pprof.encode(trace, found, scope.end - scope.start, [Path(arguments.file).parent]))
    elif found.total:
        kind = KINDS[found.kind]
        print(f"{kind.title}: {format_duration(found.total)} in {counted(int(found.count.sum()), kind.event)}\n")
        table = analyses.hot_function_table(trace, flame.named_stacks(trace, found))
        export.write_text(table.head(_FUNCTIONS_SHOWN), sys.stdout)
