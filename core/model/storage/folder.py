"""The folder of indexes: where it is, and what is removed from it.

An index is the files that share a key. Each of its parts is a file of columns, and a table of contents that is written
last and names that file. A process holds a shared lock on the columns that it writes or maps. So columns that are
neither named nor locked were left by a process that was killed.
"""

import contextlib
import json
import os
import re
import shutil
import sys
from collections import defaultdict
from pathlib import Path
from typing import IO

import platformdirs

_OURS = re.compile(r"([0-9a-f]{32})\.[a-z0-9]+\.(json|[0-9a-f]{16}\.columns)")  # The folder may hold the user's files.
_DISK_LEFT_FREE = 100 * 10**6


def index_folder() -> Path:
    cache = os.environ.get("GLVIEWER_CACHE") or platformdirs.user_cache_dir("glviewer")
    return Path(os.environ.get("GLVIEWER_INDEX") or Path(cache, "index")).expanduser().absolute()


def mark_in_use(file: IO[bytes]) -> None:
    """Until it and its mappings are closed. Windows needs no lock, as it will not remove an open file."""
    if sys.platform != "win32":
        import fcntl

        with contextlib.suppress(OSError):  # Some file systems have no locks.
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)


def _is_in_use(path: Path) -> bool:
    if sys.platform != "win32":
        import fcntl

        with contextlib.suppress(OSError), open(path, "rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
    return False


def _indexes() -> list[dict[Path, os.stat_result]]:
    """The files of each, starting with the one that was opened longest ago."""
    by_key: dict[str, dict[Path, os.stat_result]] = defaultdict(dict)
    with contextlib.suppress(OSError):
        for path in index_folder().iterdir():
            if found := _OURS.fullmatch(path.name):
                with contextlib.suppress(OSError):
                    by_key[found[1]] |= {path: path.stat()}
    return sorted(filter(None, by_key.values()), key=lambda files: max(each.st_mtime_ns for each in files.values()))


def indexed_bytes() -> int:
    return sum(status.st_size for files in _indexes() for status in files.values())


def free_bytes() -> int:
    free = shutil.disk_usage(index_folder()).free
    return free - min(_DISK_LEFT_FREE, free // 10)


def _remove(*paths: Path) -> None:
    if not any(map(_is_in_use, paths)):
        for path in paths:
            with contextlib.suppress(OSError):
                path.unlink()


def remove_abandoned() -> None:
    for files in _indexes():
        named = set()
        for path in (each for each in files if each.suffix == ".json"):
            with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
                named.add(json.loads(path.read_bytes())["contents"]["file"])
        for path in files:
            if path.suffix == ".columns" and path.name not in named:
                _remove(path)


def make_room(most: int, free: int = 0) -> None:
    """Remove the oldest indexes, except those in use, until the rest take at most `most` bytes and `free` are free."""
    remove_abandoned()
    indexes = _indexes()
    total = sum(status.st_size for files in indexes for status in files.values())
    for files in indexes:
        if total <= most and free_bytes() >= free:
            return
        _remove(*files)
        total -= sum(status.st_size for path, status in files.items() if not path.exists())


def clear() -> int:
    """Returns how many bytes remain, for the traces that are open."""
    make_room(0)
    return indexed_bytes()
