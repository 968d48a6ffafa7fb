"""glviewer convert"""

import argparse
import io
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import atomic_write, refuse_overwriting
from glviewer.core.base.text import printable
from glviewer.core.formats.loading import format_of, load
from glviewer.core.formats.overwriting import refuse_losing_notes
from glviewer.core.formats.streams import HEAD_SIZE, Place, errors_named, open_stream
from glviewer.viewer.cli.inputs import (
    add_range_arguments,
    add_request_argument,
    all_traces,
    load_trace,
    loaded_in_turn,
    print_warnings,
    scope_from,
    the_trace,
)

_ENDINGS = ".catz or .eventlog, .pftrace for Perfetto, or .parquet for a dataset's folder"
_NO_EVENTLOG = "Only a GHC eventlog, or a .catz file made from one, can be written as .eventlog. Try .catz."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="IN", help="a trace, a folder or an archive; - for standard input")
    parser.add_argument("output", metavar="OUT", help=f"what to write; its name ends in {_ENDINGS}")
    parser.add_argument("--name", help="in a .parquet dataset, the value of the column `trace`; by default IN")
    parser.add_argument("--force", action="store_true", help="replace a .catz file even if its notes are lost")
    add_range_arguments(parser, "except for .eventlog, keep")
    add_request_argument(parser)


def run(arguments: argparse.Namespace) -> int | None:
    writers: dict[str, Callable[[argparse.Namespace], int | None]] = {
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
    return write(arguments)


def _write_catz(arguments: argparse.Namespace) -> None:
    from glviewer.core.formats.catz.notes import NOTES_KEY
    from glviewer.core.formats.catz.origin import copy_of, work_of
    from glviewer.core.formats.catz.writer import save

    trace = load_trace(arguments, place := the_trace(arguments))
    work = work_of(trace)

    def check() -> None:
        if not arguments.force:
            kept = notes if isinstance(notes := work.get(NOTES_KEY), list) else ()
            refuse_losing_notes(arguments.output, "Choose another name, or replace it with --force.", kept)

    check()
    save(arguments.output, trace, work, copy_of(trace, Path(place)), check=check)


def _write_perfetto(arguments: argparse.Namespace) -> None:
    from glviewer.core.export.perfetto.writer import write_perfetto

    trace = load_trace(arguments)
    with atomic_write(arguments.output) as out:
        write_perfetto(trace, scope_from(arguments, trace), out)


def _add_to_dataset(arguments: argparse.Namespace) -> int:
    from glviewer.core.export.dataset import add_to_dataset
    from glviewer.core.model.identity import identity_of
    from glviewer.core.tables.parquet import require_pyarrow

    require_pyarrow()
    places, added, status = all_traces(arguments, [arguments.file]), set(), 0
    for wanted, trace in loaded_in_turn(arguments, [arguments.file], places):
        if arguments.name and len(places) > 1:
            wanted = f"{arguments.name}/{Path(wanted).relative_to(arguments.file).as_posix()}"
        elif arguments.name:
            wanted = arguments.name
        is_twin = identity_of(trace) in added  # It must not replace the one before it.
        added.add(identity_of(trace))
        try:
            name = add_to_dataset(trace, wanted, Path(arguments.output), bool(arguments.name) or is_twin)
            if name != wanted:
                print_warnings([f"The dataset has another trace called {wanted}, so this one is {name}."])
        except TraceError as error:
            if len(places) == 1:
                raise
            print_warnings([f"{wanted} was not added: {error}"])
            status = 1
        del trace  # before the next is loaded
    return status


def _write_eventlog(arguments: argparse.Namespace) -> None:
    from glviewer.core.formats.ghc.convert import convert

    if arguments.start is not None or arguments.end is not None:
        raise TraceError("To write a part of an eventlog, use `glviewer cut`.")
    place = the_trace(arguments)
    with atomic_write(arguments.output) as out:
        with errors_named(place), open_stream(place) as stream:
            name = format_of(stream.peek()[:HEAD_SIZE]).name
            if name == "ghc":
                warnings = convert(stream, out)
                print_warnings([*stream.warnings, *warnings])
                return
            if name != "catz":
                raise TraceError(_NO_EVENTLOG)
            if not place.size:
                raise TraceError("To take the eventlog out of a .catz, name the file instead of piping it.")
        log = _eventlog_in(place)
        with errors_named(place):
            print_warnings(convert(log, out))


def _eventlog_in(place: Place) -> BinaryIO:
    log = load(place).eventlog
    if log is None:
        raise TraceError(f"{printable(place.name)}: {_NO_EVENTLOG}")
    return io.BufferedReader(io.BytesIO(log.tobytes()))
