"""The frames of a stack that the user can change, and which of them to name."""

import re
from collections import defaultdict

import numpy as np

from glviewer.core.base.arrays import Array, Int32, UInt8
from glviewer.core.index.marks import frame_marks, has, meanings_of
from glviewer.core.model.meanings import Mark
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Owner

NO_FRAME = -1
_SMALL = 15  # lines between the first and the last that stacks show. A longer function does a job of its own.


def without_closure(trace: Trace, function: str) -> str:
    return re.sub(meanings_of(trace).closure_suffix, "", function)


def frame_owners(trace: Trace) -> UInt8:
    return trace.derived(_frame_owners)


def own_frames(trace: Trace, stack: int) -> Array:
    """Innermost first: the program's own or, if it has none, those of its dependencies."""
    frames = trace.stacks[stack]
    owners = frame_owners(trace)[frames]
    return frames[owners == owners.min(initial=Owner.DEPENDENCY)]


def has_own_frames(trace: Trace) -> Array:
    """For each stack."""
    return np.append(frame_owners(trace), Owner.PLUMBING)[call_sites(trace)] <= Owner.DEPENDENCY


def call_sites(trace: Trace) -> Int32:
    """For each stack its innermost own frame, or else the one that tells most; NO_FRAME if it is empty."""
    return trace.derived(_call_sites)


def telling_sites(trace: Trace) -> Int32:
    """As `call_sites`, but past the helpers: those tell no path from another."""
    return trace.derived(_telling_sites)


def frame_or_none(trace: Trace, frame: int) -> Frame | None:
    return None if frame == NO_FRAME else trace.frame(frame)


def call_site(trace: Trace, stack: int) -> Frame | None:
    return frame_or_none(trace, call_sites(trace)[stack])


def functions_of(trace: Trace, frames: Array) -> Array:
    """The string of each frame's function, and 0 for NO_FRAME."""
    return np.append(trace.frames.function, 0)[frames]


def helpers(trace: Trace) -> Array:
    """For each frame, whether its function is a small one that several others call."""
    return trace.derived(_helpers)


def innermost_least(trace: Trace, rank_of_frame: Array) -> Int32:
    """For each stack, the innermost of its frames with the lowest rank; NO_FRAME if it is empty."""
    stacks = trace.stacks
    filled = np.flatnonzero(np.diff(stacks.offsets))
    places = len(stacks.frames) + 1
    ranked = rank_of_frame[stacks.frames].astype(np.int64) * places + np.arange(places - 1)
    chosen = np.full(len(stacks), NO_FRAME, np.int32)
    chosen[filled] = stacks.frames[np.minimum.reduceat(ranked, stacks.offsets[filled]) % places]
    return chosen


def _frame_owners(trace: Trace) -> UInt8:
    functions, first, which = np.unique(trace.frames.function, return_index=True, return_inverse=True)
    names = [trace.strings[function] for function in functions.tolist()]
    files = [trace.strings[file] for file in trace.frames.file[first].tolist()]
    return np.array(meanings_of(trace).owners_of(names, files), np.uint8)[which]


def _site_ranks(trace: Trace) -> Array:
    """By owner, with room between two owners for the frames that say less."""
    return 2 * frame_owners(trace) + has(frame_marks(trace), Mark.CONDUIT | Mark.WRAPS_LOCK)


def _call_sites(trace: Trace) -> Int32:
    return innermost_least(trace, _site_ranks(trace))


def _telling_sites(trace: Trace) -> Int32:
    return innermost_least(trace, _site_ranks(trace) | helpers(trace))


def _helpers(trace: Trace) -> Array:
    frames, stacks = trace.frames, trace.stacks
    called = frames.function[stacks.frames].astype(np.int64)
    has_caller = np.ones(len(called) + 1, bool)
    has_caller[stacks.offsets] = False
    names = {each: without_closure(trace, trace.strings[each]) for each in np.unique(frames.function).tolist()}
    callers = defaultdict[int, set[str]](set)
    for pair in np.unique((called[:-1] << 32 | called[1:])[has_caller[1:-1]]).tolist():
        callee, caller = divmod(pair, 1 << 32)
        if names[callee] != names[caller]:
            callers[callee].add(names[caller])
    first_line = np.full(len(trace.strings), np.iinfo(np.int32).max, np.int32)
    last_line = np.zeros(len(trace.strings), np.int32)
    np.minimum.at(first_line, frames.function, frames.line)
    np.maximum.at(last_line, frames.function, frames.line)
    is_shared = np.isin(frames.function, [function for function, its in callers.items() if len(its) > 1])
    return is_shared & ((last_line - first_line)[frames.function] <= _SMALL)
