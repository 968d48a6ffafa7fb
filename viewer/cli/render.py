"""glviewer render"""

import argparse
import json
import re
from pathlib import Path

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import refuse_overwriting
from glviewer.core.base.heap import give_back_freed_memory
from glviewer.viewer.cli.inputs import add_trace_argument, print_warnings
from glviewer.viewer.platform.failures import describe_failure
from glviewer.viewer.session.arguments import refuse_other_picture_formats
from glviewer.viewer.session.jobs import Jobs
from glviewer.viewer.session.settings import SettingsFile
from glviewer.viewer.shell.loading import Loading


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,5})[x×](\d{1,5})", text)
    if not match or min(int(match[1]), int(match[2])) < 200:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 1600x900, of at least 200x200")
    return int(match[1]), int(match[2])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trace_argument(parser)
    parser.add_argument("-o", "--output", metavar="OUT.png", required=True)
    parser.add_argument("--size", type=_size, default=(1600, 900), metavar="WxH", help="default: 1600x900")
    parser.add_argument("--do", action="append", default=[], metavar="COMMAND", help="run a command first; repeatable")


def run(arguments: argparse.Namespace) -> None:
    try:
        _render(arguments)
    except (TraceError, OSError):
        raise
    except Exception as error:  # Short of memory, the libraries that draw fail in ways of their own.
        raise TraceError(describe_failure(error)) from error


def _render(arguments: argparse.Namespace) -> None:
    refuse_overwriting(arguments.file, arguments.output)
    refuse_other_picture_formats(arguments.output)
    jobs = Jobs()
    loading = Loading(jobs, Path(arguments.file), arguments.start, arguments.end, False, arguments.request)
    loading.wait_until_reading()

    from PIL import Image

    from glviewer.viewer.render.offscreen import OffscreenSurface
    from glviewer.viewer.shell.app import App

    app = App(lambda: OffscreenSurface(arguments.size), SettingsFile(writable=False), jobs)
    app.session.animates, app.request_functions = False, arguments.request
    try:
        window = app.new_window()
        window.begin(loading)
        Image.preinit()  # Its codecs are imported while the trace is read, and not afterwards.
        app.settle()
        if not (window.trace or window.trace_list):
            raise TraceError(window.error)
        give_back_freed_memory()
        damages = window.trace.warnings if window.trace else ()
        print_warnings(filter(None, (window.error, *(damage.text for damage in damages))))
        for line in [*arguments.do, f'screenshot "{arguments.output}"']:
            window = app.focused or window
            if not (window.trace or window.trace_list) or window not in app.windows:
                raise TraceError("The commands left no trace to draw.")
            window.error = None
            if (result := window.run(line)) is not None:
                print(json.dumps(result))
            app.settle()
            if failure := next((each.error for each in (window, app.focused) if each and each.error), None):
                raise TraceError(failure)
    finally:
        loading.stop()
        for each in app.windows:
            each.close(force=True)
        app.step()
