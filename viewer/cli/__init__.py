"""The command line. Each subcommand is a module here with `add_arguments(parser)` and `run(arguments)`."""

import argparse
import contextlib
import errno
import io
import os
import sys
from importlib import import_module

from glviewer.core.base.errors import TraceError
from glviewer.viewer.cli.examples import examples_of
from glviewer.viewer.platform.failures import describe_failure

# Only the chosen subcommand's module is imported.
SUBCOMMANDS = {
    "record": "record a trace from a Go server",
    "render": "draw the whole window to a PNG, with no display",
    "summary": "print a trace's headline figures",
    "list": "print or export a table",
    "profile": "write a profile that `go tool pprof` opens",
    "mmu": "print the minimum mutator utilization curve or its worst windows",
    "explain": "show why a task was slow",
    "findings": "print what looks wrong in a trace",
    "compare": "show what changed between two traces",
    "sql": "query the tables of one trace or of many",
    "convert": "write a trace as .catz or .eventlog, for Perfetto, or into a Parquet dataset",
    "cut": "keep a time range of a trace",
    "merge": "join eventlogs, or Go traces of one process",
    "ctl": "send a command to a running viewer",
    "compile": "build every kernel now, so that no later run waits for the compiler",
    "completion": "print the script that completes these commands in a shell",
}


def main(argv: list[str]) -> int:
    name = argv[0] if argv and argv[0] in SUBCOMMANDS else None
    if name:
        purpose = SUBCOMMANDS[name]
        parser = argparse.ArgumentParser(
            prog=f"glviewer {name}",
            description=f"{purpose[0].upper()}{purpose[1:]}.",
            epilog=examples_of(name),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
    else:
        listing = "\n".join(f"  {command:12}{purpose}" for command, purpose in SUBCOMMANDS.items())
        parser = argparse.ArgumentParser(
            prog="glviewer",
            description="Open Go execution traces and GHC eventlogs in a window.",
            epilog=f"subcommands (see glviewer SUBCOMMAND --help):\n{listing}\n\n{examples_of('view')}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
    module = import_module(f"{__name__}.{name or 'view'}")
    module.add_arguments(parser)
    arguments = parser.parse_args(argv[1:] if name else argv)
    try:
        module.run(arguments)
        sys.stdout.flush()
    except (TraceError, MemoryError, OSError) as error:
        if _is_closed_pipe(error):
            return 0  # The reader, such as `head`, has all it wants.
        print(f"glviewer: {describe_failure(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _is_closed_pipe(error: Exception) -> bool:
    on_windows = sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL
    return isinstance(error, BrokenPipeError) or (on_windows and not getattr(error, "filename", None))


def run() -> None:
    """The `glviewer` program."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Nothing here needs BLAS, whose idle threads spin at import.
    if isinstance(sys.stdout, io.TextIOWrapper):
        redirected_on_windows = sys.platform == "win32" and not sys.stdout.isatty()  # It would get a legacy code page.
        sys.stdout.reconfigure(encoding="utf-8" if redirected_on_windows else None, errors="backslashreplace")
    status = main(sys.argv[1:])
    with contextlib.suppress(OSError):
        sys.stderr.flush()
    os._exit(status)  # Skips tearing down LLVM, and waiting for a cancelled job to finish compiling.
