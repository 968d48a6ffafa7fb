"""glviewer [FILE|URL...]"""

import argparse
import contextlib
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from glviewer.core.capture.server import is_address
from glviewer.viewer.cli.inputs import add_range_arguments, add_request_argument, print_warnings
from glviewer.viewer.cli.servers import add_server_arguments, seconds_from, server_from

if TYPE_CHECKING:
    from glviewer.viewer.shell.app import App


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        metavar="FILE|URL",
        nargs="*",
        help='a window for each; a Go server is recorded, and "-" is standard input',
    )
    parser.add_argument("--demo", action="store_true", help="open the bundled trace")
    add_range_arguments(parser)
    add_request_argument(parser)
    add_server_arguments(parser)
    parser.add_argument("--version", action="version", version=f"glviewer {_version()}")


def _version() -> str:
    try:
        return metadata.version("glviewer")
    except metadata.PackageNotFoundError:
        return "(not installed)"


def run(arguments: argparse.Namespace) -> None:
    from glviewer.viewer.session.document import demo_path

    origins = [server_from(each, arguments) if is_address(each) else Path(each) for each in arguments.files]
    with desktop_app() as app:
        app.request_functions = arguments.request
        for origin in [*origins, *([demo_path()] if arguments.demo else [])]:
            if isinstance(origin, Path):
                app.open(origin, None, arguments.start, arguments.end)
            else:
                app.record(origin, seconds_from(origin, arguments))
        if not app.windows:
            app.new_window()


@contextlib.contextmanager
def desktop_app() -> "Iterator[App]":
    """The block opens the windows. It ends once they are closed."""
    from glviewer.viewer.platform.desktop import DesktopSurface, start_desktop
    from glviewer.viewer.session.settings import SettingsFile
    from glviewer.viewer.shell.app import App
    from glviewer.viewer.shell.main_loop import run_until_closed
    from glviewer.viewer.shell.remote import serving

    start_desktop()
    settings_file = SettingsFile()
    app = App(lambda: DesktopSurface(ui_scale=settings_file.settings.scale), settings_file)
    app.loads_in_parts = True
    if settings_file.problem:
        print_warnings([settings_file.problem])
    yield app
    try:
        with serving(app):
            run_until_closed(app)
    finally:
        for window in app.windows:  # After Ctrl+C, features still get to keep the user's work.
            window.tell(window.extensions, lambda each: each.closed())
