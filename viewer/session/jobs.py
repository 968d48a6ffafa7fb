"""Background work. Results come back on the main thread, which alone changes state."""

import queue
import sys
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from glviewer.core.base.errors import Cancelled
from glviewer.core.base.progress import Progress
from glviewer.viewer.platform.failures import describe_failure

Result = TypeVar("Result")
COMPILING = "Compiling for this machine. Only the first run does this."  # a stage
# Readers and frames let go of the GIL all the time, and wait this long to get it back from a thread that imports.
# With Python's default of 5 ms, the first picture of a large trace takes a tenth longer.
_SWITCH_SECONDS = 0.0002
_NO_KEY = object()


class Job(Progress):
    def __init__(self, title: str, awaited: bool) -> None:
        super().__init__()
        self.title, self.awaited = title, awaited


class Jobs:
    def __init__(self) -> None:
        sys.setswitchinterval(_SWITCH_SECONDS)
        self.running: list[Job] = []
        self.deliveries = 0  # While this stays the same, no `Background` has news.
        self.wake: Callable[[], None] = lambda: None  # Interrupts the main loop's sleep.
        self._inbox: queue.SimpleQueue[tuple[Callable[[], object], bool]] = queue.SimpleQueue()

    def start(
        self,
        title: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object],
        failed: Callable[[str], None],
        awaited: bool = True,
    ) -> Job:
        """A job with a `title` shows in the status bar. `render` and `ctl` wait for those that are `awaited`.

        Once it is cancelled, neither `done` nor `failed` is called.
        """
        job = Job(title, awaited)

        def finish(callback: Callable[[Any], object], outcome: Any) -> None:
            self.running.remove(job)
            try:
                if not job.cancelled:
                    callback(outcome)
            except Exception as error:
                failed(describe_failure(error))

        def run() -> None:
            callback: Callable[[Any], object]
            outcome: Any
            try:
                callback, outcome = done, work(job)
            except Cancelled:
                callback, outcome = failed, "Cancelled."
            except Exception as error:
                callback, outcome = failed, describe_failure(error)
            self.post(lambda: finish(callback, outcome))

        self.running.append(job)
        threading.Thread(target=run, name=title or "job", daemon=True).start()
        return job

    def post(self, call: Callable[[], object], redraws: bool = True) -> None:
        """From any thread: have the main thread call this between frames."""
        self._inbox.put((call, redraws))
        self.wake()

    def deliver(self, wait: float = 0.0) -> bool:
        """Run what was posted. Returns whether any of it asks for a frame."""
        delivered = False
        while True:
            try:
                call, redraws = self._inbox.get(timeout=wait) if wait else self._inbox.get_nowait()
            except queue.Empty:
                return delivered
            self.deliveries += 1
            call()
            delivered, wait = delivered or redraws, 0

    @property
    def awaited(self) -> bool:
        return any(job.awaited for job in self.running)


class Background(Generic[Result]):
    """A value that is worked out again, in a job, whenever its key changes. Only one such job runs at a time."""

    def __init__(self, jobs: Jobs, title: str = "") -> None:
        self.latest: Result | None = None  # The last result, also while a newer one is pending.
        self.error: str | None = None
        self._jobs, self._title = jobs, title
        self._job: Job | None = None
        self._key = _NO_KEY
        self._fresh = False

    def get(self, key: object, work: Callable[[Progress], Result], at_once: bool = False) -> Result | None:
        """Call in every frame. None while it is pending, or if it failed with `error`. Quick work can be `at_once`."""
        if key is not self._key and key != self._key:
            self._fresh = False
            if self._job and self._job in self._jobs.running:
                self._job.cancel()
                self._key = _NO_KEY
                return None
            self._key, self.error = key, None
            if at_once:
                self._keep(work(Progress()))
            else:
                self._job = self._jobs.start(self._title, work, self._keep, self._fail)
        return self.latest if self._fresh else None

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()

    def expire(self, keeps_latest: bool) -> None:
        """What it was worked out from has changed, whatever its key."""
        self.cancel()
        self._key, self._fresh, self.error = _NO_KEY, False, None
        self.latest = self.latest if keeps_latest else None

    def _keep(self, result: Result) -> None:
        self.latest, self._fresh = result, True

    def _fail(self, message: str) -> None:
        self.latest, self.error = None, message
