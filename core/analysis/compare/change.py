"""One figure in two traces."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from glviewer.core.base.units import format_bytes, format_duration

PERCENTILES = {"p50": 50, "p90": 90, "p99": 99, "max": 100}
# For each unit: the least change, as a difference and as a factor, that is worth pointing out.
_NOTABLE = {"ns": (50_000, 1.25), "ns/s": (5_000_000, 1.25), "1/s": (0.5, 1.25)}
_NOTABLE |= {"bytes": (1 << 20, 1.25), "bytes/s": (1 << 20, 1.25), "count": (10, 1.25), "share": (0.1, 1)}
FEWEST_FOR = {"p50": 5, "p90": 20, "p99": 100}  # instances, for a percentile to be more than chance

Unit = Literal["ns", "ns/s", "1/s", "bytes", "bytes/s", "count", "share"]


@dataclass(frozen=True)
class Change:
    """A figure in both traces. It is None in one that has nothing to measure."""

    before: float | None
    after: float | None
    unit: Unit
    more_is_better: bool = False

    @property
    def difference(self) -> float:
        return (self.after or 0) - (self.before or 0)

    @property
    def factor(self) -> float:
        """Up or down."""
        return math.exp(abs(math.log(((self.after or 0) + 1) / ((self.before or 0) + 1))))

    @property
    def is_notable(self) -> bool:
        if self.before is None or self.after is None:
            return False
        least, factor = _NOTABLE[self.unit]
        return abs(self.difference) >= least and max(self.before, self.after) >= factor * min(self.before, self.after)

    def format(self, value: float | None) -> str:
        if value is None:
            return "-"
        if self.unit in ("count", "share"):
            return f"{value:,.0f}" if self.unit == "count" else f"{value:.1%}"
        if self.unit in ("bytes", "bytes/s"):
            return format_bytes(value) + self.unit.removeprefix("bytes")
        if self.unit == "1/s":
            return f"{value:,.0f}/s" if value >= 99.5 or not value else f"{value:.3g}/s"
        return format_duration(value) + ("/s" if self.unit == "ns/s" else "") if value else "0"

    def in_short(self) -> str:
        """A percentage, or for a large rise a factor."""
        if not self.before or not self.after:
            return "new" if self.after else "gone" if self.before else ""
        ratio = self.after / self.before
        if ratio >= 2:
            return f"×{ratio:,.{1 if ratio < 9.95 else 0}f}"
        return f"{ratio - 1:+.{1 if ratio < 0.01 else 0}%}" if abs(ratio - 1) >= 0.005 else "0%"

    def in_words(self) -> str:
        return f"from {self.format(self.before)} to {self.format(self.after)} ({self.in_short()})"


def most_changed(changes: dict[str, Change]) -> Iterator[tuple[str, Change]]:
    """Of the notable ones, the one that rose by the largest factor, and then the one that fell by it."""
    for rose in (True, False):
        if moved := [item for item in changes.items() if item[1].is_notable and (item[1].difference > 0) == rose]:
            yield max(moved, key=lambda item: item[1].factor)
