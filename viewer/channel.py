"""How `glviewer ctl` finds and talks to a viewer: JSON over a socket or pipe that only its user can reach.

Each viewer keeps a file PID.address in a private folder, and touches it when it gets the focus. A message is a 4-byte
big-endian length and then UTF-8 JSON. Nothing is ever unpickled.
"""

import contextlib
import json
import os
import stat
import sys
import tempfile
from multiprocessing.connection import Client
from pathlib import Path
from typing import Any

from glviewer.core.errors import TraceError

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


def known_instances() -> list[int]:
    """Process IDs, the last focused first. Some may have died."""
    found = {}
    for marker in private_folder().glob("*.address"):
        with contextlib.suppress(OSError, ValueError):
            found[int(marker.stem)] = marker.stat().st_mtime_ns
    return sorted(found, key=found.__getitem__, reverse=True)


def forget(pid: int) -> None:
    for suffix in ("address", "socket"):
        (private_folder() / f"{pid}.{suffix}").unlink(missing_ok=True)


def send(pid: int, request: dict[str, Any], timeout: float) -> dict[str, Any] | None:
    """The viewer's reply, or None if it no longer runs."""
    try:
        connection = Client((private_folder() / f"{pid}.address").read_text("utf-8"))
    except (FileNotFoundError, ConnectionRefusedError, ValueError):
        forget(pid)
        return None
    with connection:
        try:
            connection.send_bytes(json.dumps(request).encode())
            if not connection.poll(timeout):
                raise TraceError(f"Viewer {pid} did not answer within {timeout:g} seconds.")
            return json.loads(connection.recv_bytes())
        except (EOFError, ConnectionError, ValueError) as error:
            raise TraceError(f"Viewer {pid} closed the connection without an answer.") from error
