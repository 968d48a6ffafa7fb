"""What a reader made of each stack: its tags and the frame to show. A trace may have none of this.

It lies in `Trace.extras`, so it may come from a file: every array is checked before it is used as an index.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glviewer.core.arrays import Array
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import WOKEN

_TAG_SETS = "meaning.tag_sets"  # UTF-8: a line for each distinct set, with spaces between its tags
_TAG_SET_OF_STACK = "meaning.tag_set_of_stack"
_DEPTH_OF_USER_FRAME = "meaning.depth_of_user_frame"  # for each stack
_REPORTED_STATE = "base_state"  # for each state, the one that it refines


class Meaning(NamedTuple):
    tag_sets: Sequence[Sequence[str]]
    tag_set_of_stack: Array
    depth_of_user_frame: Array
    reported_state: Array

    def as_extras(self) -> dict[str, Array]:
        text = "\n".join(" ".join(tags) for tags in self.tag_sets).encode()
        return {
            _TAG_SETS: np.frombuffer(text, np.uint8),
            _TAG_SET_OF_STACK: self.tag_set_of_stack.astype(np.int32),
            _DEPTH_OF_USER_FRAME: self.depth_of_user_frame.astype(np.int32),
            _REPORTED_STATE: self.reported_state.astype(np.uint8),
        }


def meaning_of(trace: Trace) -> Meaning:
    return trace.derived(_read)


def _read(trace: Trace) -> Meaning:
    def checked(name: str, stop: int | Array, fallback: Array) -> Array:
        found = trace.extras.get(name)
        if found is None or found.shape != fallback.shape or found.dtype.kind not in "iu":
            return fallback
        return found if ((found >= 0) & (found < stop)).all() else fallback

    text = trace.extras.get(_TAG_SETS, np.zeros(0, np.uint8)).tobytes().decode(errors="replace")
    tag_sets = [line.split() for line in text.split("\n")]
    zeros = np.zeros(len(trace.stacks), np.int32)
    tag_set_of_stack = checked(_TAG_SET_OF_STACK, len(tag_sets), zeros)
    return Meaning(
        [[]] if tag_set_of_stack is zeros else tag_sets,
        tag_set_of_stack,
        checked(_DEPTH_OF_USER_FRAME, np.maximum(np.diff(trace.stacks.offsets), 1), zeros),
        checked(_REPORTED_STATE, len(trace.states), np.arange(len(trace.states))),
    )


def tags_of(trace: Trace, stack: int) -> list[str]:
    meaning = meaning_of(trace)
    return list(meaning.tag_sets[meaning.tag_set_of_stack[stack]])


def tags_of_span(trace: Trace, span: int) -> list[str]:
    """A WOKEN span has none, as its stack is another party's."""
    return [] if trace.spans.flags[span] & WOKEN else tags_of(trace, trace.spans.stack[span])


def user_frame(trace: Trace, stack: int) -> Frame | None:
    """The innermost frame of the user's own code, else the best call site. None for an empty stack."""
    frames = trace.stacks[stack]
    return trace.frame(frames[meaning_of(trace).depth_of_user_frame[stack]]) if len(frames) else None


def user_functions(trace: Trace) -> Array:
    """For each stack, the string that names the function of its `user_frame`."""
    return trace.derived(_user_functions)


def _user_functions(trace: Trace) -> Array:
    stacks = trace.stacks
    filled = np.flatnonzero(np.diff(stacks.offsets))
    functions = np.zeros(len(stacks), np.int32)
    chosen = stacks.offsets[filled] + meaning_of(trace).depth_of_user_frame[filled].astype(np.int64)
    functions[filled] = trace.frames.function[stacks.frames[chosen]]
    return functions


def reported_name(trace: Trace, state: int) -> str:
    """What the runtime itself called a state: "sync" for "sync.Mutex"."""
    return trace.states[meaning_of(trace).reported_state[state]].name
