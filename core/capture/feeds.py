"""Where a followed trace's bytes come from. A feed runs on its own thread until it ends or is told to stop."""

import os
import stat
import sys
import threading
from pathlib import Path
from typing import Protocol

from glviewer.core.base.errors import TraceError
from glviewer.core.capture.server import MAX_SECONDS, Server

_READ_SIZE = 1 << 20
_POLL_SECONDS = 0.05
_RETRY_SECONDS = 0.5
_TAIL_SIZE = 256
_SHORTER_RECORDINGS = (1800, 300, 110, 55, 25, 12, 8, 4, 2, 0.9)  # each just below a common WriteTimeout


class Receiver(Protocol):
    stopped: threading.Event

    @property
    def has_data(self) -> bool: ...

    def receive(self, data: bytes) -> None: ...

    def interrupt(self, cause: str) -> None:
        """The trace broke off. Any more bytes begin another."""

    def note(self, text: str) -> None: ...


def feed_from_server(server: Server, receiver: Receiver) -> None:
    """A server that has once given data is asked again for ever."""
    from glviewer.core.capture.refusals import TooLong

    seconds, shorter, streams = float(MAX_SECONDS), list(_SHORTER_RECORDINGS), False
    while not receiver.stopped.is_set():
        try:
            streams = streams or _take_unless_streaming(server, seconds, receiver)
            cause = _take_stream(server, seconds, receiver) if streams else ""
        except TraceError as error:
            if isinstance(error, TooLong) and shorter:
                seconds = shorter.pop(0)
                continue
            receiver.interrupt(cause := str(error))  # A generation that it completes counts as data.
            if not receiver.has_data:
                raise
        streams = streams and not cause  # Another program may answer next.
        receiver.interrupt(cause)
        receiver.stopped.wait(_RETRY_SECONDS if cause else _POLL_SECONDS)


def _take_unless_streaming(server: Server, most_seconds: float, receiver: Receiver) -> bool:
    """Takes a short stretch from a server that holds its answer back. Returns whether it streams instead."""
    from glviewer.core.capture import download

    seconds = min(most_seconds, download.PROBE_SECONDS)
    if not (stretch := download.probe(server, seconds, receiver.stopped.is_set)):
        return not receiver.stopped.is_set()
    data, warnings = stretch
    if data:
        advice = f"The server holds its answer back, so it is asked for {seconds:g} s at a time, with a gap between."
        for text in (advice, *warnings):
            receiver.note(text)
        receiver.receive(data)
    return False


def _take_stream(server: Server, seconds: float, receiver: Receiver) -> str:
    """Returns why it ended, unless that was expected."""
    from glviewer.core.capture.download import Download

    Download(server, seconds, receiver.receive, receiver.note).run_after_probe(receiver.stopped.is_set, patience=0)
    if seconds == MAX_SECONDS:
        return "The server ended the trace."
    receiver.note(f"The server's write timeout allows {seconds:g} s at a time, with a short gap between.")
    return ""


def feed_from_path(path: Path, receiver: Receiver) -> None:
    """A file is followed for ever, and a pipe or standard input ("-") to its end."""
    try:
        if str(path) == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise TraceError("Nothing is piped to standard input. Pipe a trace in, or name a file.")
            _read_pipe(sys.stdin.fileno(), receiver)
        elif stat.S_ISREG(path.stat().st_mode):
            while not receiver.stopped.is_set():
                _read_growing(path, receiver)
        else:
            with open(path, "rb", buffering=0) as pipe:
                _read_pipe(pipe.fileno(), receiver)
    except OSError as error:
        raise TraceError(f"{error.strerror or error}.") from error


def _read_pipe(descriptor: int, receiver: Receiver) -> None:
    while not receiver.stopped.is_set() and (data := os.read(descriptor, _READ_SIZE)):
        receiver.receive(data)


def _read_growing(path: Path, receiver: Receiver) -> None:
    """Until the file is replaced or written anew, which shows in that its last bytes are no longer where they were."""
    with open(path, "rb", buffering=0) as file:
        position, tail = 0, b""
        while not receiver.stopped.is_set():
            file.seek(position - len(tail))
            data = file.read(_READ_SIZE)
            if not data.startswith(tail) or (data == tail and _is_replaced(path, file.fileno())):
                receiver.interrupt("The file was begun again.")
                return
            if data == tail:
                receiver.stopped.wait(_POLL_SECONDS)
                continue
            receiver.receive(data[len(tail) :])
            position, tail = position + len(data) - len(tail), data[-_TAIL_SIZE:]


def _is_replaced(path: Path, descriptor: int) -> bool:
    try:
        return not os.path.samestat(path.stat(), os.fstat(descriptor))
    except OSError:
        return False  # It was removed, and may come back.
