"""Tells sleeps and waits for I/O from waits for a lock, and long waits for GC sync from brief ones.

In the threaded runtime both block on an MVar, which one of the runtime's own threads fills. So only a wait's end shows
what it was, and those threads may get their labels late: this runs on the finished spans.
"""

import numpy as np

from glviewer.core.base.arrays import Array, Int32, UInt8
from glviewer.core.base.jit import kernel
from glviewer.core.formats.ghc import states
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import WOKEN, Role

# By the start of a manager's label; later ones win. On Windows and before GHC 7.8, one manager does both jobs.
_WAIT_ENDED_BY = {
    b"IOManager": states.IO_OR_DELAY,
    b"IOManager on cap ": states.IO_WAIT,
    b"TimerManager": states.DELAY,
}


def refine_waits(trace: Trace) -> None:
    spans, first_span, threads = trace.spans, trace.rows.first_span, trace.rows_of(Role.ACTOR)
    wait_ended_by = np.zeros(len(trace.rows.id), np.uint8)
    for prefix, wait in _WAIT_ENDED_BY.items():
        wait_ended_by[_labelled(trace, prefix)] = wait
    for row in np.flatnonzero(wait_ended_by).tolist():
        state = spans.state[first_span[row] : first_span[row + 1]]
        state[state == states.FOREIGN_CALL] = states.POLLING  # That is where a manager sits with nothing to do.
    capabilities = trace.rows_of(Role.PROCESSOR)
    first = first_span[capabilities.start]
    syncs = first + np.flatnonzero(spans.state[first : first_span[capabilities.stop]] == states.HANDSHAKE)
    spans.state[syncs[spans.start[syncs + 1] - spans.start[syncs] >= states.LONG_SYNC]] = states.SYNC_WAIT
    own = slice(first_span[threads.start], first_span[threads.stop])
    _rename_waits(spans.state[own], spans.flags[own], spans.link[own], wait_ended_by)


def _labelled(trace: Trace, prefix: bytes) -> Array:
    text, offsets, names = trace.strings.data, trace.strings.offsets, trace.rows.name
    rows = np.flatnonzero(offsets[names + 1] - offsets[names] >= len(prefix))
    for place, letter in enumerate(prefix):
        rows = rows[text[offsets[names[rows]] + place] == letter]
    return rows


@kernel
def _rename_waits(state: UInt8, flags: UInt8, link: Int32, wait_ended_by: UInt8) -> None:
    for span in range(1, len(state)):
        if flags[span] & WOKEN and link[span] >= 0 and wait_ended_by[link[span]] and state[span - 1] == states.MVAR:
            state[span - 1] = wait_ended_by[link[span]]
