"""A loaded trace, shared by every window that shows it."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from glviewer.core.base.units import format_duration

if TYPE_CHECKING:
    from glviewer.core.capture.following import Arrival, Follower
    from glviewer.core.capture.pictures import Pictures
    from glviewer.core.draw.category_index import CategoryIndex
    from glviewer.core.draw.counters import CounterIndex
    from glviewer.core.model.trace import Trace

Shared = TypeVar("Shared")


class Live(NamedTuple):
    """Where the trace of a running program was read from."""

    follower: "Follower"
    arrival: "Arrival"
    pictures: "Pictures"


@dataclass(eq=False)
class Document:
    path: Path
    trace: "Trace"
    index: "CategoryIndex"
    counters: "list[CounterIndex]"
    loaded: float = 1.0  # Below 1, the trace is the first part of one that is expected to last until `expected_end`.
    expected_end: int = 0
    is_stopped: bool = False  # The rest will not come.
    live: Live | None = None
    _shared: dict[object, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return "standard input" if str(self.path) == "-" else self.path.name

    @property
    def end(self) -> int:
        """Of the time axis."""
        return max(self.trace.end, self.expected_end)

    @property
    def is_growing(self) -> bool:
        return self.loaded < 1 and not self.is_stopped

    @property
    def coverage(self) -> str:
        """Empty for a whole trace."""
        part = (
            f"the first {format_duration(self.trace.duration)} of about {format_duration(self.end - self.trace.start)}"
        )
        return part if self.loaded < 1 else ""

    @functools.cached_property
    def stored_work(self) -> dict[str, Any]:
        """What the file held of the user's work when it was opened. Its values may be anything."""
        from glviewer.core.formats.catz.origin import work_of

        return work_of(self.trace)

    def shared(self, make: Callable[["Document"], Shared]) -> Shared:
        """The one `make(self)` of this document, for state that belongs to the trace and not to a window."""
        if make not in self._shared:
            self._shared[make] = make(self)
        return self._shared[make]

    def close(self) -> None:
        """Let go of the shared state, which refers back to it. For when no window shows it any more."""
        self._shared.clear()


def demo_path() -> Path:
    return Path(str(resources.files("glviewer.assets") / "demo.trace"))
