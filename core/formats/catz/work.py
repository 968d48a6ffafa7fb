"""What a loaded trace remembers of the .catz file that it came from."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from glviewer.core.formats.catz import spec
from glviewer.core.model.trace import Trace


class Copy(NamedTuple):
    """A file that held the trace, already compressed, when it had this fingerprint."""

    path: Path
    fingerprint: bytes


def work_of(trace: Trace) -> dict[str, Any]:
    """Empty unless the trace came from a .catz. Its values may be anything."""
    return json.loads(trace.extras[spec.WORK_EXTRA].tobytes()) if spec.WORK_EXTRA in trace.extras else {}


def copy_of(trace: Trace, path: Path) -> Copy | None:
    """For a trace loaded from `path`: None unless that was a .catz."""
    found = trace.extras.get(spec.FINGERPRINT_EXTRA)
    return None if found is None else Copy(path, found.tobytes())
