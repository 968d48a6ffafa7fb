"""Shows a place in a trace: as a picture for the assistant, or in the user's own window."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import format_time, parse_time
from glviewer.viewer.cli.mcp.shelf import Loaded
from glviewer.viewer.platform.channel import known_instances, send
from glviewer.viewer.session.settings import SettingsFile

_PICTURE_SIZE = 1280, 720  # Models scale a larger one down, and its text with it.
_LISTING_SECONDS = 5.0
_ANSWER_SECONDS = 120.0


class View(NamedTuple):
    """It can name only commands that look, so that no call can save, export or change a setting."""

    finding: int | None
    task: int | None
    request_id: int | None
    span_id: str | None
    filter: str | None
    row: str | None
    start: str | None
    end: str | None

    def commands(self) -> Iterator[str]:
        if (self.start is None) != (self.end is None):
            raise TraceError("Give both start and end, or neither.")
        subjects = {"findings": self.finding, "explain task": self.task, "explain request": self.request_id}
        given = {"filter": self.filter, **subjects, "explain span-id": self.span_id, "goto": self.row or None}
        yield from (f"{command} {value}" for command, value in given.items() if value is not None)
        if self.start is not None and self.end is not None:
            yield f"view {parse_time(self.start)} {parse_time(self.end)}"


def picture_of(loaded: Loaded, view: View) -> tuple[bytes, str]:
    """A PNG, and what it shows."""
    from glviewer.viewer.render.offscreen import OffscreenSurface
    from glviewer.viewer.shell.app import App
    from glviewer.viewer.timeline.opening import document_of

    commands = list(view.commands())
    loaded.document = loaded.document or document_of(Path(loaded.place), loaded.trace)
    app = App(lambda: OffscreenSurface(_PICTURE_SIZE), SettingsFile(writable=False))
    app.session.animates = False
    window = app.new_window()
    try:
        window.show(loaded.document)
        app.settle()
        with tempfile.TemporaryDirectory(prefix="glviewer-picture-") as folder:
            for command in [*commands, f'screenshot "{(file := Path(folder, "picture.png"))}"']:
                window.error = None
                window.run(command)
                app.settle()
                if window.error:
                    raise TraceError(window.error)
            return file.read_bytes(), _described(window.run("state"))
    finally:
        window.close(force=True)
        app.step()


def show_in_window(path: Path, view: View) -> str:
    """In a window that has the trace, or else in a new one of the viewer that was focused last."""
    commands = list(view.commands())
    pid, window = _window_on(path)
    for command in commands:
        _ask(pid, window, command)
    return _described(_ask(pid, window, "state"))


def _window_on(path: Path) -> tuple[int, int]:
    replies = ((pid, send(pid, {"command": "windows"}, _LISTING_SECONDS)) for pid in known_instances())
    viewers = {pid: reply.get("result") or [] for pid, reply in replies if reply}
    for pid, windows in viewers.items():
        for window in windows:
            if window["file"] and os.path.realpath(window["file"]) == os.path.realpath(path):
                return pid, window["id"]
    if not viewers:
        raise TraceError(f"The user has no window open. Ask them to run `glviewer {path}`, or use picture.")
    _ask(pid := next(iter(viewers)), None, f'file open "{path}"')
    return pid, next(window["id"] for window in _ask(pid, None, "windows") if window["file"] == str(path))


def _ask(pid: int, window: int | None, command: str) -> Any:
    reply = send(pid, {"command": command, "window": window}, _ANSWER_SECONDS) or {"error": "The viewer has quit."}
    if "error" in reply:
        raise TraceError(reply["error"])
    return reply["result"]


def _described(state: dict[str, Any]) -> str:
    start, end = (format_time(round(state["view"][edge]), 1000) for edge in ("start_ns", "end_ns"))
    rows = ", ".join(row["id"] for row in state["rows"])
    return f"The timeline shows {start} to {end}{f', with the rows {rows}' if rows else ''}. All else is left out."
