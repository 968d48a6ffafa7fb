"""Whom an actor woke. The model stores only the other direction."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import WOKEN

_STEP = 1 << 22


def woken_by(trace: Trace, row: int) -> Array:
    """The WOKEN spans that `row` caused, in time order. One pass over all spans, so run it as a job."""
    spans = trace.spans
    found = [at + np.flatnonzero(spans.link[at : at + _STEP] == row) for at in range(0, len(spans.link) + 1, _STEP)]
    linked = np.concatenate(found)
    woken = linked[spans.flags[linked] & WOKEN != 0]
    return woken[np.argsort(spans.start[woken], kind="stable")]
