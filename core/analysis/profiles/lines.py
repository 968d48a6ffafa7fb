"""A profile's time by the lines of one source file."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.profiles import stack_times
from glviewer.core.analysis.profiles.stack_times import Profile
from glviewer.core.base.arrays import Array
from glviewer.core.base.indexing import runs, summed
from glviewer.core.model.scope import Scope
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import GAP, MAX_STATES, Activity


class LineTime(NamedTuple):
    """With that of what the line calls, summed over all actors."""

    running: int
    blocked: int  # waiting or in a system call
    blocked_in: int  # the state with most of that
    by_state: dict[int, int]  # the longest first; GAP stands for running


def all_time(trace: Trace, scope: Scope) -> Profile:
    """On and off the CPU; or the samples alone, where a trace holds no actors."""
    wall = stack_times.profile(trace, scope, "wall")
    return wall if wall.total else stack_times.profile(trace, scope, "cpu")


def _frames_of(trace: Trace, profile: Profile) -> tuple[Array, Array]:
    """Every frame of the profile's stacks, and the entry that it belongs to."""
    stacks = profile.stacks(trace)
    first = stacks.offsets[profile.stack]
    depth = stacks.offsets[profile.stack + 1] - first
    return stacks.frames[runs(first, depth)], np.repeat(np.arange(len(depth)), depth)


def _spelled(trace: Trace, strings: Array, text: str) -> Array:
    return np.isin(strings, [each for each in np.unique(strings).tolist() if trace.strings[each] == text])


def line_times(trace: Trace, profile: Profile, file: str) -> dict[int, LineTime]:
    """By line number. A line that a stack holds several times, by recursion, counts once."""
    frame, entry = _frames_of(trace, profile)
    inside = _spelled(trace, trace.frames.file, file)[frame]
    line, entry = np.unique(np.stack([trace.frames.line[frame[inside]], entry[inside]]), axis=1)
    keys, which = np.unique(line * MAX_STATES + profile.state[entry], return_inverse=True)
    states: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for key, time in zip(keys.tolist(), summed(which, profile.time[entry], len(keys)).tolist(), strict=True):
        states[key // MAX_STATES][key % MAX_STATES] = time
    blocks = np.isin(trace.activity_of_state, (Activity.WAITING, Activity.SYSCALL)).tolist()
    found = {}
    for number, times in states.items():
        ranked = dict(times.most_common())
        waits = [state for state in ranked if blocks[state]]
        found[number] = LineTime(times[GAP], sum(map(times.__getitem__, waits)), waits[0] if waits else GAP, ranked)
    return found


def heaviest_frame(trace: Trace, function: str, profile: Profile | None = None) -> Frame | None:
    """The function's line with the most time in the profile, else its first that the trace knows."""
    frames = np.flatnonzero(_spelled(trace, trace.frames.function, function))
    if not len(frames):
        return None
    lines, first, which = np.unique(trace.frames.line[frames], return_index=True, return_inverse=True)
    weight = np.zeros(len(lines), np.int64)
    if profile is not None:
        frame, entry = _frames_of(trace, profile)
        weight = summed(which, summed(frame, profile.time[entry], len(trace.frames.line))[frames], len(lines))
    return trace.frame(frames[first[weight.argmax()]])
