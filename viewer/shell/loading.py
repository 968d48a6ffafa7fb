"""The load of one file, and the ever longer parts of it that windows show meanwhile."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import COPYING, READING, Progress
from glviewer.core.formats.bundles import Found, SeveralTraces
from glviewer.core.model.trace import Damage
from glviewer.viewer.session.document import Document
from glviewer.viewer.session.jobs import Jobs
from glviewer.viewer.shell.features import load_features
from glviewer.viewer.timeline.opening import open_document


class Loading:
    """Windows take up `document` when it changes. `ctl` and `render` wait for the job only until there is one."""

    def __init__(
        self, jobs: Jobs, path: Path, start: int | None, end: int | None, in_parts: bool, requests: Sequence[str]
    ) -> None:
        def post_part(part: Document) -> None:
            load_features()
            jobs.post(partial(self._take, part))

        work = partial(open_document, path, start, end, show=post_part if in_parts else None, requests=requests)
        self._start(jobs, path, f"Opening {path.name}", work)

    def _start(self, jobs: Jobs, path: Path, title: str, make: Callable[[Progress], Document]) -> None:
        self.path, self.is_over = path, False
        self.document: Document | None = None
        self.error: str | None = None
        self.several: Found | None = None  # in place of a document, if the path holds several traces
        self._has_read = threading.Event()

        def work(progress: Progress) -> Document:
            try:
                document = make(progress)
            except SeveralTraces as several:
                self.several = several.found
                raise
            finally:
                self._has_read.set()
            load_features()  # So that no frame waits for their imports.
            return document

        self.job = jobs.start(title, work, self._take, self.stop)
        threading.Thread(target=self._prepare_to_draw, daemon=True).start()

    def wait_until_reading(self) -> bool:
        """Before that the job needs the GIL, and other Python would only delay it. False if it has ended by then."""
        job = self.job
        while not (job.stage.startswith(COPYING) or (job.stage == READING and job.fraction)):
            if self._has_read.wait(0.005):
                return False
        return True

    def _prepare_to_draw(self) -> None:
        if self.wait_until_reading():
            from glviewer.viewer.timeline.paint.warm_up import load_if_built

            load_if_built()
            with contextlib.suppress(TraceError):  # The job meets it too, and reports it.
                load_features()

    @property
    def way_out(self) -> str:
        """What `stop` does now, for a button."""
        return "Cancel"

    def _take(self, document: Document) -> None:
        if not self.is_over:
            self.document, self.job.awaited, self.is_over = document, False, document.loaded == 1

    def stop(self, error: str | None = None) -> None:
        """What was read stays, and says that it is only a part."""
        if self.is_over:
            return
        self.job.cancel()
        self.job.awaited, self.is_over, self.error = False, True, error
        if part := self.document:
            warning = Damage(f"Loading stopped, so this is only {part.coverage}.")
            trace = replace(part.trace, warnings=(warning, *part.trace.warnings))
            self.document = Document(part.path, trace, part.index, part.counters, part.loaded, part.expected_end, True)
