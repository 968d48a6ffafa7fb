"""Watches a followed trace until a rule breaks."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from glviewer.core.analysis.check.rules import Rule
from glviewer.core.analysis.check.verdicts import Verdict
from glviewer.core.analysis.check.watching import Reading, reading_of
from glviewer.core.base.errors import TraceError
from glviewer.core.base.heap import give_back_freed_memory
from glviewer.core.base.progress import Progress
from glviewer.core.capture.following import Arrival, Follower
from glviewer.core.capture.pictures import Pictures
from glviewer.core.index.requests import treating_as_requests
from glviewer.core.model.trace import Trace

DEFAULT_WINDOW = 10 * 10**9
_POLL_SECONDS = 0.1
_LONGEST_REST = 0.1  # of the window
_JUDGED = 1.2  # of the window, with some to spare
_AFTERMATH = 0.3  # of the window. What led to the moment matters more than what followed.


class Look(NamedTuple):
    arrival: Arrival
    reading: Reading
    wall_origin: int | None
    is_behind: bool  # It took longer than the window lasts, so some time goes unjudged.


@dataclass(eq=False)
class Trigger:
    follower: Follower
    rule: Rule
    window: int  # nanoseconds judged at a time
    request_functions: Sequence[str] = ()
    since: int = 0  # What began earlier does not count.
    last: Look | None = None

    def __post_init__(self) -> None:
        self._pictures = Pictures(round(_JUDGED * self.window))  # A live window may hold far more.

    def watch(self, progress: Progress, tick: Callable[[], bool]) -> Look | None:
        """Until the rule breaks, the trace ends, or `tick` says to stop. Returns the last look.

        `tick` is called many times a second.
        """
        due = 0.0
        while not (self.last and self.last.reading.is_broken):
            progress.report(0)
            is_over = tick() or self.follower.has_ended
            if time.monotonic() < due and not is_over:
                time.sleep(_POLL_SECONDS)
            elif arrival := self.follower.wait(self.last.arrival if self.last else None, _POLL_SECONDS):
                began = time.monotonic()
                self.last = self._look_at(arrival, progress)
                # Resting as long as it worked leaves a core to the program, if that runs on this machine.
                due = time.monotonic() + min(time.monotonic() - began, self.window * _LONGEST_REST / 1e9)
            if is_over:
                break
        return self.last

    def with_aftermath(self, broken: Look, progress: Progress, tick: Callable[[], bool]) -> Look:
        """A later look that also has what followed, as long as it still has the moment and still breaks the rule."""
        best = broken
        aftermath = self.window * _AFTERMATH
        deadline = time.monotonic() + aftermath / 1e9 + 1
        while best.arrival.held.extent[1] < broken.arrival.held.extent[1] + aftermath:
            if arrival := self.follower.wait(best.arrival, _POLL_SECONDS):
                if arrival.held.extent[0] > broken.reading.moment:
                    break
                if not (look := self._look_at(arrival, progress)).reading.is_broken:
                    break
                best = look
            if tick() or self.follower.is_finished or time.monotonic() > deadline:
                break
        return best

    def _look_at(self, arrival: Arrival, progress: Progress) -> Look:
        trace = self._pictures.of(arrival, progress.aside())
        reading = self._reading(trace)
        is_behind = time.monotonic() - arrival.time > self.window / 1e9
        look = Look(arrival, reading, trace.wall_origin, is_behind)
        del trace
        give_back_freed_memory()
        return look

    def _reading(self, trace: Trace) -> Reading:
        try:
            if self.request_functions:
                trace = treating_as_requests(trace, list(self.request_functions))
        except TraceError as error:  # The function may yet run.
            return Reading(Verdict(self.rule, "error", str(error)), trace.end, is_name_known=False)
        return reading_of(trace, self.rule, self.window, self.since)
