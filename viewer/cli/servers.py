"""What the subcommands that talk to a Go server share."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from glviewer.core.base.errors import TraceError
from glviewer.core.capture.server import DEFAULT_SECONDS, Server, parse_seconds, server_at

if TYPE_CHECKING:
    from glviewer.core.analysis.check.rules import Rule


def seconds_argument(text: str) -> float:
    try:
        return parse_seconds(text)
    except TraceError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def trigger_argument(text: str) -> "Rule":
    from glviewer.core.analysis.check.watching import parse_trigger
    from glviewer.viewer.cli.check import rule_argument

    return rule_argument(text, parse_trigger)


def add_server_arguments(parser: argparse.ArgumentParser, with_seconds: bool = True) -> None:
    group = parser.add_argument_group("for a URL")
    if with_seconds:
        purpose = f"how long to record; {DEFAULT_SECONDS:g} by default"
        group.add_argument("--seconds", metavar="N", type=seconds_argument, help=purpose)
    purpose = 'send "Name: value" with each request, or @FILE for one on each line; may be repeated'
    group.add_argument("-H", "--header", action="append", default=[], help=purpose)
    group.add_argument("--ca-file", "--cacert", metavar="PEM", type=Path, help="also trust this certificate authority")


def server_from(address: str, arguments: argparse.Namespace) -> Server:
    return server_at(address, arguments.header, arguments.ca_file)


def seconds_from(server: Server, arguments: argparse.Namespace) -> float:
    return arguments.seconds or server.seconds or DEFAULT_SECONDS
