"""Turns the words of a command into what they name."""

import math
from collections.abc import Collection
from typing import TYPE_CHECKING

from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import parse_time
from glviewer.core.model.vocabulary import NO_ROW

if TYPE_CHECKING:
    from glviewer.viewer.timeline.hit import Hit
    from glviewer.viewer.window import Window


def row_named(window: "Window", name: str) -> int:
    row = window.trace.find_row(name)
    if row == NO_ROW:
        example = window.trace.row_name(len(window.trace.rows.id) // 2)
        raise TraceError(f"This trace has no row {name!r}. Rows have names like {example}.")
    return row


def time_range(start: str, end: str) -> tuple[int, int]:
    if not end:
        raise TraceError(f"A range needs an end after its start, {start}.")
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


def check_choice(noun: str, word: str, choices: Collection[str]) -> None:
    """An empty choice is for a word that may be left out."""
    if word not in choices:
        raise TraceError(f"There is no {noun} {word!r}. Choose from: {', '.join(filter(None, choices))}.")


def switch(word: str, now: bool) -> bool:
    """`on` or `off`; nothing toggles."""
    if word not in ("on", "off", ""):
        raise TraceError(f"Expected on or off, not {word!r}.")
    return word == "on" if word else not now


def selected(window: "Window") -> "Hit":
    if not (hit := window.timeline.subject):
        raise TraceError("Nothing is selected.")
    return hit


def span_of_row(window: "Window", name: str, time: str) -> "Hit":
    from glviewer.core.draw.picking import span_at
    from glviewer.viewer.timeline.hit import Hit

    trace, row = window.trace, row_named(window, name)
    span = span_at(trace, trace.lanes_of(row)[0], parse_time(time))
    if span is None:
        raise TraceError(f"{trace.row_name(row)} has no span at {time}.")
    return Hit.of_span(trace, span, row, parse_time(time))
