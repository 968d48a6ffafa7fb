"""A private X server."""

import contextlib
import os
import subprocess


@contextlib.contextmanager
def virtual_display(size="1920x1080"):
    """Yields the value for DISPLAY."""
    read_end, write_end = os.pipe()
    command = ["Xvfb", "-displayfd", str(write_end), "-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset"]
    server = subprocess.Popen(command, pass_fds=[write_end], stderr=subprocess.DEVNULL)
    os.close(write_end)
    try:
        with os.fdopen(read_end) as announcement:
            yield ":" + announcement.readline().strip()
    finally:
        server.terminate()
        server.wait()
