"""The changes that a replay can suppose, as the command line writes them."""

import math
import re
from typing import NamedTuple

from glviewer.core.base.errors import TraceError

# For each, what follows it and what it supposes.
KINDS = {
    "faster": ("FUNCTION=N", "what a goroutine does itself in that function takes N times less"),
    "workers": ("FUNCTION=N", "N goroutines start in that function and share its queue"),
    "slots": ("FUNCTION=N", "the semaphore or pool that this function waits for has N slots"),
    "unlocked": ("FUNCTION", "the lock that this function holds makes nobody wait"),
    "processors": ("N", "GOMAXPROCS, or the number of capabilities, is N"),
    "no-gc": ("", "there is no garbage collection"),
}
MOST = 1_000_000
_LEAST_FACTOR = 0.001


class Change(NamedTuple):
    kind: str  # one of KINDS
    function: str = ""  # or a thread's label
    amount: float = 0

    @property
    def text(self) -> str:
        """`--workers main.work=4`."""
        amount = f"{self.amount:.7g}" if "N" in KINDS[self.kind][0].split("=") else ""
        return f"--{self.kind} {'='.join(filter(None, (self.function, amount)))}".rstrip()

    @staticmethod
    def parse(text: str) -> "Change":
        """The dashes may be left out."""
        kind, _, rest = text.strip().removeprefix("--").partition(" ")
        if kind not in KINDS:
            raise TraceError(f"{text!r} is no change. Write one of --{', --'.join(KINDS)}.")
        form = KINDS[kind][0]
        rest = rest.strip()
        function, _, amount = (
            rest.rpartition("=") if form.endswith("=N") else ("", "", rest) if form == "N" else (rest, "", "")
        )
        if bool(function) != form.startswith("FUNCTION"):
            raise TraceError(f"Write --{kind} {form}".rstrip() + f", not {text!r}.")
        return Change(kind, function.strip(), _amount(kind, amount) if form.split("=")[-1] == "N" else 0)


def changes_in(line: str) -> list[Change]:
    """Of a line such as `--workers main.work=4 --no-gc`."""
    return [Change.parse(text) for text in re.split(rf"\s+(?=--(?:{'|'.join(KINDS)})\b)", line.strip()) if text]


def _amount(kind: str, text: str) -> float:
    try:
        amount = float(text)
    except ValueError:
        amount = math.nan
    if kind == "faster" and not _LEAST_FACTOR <= amount <= MOST:
        raise TraceError(f"--faster takes a factor from {_LEAST_FACTOR} to {MOST:,}, not {text!r}.")
    if kind != "faster" and not (1 <= amount <= MOST and amount.is_integer()):
        raise TraceError(f"--{kind} takes a whole number from 1 to {MOST:,}, not {text!r}.")
    return amount
