"""glviewer merge"""

import argparse

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import atomic_write, refuse_overwriting
from glviewer.core.formats.loading import FORMATS
from glviewer.viewer.cli.inputs import print_warnings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", metavar="A", help="an eventlog, which keeps its capability and thread numbers")
    parser.add_argument("others", metavar="B", nargs="+", help="more eventlogs, which are numbered after it")
    parser.add_argument("-o", "--output", metavar="OUT", required=True, help="the eventlog to write")
    parser.add_argument(
        "--align",
        choices=("clock", "start"),
        default="clock",
        help="by the wall clock (the default), or so that all logs start together",
    )


def run(arguments: argparse.Namespace) -> None:
    merge = FORMATS["ghc"].merge
    assert merge
    paths = [arguments.first, *arguments.others]
    if paths.count("-") > 1:
        raise TraceError("Only one of the logs can come from standard input.")
    for path in paths:
        refuse_overwriting(path, arguments.output)
    with atomic_write(arguments.output) as out:
        warnings = merge(paths, out, arguments.align == "clock")
    print_warnings(warnings)
