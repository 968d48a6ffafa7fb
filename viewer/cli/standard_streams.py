"""Makes standard output and error behave alike on every system, also when they are closed."""

import errno
import io
import os
import sys
from typing import Any


class _Output(io.FileIO):
    """Raises `BrokenPipeError` once the reader has gone, and for anything else an error that names the cause."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno == errno.EPIPE or (error.errno == errno.EINVAL and sys.platform == "win32"):
                raise BrokenPipeError from error
            cause = "it is closed" if error.errno == errno.EBADF else error.strerror
            raise OSError(f"Cannot write to standard output: {cause}.") from error


def prepare_streams() -> None:
    # A closed stream's number must not go to the next file that is opened. Writing to this one fails.
    output = sys.stdout.fileno() if sys.stdout else os.open(os.devnull, os.O_RDONLY)
    if not sys.stderr:
        sys.stderr = io.TextIOWrapper(io.FileIO(os.devnull, "w"), errors="backslashreplace")
    if os.isatty(output) and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
        return
    encoding = sys.stdout.encoding if sys.stdout and sys.platform != "win32" else "utf-8"  # not a legacy code page
    is_unbuffered = getattr(sys.stdout, "write_through", False)
    buffer = io.BufferedWriter(_Output(output, "w", closefd=False))
    sys.stdout = io.TextIOWrapper(buffer, encoding, "backslashreplace", line_buffering=is_unbuffered)
