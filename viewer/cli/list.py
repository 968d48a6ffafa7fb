"""glviewer list"""

import argparse
import io
import sys

from glviewer.core.files import atomic_write, refuse_overwriting
from glviewer.core.tables import export, table
from glviewer.viewer.cli.inputs import add_trace_argument, load_trace

_WRITERS = {"table": export.write_text, "csv": export.write_csv, "json": export.write_json}


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a count")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trace_argument(parser)
    parser.add_argument("table", metavar="TABLE", help="goroutines, processors, threads, tasks, regions or logs")
    parser.add_argument("--sort", metavar="COLUMN", help="ascending; COLUMN:desc for descending")
    parser.add_argument("--limit", metavar="N", type=_count)
    parser.add_argument("--format", choices=_WRITERS, default="table")
    parser.add_argument("-o", "--output", metavar="OUT")


def run(arguments: argparse.Namespace) -> None:
    listed = table(load_trace(arguments), arguments.table)
    if arguments.sort:
        name, _, direction = arguments.sort.partition(":")
        listed = listed.sorted_by(name, direction == "desc")
    if arguments.limit is not None:
        listed = listed.head(arguments.limit)
    if not arguments.output:
        _WRITERS[arguments.format](listed, sys.stdout)
        return
    refuse_overwriting(arguments.file, arguments.output)
    with atomic_write(arguments.output) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        _WRITERS[arguments.format](listed, text)
        text.detach()
