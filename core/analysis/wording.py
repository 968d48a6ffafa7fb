"""Call sites and shares, as explanations and findings put them."""

from typing import Any

from glviewer.core.base.text import without_package_path
from glviewer.core.index.stack_search import frame_functions
from glviewer.core.model.stack_labels import stack_labels
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace

_CONDUITS = ("net.", "os.", "io.", "bufio.", "crypto/tls.")  # Every read and write passes through these.


def call_site(trace: Trace, stack: int) -> Frame | None:
    """The user's frame or, in a stack with none, the innermost one that tells more than that there was I/O."""
    frames, functions = trace.stacks[stack].tolist(), frame_functions(trace)
    callers = frames[stack_labels(trace).depth_of_user_frame[stack] :]
    telling = (frame for frame in callers if not functions[frame].startswith(_CONDUITS))
    return _frame(trace, next(telling, callers[0])) if callers else None


def shared_site(trace: Trace, before: int, after: int) -> Frame | None:
    """The innermost function, above the runtime's, that two stacks of one actor have in common from their root."""
    earlier, later = function_names(trace, before), function_names(trace, after)
    shared = 0
    while shared < min(len(earlier), len(later)) and earlier[-1 - shared] == later[-1 - shared]:
        shared += 1
    for depth in range(max(len(later) - shared, stack_labels(trace).depth_of_user_frame[after]), len(later)):
        if not later[depth].startswith(("runtime.", "runtime/")):
            return _frame(trace, int(trace.stacks[after][depth]))._replace(line=0)
    return None


def _frame(trace: Trace, index: int) -> Frame:
    """Decoded once, as a long path names the same few sites many times."""
    known = trace.derived(_known_frames)
    if index not in known:
        known[index] = trace.frame(index)
    return known[index]


def _known_frames(_: Trace) -> dict[int, Frame]:
    return {}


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
