"""What every subcommand that reads a trace shares."""

import argparse
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import printable
from glviewer.core.base.units import parse_time
from glviewer.core.formats.loading import load
from glviewer.core.formats.streams import errors_named

if TYPE_CHECKING:
    from glviewer.core.model.scope import Scope
    from glviewer.core.model.trace import Trace


class _RangeEdge(argparse.Action):
    def __call__(self, parser: object, arguments: argparse.Namespace, text: Any, option: str | None = None) -> None:
        try:
            time = parse_time(text)
        except TraceError as error:
            raise argparse.ArgumentError(self, str(error)) from error
        if time < 0:
            raise argparse.ArgumentError(self, "Times count from the trace's start and cannot be negative.")
        setattr(arguments, self.dest, time)
        if arguments.end is not None and arguments.end <= (arguments.start or 0):
            raise argparse.ArgumentError(self, "The range must end after it starts.")


def add_range_arguments(parser: argparse.ArgumentParser, verb: str = "load") -> None:
    """--from and --to, as `start` and `end`: nanoseconds or None."""
    for option, edge, example in (("from", "start", "1.5s"), ("to", "end", "2500ms")):
        purpose = f"{verb} only what is needed {'from' if edge == 'start' else 'up to'} this time, such as {example}"
        parser.add_argument(f"--{option}", dest=edge, metavar="TIME", action=_RangeEdge, help=purpose)


def add_request_argument(parser: argparse.ArgumentParser) -> None:
    purpose = "count each goroutine that starts in this function, or each turn of its receive loop, as a request"
    parser.add_argument("--request", metavar="FUNCTION", action="append", default=[], help=purpose)


def with_requests(arguments: argparse.Namespace, trace: "Trace") -> "Trace":
    if not arguments.request:
        return trace
    from glviewer.core.index.requests import treating_as_requests

    return treating_as_requests(trace, arguments.request)


def add_trace_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a trace, plain or compressed; - for standard input")
    add_range_arguments(parser)
    add_request_argument(parser)


def print_warnings(texts: Iterable[str]) -> None:
    for text in texts:
        print(f"glviewer: warning: {printable(text)}", file=sys.stderr)


def load_trace(arguments: argparse.Namespace) -> "Trace":
    trace = load(arguments.file, start=arguments.start, end=arguments.end)
    print_warnings(warning.text for warning in trace.warnings)
    return with_requests(arguments, trace)


def load_one_of_many(arguments: argparse.Namespace, path: str) -> "Trace":
    """Its warnings say which file they are about."""
    trace = load(path)
    print_warnings(f"{path}: {warning.text}" for warning in trace.warnings)
    with errors_named(path):
        return with_requests(arguments, trace)


def scope_from(arguments: argparse.Namespace, trace: "Trace", where: str | None = None) -> "Scope":
    """--from and --to load whole generations, so the exact range is applied here."""
    from glviewer.core.filters import scope_of

    return scope_of(trace, where or "").between(arguments.start, arguments.end)
