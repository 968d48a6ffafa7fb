"""Call sites and shares, as explanations and findings put them."""

from typing import Any

from glviewer.core.analysis.meaning import meaning_of, user_frame
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.core.text import without_package_path

_CONDUITS = ("net.", "os.", "io.", "bufio.", "crypto/tls.")  # Every read and write passes through these.


def call_site(trace: Trace, stack: int) -> Frame | None:
    """The user's frame or, in a stack with none, the innermost one that tells more than that there was I/O."""
    known = trace.derived(_known_sites)
    if stack not in known:
        site = user_frame(trace, stack)
        callers = map(trace.frame, trace.stacks[stack][meaning_of(trace).depth_of_user_frame[stack] :])
        known[stack] = next((frame for frame in callers if not frame.function.startswith(_CONDUITS)), site)
    return known[stack]


def _known_sites(trace: Trace) -> dict[int, Frame | None]:
    return {}


def shared_site(trace: Trace, before: int, after: int) -> Frame | None:
    """The innermost function, above the runtime's, that two stacks of one actor have in common from their root."""
    earlier, later = (trace.frames.function[trace.stacks[stack]].tolist() for stack in (before, after))
    shared = 0
    while shared < min(len(earlier), len(later)) and earlier[-1 - shared] == later[-1 - shared]:
        shared += 1
    innermost = max(len(later) - shared, int(meaning_of(trace).depth_of_user_frame[after]))
    frames = map(trace.frame, trace.stacks[after][innermost:])
    frame = next((frame for frame in frames if not frame.function.startswith(("runtime.", "runtime/"))), None)
    return frame and frame._replace(line=0)


def function_names(trace: Trace, stack: int) -> list[str]:
    """Innermost first."""
    return [trace.strings[function] for function in trace.frames.function[trace.stacks[stack]].tolist()]


def at_site(trace: Trace, stack: int, preposition: str = "in") -> str:
    """` in main.reserve`, or nothing if the stack is empty."""
    site = call_site(trace, stack)
    return f" {preposition} {without_package_path(site.function)}" if site else ""


def source_line(site: Frame | None) -> str:
    """`shop.go:58`, or nothing if the line is not known."""
    if site is None or not site.line:
        return ""
    return f"{site.file.rpartition('/')[2]}:{site.line}"


def percent(part: float, whole: float) -> str:
    share = 100 * part / max(whole, 1)
    return f"{share:.0f}%" if share >= 9.95 else "<0.1%" if 0 < share < 0.05 else f"{share:.1f}%"


def site_json(site: Frame | None) -> dict[str, Any] | None:
    return None if site is None else site._asdict()
