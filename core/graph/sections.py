"""Finds critical sections in stacks. A trace shows where a lock was waited for and released, but not when it was taken.

func post() {
    mu.Lock()      10   some wait has this line
    audit()        15   so an actor with this line on its stack holds the lock
    mu.Unlock()    20   some wake-up has this line
}
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Int32
from glviewer.core.base.text import package_of
from glviewer.core.index.marks import frame_marks, has, stack_marks
from glviewer.core.index.stack_search import stacks_holding
from glviewer.core.index.user_code import frame_owners, innermost_least, own_frames
from glviewer.core.model.meanings import Mark
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Owner

_OWN_FRAMES_TRIED = 2  # The function that holds it, and one that releases it on that one's behalf.


class Section(NamedTuple):
    function: int  # a string
    taken: int  # lines
    released: int


def lock_sites(trace: Trace) -> Int32:
    """For each stack, the frame that takes or releases a lock: the innermost that is not the lock's own code."""
    return trace.derived(_lock_sites)


def _lock_sites(trace: Trace) -> Int32:
    return innermost_least(trace, (frame_owners(trace) == Owner.PLUMBING) | has(frame_marks(trace), Mark.WRAPS_LOCK))


def taking_lines(trace: Trace, wait_stacks: Iterable[int]) -> dict[int, set[int]]:
    """For each function, the lines at which it leads to one of these waits."""
    lines = defaultdict[int, set[int]](set)
    for stack in wait_stacks:
        for frame in _innermost_frames(trace, stack):
            lines[int(trace.frames.function[frame])].add(int(trace.frames.line[frame]))
    return lines


def section_ending_at(trace: Trace, taking: dict[int, set[int]], release_stack: int) -> Section | None:
    """The one in the innermost function that waits at an earlier line than it releases."""
    for frame in _innermost_frames(trace, release_stack):
        function = int(trace.frames.function[frame])
        line = int(trace.frames.line[frame])
        if earlier := [taken for taken in taking.get(function, ()) if taken < line]:
            return Section(function, max(earlier), line)
    return None


def whole_function(trace: Trace, release_stack: int) -> Section | None:
    """A holder that never had to wait shows only where it released."""
    if not release_stack:
        return None
    frame = lock_sites(trace)[release_stack]
    if not stack_marks(trace)[release_stack] & Mark.MUTEX.value:  # A pool's own code lies on top.
        frame = next(iter(own_frames(trace, release_stack)), trace.stacks[release_stack][-1])
    return Section(int(trace.frames.function[frame]), 0, int(trace.frames.line[frame]))


def stacks_inside(trace: Trace, sections: Iterable[Section]) -> Array:
    """For each stack, whether it is in one of the sections, past the line that takes the lock."""
    frames = trace.frames
    inside = np.zeros(len(frames.line), bool)
    for each in sections:
        inside |= (frames.function == each.function) & (frames.line > each.taken) & (frames.line <= each.released)
    return stacks_holding(trace, inside)


def _innermost_frames(trace: Trace, stack: int) -> list[int]:
    """A package that is called from another may be the pool's own, so all its frames count as one."""
    frames = trace.stacks[stack]
    frames = frames[frame_owners(trace)[frames] != Owner.PLUMBING]
    is_own = (frame_owners(trace)[frames] <= Owner.DEPENDENCY) & ~has(frame_marks(trace)[frames], Mark.WRAPS_LOCK)
    packages = [package_of(trace.frame(frame).function) for frame in frames[is_own].tolist()]
    in_first = next((place for place, package in enumerate(packages) if package != packages[0]), 1)
    return frames[np.cumsum(is_own) - is_own < _OWN_FRAMES_TRIED + in_first - 1].tolist()
