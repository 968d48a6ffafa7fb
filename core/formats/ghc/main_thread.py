"""Finds the thread that runs `main`, which GHC does not label.

The runtime calls into Haskell up to three times, each on a new thread that no other thread created:

    setup   ──┐                         Only with -threaded. It forks the I/O managers, unlabelled on Windows.
    main       └──────────────────┐
    flush                          └─   Flushes stdout at exit.

A C program that uses Haskell as a library makes further calls, and has no main thread.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glviewer.core.formats.ghc import states
from glviewer.core.formats.ghc.tracking import SPARK_EVALUATOR, Build
from glviewer.core.model.symbols import Strings


class Startup(NamedTuple):
    """Provisional rows."""

    main: int | None = None
    managers: Sequence[int] = ()


def find_startup(build: Build, strings: Strings, is_threaded: bool | None, end: int) -> Startup:
    """`is_threaded` is None if the log does not name its runtime. What the log does not show is left out."""
    count = build.rows.used[0]
    keys, tracked, drafted = build.rows.keys[:count], build.tracked[:count], build.sink.rows[:count]
    calls = np.flatnonzero(tracked["from_outside"] & (drafted["name"] != SPARK_EVALUATOR))
    if not len(calls) or keys["id"][calls[0]] != 1:
        return Startup()
    created = tracked["created"][calls]
    ended = np.where(tracked["finished"][calls] > 0, tracked["finished"][calls], end)
    forked = np.flatnonzero(drafted["creator"] == calls[0] + 1).tolist()

    is_setup = bool(is_threaded) or any(strings[drafted["name"][row]].startswith("IOManager") for row in forked[:1])
    if is_threaded is None and forked and not is_setup:
        is_setup = bool(end - ended[0] > ended[0] - created[0])  # Most of the log follows it.
    managers = forked if is_setup else []
    place = int(is_setup)
    if place == len(calls):
        return Startup(None, managers)

    main = int(calls[place])
    is_earlier = (keys["kind"] == states.THREAD) & (keys["id"] < keys["id"][main])
    is_next = np.count_nonzero(is_earlier & (tracked["created"] > 0)) == keys["id"][main] - 1  # Else main's was lost.
    is_last = np.count_nonzero(created > ended[place]) <= 1  # Only the flush follows it.
    return Startup(main if is_next and is_last else None, managers)
