"""A loaded trace, shared by every window that shows it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from glviewer.core.base.progress import Progress
from glviewer.core.formats.loading import load
from glviewer.viewer.extensions import import_extensions

if TYPE_CHECKING:
    from glviewer.core.draw.category_index import CategoryIndex
    from glviewer.core.draw.counters import CounterIndex
    from glviewer.core.model.trace import Trace

Shared = TypeVar("Shared")


@dataclass(eq=False)
class Document:
    path: Path
    trace: "Trace"
    index: "CategoryIndex"
    counters: "list[CounterIndex]"
    _shared: dict[object, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return "standard input" if str(self.path) == "-" else self.path.name

    def shared(self, make: Callable[["Document"], Shared]) -> Shared:
        """The one `make(self)` of this document, for state that belongs to the trace and not to a window."""
        if make not in self._shared:
            self._shared[make] = make(self)
        return self._shared[make]


def open_document(path: Path, start: int | None, end: int | None, progress: Progress) -> Document:
    """Runs as a job, and does all that is slow, so that the first frame has nothing to import or compile."""
    progress.report(0, "Starting")

    from glviewer.core.draw.category_index import build_category_index
    from glviewer.core.draw.counters import CounterIndex
    from glviewer.viewer.timeline.warm_up import compiling_alongside, warm_up

    with compiling_alongside(progress):
        trace = load(path, start=start, end=end, progress=progress)
    progress.report(1, "Indexing")

    counters = [CounterIndex(counter) for counter in trace.counters if counter.plot]
    document = Document(path if str(path) == "-" else path.absolute(), trace, build_category_index(trace), counters)
    warm_up(trace, document.index)
    import_extensions()
    return document
