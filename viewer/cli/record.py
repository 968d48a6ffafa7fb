"""glviewer record"""

import argparse
import sys

from glviewer.core.base.errors import TraceError
from glviewer.core.capture.recording import Recording
from glviewer.viewer.cli.inputs import add_request_argument, print_warnings, show_status
from glviewer.viewer.cli.servers import (
    add_server_arguments,
    seconds_argument,
    seconds_from,
    server_from,
    trigger_argument,
)
from glviewer.viewer.platform.signals import on_ending_signals


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="a server with net/http/pprof, or the address of its trace handler")
    parser.add_argument(
        "-o", "--output", metavar="OUT", required=True, help="the trace to write; - for standard output"
    )
    add_server_arguments(parser)
    group = parser.add_argument_group("to wait for a slow moment")
    purpose = "watch until this rule of `check` breaks, or for --seconds, and write the time around that moment"
    group.add_argument("--until", metavar="RULE", type=trigger_argument, help=purpose)
    purpose = "how much to judge at a time, and to write; 10s by default"
    group.add_argument("--keep", metavar="TIME", type=seconds_argument, help=purpose)
    add_request_argument(group)


def run(arguments: argparse.Namespace) -> None:
    server = server_from(arguments.url, arguments)
    if arguments.output == "-" and sys.stdout.isatty():
        raise TraceError("A trace is not for the terminal. Name a file, or pipe the output.")
    if arguments.until:
        from glviewer.viewer.cli.record_until import record_until

        record_until(server, arguments)
        return
    if arguments.keep or arguments.request:
        raise argparse.ArgumentError(None, "--keep and --request go with --until RULE")
    recording = Recording(server, seconds_from(server, arguments))

    def tick() -> None:
        show_status(f"Recording from {server.name}: {recording.describe()}. Ctrl+C ends it.")

    with on_ending_signals(lambda *_: recording.stop()):
        try:
            to_pipe = arguments.output == "-"
            warnings = recording.write(sys.stdout.buffer, tick) if to_pipe else recording.save(arguments.output, tick)
        finally:
            show_status("")
    print_warnings(warnings)
