"""The part of a trace that an analysis looks at: the selected time range, and what the filter lets through."""

from dataclasses import dataclass

from glviewer.core.arrays import Array
from glviewer.core.model.trace import Trace


@dataclass(frozen=True, eq=False)
class Scope:
    start: int
    end: int
    rows: Array | None = None  # bool for each row; None for all
    spans: Array | None = None  # bool for each span; None for all

    @staticmethod
    def whole(trace: Trace) -> "Scope":
        return Scope(trace.start, trace.end)
