"""The part of a trace that an analysis looks at: the selected time range, and what the filter lets through."""

from dataclasses import dataclass, replace

from glviewer.core.base.arrays import Bools
from glviewer.core.model.trace import Trace


@dataclass(frozen=True, eq=False)
class Scope:
    start: int
    end: int
    rows: Bools | None = None  # for each row; None for all
    spans: Bools | None = None  # for each span; None for all

    @staticmethod
    def whole(trace: Trace) -> "Scope":
        return Scope(trace.start, trace.end)

    def between(self, start: int | None, end: int | None) -> "Scope":
        """Narrowed to those times that are given."""
        start = max(start or 0, self.start)
        return replace(self, start=start, end=max(start, self.end if end is None else min(end, self.end)))
