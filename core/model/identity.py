"""Names a trace by its content: the next run of a program overwrites trace.out, and a trace may be moved or piped."""

import hashlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from glviewer.core.model.trace import Trace

_SAMPLED_SPANS = 4096


def identity_of(trace: "Trace") -> str:
    """The names of recovery files and of a dataset's files hold it, so a trace must keep it in later releases."""
    times = trace.spans.start
    shape = f"{trace.format} {trace.start} {trace.end} {len(trace.rows.id)} {len(times)}".encode()
    return hashlib.sha256(shape + times[:: 1 + len(times) // _SAMPLED_SPANS].tobytes()).hexdigest()[:24]
