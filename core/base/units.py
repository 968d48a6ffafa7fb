"""Times, sizes and counts as people write and read them."""

import re
from decimal import Decimal
from typing import Literal

from glviewer.core.base.errors import TraceError

NumberFormat = Literal["si", "scientific", "exact"]

SECOND = 10**9
NANOSECONDS_IN = {"": 1, "ns": 1, "us": 10**3, "µs": 10**3, "μs": 10**3, "ms": 10**6, "s": 10**9, "m": 60 * 10**9}
_TIME = re.compile(r"\s*(-?(?:\d{1,19}\.?\d*|\.\d+))\s*([a-zµμ]*)\s*")
_TIME_UNITS = ((10**9, "s"), (10**6, "ms"), (10**3, "µs"), (1, "ns"))
_LONGEST_TIME = 2**62


def parse_time(text: str) -> int:
    """Nanoseconds from `1.5s`, `20ms`, `300us` or a bare number."""
    match = _TIME.fullmatch(text)
    if not match or match[2] not in NANOSECONDS_IN:
        raise TraceError(f"{text!r} is not a time. Write it as 1.5s, 20ms, 300us or bare nanoseconds.")
    nanoseconds = round(Decimal(match[1]) * NANOSECONDS_IN[match[2]])
    if abs(nanoseconds) > _LONGEST_TIME:
        raise TraceError(f"{text!r} is longer than any trace.")
    return nanoseconds


def _three_digits(value: float) -> str:
    return f"{value:,.{0 if abs(value) >= 99.95 else 1 if abs(value) >= 9.995 else 2}f}"


def format_duration(nanoseconds: float, style: NumberFormat = "si") -> str:
    if style == "exact":
        return f"{round(nanoseconds):,} ns"
    if style == "scientific":
        return f"{nanoseconds / 1e9:.3e} s"
    for size, unit in _TIME_UNITS[:-1]:
        if abs(nanoseconds) >= size * 0.9995:
            return f"{_three_digits(nanoseconds / size)} {unit}"
    return f"{round(nanoseconds)} ns"


def format_time(nanoseconds: int, resolution: int = 1) -> str:
    """A point in time, with just the digits that tell it from one `resolution` away."""
    size, unit = next((pair for pair in _TIME_UNITS if max(abs(nanoseconds), resolution) >= pair[0]), (1, "ns"))
    digits = max(0, len(str(size)) - len(str(max(1, resolution))))
    whole, rest = divmod(abs(nanoseconds), size)
    fraction = str(size + rest)[1 : 1 + digits]
    groups = " ".join(fraction[at : at + 3] for at in range(0, digits, 3))
    return f"{'-' if nanoseconds < 0 else ''}{whole:,}{'.' if digits else ''}{groups} {unit}"


def format_bytes(count: float, style: NumberFormat = "si") -> str:
    if style == "scientific":
        return f"{count:.3e} B"
    if style == "si":
        for size, unit in ((10**12, "TB"), (10**9, "GB"), (10**6, "MB"), (10**3, "kB")):
            if abs(count) >= size * 0.9995:
                return f"{_three_digits(count / size)} {unit}"
    return f"{round(count):,} B"


def counted(count: int, noun: str) -> str:
    """`1 span`, `2,048 spans`."""
    return f"1 {noun}" if count == 1 else f"{count:,} {plural(noun)}"


def plural(noun: str) -> str:
    return f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}{'es' if noun.endswith('s') else 's'}"
