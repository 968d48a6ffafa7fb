"""Reads the words of a command."""

import math
from typing import TYPE_CHECKING

from glviewer.core.errors import TraceError
from glviewer.core.model.vocabulary import NO_ROW
from glviewer.core.units import parse_time

if TYPE_CHECKING:
    from glviewer.viewer.window import Window


def row_named(window: "Window", name: str) -> int:
    row = window.trace.find_row(name)
    if row == NO_ROW:
        example = window.trace.row_name(len(window.trace.rows.id) // 2)
        raise TraceError(f"This trace has no row {name!r}. Rows have names like {example}.")
    return row


def time_range(start: str, end: str) -> tuple[int, int]:
    if parse_time(start) >= parse_time(end):
        raise TraceError(f"The start, {start}, must come before the end, {end}.")
    return parse_time(start), parse_time(end)


def number(word: str, low: float = -1e6, high: float = 1e6) -> float:
    try:
        value = float(word)
    except ValueError:
        value = math.nan
    if not low <= value <= high:
        raise TraceError(f"Expected a number from {low:g} to {high:g}, not {word!r}.")
    return value
