"""glviewer live"""

import argparse
from pathlib import Path

from glviewer.core.capture.server import DEFAULT_KEEP, is_address
from glviewer.viewer.cli.servers import add_server_arguments, seconds_argument, server_from, trigger_argument
from glviewer.viewer.cli.view import desktop_app


def add_arguments(parser: argparse.ArgumentParser) -> None:
    purpose = "a Go server with net/http/pprof, a Go trace or eventlog that grows, or - for standard input"
    parser.add_argument("source", metavar="URL|FILE|-", help=purpose)
    purpose = f"how much of the past to hold; {DEFAULT_KEEP // 10**9}s by default"
    parser.add_argument("--keep", metavar="TIME", type=seconds_argument, default=DEFAULT_KEEP / 10**9, help=purpose)
    purpose = "pause when this rule of `check` breaks, such as 'p99(checkout) < 50ms'"
    parser.add_argument("--until", metavar="RULE", type=trigger_argument, help=purpose)
    add_server_arguments(parser, with_seconds=False)


def run(arguments: argparse.Namespace) -> None:
    origin = server_from(arguments.source, arguments) if is_address(arguments.source) else Path(arguments.source)
    with desktop_app() as app:
        app.follow(origin, round(arguments.keep * 10**9))
        if arguments.until:
            app.run_once_loaded(app.windows[-1], f"until {arguments.until.text}")
