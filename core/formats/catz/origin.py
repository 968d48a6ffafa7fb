"""What a loaded trace remembers of the .catz file that it came from."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from glviewer.core.model.trace import Trace


class Copy(NamedTuple):
    """A file that held the trace, already compressed, when it had this fingerprint."""

    path: Path
    fingerprint: bytes


def work_of(trace: Trace) -> dict[str, Any]:
    """Empty unless the trace came from a .catz. Its values may be anything."""
    return json.loads(trace.saved_in.work) if trace.saved_in else {}


def copy_of(trace: Trace, path: Path) -> Copy | None:
    """For a trace loaded from `path`: None unless that was a .catz."""
    return Copy(path, trace.saved_in.fingerprint) if trace.saved_in else None
