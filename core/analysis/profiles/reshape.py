"""Other views of a profile's stacks: without others' code, or around one function."""

from dataclasses import replace

import numpy as np

from glviewer.core.analysis.profiles.flame import FlameTree, NamedStacks, flame_tree
from glviewer.core.base.arrays import Array, offsets_of
from glviewer.core.index.stack_search import frame_functions
from glviewer.core.index.user_code import frame_owners
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Owner


def owners(trace: Trace) -> dict[str, Owner]:
    """By the name of each function that a frame has."""
    return trace.derived(_owners)


def _owners(trace: Trace) -> dict[str, Owner]:
    return dict(zip(frame_functions(trace), map(Owner, frame_owners(trace).tolist()), strict=True))


def _stack_of_frame(stacks: NamedStacks) -> Array:
    return np.repeat(np.arange(len(stacks.weight)), np.diff(stacks.offsets))


def _keeping(stacks: NamedStacks, kept: Array) -> NamedStacks:
    lengths = np.bincount(_stack_of_frame(stacks)[kept], minlength=len(stacks.weight))
    return replace(stacks, frames=stacks.frames[kept], offsets=offsets_of(lengths, np.int64))


def folded(trace: Trace, stacks: NamedStacks, nearest: Owner) -> NamedStacks:
    """Of each run of frames that are `nearest`'s or further from the user, only the one that was called stays."""
    known = owners(trace)
    folds = np.array([known.get(name, Owner.OWN) >= nearest for name in stacks.names])[stacks.frames]
    is_inner = np.zeros_like(folds)
    is_inner[1:] = folds[1:] & folds[:-1] & (np.diff(_stack_of_frame(stacks)) == 0)
    return _keeping(stacks, ~is_inner)


def callers_and_callees(stacks: NamedStacks, function: str) -> tuple[FlameTree, FlameTree]:
    """Two trees with the function as their root. A recursive stack counts once, from the outermost call."""
    stack = _stack_of_frame(stacks)
    position = np.arange(len(stacks.frames))
    calls = np.flatnonzero(np.array([name == function for name in stacks.names])[stacks.frames])
    holders, first = np.unique(stack[calls], return_index=True)
    pivot = np.full(len(stacks.weight), -1)
    pivot[holders] = calls[first]
    through = replace(stacks, weight=np.where(pivot >= 0, stacks.weight, 0))
    return (
        flame_tree(_keeping(through, position < pivot[stack]), inverted=True, root=function),
        flame_tree(_keeping(through, position > pivot[stack]), root=function),
    )
