"""glviewer sql"""

import argparse
import signal
from typing import Any

from glviewer.core.base.files import atomic_write
from glviewer.core.sql.database import database
from glviewer.core.sql.results import tables_of, with_plain_numbers
from glviewer.core.tables.parquet import write_batches
from glviewer.viewer.cli.inputs import add_request_argument, all_traces, loaded_in_turn
from glviewer.viewer.cli.outputs import add_output_arguments, checked_format, write_as_text
from glviewer.viewer.platform.signals import on_ending_signals


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", metavar="QUERY", help="in DuckDB's SQL; try 'SHOW TABLES' or 'DESCRIBE spans'")
    parser.add_argument(
        "files", metavar="FILE", nargs="+", help="traces, folders or archives; the column `trace` tells them apart"
    )
    add_request_argument(parser)
    add_output_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    files = arguments.files
    format = checked_format(arguments, *files)

    def write(result: Any) -> None:
        if format == "parquet":
            with atomic_write(arguments.output) as file:
                write_batches(with_plain_numbers(result), file)
        else:
            parts = tables_of(result, nested=format == "json")
            write_as_text(format, arguments.output, next(parts), parts)

    with on_ending_signals(signal.default_int_handler), database(arguments.query) as tables:  # Its folder must go.
        places = all_traces(arguments, files)
        for name, trace in loaded_in_turn(arguments, files, places):
            (tables.add if len(places) > 1 else tables.attach)(trace, name)
            del trace  # before the next is loaded
        tables.run(write)
