"""Each stack's tags and the frame to show, with plain answers for a trace whose reader labelled none."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.model.symbols import Frame, StackLabels
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import WOKEN


def stack_labels(trace: Trace) -> StackLabels:
    return trace.labels or trace.derived(_unlabelled)


def has_call_sites(trace: Trace) -> bool:
    """Whether its waits have stacks and its actors are named by their functions. An eventlog has neither."""
    return trace.labels is not None


def _unlabelled(trace: Trace) -> StackLabels:
    zeros = np.zeros(len(trace.stacks), np.int32)
    return StackLabels([[]], zeros, zeros, np.arange(len(trace.states), dtype=np.uint8))


def tags_of(trace: Trace, stack: int) -> list[str]:
    labels = stack_labels(trace)
    return list(labels.tag_sets[labels.tag_set_of_stack[stack]])


def tags_of_span(trace: Trace, span: int) -> list[str]:
    """A WOKEN span has none, as its stack is another party's."""
    return [] if trace.spans.flags[span] & WOKEN else tags_of(trace, trace.spans.stack[span])


def user_frame(trace: Trace, stack: int) -> Frame | None:
    """The innermost frame of the user's own code, else the best call site. None for an empty stack."""
    frames = trace.stacks[stack]
    return trace.frame(frames[stack_labels(trace).depth_of_user_frame[stack]]) if len(frames) else None


def user_functions(trace: Trace) -> Array:
    """For each stack, the string that names the function of its `user_frame`."""
    return trace.derived(_user_functions)


def _user_functions(trace: Trace) -> Array:
    stacks = trace.stacks
    filled = np.flatnonzero(np.diff(stacks.offsets))
    functions = np.zeros(len(stacks), np.int32)
    chosen = stacks.offsets[filled] + stack_labels(trace).depth_of_user_frame[filled].astype(np.int64)
    functions[filled] = trace.frames.function[stacks.frames[chosen]]
    return functions


def reported_name(trace: Trace, state: int) -> str:
    """What the runtime itself called a state: "sync" for "sync.Mutex"."""
    return trace.states[stack_labels(trace).reported_state[state]].name
