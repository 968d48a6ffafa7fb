"""What a loaded trace remembers of the .catz file that it came from."""

import contextlib
import json
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from glviewer.core.formats.catz.spec import WORK_MEMBER
from glviewer.core.model.trace import Trace


class Copy(NamedTuple):
    """A file that held the trace, already compressed, when it had this fingerprint."""

    path: Path
    fingerprint: bytes
    work_checksum: int = 0


def edition_at(path: Path) -> object:
    """Differs whenever what the file holds does, and is None if there is no file. For a .catz, it is a `Copy`."""
    import zipfile

    from glviewer.core.formats.catz.container import ZIP_ERRORS, fingerprint_of

    if not path.is_file():
        return None
    with contextlib.suppress(KeyError, *ZIP_ERRORS), zipfile.ZipFile(path) as archive:
        return Copy(path, fingerprint_of(archive), archive.getinfo(WORK_MEMBER).CRC)
    return path.stat().st_mtime_ns, path.stat().st_size


def work_of(trace: Trace) -> dict[str, Any]:
    """Empty unless the trace came from a .catz. Its values may be anything."""
    return json.loads(trace.saved_in.work) if trace.saved_in else {}


def copy_of(trace: Trace, path: Path) -> Copy | None:
    """For a trace loaded from `path`: None unless that was a .catz."""
    return Copy(path, trace.saved_in.fingerprint, zlib.crc32(trace.saved_in.work)) if trace.saved_in else None
