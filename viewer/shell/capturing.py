"""Loads that begin at a running program: a recording, or the first picture of a trace that is followed."""

import contextlib
import re
import secrets
import sys
import time
from dataclasses import replace
from pathlib import Path

from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import Progress
from glviewer.core.capture.server import Server
from glviewer.core.model.trace import Damage
from glviewer.viewer.platform.folders import state_folder
from glviewer.viewer.session.document import Document, Live
from glviewer.viewer.session.jobs import Job, Jobs
from glviewer.viewer.session.recent import remember_file
from glviewer.viewer.session.recovery import traces_with_work
from glviewer.viewer.shell.loading import Loading
from glviewer.viewer.timeline.opening import live_document, open_document

_RECORDINGS_KEPT = 10
_RECORDING_NAME = re.compile(r".*-\d{8}-\d{6}-[0-9a-f]{4}\.trace")
_POLL_SECONDS = 0.1
_ADVICE_SECONDS = 3
_SCRIPTS_WAIT_SECONDS = 10  # for the first data, which may never come


class RecordingLoad(Loading):
    """It goes to a file among the recent ones, so that closing the window loses nothing."""

    def __init__(self, jobs: Jobs, server: Server, seconds: float) -> None:
        from glviewer.core.capture.recording import Recording

        self._jobs, self._recording, self._is_recording = jobs, Recording(server, seconds), True
        name = f"{re.sub(r'[^A-Za-z0-9.]+', '-', server.name).strip('-')}-{time.strftime('%Y%m%d-%H%M%S')}"
        path = state_folder() / "recordings" / f"{name}-{secrets.token_hex(2)}.trace"
        self._start(jobs, path, f"Recording from {server.name}", self._work)

    @property
    def way_out(self) -> str:
        return "Stop and open" if self._is_recording else "Cancel"

    def _work(self, progress: Progress) -> Document:
        warnings = self._record(progress)
        _remove_old_recordings(self.path.parent)
        document = open_document(self.path, None, None, progress)
        return replace(document, trace=replace(document.trace, warnings=(*warnings, *document.trace.warnings)))

    def _record(self, progress: Progress) -> list[Damage]:
        recording, is_listed = self._recording, False

        def tick() -> None:
            nonlocal is_listed
            progress.fraction, progress.stage = recording.elapsed / recording.seconds, recording.describe()
            if recording.size and not is_listed:
                is_listed = True
                self._jobs.post(lambda: remember_file(self.path))

        try:
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with open(self.path, "xb") as out:
                return list(map(Damage, recording.write(out, tick)))
        except TraceError:
            self.path.unlink()
            raise
        finally:
            self._is_recording = False

    def stop(self, error: str | None = None) -> None:
        if self._is_recording and not error:
            self._recording.stop()
        else:
            super().stop(error)


def _remove_old_recordings(folder: Path) -> None:
    with contextlib.suppress(OSError):
        noted = traces_with_work()
        ours = [path for path in folder.iterdir() if _RECORDING_NAME.fullmatch(path.name)]
        for path in sorted(ours, key=lambda each: each.stat().st_mtime)[:-_RECORDINGS_KEPT]:
            if path.absolute() not in noted:
                path.unlink()


class LiveLoad(Loading):
    """The feature `live` takes the follower over with the first document."""

    def __init__(self, jobs: Jobs, origin: Server | Path, keep: int) -> None:
        from glviewer.core.capture.following import Follower

        self._follower: Follower = Follower(origin, keep).start()
        self._start(jobs, self._follower.path, f"Following {self._follower.name}", self._work)

    def _work(self, progress: Progress) -> Document:
        from glviewer.viewer.timeline.paint.warm_up import compiling_alongside

        assert isinstance(progress, Job)
        follower, began, arrival, is_advised = self._follower, time.monotonic(), None, False
        while not arrival:
            progress.report(-1, f"Waiting for the first events. {follower.advice}")
            arrival = follower.wait(None, _POLL_SECONDS)
            is_due = bool(arrival) or time.monotonic() - began < _SCRIPTS_WAIT_SECONDS
            progress.awaited = is_due and not progress.cancelled
            if follower.advice and not is_advised and (arrival or time.monotonic() - began > _ADVICE_SECONDS):
                is_advised = True
                print(f"glviewer: {follower.advice}", file=sys.stderr, flush=True)
        with compiling_alongside(progress):
            from glviewer.core.capture.pictures import Pictures

            return live_document(
                self.path, Live(follower, follower.latest or arrival, Pictures(follower.keep)), progress
            )

    def stop(self, error: str | None = None) -> None:
        if not self.is_over:
            self._follower.stop()
        super().stop(error)
