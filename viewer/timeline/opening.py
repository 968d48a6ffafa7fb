"""Makes a document that is ready to draw. Importing this does not load numba."""

from pathlib import Path

from glviewer.core.base.progress import Progress
from glviewer.core.formats.loading import load
from glviewer.viewer.session.document import Document


def open_document(path: Path, start: int | None, end: int | None, progress: Progress) -> Document:
    """Runs as a job, and does all that is slow, so that the first frame has nothing to import or compile."""
    progress.report(0, "Starting")

    from glviewer.core.draw.category_index import build_category_index
    from glviewer.core.draw.counters import CounterIndex
    from glviewer.viewer.timeline.paint.warm_up import compiling_alongside, warm_up

    with compiling_alongside(progress):
        trace = load(path, start=start, end=end, progress=progress)
    progress.report(1, "Indexing")

    counters = [CounterIndex(counter) for counter in trace.counters if counter.plot]
    document = Document(path if str(path) == "-" else path.absolute(), trace, build_category_index(trace), counters)
    warm_up(trace, document.index)
    return document
