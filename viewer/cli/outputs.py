"""Where the subcommands that print a table put it."""

import argparse
import io
import sys
from collections.abc import Iterable
from pathlib import Path

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import atomic_write, refuse_overwriting
from glviewer.core.tables import export, parquet
from glviewer.core.tables.columns import Table

_FORMATS = (*export.TEXT_WRITERS, "parquet")


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=_FORMATS, help="by default OUT's extension, or else table")
    parser.add_argument("-o", "--output", metavar="OUT", help="a file to write in place of standard output")


def checked_format(arguments: argparse.Namespace, *inputs: str) -> str:
    """Refuses, before anything is loaded, an output that cannot be written."""
    extension = Path(arguments.output or "").suffix.lower()[1:]
    format = arguments.format or (extension if extension in _FORMATS else "table")
    for path in inputs if arguments.output else ():
        refuse_overwriting(path, arguments.output)
    if format == "parquet":
        parquet.require_pyarrow()
        if not arguments.output:
            raise TraceError("Parquet is not text. Name a file for it with -o.")
    return format


def write_as_text(format: str, output: str | None, table: Table, more: Iterable[Table] = ()) -> None:
    if not output:
        export.TEXT_WRITERS[format](table, sys.stdout, more)
        return
    with atomic_write(output) as file:
        text = io.TextIOWrapper(file, "utf-8", errors="backslashreplace", newline="")
        try:
            export.TEXT_WRITERS[format](table, text, more)
        finally:
            text.detach()
