"""glviewer record --until"""

import argparse
import contextlib
import math
import sys
import time

from glviewer.core.analysis.check.watching import window_for
from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import atomic_write
from glviewer.core.base.progress import Progress
from glviewer.core.base.text import printable
from glviewer.core.base.time_of_day import format_time_of_day
from glviewer.core.base.units import format_duration
from glviewer.core.capture.following import Follower
from glviewer.core.capture.server import Server
from glviewer.core.capture.trigger import DEFAULT_WINDOW, Look, Trigger
from glviewer.viewer.cli.check import describe_verdict
from glviewer.viewer.cli.inputs import print_warnings, show_status
from glviewer.viewer.platform.signals import on_ending_signals

_LAST_DATA_SECONDS = 5  # Asked to stop, a server still sends its last generation.


class _Watching:
    """Tells the user how things stand, and says when to stop."""

    def __init__(self, trigger: Trigger, seconds: float) -> None:
        self.is_interrupted = False
        self.has_seen_name = False
        self._trigger, self._deadline = trigger, time.monotonic() + seconds
        self._told: set[str] = set()

    def tick(self) -> bool:
        if look := self._trigger.last:
            self._tell_of(look)
        show_status(f"Ctrl+C ends it. {look.reading.verdict.text if look else 'Waiting for the first events.'}")
        return self.is_interrupted or (bool(look) and time.monotonic() > self._deadline)

    def _tell_of(self, look: Look) -> None:
        reading, (start, end) = look.reading, look.arrival.held.extent
        self.has_seen_name |= reading.is_name_known
        if reading.verdict.status == "error" and not self.has_seen_name:
            self._warn_once("name", f"{reading.verdict.text} Still watching.")
        elif reading.verdict.status == "error" and end - start >= self._trigger.window:
            self._warn_once("few", f"{reading.verdict.text} Still watching; a longer --keep would see more.")
        if look.is_behind:
            self._warn_once("behind", "Judging cannot keep up with this trace, so some of it is passed over.")
        if problem := self._trigger.follower.problem:
            self._warn_once("problem", f"{self._trigger.follower.name}: {problem}")

    def _warn_once(self, topic: str, text: str) -> None:
        if topic not in self._told:
            self._told.add(topic)
            show_status("")
            with contextlib.suppress(OSError):  # A closed terminal must not cost the recording.
                print_warnings([text])


def record_until(server: Server, arguments: argparse.Namespace) -> None:
    wanted = round(arguments.keep * 10**9) if arguments.keep else DEFAULT_WINDOW
    window, to_pipe = window_for(arguments.until, wanted), arguments.output == "-"
    if arguments.keep and window > wanted:
        print_warnings([f"To see that rule break, {format_duration(window)} are kept."])
    trigger = Trigger(Follower(server, window), arguments.until, window, arguments.request)
    watching = _Watching(trigger, arguments.seconds or server.seconds or math.inf)
    # The output is opened first, so that one which cannot be written is not found out after hours.
    output = contextlib.nullcontext(sys.stdout.buffer) if to_pipe else atomic_write(arguments.output)
    with on_ending_signals(lambda *_: setattr(watching, "is_interrupted", True)), output as out:
        look = _watch(trigger, watching)
        warnings = look.arrival.held.write(out)
    print_warnings([*look.arrival.notes, *warnings])
    if not (watching.has_seen_name or look.reading.is_name_known):
        raise TraceError(printable(f"The rule could never be judged. {look.reading.verdict.text}"))
    lines = [*describe_verdict(look.reading.verdict), _what_was_written(look, arguments.output)]
    print("\n".join(map(printable, lines)), file=sys.stderr if to_pipe else sys.stdout)


def _watch(trigger: Trigger, watching: _Watching) -> Look:
    follower, progress = trigger.follower.start(), Progress()
    try:
        look = trigger.watch(progress, watching.tick)
        if look and look.reading.is_broken:
            return trigger.with_aftermath(look, progress, lambda: watching.is_interrupted)
        follower.stop()
        deadline = time.monotonic() + _LAST_DATA_SECONDS
        if not (look := trigger.watch(progress, lambda: time.monotonic() > deadline)):
            raise TraceError(f"{follower.name}: The recording was stopped before any events came.")
        return look
    finally:
        follower.stop()
        show_status("")


def _what_was_written(look: Look, output: str) -> str:
    (start, end), moment = look.arrival.held.extent, look.reading.moment
    wrote = f"Wrote {format_duration(end - start)} to {'standard output' if output == '-' else output}."
    if not look.reading.is_broken:
        return f"The rule did not break. {wrote}"
    clock = "" if look.wall_origin is None else f", at {format_time_of_day(look.wall_origin + moment, 10**6)}"
    return f"{wrote} The moment is {format_duration(max(moment - start, 0))} into it{clock}."
