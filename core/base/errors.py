"""Failures that are the user's to read, not a programmer's."""


class TraceError(Exception):
    """A file or request cannot be served. The message names the cause and, where there is one, the cure."""


class Cancelled(Exception):
    """Raised inside a job after its `Progress` was cancelled."""
