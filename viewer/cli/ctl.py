"""glviewer ctl"""

import argparse
import json
import os

from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import printable
from glviewer.viewer.platform.channel import known_instances, send

_ANSWER_SECONDS = 600.0
_LISTING_SECONDS = 5.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pid", type=int, help="which viewer; default: the last focused")
    parser.add_argument("--window", type=int, metavar="N", help="which of its windows; default: the last focused")
    parser.add_argument("command", metavar="COMMAND", help="`commands` lists them; `instances` lists the viewers")
    parser.add_argument("words", metavar="ARGUMENT", nargs=argparse.REMAINDER)


def run(arguments: argparse.Namespace) -> None:
    line = " ".join([arguments.command, *arguments.words])
    if line == "instances":
        replies = {pid: send(pid, {"command": "windows"}, _LISTING_SECONDS) for pid in known_instances()}
        print(json.dumps([{"pid": pid, "windows": reply.get("result")} for pid, reply in replies.items() if reply]))
        return
    request = {"command": line, "window": arguments.window, "cwd": os.getcwd()}
    for pid in known_instances() if arguments.pid is None else [arguments.pid]:
        if (reply := send(pid, request, _ANSWER_SECONDS)) is not None:
            if "error" in reply:
                raise TraceError(printable(reply["error"]))
            if reply["result"] is not None:
                print(json.dumps(reply["result"]))
            return
    raise TraceError("No viewer is running." if arguments.pid is None else f"No viewer has the PID {arguments.pid}.")
