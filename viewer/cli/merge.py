"""glviewer merge"""

import argparse

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import atomic_write
from glviewer.core.base.text import printable
from glviewer.core.formats.loading import format_of
from glviewer.core.formats.source import Source
from glviewer.core.formats.streams import errors_named
from glviewer.viewer.cli.inputs import all_traces, print_warnings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "first", metavar="A", help="a Go trace, or an eventlog, which keeps its capability and thread numbers"
    )
    parser.add_argument("others", metavar="B", nargs="*", help="more traces of that process, or more eventlogs")
    parser.add_argument("-o", "--output", metavar="OUT", required=True, help="the file to write")
    parser.add_argument(
        "--align",
        choices=("clock", "start"),
        default="clock",
        help="eventlogs: by the wall clock (the default), or so that all start together",
    )


def run(arguments: argparse.Namespace) -> None:
    places = all_traces(arguments, [arguments.first, *arguments.others])
    if len(places) < 2:
        raise argparse.ArgumentError(None, "Name two traces or more, or a folder or an archive that holds them.")
    inputs = []
    for place in places:
        with errors_named(place):
            inputs.append((printable(place.name), Source(place, check_head=format_of)))
    kind = format_of(inputs[0][1].head)
    for name, source in inputs:
        if format_of(source.head).merge is None:
            raise TraceError(f"{name}: A .catz file cannot be merged. Merge the traces that it was made from.")
        if format_of(source.head) is not kind:
            raise TraceError(f"{inputs[0][0]} and {name} cannot be merged: one is a Go trace, the other an eventlog.")
    assert kind.merge
    with atomic_write(arguments.output) as out:
        warnings = kind.merge(inputs, out, arguments.align == "clock")
    print_warnings(warnings)
