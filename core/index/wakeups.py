"""Whom an actor woke. The model stores only the other direction."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import WOKEN


def woken_by(trace: Trace, row: int) -> Array:
    """The WOKEN spans that `row` caused, in time order. One pass over all spans, so run it as a job."""
    spans = trace.spans
    found = [part.start + np.flatnonzero(spans.link[part] == row) for part in spans.parts()]
    linked = np.concatenate([np.zeros(0, np.int64), *found])
    woken: Array = linked[spans.flags[linked] & WOKEN != 0]
    return woken[np.argsort(spans.start[woken], kind="stable")]
