"""What all windows of one process share."""

import time
from collections.abc import Callable
from pathlib import Path

from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.session.jobs import Jobs
from glviewer.viewer.session.settings import SettingsFile

FRAMES_TO_SETTLE = 3  # ImGui sizes a new popup or table over a few frames.


class Session:
    def __init__(self, settings_file: SettingsFile, jobs: Jobs | None = None) -> None:
        self.jobs, self.settings_file, self.commands = jobs or Jobs(), settings_file, CommandTable()
        self.linked = False  # Windows repeat each other's pans and zooms.
        self.linked_by_clock = False  # Those with a wall clock then show the same times of day.
        self.links_rows = False  # They scroll together too.
        self.animates = True
        self.clock: Callable[[], float] = time.perf_counter  # On Windows, `monotonic` may tick only every 15.6 ms.
        self.folder = Path()  # What a command's relative paths start from.
        self.scripted = False  # The running command came from `ctl`, so nobody is there to answer a question.
        self.redrawers: list[Callable[[int], None]] = []  # One for each window.

    def redraw(self, frames: int = FRAMES_TO_SETTLE) -> None:
        for redraw in self.redrawers:
            redraw(frames)

    def resolve(self, path: str) -> Path:
        """A command's path. It may be quoted, but has no escapes, as a backslash separates folders on Windows."""
        if len(path) > 1 and path[0] == path[-1] and path[0] in "'\"":
            path = path[1:-1]
        return Path(path).expanduser() if Path(path).parts[:1] == ("~",) else self.folder / path

    def resolve_output(self, path: str) -> Path:
        """The path of a picture, page or profile to write. It must not be a trace's."""
        from glviewer.core.formats.overwriting import refuse_replacing_trace

        refuse_replacing_trace(resolved := self.resolve(path))
        return resolved
