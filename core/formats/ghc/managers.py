"""Tells sleeps and waits for I/O from waits for a lock.

In the threaded runtime both block on an MVar, which one of the runtime's own threads fills. So only a wait's end shows
what it was, and those threads may get their labels late: this runs on the kinds of span, whose witness is that thread.
"""

from dataclasses import replace

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.formats.ghc import states
from glviewer.core.model.trace import Trace

# By the start of a manager's label; later ones win. On Windows and before GHC 7.8, one manager does both jobs.
_WAIT_ENDED_BY = {
    b"IOManager": states.IO_OR_DELAY,
    b"IOManager on cap ": states.IO_WAIT,
    b"TimerManager": states.DELAY,
}


def with_refined_waits(trace: Trace) -> Trace:
    wait_ended_by = np.zeros(len(trace.rows.id) + 1, np.uint8)  # NO_ROW finds the last.
    for prefix, wait in _WAIT_ENDED_BY.items():
        wait_ended_by[_labelled(trace, prefix)] = wait
    state, wait = trace.spans.kinds["state"], wait_ended_by[trace.spans.kinds["witness"]]
    of_manager = np.where(state == states.FOREIGN_CALL, states.POLLING, wait)  # It sits there with nothing to do.
    return replace(trace, spans=trace.spans.with_states(np.where(wait, of_manager, state)))


def _labelled(trace: Trace, prefix: bytes) -> Array:
    text, offsets, names = trace.strings.data, trace.strings.offsets, trace.rows.name
    rows = np.flatnonzero(offsets[names + 1] - offsets[names] >= len(prefix))
    for place, letter in enumerate(prefix):
        rows = rows[text[offsets[names[rows]] + place] == letter]
    return rows
