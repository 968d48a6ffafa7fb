"""Reads the messages of logs as IDs, numbers or durations."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np

from glviewer.core.base.arrays import Array, Int32, Int64, UInt8
from glviewer.core.base.jit import kernel
from glviewer.core.base.units import NANOSECONDS_IN
from glviewer.core.model.trace import Trace
from glviewer.core.tables.columns import Unit

_NANOSECONDS_IN = NANOSECONDS_IN | {"h": 60 * NANOSECONDS_IN["m"]}
_DURATION_PART = re.compile(r"(\d{1,19}(?:\.\d{1,19})?) ?(ns|[uµμm]s|[smh])")
_DURATION = re.compile(rf"-?(?:{_DURATION_PART.pattern}){{1,6}}")
_LARGEST = 2**63 - 1
_ZERO = ord("0")


def typed_values(trace: Trace, messages: Array, type: str) -> tuple[Unit, Array, Array]:
    """Their unit and values, and which could be read."""
    as_text = Unit.TEXT, messages, np.ones(len(messages), bool)
    if type == "text":
        return as_text
    data, offsets = trace.strings.data, trace.strings.offsets
    values = np.empty(len(messages), np.int64)
    _read_digits(data, offsets, messages, values)
    readable = values >= 0
    others = np.flatnonzero(~readable)
    distinct, which = np.unique(messages[others], return_inverse=True)
    numbers, view = [], data.data
    for first, stop in zip(offsets[distinct].tolist(), offsets[distinct + 1].tolist(), strict=True):
        numbers.append(_READERS[type](bytes(view[first:stop])))
        if type == "id" and numbers[-1] is None:  # IDs that are not all integers, such as UUIDs, stay text.
            return as_text
    if numbers:
        read = np.array([number or 0 for number in numbers])
        values = values.astype(read.dtype)
        values[others], readable[others] = read[which], np.array([number is not None for number in numbers])[which]
    return {"id": Unit.ID, "number": Unit.COUNT, "duration": Unit.DURATION}[type], values, readable


@kernel
def _read_digits(data: UInt8, offsets: Int64, strings: Int32, values: Int64) -> None:
    """The usual case: up to 18 digits and nothing else. Any other string gives -1."""
    for index in range(len(strings)):
        first, stop = offsets[strings[index]], offsets[strings[index] + 1]
        value: Any = 0 if 0 < stop - first <= 18 else -1
        while first < stop and value >= 0:
            digit = np.int64(data[first]) - _ZERO
            value, first = 10 * value + digit if 0 <= digit <= 9 else -1, first + 1
        values[index] = value


def _integer(text: bytes) -> int | None:
    digits = text.strip().removeprefix(b"-")
    if not digits.isdigit() or len(digits) > 19:
        return None
    number = int(text)
    return number if abs(number) <= _LARGEST else None


def _number(text: bytes) -> int | float | None:
    if (whole := _integer(text)) is not None:
        return whole
    try:
        return float(text) if math.isfinite(float(text)) else None
    except ValueError:
        return None


def _duration(message: bytes) -> int | None:
    """As Go prints one, such as `1m30.5s`, or bare nanoseconds."""
    text = message.decode(errors="replace").strip()
    if not _DURATION.fullmatch(text):
        return _integer(message)
    total = round(sum(Decimal(number) * _NANOSECONDS_IN[unit] for number, unit in _DURATION_PART.findall(text)))
    return None if total > _LARGEST else -total if text.startswith("-") else total


_READERS: dict[str, Callable[[bytes], int | float | None]] = {"id": _integer, "number": _number, "duration": _duration}
