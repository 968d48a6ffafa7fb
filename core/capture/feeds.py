"""Where a followed trace's bytes come from. A feed runs on its own thread until it ends or is told to stop."""

import os
import re
import stat
import sys
import threading
from pathlib import Path
from typing import BinaryIO, Protocol

from glviewer.core.base.errors import TraceError
from glviewer.core.capture.server import MAX_SECONDS, Server
from glviewer.core.formats.loading import FORMATS
from glviewer.core.formats.streams import HEAD_SIZE

_READ_SIZE = 1 << 20
_POLL_SECONDS = 0.05
_RETRY_SECONDS = 0.5
_TAIL_SIZE = 256
_HOLE = bytes(16)  # A program that does not append goes on at its old position in an emptied file, after zeros.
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

    seconds = float(MAX_SECONDS)
    shorter = list(_SHORTER_RECORDINGS)
    streams = False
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
    """A file that is emptied or replaced either begins another trace, or was rotated and goes on with the same one."""
    reached = None
    while not receiver.stopped.is_set():
        with open(path, "rb", buffering=0) as file:
            position = 0 if reached is None else _after_the_change(path, file, reached, receiver)
            tail = b""
            while position is not None and not receiver.stopped.is_set():
                is_replaced = _is_replaced(path, file.fileno())  # Asked first, so that its last bytes are not missed.
                file.seek(position - len(tail))
                data = file.read(_READ_SIZE)
                if not data.startswith(tail) or (data == tail and is_replaced):
                    break
                if data == tail:
                    receiver.stopped.wait(_POLL_SECONDS)
                    continue
                receiver.receive(data[len(tail) :])
                position += len(data) - len(tail)
                tail = data[-_TAIL_SIZE:]
            reached = position or 0


def _after_the_change(path: Path, file: BinaryIO, reached: int, receiver: Receiver) -> int | None:
    """Waits for its first bytes, and returns where they are. None if it is replaced again first."""
    position = 0
    while not (receiver.stopped.is_set() or _is_replaced(path, file.fileno())):
        file.seek(position := min(position, os.fstat(file.fileno()).st_size))
        data = file.read(_READ_SIZE)
        if data.startswith(_HOLE) or (position and data.startswith(b"\0")):
            position += len(data) - len(data.lstrip(b"\0"))
        elif len(data) < len(_HOLE):
            receiver.stopped.wait(_POLL_SECONDS)
        else:
            if any(re.match(each.magic, data[:HEAD_SIZE]) for each in FORMATS.values()):
                receiver.interrupt("The file was begun again.")
            return reached if 0 < position - reached < len(_HOLE) else position  # The trace has zeros too.
    return None


def _is_replaced(path: Path, descriptor: int) -> bool:
    try:
        # Until the new file has anything, its program may still be writing to the old one.
        return not os.path.samestat(status := path.stat(), os.fstat(descriptor)) and status.st_size > 0
    except OSError:
        return False  # It was removed, and may come back.
