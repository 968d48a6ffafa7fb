"""The traces that an assistant has asked about. They stay loaded, within the memory budget, until they change."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from glviewer.core.analysis.explain.questions import Answer, Question, answer
from glviewer.core.analysis.triage.judgement import Judgement, judge
from glviewer.core.analysis.triage.sweep import sweep
from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import archive_around
from glviewer.core.base.heap import give_back_freed_memory
from glviewer.core.base.progress import Progress
from glviewer.core.formats.bundles import Found
from glviewer.core.formats.loading import load, traces_at
from glviewer.core.formats.streams import Place
from glviewer.core.index.requests import treating_as_requests
from glviewer.core.model.storage import budget
from glviewer.core.model.storage.column_file import stamp_of
from glviewer.core.model.trace import Trace

if TYPE_CHECKING:
    from glviewer.viewer.session.document import Document

_ANSWERS_KEPT = 8  # for each trace: a question is often followed by one for its picture
_MEMORY_PER_BYTE = 10  # of a trace's file, once it is loaded and explained


@dataclass(eq=False)
class Loaded:
    place: Place
    trace: Trace
    document: "Document | None" = None  # once it has been drawn

    @cached_property
    def answer(self) -> Callable[[Question], Answer]:
        return lru_cache(_ANSWERS_KEPT)(partial(answer, self.trace))


class Shelf:
    """One thread at a time uses it."""

    def __init__(self) -> None:
        self.progress = Progress()  # of the call that is being answered
        self._loaded: dict[object, Loaded] = {}  # the longest unused first
        self._judged: dict[object, Judgement] = {}
        self._last_bundle: Found | None = None  # Holding it keeps its archives unpacked.
        self._memory_at_start = _memory_in_use()

    def find(self, path: str) -> Found:
        path = os.path.expanduser(path)
        if path == "-" or (os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))):
            raise TraceError("A path must name a file, a folder or an archive, not a pipe or a device.")
        found = traces_at(path, self.progress)
        self._last_bundle = found if found.archives else self._last_bundle
        return found

    def only(self, path: str, request: str | None = None) -> Loaded:
        return self.load(self.find(path).only(), request)

    def load(self, place: Place, request: str | None = None) -> Loaded:
        """`request` is a function whose goroutines count as requests."""
        key = _edition_of(place), request
        if not (loaded := self._loaded.pop(key, None)):
            if request:
                trace = treating_as_requests(self.load(place).trace, [request])
            else:
                self.trim(_MEMORY_PER_BYTE * place.size, fewest=0)
                trace = load(place, progress=self.progress)
            loaded = Loaded(place, trace)
        self._loaded[key] = loaded
        return loaded

    def judgements(self, found: Found, request: str | None) -> Iterator[tuple[str, Judgement | str]]:
        """For each trace its name, and its judgement or why it has none."""
        keys = {place: (_edition_of(place), request) for place in found.places}
        if new := [place for place, key in keys.items() if key not in self._judged]:
            for place, judgement, error in sweep(
                new, lambda it: judge(it, [request] if request else []), self.progress
            ):
                if judgement:
                    self._judged[keys[place]] = judgement
                else:
                    yield place.name, error
        yield from ((place.name, self._judged[key]) for place, key in keys.items() if key in self._judged)

    def trim(self, needed: int = 0, fewest: int = 1) -> None:
        """Lets go of the longest unused traces until so many bytes more fit in the budget."""
        while len(self._loaded) > fewest:
            give_back_freed_memory()
            if _memory_in_use() - self._memory_at_start + needed <= budget.memory_budget():
                return
            del self._loaded[next(iter(self._loaded))]


def _memory_in_use() -> int:
    """Measured, since what the analyses keep with a trace is several times its columns. Mapped files are left out."""
    memory = psutil.Process().memory_info()
    return memory.rss - getattr(memory, "shared", 0)


def _edition_of(place: Place) -> object:
    return Path(place).absolute(), tuple(stamp_of(os.stat(archive_around(place) or place)))
