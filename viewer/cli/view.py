"""glviewer [FILE...]"""

import argparse
import gc
from importlib import metadata
from pathlib import Path

from glviewer.viewer.cli.inputs import add_range_arguments, print_warnings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="*", help='a window for each; "-" is standard input')
    parser.add_argument("--demo", action="store_true", help="open the bundled trace")
    add_range_arguments(parser)
    parser.add_argument("--version", action="version", version=f"glviewer {_version()}")


def _version() -> str:
    try:
        return metadata.version("glviewer")
    except metadata.PackageNotFoundError:
        return "(not installed)"


def run(arguments: argparse.Namespace) -> None:
    from glviewer.viewer.platform.desktop import DesktopSurface, start_desktop
    from glviewer.viewer.session.document import demo_path
    from glviewer.viewer.session.settings import SettingsFile
    from glviewer.viewer.shell.app import App
    from glviewer.viewer.shell.main_loop import run_until_closed
    from glviewer.viewer.shell.remote import serving

    gc.freeze()  # What is imported stays, and full collections over it would stall frames.
    start_desktop()
    settings_file = SettingsFile()
    app = App(lambda: DesktopSurface(ui_scale=settings_file.settings.scale), settings_file)
    app.loads_in_parts = True
    if settings_file.problem:
        print_warnings([settings_file.problem])
    paths = [*map(Path, arguments.files), *([demo_path()] if arguments.demo else [])]
    for path in paths:
        app.open(path, None, arguments.start, arguments.end)
    if not paths:
        app.new_window()
    try:
        with serving(app):
            run_until_closed(app)
    finally:
        for window in app.windows:  # After Ctrl+C, features still get to keep the user's work.
            window.tell(window.extensions, lambda each: each.closed())
