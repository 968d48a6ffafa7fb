"""Reads the rules of `glviewer check`."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from glviewer.core.analysis.findings.finding import CAUSES, KINDS
from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import parse_time


class Statistic(NamedTuple):
    percent: int
    fewest: int  # instances, for it to be more than chance


STATISTICS = {"p50": Statistic(50, 5), "p90": Statistic(90, 20), "p99": Statistic(99, 100), "max": Statistic(100, 1)}
ANY_PROBLEM = "findings"

_LIMIT = re.compile(r"(\w+)\s*\((.*)\)\s*(<=?)\s*([^()<]+)", re.DOTALL)  # A name may hold brackets of its own.
_FACTOR = re.compile(r"(\d{1,9}\.?\d{0,9}|\.\d{1,9})\s*[x×]")
_FORMS = "Write one like 'p99(checkout) < 5ms', 'p50(checkout) < 1.2x', 'no goroutine-leak' or 'no findings'."


@dataclass(frozen=True)
class Limit:
    text: str
    statistic: str
    name: str
    or_equal: bool
    time: int | None = None  # nanoseconds, or else
    factor: Decimal | None = None  # against the baseline


@dataclass(frozen=True)
class Absence:
    text: str
    what: str  # a kind, a cause or ANY_PROBLEM


Rule = Limit | Absence


def parse_rule(text: str) -> Rule:
    text = text.strip()
    if absence := re.fullmatch(r"no\s+(\S+)", text):
        if absence[1] not in (ANY_PROBLEM, *CAUSES, *KINDS):
            kinds = ", ".join(kind for kind in KINDS if kind not in CAUSES)
            raise TraceError(f"No finding is called {absence[1]!r}. Causes: {', '.join(CAUSES)}. Other kinds: {kinds}.")
        return Absence(text, absence[1])
    if not (limit := _LIMIT.fullmatch(text)):
        raise TraceError(f"{text!r} is not a rule. {_FORMS}")
    statistic = limit[1]
    name = _unquoted(limit[2].strip())
    bound = limit[4]
    if statistic not in STATISTICS:
        raise TraceError(f"{text!r} asks for {statistic!r}. Choose from: {', '.join(STATISTICS)}.")
    if factor := _FACTOR.fullmatch(bound):
        return Limit(text, statistic, name, limit[3] == "<=", factor=Decimal(factor[1]))
    if not bound[-1].isalpha() and not bound.isdecimal():
        raise TraceError(f"The limit in {text!r} needs a unit, as in 5ms, or an x, as in 1.2x.")
    if (time := parse_time(bound)) < 0:
        raise TraceError(f"The limit in {text!r} is negative.")
    return Limit(text, statistic, name, limit[3] == "<=", time)


def _unquoted(name: str) -> str:
    if len(name) > 1 and name[0] == name[-1] and name[0] in "\"'":
        return re.sub(rf"\\([\\{name[0]}])", r"\1", name[1:-1])
    return name
