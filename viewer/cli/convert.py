"""glviewer convert"""

import argparse
import io
from pathlib import Path
from typing import BinaryIO

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import atomic_write, refuse_overwriting
from glviewer.core.base.text import printable
from glviewer.core.formats.loading import format_of, load
from glviewer.core.formats.overwriting import refuse_losing_notes
from glviewer.core.formats.streams import HEAD_SIZE, errors_named, open_stream
from glviewer.viewer.cli.inputs import add_range_arguments, add_request_argument, load_trace, print_warnings, scope_from

_ENDINGS = ".catz or .eventlog, .pftrace for Perfetto, or .parquet for a dataset's folder"
_NO_EVENTLOG = "Only a GHC eventlog, or a .catz file made from one, can be written as .eventlog. Try .catz."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="IN", help="a trace, plain or compressed; - for standard input")
    parser.add_argument("output", metavar="OUT", help=f"what to write; its name ends in {_ENDINGS}")
    parser.add_argument("--name", help="in a .parquet dataset, the value of the column `trace`; by default IN")
    parser.add_argument("--force", action="store_true", help="replace a .catz file even if its notes are lost")
    add_range_arguments(parser, "except for .eventlog, keep")
    add_request_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    writers = {
        ".catz": _write_catz,
        ".eventlog": _write_eventlog,
        ".pftrace": _write_perfetto,
        ".parquet": _add_to_dataset,
    }
    write = writers.get(Path(arguments.output).suffix.lower())
    if write is None:
        raise TraceError(f"Cannot tell what to write: the name {printable(arguments.output)} must end in {_ENDINGS}.")
    if arguments.name is not None and write is not _add_to_dataset:
        raise TraceError("--name is only for a dataset, whose name ends in .parquet.")
    refuse_overwriting(arguments.file, arguments.output)
    write(arguments)


def _write_catz(arguments: argparse.Namespace) -> None:
    from glviewer.core.formats.catz.notes import NOTES_KEY
    from glviewer.core.formats.catz.origin import copy_of, work_of
    from glviewer.core.formats.catz.writer import save

    trace = load_trace(arguments)
    work = work_of(trace)

    def check() -> None:
        if not arguments.force:
            kept = notes if isinstance(notes := work.get(NOTES_KEY), list) else ()
            refuse_losing_notes(arguments.output, "Choose another name, or replace it with --force.", kept)

    check()
    save(arguments.output, trace, work, copy_of(trace, Path(arguments.file)), check=check)


def _write_perfetto(arguments: argparse.Namespace) -> None:
    from glviewer.core.export.perfetto.writer import write_perfetto

    trace = load_trace(arguments)
    with atomic_write(arguments.output) as out:
        write_perfetto(trace, scope_from(arguments, trace), out)


def _add_to_dataset(arguments: argparse.Namespace) -> None:
    from glviewer.core.export.dataset import add_to_dataset
    from glviewer.core.tables.parquet import require_pyarrow

    require_pyarrow()
    wanted = arguments.name or arguments.file
    name = add_to_dataset(load_trace(arguments), wanted, Path(arguments.output), bool(arguments.name))
    if name != wanted:
        print_warnings([f"The dataset has another trace called {wanted}, so this one is {name}."])


def _write_eventlog(arguments: argparse.Namespace) -> None:
    from glviewer.core.formats.ghc.convert import convert

    if arguments.start is not None or arguments.end is not None:
        raise TraceError("To write a part of an eventlog, use `glviewer cut`.")
    with atomic_write(arguments.output) as out:
        with errors_named(arguments.file), open_stream(arguments.file) as stream:
            name = format_of(stream.peek()[:HEAD_SIZE]).name
            if name == "ghc":
                warnings = convert(stream, out)
                print_warnings([*stream.warnings, *warnings])
                return
            if name != "catz":
                raise TraceError(_NO_EVENTLOG)
            if not Path(arguments.file).is_file():
                raise TraceError("To take the eventlog out of a .catz, name the file instead of piping it.")
        log = _eventlog_in(arguments.file)
        with errors_named(arguments.file):
            print_warnings(convert(log, out))


def _eventlog_in(path: str) -> BinaryIO:
    log = load(path).eventlog
    if log is None:
        raise TraceError(f"{printable(path)}: {_NO_EVENTLOG}")
    return io.BufferedReader(io.BytesIO(log.tobytes()))
