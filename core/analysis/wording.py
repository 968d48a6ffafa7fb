"""Call sites and shares, as explanations and findings put them."""

from typing import Any

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.text import without_package_path
from glviewer.core.index.stack_search import frame_functions
from glviewer.core.index.user_code import call_site, frame_owners, functions_of
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Owner


def shared_frames(trace: Trace, before: int, after: int) -> Array:
    """The frames of the later stack, innermost first, whose functions the earlier has too from its root."""
    earlier, later = trace.stacks[before][::-1], trace.stacks[after][::-1]
    depth = min(len(earlier), len(later))
    is_same = functions_of(trace, earlier[:depth]) == functions_of(trace, later[:depth])
    return later[:depth][np.logical_and.accumulate(is_same)][::-1]


def shared_site(trace: Trace, before: int, after: int) -> Frame | None:
    """The innermost function that an actor was in at both stacks: the user's, if any is."""
    shared = shared_frames(trace, before, after)
    owners = frame_owners(trace)[shared]
    nearest = shared[owners == owners.min(initial=Owner.LIBRARY)]
    return trace.frame(nearest[0])._replace(line=0) if len(nearest) else None


def function_names(trace: Trace, stack: int) -> list[str]:
    """Innermost first."""
    return list(map(frame_functions(trace).__getitem__, trace.stacks[stack].tolist()))


def at_site(trace: Trace, stack: int, preposition: str = "in") -> str:
    """` in main.reserve`, or nothing if the stack is empty."""
    site = call_site(trace, stack)
    return f" {preposition} {without_package_path(site.function)}" if site else ""


def source_line(site: Frame | None) -> str:
    """`shop.go:58`, or nothing if the line is not known."""
    if site is None or not site.line:
        return ""
    return f"{site.file.rpartition('/')[2]}:{site.line}"


def percent(part: float, whole: float = 1) -> str:
    share = 100 * part / max(whole, 1)
    return f"{share:.0f}%" if share >= 9.95 else "<0.1%" if 0 < share < 0.05 else f"{share:.1f}%"


def damage_caveat(trace: Trace, start: int, end: int, what: str) -> str:
    """Empty unless events are missing between the two times. `what` names that interval."""
    lost, reached = 0, start
    for since, until in sorted((damage.start, min(damage.end, end)) for damage in trace.warnings):
        lost += max(until - max(since, reached), 0)
        reached = max(reached, until) if since < until else reached
    if not lost:
        return ""
    return f"The file is damaged in {percent(lost, end - start)} of {what}, so times and causes may be wrong."


def site_json(site: Frame | None) -> dict[str, Any] | None:
    return None if site is None else site._asdict()
