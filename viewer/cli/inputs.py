"""What every subcommand that reads a trace shares."""

import argparse
import sys
from typing import TYPE_CHECKING

from glviewer.core.formats import load
from glviewer.core.text import printable

if TYPE_CHECKING:
    from glviewer.core.model.trace import Trace


def add_trace_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a trace")


def load_trace(arguments: argparse.Namespace) -> "Trace":
    trace = load(arguments.file)
    for warning in trace.warnings:
        print(f"glviewer: warning: {printable(warning.text)}", file=sys.stderr)
    return trace
