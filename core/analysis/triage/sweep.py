"""Loads many traces, a few at a time, and keeps only what is made of each."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Generic, NamedTuple, TypeVar

from glviewer.core.base.errors import Cancelled, TraceError
from glviewer.core.base.heap import give_back_freed_memory, keep_freed_memory
from glviewer.core.base.parallel import cores, keep_to_cores
from glviewer.core.base.progress import Progress
from glviewer.core.formats.loading import load
from glviewer.core.formats.streams import Place, errors_named
from glviewer.core.model.storage import budget
from glviewer.core.model.trace import Trace

Result = TypeVar("Result")

_MOST_AT_ONCE = 4  # A fifth of the work holds the GIL, so more would only take memory.
_MEMORY_PER_BYTE = 150  # Judging a trace takes 30 times its size, and it may be compressed to a fifth.


class Outcome(NamedTuple, Generic[Result]):
    place: Place
    result: Result | None
    error: str = ""  # It names the trace.


def sweep(
    places: Sequence[Place],
    work: Callable[[Trace], Result | None],
    progress: Progress,
    start: int | None = None,
    end: int | None = None,
) -> Generator[Outcome[Result], None, None]:
    """Yields each outcome as it comes. A trace that fails costs only itself."""
    fitting = budget.memory_budget() // (_MEMORY_PER_BYTE * max(place.size for place in places) + 1)
    threads = max(1, min(cores(), _MOST_AT_ONCE, len(places), fitting))
    share = max(1, cores() // threads)

    def outcome_of(place: Place) -> Outcome[Result]:
        keep_to_cores(share)
        if fitting > 1:
            keep_freed_memory()
        try:
            trace = load(place, start=start, end=end, progress=progress.aside())
            with errors_named(place):
                return Outcome(place, work(trace))
        except Cancelled:
            raise
        except TraceError as error:
            return Outcome(place, None, str(error))
        except Exception as error:
            return Outcome(place, None, f"{place.name}: Internal error: {type(error).__name__}: {error}")

    pool = ThreadPoolExecutor(threads)
    try:
        pending = [pool.submit(outcome_of, place) for place in places]
        for done, future in enumerate(as_completed(pending), 1):
            progress.report(done / len(places))
            yield future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        give_back_freed_memory()
