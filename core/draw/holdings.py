"""Which processor each OS thread holds, as lanes for `detail`."""

import numpy as np

from glviewer.core.base.arrays import in_range, offsets_of
from glviewer.core.draw.packing import interval_lanes
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import GAP, Role

COLOURS = 8  # Processors take turns at the categories 1 to 8, which stand for colours of their own.


def spans_of_processors(trace: Trace) -> range:
    """Those that they own. Each says which thread held the processor."""
    return trace.spans_of(trace.rows_of(Role.PROCESSOR))


class Holdings:
    """Lane `k` is that of the `k`th thread."""

    def __init__(self, trace: Trace) -> None:
        self._trace, self._threads = trace, trace.rows_of(Role.OS_THREAD)
        spans, owned, processors = trace.spans, spans_of_processors(trace), trace.rows_of(Role.PROCESSOR)
        part = slice(owned.start, owned.stop)
        held = owned.start + np.flatnonzero(in_range(spans.link[part], self._threads) & (spans.state[part] != GAP))
        self._held = held = held[np.lexsort((spans.start[held], spans.link[held]))]
        self._offsets = offsets_of(np.bincount(spans.link[held] - self._threads.start, minlength=len(self._threads)))
        processor = trace.rows.first_span[processors.start : processors.stop].searchsorted(held, "right") - 1
        extents = spans.start[held], spans.start[held + 1]
        self._edges = np.column_stack(extents).ravel()
        self.lanes = interval_lanes(*extents, 1 + processor % COLOURS, self._offsets, trace.duration)

    def span_at(self, thread: int, time: int) -> int | None:
        """The processor's span."""
        first, stop = self._offsets[thread - self._threads.start :][:2].tolist()
        at = int(self._edges[2 * first : 2 * stop].searchsorted(time, "right")) - 1
        return None if at % 2 else int(self._held[first + at // 2])
