"""How long-running work reports itself and learns that it should stop."""

from glviewer.core.base.errors import Cancelled

COPYING = "Copying"  # In this stage and the next, a load seldom needs the GIL.
READING = "Reading events"


class Progress:
    """Written by the worker; read and cancelled from any thread."""

    def __init__(self) -> None:
        self.stage = ""
        self.fraction = 0.0
        self.cancelled = False

    def report(self, fraction: float, stage: str | None = None) -> None:
        """Record how far the work is. Raises `Cancelled` if it is no longer wanted."""
        if self.cancelled:
            raise Cancelled
        self.fraction = fraction
        if stage is not None:
            self.stage = stage

    def cancel(self) -> None:
        self.cancelled = True

    def aside(self) -> "Progress":
        """For a detour: it is cancelled with this work, but does not move its bar."""
        return _Aside(self)


class _Aside(Progress):
    def __init__(self, whole: Progress) -> None:
        super().__init__()
        self._whole = whole

    def report(self, fraction: float, stage: str | None = None) -> None:
        self.cancelled = self._whole.cancelled
        super().report(fraction, stage)
