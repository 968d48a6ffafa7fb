"""The optional columns. Each is checked before it is used as an index, and one that is wrong counts as absent."""

from dataclasses import replace
from typing import Any

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.model.stack_labels import stack_labels
from glviewer.core.model.symbols import StackLabels
from glviewer.core.model.trace import Trace

_TAG_SETS = "meaning.tag_sets"
_EVENTLOG = "eventlog"
_MOST_TAG_BYTES = 10**6  # They are parsed as JSON, which takes many times their size.
_LABEL_COLUMNS = ("meaning.tag_set_of_stack", "meaning.depth_of_user_frame", "base_state")


def extras_of(trace: Trace) -> dict[str, Array]:
    extras: dict[str, Array] = {} if trace.eventlog is None else {_EVENTLOG: trace.eventlog}
    if labels := trace.labels:
        extras[_TAG_SETS] = np.frombuffer("\n".join(map(" ".join, labels.tag_sets)).encode(), np.uint8)
        extras |= zip(_LABEL_COLUMNS, labels[1:], strict=True)
    return extras


def with_extras(trace: Trace, extras: dict[str, Array]) -> Trace:
    def checked(name: str, stop: int | Array, plain: Array) -> Array:
        found = extras.get(name, plain)
        fits = found.shape == plain.shape and found.dtype.kind in "iu" and ((found >= 0) & (found < stop)).all()
        return found.astype(plain.dtype, copy=False) if fits else plain

    labels = None
    log = extras.get(_EVENTLOG)
    if _TAG_SETS in extras and extras[_TAG_SETS].nbytes <= _MOST_TAG_BYTES:
        tag_sets = [line.split() for line in extras[_TAG_SETS].tobytes().decode(errors="replace").split("\n")]
        stops: list[Any] = [len(tag_sets), np.maximum(np.diff(trace.stacks.offsets), 1), len(trace.states)]
        plain = stack_labels(trace)
        columns = [checked(*each) for each in zip(_LABEL_COLUMNS, stops, list[Any](plain[1:]), strict=True)]
        labels = StackLabels(plain.tag_sets if columns[0] is plain.tag_set_of_stack else tag_sets, *columns)
    return replace(trace, labels=labels, eventlog=log if log is not None and log.dtype == np.uint8 else None)
