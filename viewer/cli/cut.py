"""glviewer cut"""

import argparse
import contextlib
import sys

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import atomic_write
from glviewer.core.formats.loading import format_of
from glviewer.core.formats.streams import HEAD_SIZE, errors_named, open_stream
from glviewer.viewer.cli.inputs import add_range_arguments, print_warnings, the_trace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="IN", help="a Go trace or eventlog, plain or compressed; - for standard input")
    parser.add_argument("output", metavar="OUT", help="written uncompressed, in the same format; - for standard output")
    add_range_arguments(parser, "keep")


def run(arguments: argparse.Namespace) -> None:
    if arguments.output == "-" and sys.stdout.isatty():
        raise TraceError("A trace is not for the terminal. Name a file, or pipe the output.")
    output = contextlib.nullcontext(sys.stdout.buffer) if arguments.output == "-" else atomic_write(arguments.output)
    place = the_trace(arguments)
    with output as out, errors_named(place), open_stream(place) as stream:
        if (cut := format_of(stream.peek()[:HEAD_SIZE]).cut) is None:
            raise TraceError("Only Go traces and GHC eventlogs can be cut. Cut the trace that this was made from.")
        warnings = cut(stream, out, arguments.start, arguments.end)
    print_warnings([*place.warnings, *stream.warnings, *warnings])
