"""Turns the words of a command into numbers, times and choices."""

import math
from collections.abc import Collection
from pathlib import PurePath

from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import parse_time

_OTHER_PICTURES = (".svg", ".pdf", ".eps", ".html", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".bmp", ".tif", ".tiff")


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


def refuse_other_picture_formats(path: str) -> None:
    """A name with no suffix, such as /dev/stdout, promises none."""
    name = PurePath(path.strip('"'))
    if name.suffix.lower() in _OTHER_PICTURES:
        raise TraceError(f"Pictures are written only as PNG, not as {name.suffix}. Name it {name.with_suffix('.png')}.")


def switch(word: str, now: bool) -> bool:
    """`on` or `off`; nothing toggles."""
    if word not in ("on", "off", ""):
        raise TraceError(f"Expected on or off, not {word!r}.")
    return word == "on" if word else not now
