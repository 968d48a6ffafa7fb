"""Makes a document that is ready to draw. Importing this does not load numba."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from glviewer.core.base.heap import give_back_freed_memory
from glviewer.core.base.progress import Progress
from glviewer.core.formats.loading import load_showing, trace_at
from glviewer.core.formats.previews import Preview
from glviewer.core.model.trace import Trace
from glviewer.viewer.session.document import Document, Live


def open_document(
    path: Path,
    start: int | None,
    end: int | None,
    progress: Progress,
    show: Callable[[Document], None] | None = None,
    requests: Sequence[str] = (),
) -> Document:
    """Runs as a job. Meanwhile `show` gets ever longer parts of a large trace."""
    progress.report(0, "Starting")
    path = Path(place := trace_at(path, progress))

    from glviewer.viewer.timeline.paint.warm_up import compiling_alongside

    def show_part(preview: Preview) -> None:
        if show:
            show(replace(document_of(path, preview.trace), loaded=preview.loaded, expected_end=preview.expected_end))

    with compiling_alongside(progress):
        trace = load_showing(place, start, end, progress, show and show_part)
    progress.report(1, "Indexing")
    if requests:
        from glviewer.core.index.requests import treating_as_requests

        trace = treating_as_requests(trace, list(requests))
    return document_of(path, trace)


def live_document(path: Path, live: Live, progress: Progress, noted: Sequence[tuple[int, int]] = ()) -> Document:
    """In a job: what a follower held."""
    return replace(document_of(path, live.pictures.of(live.arrival, progress, noted)), live=live)


def document_of(path: Path, trace: Trace) -> Document:
    """In a job: does all that is slow, so that the first frame has nothing to import or compile."""
    from glviewer.core.draw.category_index import build_category_index
    from glviewer.core.draw.counters import CounterIndex
    from glviewer.viewer.timeline.paint.warm_up import warm_up

    counters = [CounterIndex(counter) for counter in trace.counters if counter.plot]
    document = Document(path if str(path) == "-" else path.absolute(), trace, build_category_index(trace), counters)
    warm_up(trace, document.index)
    give_back_freed_memory()
    return document
