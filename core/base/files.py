"""Output files are written whole or not at all."""

import contextlib
import os
import re
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from glviewer.core.base.errors import TraceError

_PARTIAL = re.compile(r"\.glviewer-[0-9a-f]{16}\.partial")
_GRACE_SECONDS = 60  # A writer holds no lock just after it creates its file, and just before it renames it.


@contextlib.contextmanager
def atomic_write(path: str | os.PathLike[str], check: Callable[[], None] | None = None) -> Iterator[BinaryIO]:
    """Yield a file that replaces `path` once the block ends without an error.

    `check` may still raise. No other writer with a check comes between it and the replacement.
    """
    target = Path(os.path.realpath(path))
    partial = target.parent / f".glviewer-{secrets.token_hex(8)}.partial"
    try:
        if Path(path).exists() and not Path(path).is_file():
            # A device or pipe, such as /dev/stdout, must be written to and never replaced.
            with open(path, "wb") as stream:
                yield stream
            return
        _remove_abandoned(target.parent)
        with open(partial, "xb") as file:
            with contextlib.suppress(OSError):  # Some file systems have no locks.
                _lock(file)
            with contextlib.suppress(OSError):  # The target may be new, or its file system have no modes.
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
            with contextlib.suppress(OSError):
                os.utime(partial)  # The grace must not have run out when the lock goes.
        with _turn_in(target.parent) if check else contextlib.nullcontext():
            if check:
                check()
            os.replace(partial, target)
    except OSError as error:
        raise TraceError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def write_behind(file: BinaryIO) -> None:
    """Has the disk begin on what is written so far, so that a large file's last sync does not wait for all of it."""
    with contextlib.suppress(OSError, AttributeError):  # It may be a pipe, or the system may lack the call.
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _lock(file: BinaryIO) -> None:
    """Until the file is closed or its process dies. Windows needs none, as it will not remove an open file."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, (fcntl.LOCK_EX if file.writable() else fcntl.LOCK_SH) | fcntl.LOCK_NB)


@contextlib.contextmanager
def _turn_in(folder: Path) -> Iterator[None]:
    """Goes ahead anyway where there are no locks, or if some other program keeps the folder's."""
    with contextlib.ExitStack() as held:
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                import msvcrt

                file = held.enter_context(open(Path(tempfile.gettempdir()) / "glviewer.lock", "wb"))
                msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)
                held.callback(msvcrt.locking, file.fileno(), msvcrt.LK_UNLCK, 1)
            else:
                import fcntl

                held.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
                for _ in range(500):
                    with contextlib.suppress(BlockingIOError):
                        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        break
                    time.sleep(0.01)
        yield


def _remove_abandoned(folder: Path) -> None:
    """Remove the partial files of writers that were killed."""
    try:
        names = os.listdir(folder)
    except OSError:
        return
    for partial in (folder / name for name in names if _PARTIAL.fullmatch(name)):
        with contextlib.suppress(OSError):
            if partial.is_file() and time.time() - partial.stat().st_mtime > _GRACE_SECONDS:
                with open(partial, "rb") as file:
                    _lock(file)
                partial.unlink()


def refuse_overwriting(source: str | os.PathLike[str], output: str | os.PathLike[str]) -> None:
    with contextlib.suppress(OSError):
        if os.path.samefile(archive_around(source) or source, output):
            raise TraceError(f"{output} is the trace being read. Choose another name for the output.")


def archive_around(path: str | os.PathLike[str]) -> Path | None:
    """The file that a path runs through as if it were a folder: `debug.zip` for `debug.zip/nodes/1/trace.out`."""
    return next(filter(os.path.isfile, Path(path).parents), None)
