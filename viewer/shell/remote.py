"""The viewer's end of remote control. Threads read requests; the main thread runs them, one at a time."""

import contextlib
import json
import os
import sys
import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import filterfalse
from multiprocessing.connection import Listener
from pathlib import Path
from typing import Any

from glviewer.core.base.errors import TraceError
from glviewer.viewer.platform.channel import MAX_MESSAGE_BYTES, address_file, forget, listen
from glviewer.viewer.platform.failures import describe_failure
from glviewer.viewer.shell.app import App
from glviewer.viewer.shell.window import Window

_REQUEST_SECONDS = 5.0
_LONGEST_WAIT_FOR_FRAMES = 2.0  # Beyond jobs. A user who keeps moving the mouse must not hold up a script.
_ONLY_LOOKING = ("state", "screenshot", "windows", "commands")
_RUN_WHILE_LOADING = ("quit", "cancel", "windows", "window close")
_ANSWERED_AT_ONCE = ("windows", "cancel")


@dataclass(eq=False)
class _Request:
    line: str
    window: int | None
    folder: str
    reply: dict[str, Any] = field(default_factory=dict)
    answered: threading.Event = field(default_factory=threading.Event)
    sent: threading.Event = field(default_factory=threading.Event)


def _parse(message: bytes) -> _Request:
    try:
        request = json.loads(message)
        line, window, folder = request["command"], request.get("window"), request.get("cwd", "")
    except (ValueError, TypeError, KeyError, RecursionError):
        line = window = folder = None
    if not (isinstance(line, str) and isinstance(folder, str) and isinstance(window, int | None)):
        raise TraceError('A request is JSON such as {"command": "state", "window": 1}.')
    return _Request(line.strip(), window, folder)


class _Server:
    def __init__(self, app: App) -> None:
        self._app = app
        self._queue: deque[_Request] = deque()
        self._running: tuple[_Request, Window, str | None] | None = None
        self._quiet_since, self._newest_before = 0.0, 0
        self._unsent: list[_Request] = []

    def accept_forever(self, listener: Listener) -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._converse, args=(listener.accept(),), daemon=True).start()

    def _converse(self, connection: Any) -> None:
        request = None
        with contextlib.suppress(OSError, EOFError), connection:
            if not connection.poll(_REQUEST_SECONDS):
                return
            try:
                request = queued = _parse(connection.recv_bytes(MAX_MESSAGE_BYTES))
                self._app.jobs.post(lambda: self._enqueue(queued))
                request.answered.wait()
                reply = request.reply
            except TraceError as error:
                reply = {"error": str(error)}
            connection.send_bytes(json.dumps(reply).encode())
        if request:
            request.sent.set()

    def _enqueue(self, request: _Request) -> None:
        self._unsent = [each for each in self._unsent if not each.sent.is_set()] + [request]
        if request.line in _RUN_WHILE_LOADING:
            self._queue.appendleft(request)
        else:
            self._queue.append(request)

    def advance(self) -> None:
        """After each step of the main loop: answer once the command has taken effect, then start the next."""
        app = self._app
        if app.jobs.awaited:
            self._quiet_since = app.session.clock()
        overdue = app.session.clock() - self._quiet_since > _LONGEST_WAIT_FOR_FRAMES
        if self._running:
            request, window, error_before = self._running
            at_once = request.line in _ANSWERED_AT_ONCE or not app.windows
            if not (app.is_settled or overdue or at_once):
                return
            if window.error not in (None, error_before):
                request.reply = {"error": window.error}
            for new in (each for each in app.windows if each.id > self._newest_before and not each.trace):
                if new.error not in (None, app.session.settings_file.problem):  # It was opened for a file that failed.
                    request.reply = {"error": new.error}
            request.answered.set()
            self._running = None
        while not self._running and (ready := next(filterfalse(self._lacks_trace, self._queue), None)):
            if not (ready.line in _RUN_WHILE_LOADING or app.is_settled or overdue):
                return
            self._queue.remove(ready)
            self._start(ready)

    def _window_for(self, request: _Request) -> Window | None:
        app = self._app
        return app.focused if request.window is None else {each.id: each for each in app.windows}.get(request.window)

    def _lacks_trace(self, request: _Request) -> bool:
        """What a script has written to a file must cover all of the trace."""
        window = self._window_for(request)
        if not (window and window.loading):
            return False
        with contextlib.suppress(TraceError):
            command = self._app.session.commands.find(request.line)[0]
            return command.name == "wait" or (command.needs_trace and "PATH" in command.usage)
        return False

    def _start(self, request: _Request) -> None:
        app = self._app
        try:
            window = self._window_for(request)
            if window is None:
                raise TraceError(f"There is no window {request.window}. The command `windows` lists them.")
            if request.line.partition(" ")[0] not in _ONLY_LOOKING and window.trace:
                window.error = None  # So that failing in the same way twice is reported twice.
            app.session.folder, app.session.scripted, error_before = Path(request.folder), True, window.error
            self._newest_before = max(each.id for each in app.windows)
            request.reply = {"result": window.run(request.line)}
            self._running, self._quiet_since = (request, window, error_before), app.session.clock()
        except Exception as error:
            request.reply = {"error": describe_failure(error)}
            request.answered.set()
        finally:
            app.session.folder, app.session.scripted = Path(), False

    def answer_the_rest(self) -> None:
        """Before the process ends, and with it the threads that send the answers."""
        for request in self._unsent:
            request.reply = request.reply or {"error": "The viewer has quit."}
            request.answered.set()
            request.sent.wait(1.0)


@contextlib.contextmanager
def serving(app: App) -> Iterator[None]:
    """Listen for the length of the block. If that is impossible, warn and carry on without."""
    pid, server = os.getpid(), _Server(app)
    try:
        listener, marker = listen(), address_file(pid)
    except (OSError, TraceError) as error:
        print(f"glviewer: warning: `glviewer ctl` cannot reach this viewer. {error}", file=sys.stderr)
        yield
        return

    def note_focus() -> None:
        with contextlib.suppress(OSError):
            os.utime(marker)

    app.on_focus = note_focus
    app.after_step.append(server.advance)
    threading.Thread(target=server.accept_forever, args=(listener,), daemon=True).start()
    try:
        yield
    finally:
        server.answer_the_rest()
        with contextlib.suppress(OSError, TraceError):
            listener.close()
            forget(pid)
