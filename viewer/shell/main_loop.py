"""The loop that sleeps between the desktop's events."""

import signal
import socket
import threading

from glviewer.viewer.platform.gui import glfw
from glviewer.viewer.platform.signals import ending_signals
from glviewer.viewer.session.jobs import Jobs
from glviewer.viewer.shell.app import App

_PROGRESS_SECONDS = 0.1


def _quit_on_signals(jobs: Jobs) -> None:
    """Raise KeyboardInterrupt between frames.

    Python's own handler would not end `wait_events`, and what it raised inside one of glfw's callbacks would be lost.
    """
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.fileno())
    for number in ending_signals():
        # A second signal does not wait, in case a frame is stuck.
        signal.signal(number, lambda number, _: signal.signal(number, signal.default_int_handler))

    def interrupt() -> None:
        raise KeyboardInterrupt

    def relay() -> None:
        with receiver, sender:
            while receiver.recv(1):
                jobs.post(interrupt)

    threading.Thread(target=relay, daemon=True).start()


def run_until_closed(app: App) -> None:
    app.jobs.wake = glfw.post_empty_event
    _quit_on_signals(app.jobs)
    while True:
        app.step()
        if not app.windows:
            return
        if any(window.is_changing for window in app.windows):
            glfw.poll_events()
            continue
        if any(job.title and not job.cancelled for job in app.jobs.running):
            glfw.wait_events_timeout(_PROGRESS_SECONDS)
            app.session.redraw(1)
        else:
            glfw.wait_events()
