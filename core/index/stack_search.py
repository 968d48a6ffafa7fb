"""Finds stacks by their frames."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.model.trace import Trace


def stacks_holding(trace: Trace, frames: Array) -> Array:
    """For each stack, whether one of its frames is set in `frames`."""
    stacks = trace.stacks
    found = np.zeros(len(trace.stacks), bool)
    found[np.searchsorted(stacks.offsets, np.flatnonzero(frames.take(stacks.frames)), "right") - 1] = True
    return found


def frame_functions(trace: Trace) -> list[str]:
    """The name of each frame's function."""
    return trace.derived(_frame_functions)


def _frame_functions(trace: Trace) -> list[str]:
    functions = trace.frames.function.tolist()
    names = {function: trace.strings[function] for function in set(functions)}
    return list(map(names.__getitem__, functions))
