"""Words for what is wrong with a Go trace of either format."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from glviewer.core.base.arrays import Record
from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import counted
from glviewer.core.formats.go import spec
from glviewer.core.formats.mistakes import quoted
from glviewer.core.model.trace import Damage

# ASCII, colour escapes and well-formed UTF-8. Possessive, so that matching needs no memory.
TEXT = re.compile(rb"(?:[\t\n\r\x1b -~]++|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2,3})*+")
MISSING_NAMES = "some names and stacks are missing and show as unknown"
NO_EVENTS = (
    "The trace has a header but no events. The program may be still running: wait until it stops tracing. "
    "Or it ended before any were written: call trace.Stop before it exits, "
    "and note that os.Exit and log.Fatal skip deferred calls."
)
_MAX_WARNINGS = 24  # about a screen
_MAX_CLAUSES = 4


class Flaw(NamedTuple):
    text: str  # a clause, or if harmless a sentence
    is_harmless: bool = False  # nothing of the trace was lost
    is_text: bool = False  # and what was skipped is only the program's output
    generation: int | None = None  # where that is certain


def foreign_text(begin: int, end: int, excerpt: bytes) -> Flaw:
    text = quoted(excerpt[: min(end - begin, 60)].decode(errors="replace"))
    return Flaw(
        f"Skipped {counted(end - begin, 'byte')} of the program's own text at byte {begin:,}: {text}.",
        is_harmless=True,
        is_text=True,
    )


def second_trace(at: int) -> Flaw:
    return Flaw(f"Another trace begins at byte {at:,} and was left out. `tail -c +{at + 1}` extracts it.", True)


def too_many_batches(at: int) -> TraceError:
    return TraceError(f"By byte {at:,} it is past the limit on empty and tiny batches. No Go program writes so many.")


def garbled(batch: Record) -> str:
    """For one of a generation's `garbled_batches`."""
    tables = {spec.STRINGS: "names", spec.STACKS: "stacks", spec.CPU_SAMPLES: "CPU samples"}
    events = "events" if batch["thread"] == spec.NO_ID else f"events of thread {batch['thread']}"
    lost = tables.get(int(batch["kind"]), events)
    return f"bytes {batch['broken_at']:,} to {batch['end']:,} are garbled, and {lost} are lost"


def unordered(count: int) -> str:
    return f"{counted(count, 'event')} could not be ordered by sequence and went by time alone"


def joined(clauses: Sequence[str]) -> str:
    if len(clauses) > _MAX_CLAUSES:
        clauses = [*clauses[: _MAX_CLAUSES - 1], f"and {len(clauses) - _MAX_CLAUSES + 1:,} more faults"]
    return "; ".join(clauses)


def condensed(warnings: Sequence[Damage]) -> list[Damage]:
    """Few enough to read. Those that hatch a range are the last to be folded, and their ranges stay hatched."""
    if len(warnings) <= _MAX_WARNINGS:
        return list(warnings)
    ranked = sorted(warnings, key=lambda warning: warning.start == warning.end)
    kept = ranked[: _MAX_WARNINGS - 1]
    rest = ranked[_MAX_WARNINGS - 1 :]
    hatched = [warning for warning in rest if warning.start != warning.end]
    start = min((each.start for each in hatched), default=0)
    end = max((each.end for each in hatched), default=0)
    return [*kept, Damage(f"And {len(rest):,} more warnings, such as: {rest[0].text}", start, end)]
