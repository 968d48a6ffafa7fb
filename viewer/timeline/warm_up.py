"""Calls each kernel that drawing needs while still in the loading job, so that no frame waits for the compiler."""

from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.query.detail import detail
from glviewer.core.query.points import visible_marks
from glviewer.viewer.timeline.camera import View

if TYPE_CHECKING:
    from glviewer.viewer.document import Document


def warm_up(document: "Document") -> None:
    trace, nothing = document.trace, np.zeros(0, np.int32)
    columns = View.of(trace.start, trace.end).columns(1)
    detail(document.index, nothing, nothing, columns, np.zeros(0, np.uint32))
    visible_marks(trace, nothing, columns, 1)
    for counter in document.counters[:1]:
        counter.extremes(columns, trace.end)
