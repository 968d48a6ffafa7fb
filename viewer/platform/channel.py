"""How `glviewer ctl` finds and talks to a viewer: JSON over a socket or pipe that only its user can reach.

Each viewer keeps a file PID.address in a private folder, and touches it when it gets the focus. A message is UTF-8
JSON; on a socket, a 4-byte big-endian length comes first. Nothing is ever unpickled.
"""

import contextlib
import json
import os
import secrets
import stat
import sys
import tempfile
from multiprocessing.connection import Client, Listener
from pathlib import Path
from typing import Any

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import atomic_write

MAX_MESSAGE_BYTES = 1 << 22


def private_folder() -> Path:
    if sys.platform == "win32":
        folder = Path(os.environ.get("GLVIEWER_HOME") or tempfile.gettempdir()) / "glviewer"  # Already the user's own.
        folder.mkdir(parents=True, exist_ok=True)
        return folder
    base = os.environ.get("GLVIEWER_HOME") or os.environ.get("XDG_RUNTIME_DIR") or tempfile.gettempdir()
    folder = Path(base) / f"glviewer-{os.getuid()}"
    folder.mkdir(0o700, parents=True, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise TraceError(f"Remote control is off: {folder} must be a folder that only you can open.")
    return folder


def address_file(pid: int) -> Path:
    return private_folder() / f"{pid}.address"


def listen() -> Listener:
    """Open this process's socket or pipe, and make its address known."""
    marker = address_file(os.getpid())
    forget(os.getpid())
    if sys.platform == "win32":
        listener = Listener(rf"\\.\pipe\glviewer-{secrets.token_hex(16)}")
    else:
        listener = Listener(str(marker.with_suffix(".socket")), backlog=16)
        marker.with_suffix(".socket").chmod(0o600)
    with atomic_write(marker) as file:
        file.write(os.fsencode(str(listener.address)))
    return listener


def known_instances() -> list[int]:
    """Process IDs, the last focused first. Some may have died."""
    found = {}
    for marker in private_folder().glob("*.address"):
        with contextlib.suppress(OSError, ValueError):
            found[int(marker.stem)] = marker.stat().st_mtime_ns
    return sorted(found, key=found.__getitem__, reverse=True)


def forget(pid: int) -> None:
    for suffix in (".address", ".socket"):
        address_file(pid).with_suffix(suffix).unlink(missing_ok=True)


def _connect(pid: int) -> Any:
    """None if the viewer no longer runs."""
    if not address_file(pid).exists():
        return None  # It may be starting, with a socket that must stay.
    try:
        return Client(os.fsdecode(address_file(pid).read_bytes()))
    except (FileNotFoundError, ConnectionRefusedError, ValueError):
        forget(pid)
        return None


def is_running(pid: int) -> bool:
    """Whether a viewer has this PID. The system could only tell that some program has."""
    with contextlib.suppress(OSError, TraceError):
        if connection := _connect(pid):
            connection.close()
            return True
    return False


def send(pid: int, request: dict[str, Any], timeout: float) -> dict[str, Any] | None:
    """The viewer's reply, or None if it no longer runs."""
    if not (connection := _connect(pid)):
        return None
    with connection:
        try:
            connection.send_bytes(json.dumps(request).encode())
            if not connection.poll(timeout):
                raise TraceError(f"Viewer {pid} did not answer within {timeout:g} seconds.")
            return json.loads(connection.recv_bytes())
        except (EOFError, ConnectionError, ValueError) as error:
            raise TraceError(f"Viewer {pid} closed the connection without an answer.") from error
