"""The command line. Each subcommand is a module here with `add_arguments(parser)` and `run(arguments)`."""

import argparse
import contextlib
import gc
import glob
import itertools
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from glviewer.core.base.errors import TraceError
from glviewer.core.model.storage import budget
from glviewer.viewer.cli.examples import examples_of
from glviewer.viewer.cli.standard_streams import prepare_streams
from glviewer.viewer.platform.failures import describe_failure
from glviewer.viewer.session.settings import stored_limits

# Only the chosen subcommand's module is imported.
SUBCOMMANDS = {
    "record": "record a trace from a Go server",
    "live": "follow a trace in a window as it is written",
    "render": "draw the whole window to a PNG, with no display",
    "summary": "print a trace's headline figures",
    "list": "print or export a table",
    "profile": "write a profile that `go tool pprof` opens",
    "mmu": "print the minimum mutator utilization curve or its worst windows",
    "explain": "show what bounds the run, or why one request or task was slow",
    "findings": "print what looks wrong in a trace",
    "predict": "say what a change would save, by replaying the trace with it",
    "compare": "show what changed between two traces",
    "check": "fail a build on a latency limit, a regression or a finding",
    "report": "write one HTML page for an incident ticket",
    "sql": "query the tables of one trace or of many",
    "convert": "write a trace as .catz or .eventlog, for Perfetto, or into a Parquet dataset",
    "cut": "keep a time range of a trace",
    "merge": "join eventlogs, or Go traces of one process",
    "ctl": "send a command to a running viewer",
    "mcp": "answer a coding assistant's questions, by the Model Context Protocol on standard input and output",
    "compile": "build every kernel now, so that no later run waits for the compiler",
    "completion": "print the script that completes these commands in a shell",
}


def _without_credentials(message: str, argv: list[str]) -> str:
    """A message may repeat an address or a header that was given in the wrong place."""
    from glviewer.core.formats.streams import may_be_address

    for before, word in itertools.pairwise(["", *argv]):
        value = word.partition("=")[2] if word.startswith("--") else word.removeprefix("-H")
        is_header = before in ("-H", "--header") or word.startswith(("-H", "--header="))
        if (is_header and ":" in value) or (may_be_address(value) and ("@" in value or "?" in value)):
            for spelling in (value, repr(value)[1:-1], str(Path(value))):
                message = message.replace(spelling, "…")
    return message


class _Parser(argparse.ArgumentParser):
    def __init__(self, argv: list[str], **options: Any) -> None:
        super().__init__(**options)
        self._argv = argv

    def error(self, message: str) -> NoReturn:
        super().error(_without_credentials(message, self._argv))


def main(argv: list[str]) -> int:
    name = argv[0] if argv and argv[0] in SUBCOMMANDS else None
    if name:
        purpose = SUBCOMMANDS[name]
        parser = _Parser(
            argv,
            prog=f"glviewer {name}",
            description=f"{purpose[0].upper()}{purpose[1:]}.",
            epilog=examples_of(name),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
    else:
        listing = "\n".join(f"  {command:12}{purpose}" for command, purpose in SUBCOMMANDS.items())
        parser = _Parser(
            argv,
            prog="glviewer",
            description="Open Go execution traces and GHC eventlogs in a window.",
            epilog=f"subcommands (see glviewer SUBCOMMAND --help):\n{listing}\n\n{examples_of('view')}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
    module = import_module(f"{__name__}.{name or 'view'}")
    module.add_arguments(parser)
    arguments = parser.parse_args(argv[1:] if name else argv)
    budget.chosen_limits = stored_limits
    status = 0
    try:
        if name != "convert" and os.path.isfile(output := getattr(arguments, "output", None) or ""):
            from glviewer.core.formats.overwriting import refuse_losing_notes

            refuse_losing_notes(output, "Choose another name.")
        status = module.run(arguments) or 0
        sys.stdout.flush()
    except BrokenPipeError:
        pass  # The reader, such as `head`, has all it wants.
    except argparse.ArgumentError as error:
        parser.print_usage(sys.stderr)
        print(f"{parser.prog}: error: {_without_credentials(str(error), argv)}", file=sys.stderr)
        return 2
    except (TraceError, MemoryError, OSError) as error:
        print(f"glviewer: {_without_credentials(describe_failure(error), argv)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status


def with_wildcards_expanded(words: list[str]) -> list[str]:
    """The shells of Windows leave that to the program. A word that matches no file stays."""
    expanded = []
    for word in words:
        is_pattern = words[0] != "ctl" and ("*" in word or "?" in word) and any(sign in word for sign in "./\\")
        expanded += (is_pattern and sorted(glob.glob(word.replace("[", "[[]")))) or [word]
    return expanded


def run() -> None:
    """The `glviewer` program."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Nothing here needs BLAS, whose idle threads spin at import.
    gc.set_threshold(300_000)  # Imports make many objects and little garbage.
    prepare_streams()
    status = main(with_wildcards_expanded(sys.argv[1:]) if sys.platform == "win32" else sys.argv[1:])
    with contextlib.suppress(OSError):
        sys.stderr.flush()
    os._exit(status)  # Skips tearing down LLVM, and waiting for a cancelled job to finish compiling.
