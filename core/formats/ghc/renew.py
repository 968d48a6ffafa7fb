"""Reads a saved trace again from the log that it holds, if an earlier release made its rows."""

from dataclasses import replace

import numpy as np

from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import Progress
from glviewer.core.formats.ghc import states
from glviewer.core.formats.ghc.reader import open_reader
from glviewer.core.formats.reading import Request, read_all
from glviewer.core.model.trace import Trace


def renew(saved: Trace, progress: Progress) -> Trace:
    """The saved rows stay if the log cannot give them all: a part of a log lacks the threads that slept through it."""
    is_released = "gc_elapsed_ns" in saved.facts  # Older files are promised their figures unchanged.
    if saved.eventlog is None or not is_released or saved.states[: len(states.STATES)] == states.STATES:
        return saved
    try:
        fresh = read_all(open_reader(b"", Request(progress=progress)), [saved.eventlog.data])
    except TraceError:
        return saved
    is_same = (fresh.start, fresh.end) == (saved.start, saved.end) and np.array_equal(fresh.rows.id, saved.rows.id)
    if not is_same or len(fresh.regions.row) < len(saved.regions.row):
        return saved
    return replace(fresh, warnings=saved.warnings, saved_in=saved.saved_in)
