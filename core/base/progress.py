"""How long-running work reports itself and learns that it should stop."""

from glviewer.core.base.errors import Cancelled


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
