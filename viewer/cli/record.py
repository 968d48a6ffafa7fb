"""glviewer record"""

import argparse
import contextlib
import sys

from glviewer.core.base.errors import TraceError
from glviewer.core.capture.recording import Recording
from glviewer.viewer.cli.inputs import print_warnings
from glviewer.viewer.cli.servers import add_server_arguments, seconds_from, server_from
from glviewer.viewer.platform.signals import on_ending_signals


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="a server with net/http/pprof, or the address of its trace handler")
    parser.add_argument(
        "-o", "--output", metavar="OUT", required=True, help="the trace to write; - for standard output"
    )
    add_server_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    server = server_from(arguments.url, arguments)
    recording = Recording(server, seconds_from(server, arguments))
    if arguments.output == "-" and sys.stdout.isatty():
        raise TraceError("A trace is not for the terminal. Name a file, or pipe the output.")

    def show(line: str) -> None:
        if sys.stderr.isatty():
            with contextlib.suppress(OSError):  # The terminal may have been closed.
                print(f"\r{line:<79}\r", end="", file=sys.stderr, flush=True)

    def tick() -> None:
        show(f"Recording from {server.name}: {recording.describe()}. Ctrl+C ends it.")

    with on_ending_signals(lambda *_: recording.stop()):
        try:
            to_pipe = arguments.output == "-"
            warnings = recording.write(sys.stdout.buffer, tick) if to_pipe else recording.save(arguments.output, tick)
        finally:
            show("")
    print_warnings(warnings)
