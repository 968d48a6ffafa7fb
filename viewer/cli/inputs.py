"""What every subcommand that reads a trace shares."""

import argparse
import contextlib
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import refuse_overwriting
from glviewer.core.base.text import printable
from glviewer.core.base.units import parse_time
from glviewer.core.formats.loading import load, trace_at, traces_at
from glviewer.core.formats.streams import Place, errors_named

if TYPE_CHECKING:
    from glviewer.core.model.scope import Scope
    from glviewer.core.model.trace import Trace

Item = TypeVar("Item")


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


def add_request_argument(parser: argparse._ActionsContainer) -> None:
    purpose = "count each goroutine that starts in this function, or each turn of its receive loop, as a request"
    parser.add_argument("--request", metavar="FUNCTION", action="append", default=[], help=purpose)


def with_requests(arguments: argparse.Namespace, trace: "Trace") -> "Trace":
    if not arguments.request:
        return trace
    from glviewer.core.index.requests import treating_as_requests

    return treating_as_requests(trace, arguments.request)


def add_trace_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a trace, or a folder or archive with one; - for standard input")
    add_range_arguments(parser)
    add_request_argument(parser)


def print_warnings(texts: Iterable[str]) -> None:
    for text in texts:
        print(f"glviewer: warning: {printable(text)}", file=sys.stderr)


def show_status(line: str) -> None:
    """On a terminal, in place of the line before."""
    if sys.stderr.isatty():
        with contextlib.suppress(OSError):  # The terminal may have been closed.
            print(f"\r{printable(line)[:79]:<79}\r", end="", file=sys.stderr, flush=True)


def _guarded(arguments: argparse.Namespace, place: Place) -> Place:
    if output := getattr(arguments, "output", None):
        refuse_overwriting(place, output)
    return place


def the_trace(arguments: argparse.Namespace) -> Place:
    """The only one that FILE stands for."""
    return _guarded(arguments, trace_at(arguments.file))


def all_traces(arguments: argparse.Namespace, paths: Sequence[str]) -> list[Place]:
    """Those that the files, folders and archives stand for."""
    if list(paths).count("-") > 1:
        raise TraceError("Only one of the traces can come from standard input.")
    places = []
    for found in map(traces_at, paths):
        print_warnings(found.warnings)
        places += [_guarded(arguments, place) for place in found.places]
    return places


def counted_off(items: Iterable[Item], places: Sequence[Place]) -> Iterator[Item]:
    """Yields an item for each trace. While the next is awaited, a terminal shows how many are done."""
    try:
        show_status(f"0 of {len(places):,} traces")
        for done, item in enumerate(items, 1):
            show_status("")
            yield item
            show_status(f"{done:,} of {len(places):,} traces")
    finally:
        show_status("")


def loaded_in_turn(
    arguments: argparse.Namespace, paths: Sequence[str], places: Sequence[Place]
) -> Iterator[tuple[str, "Trace"]]:
    """With their names. One that fails is passed over with a warning, unless it is among the `paths` given."""
    failures = 0
    for place in places:
        try:
            yield place.name, load_one_of_many(arguments, place)
        except TraceError as error:
            failures += 1
            if place.name in paths or failures == len(places):
                raise
            print_warnings([str(error)])


def load_trace(arguments: argparse.Namespace, place: Place | None = None) -> "Trace":
    trace = load(place or the_trace(arguments), start=arguments.start, end=arguments.end)
    print_warnings(warning.text for warning in trace.warnings)
    return with_requests(arguments, trace)


def load_one_of_many(arguments: argparse.Namespace, path: str | Place) -> "Trace":
    """Its warnings say which file they are about."""
    trace = load(path, start=getattr(arguments, "start", None), end=getattr(arguments, "end", None))
    print_warnings(f"{os.fspath(path)}: {warning.text}" for warning in trace.warnings)
    with errors_named(path):
        return with_requests(arguments, trace)


def scope_from(arguments: argparse.Namespace, trace: "Trace", where: str | None = None) -> "Scope":
    """--from and --to load whole generations, so the exact range is applied here."""
    from glviewer.core.filters import scope_of

    return scope_of(trace, where or "").between(arguments.start, arguments.end)
