"""The files opened lately. Other viewers share the list, so it is read anew for each change."""

import contextlib
import functools
import json
from pathlib import Path

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import archive_around, atomic_write
from glviewer.viewer.platform.folders import state_folder

_MOST = 10


def _list_file() -> Path:
    return state_folder() / "recent.json"


def recent_files() -> list[Path]:
    """Newest first. Cheap enough for every frame of a menu."""
    try:
        status = _list_file().stat()
    except OSError:
        return []
    return _read(_list_file(), (status.st_ino, status.st_mtime_ns, status.st_size))


@functools.lru_cache(1)
def _read(path: Path, _version: object) -> list[Path]:
    try:
        names = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return []
    return [Path(name) for name in names[:_MOST] if isinstance(name, str)] if isinstance(names, list) else []


def set_recent_files(paths: list[Path]) -> None:
    with contextlib.suppress(OSError, TraceError):  # The list is a convenience, not worth an error.
        state_folder().mkdir(parents=True, exist_ok=True)
        with atomic_write(_list_file()) as file:
            file.write(json.dumps([str(path) for path in paths[:_MOST]], indent=1).encode())
    _read.cache_clear()


def remember_file(path: Path) -> None:
    if (path.is_file() or path.is_dir() or archive_around(path)) and recent_files()[:1] != [path]:
        set_recent_files([path, *(each for each in recent_files() if each != path)])


def folder_label(path: Path) -> str:
    with contextlib.suppress(ValueError, RuntimeError):
        return str("~" / path.parent.relative_to(Path.home()))
    return str(path.parent)
