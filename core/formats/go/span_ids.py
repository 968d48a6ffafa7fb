"""Rewrites the span IDs that dd-trace-go logs, eight raw bytes each, as the decimal numbers that Datadog shows."""

from dataclasses import replace

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.model.symbols import Strings
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import InstantKind

_CATEGORY = b"datadog.uint64_span_id"
_ID_BYTES = 8
_MOST_DIGITS = 20  # of 2**64


def with_decimal_span_ids(trace: Trace, may_have_them: bool = False) -> Trace:
    """A saved trace `may_have_them` already. Then all its IDs are digits, which raw ones practically never are."""
    strings, instants = trace.strings, trace.instants
    sizes = np.diff(strings.offsets)
    alike = np.flatnonzero(sizes == len(_CATEGORY))
    if not len(category := alike[_padded(strings, alike, len(_CATEGORY)) == _CATEGORY]):
        return trace
    logs = np.flatnonzero((instants.name == category[0]) & (instants.kind == InstantKind.LOG))
    logs = logs[sizes[instants.text[logs]] == _ID_BYTES]
    distinct, which = np.unique(instants.text[logs], return_inverse=True)
    raw = _padded(strings, distinct, _ID_BYTES)
    if not len(logs) or (may_have_them and np.isin(raw.view(np.uint8), list(b"0123456789")).all()):
        return trace
    strings, decimals = _interned(strings, raw.view("<u8").astype(f"S{_MOST_DIGITS}"))
    text = instants.text.copy()
    text[logs] = decimals[which]
    return replace(trace, strings=strings, instants=replace(instants, text=text))


def _padded(strings: Strings, indices: Array, width: int) -> Array:
    """Strings of at most `width` bytes, as numpy's strings of that width."""
    starts = strings.offsets[indices]
    stops = strings.offsets[indices + 1]
    cells = np.zeros((len(indices), width), np.uint8)
    for column in range(width):
        cells[:, column] = strings.data.take(starts + column, mode="clip") * (starts + column < stops)
    return cells.view(f"S{width}").ravel()


def _interned(strings: Strings, numbers: Array) -> tuple[Strings, Array]:
    """The strings with those of the distinct `numbers` that they lack, and the index of each number."""
    sizes = np.diff(strings.offsets)
    short = np.flatnonzero((sizes > 0) & (sizes <= _MOST_DIGITS))
    last_bytes = strings.data[strings.offsets[short + 1] - 1]
    short = short[(last_bytes >= ord("0")) & (last_bytes <= ord("9"))]
    _, known, places = np.intersect1d(numbers, _padded(strings, short, _MOST_DIGITS), True, return_indices=True)
    indices = np.full(len(numbers), -1, np.int32)
    indices[known] = short[places]
    added = numbers[indices < 0]
    indices[indices < 0] = np.arange(len(strings), len(strings) + len(added))
    digits = added.view(np.uint8)
    offsets = np.append(strings.offsets, strings.offsets[-1] + np.cumsum(np.strings.str_len(added)))
    return Strings(np.append(strings.data[: strings.offsets[-1]], digits[digits > 0]), offsets), indices
