"""Any function as a request: each actor that starts in it, or each turn of its receive loop."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.index.marks import has, stack_marks
from glviewer.core.index.requests.signs import NO_SPAN, Phase, actors_named, extents_of, in_order, lives_of, signs_at
from glviewer.core.index.stack_search import stacks_holding
from glviewer.core.model.meanings import Mark
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, Activity

_RECEIVES = Mark.RECEIVE | Mark.CHOICE | Mark.CONDITION | Mark.SOCKET
_LONG_LIFE = 0.25  # of the trace
_MANY_TURNS = 8  # for each actor. Fewer may be the steps of one piece of work.
_ONCE_A_TURN = 0.25  # of the stretches between two receives that have it


def turns_of(trace: Trace, function: int) -> Array:
    """EXTENTs, named for the function."""
    is_its = trace.frames.function == function
    signs = signs_at(trace, stacks_holding(trace, is_its))
    lives = lives_of(trace, np.union1d(actors_named(trace, [function]), signs["row"]).astype(np.int32))
    receives = _at_the_receive(trace, signs, is_its)
    lives_long = len(lives) and np.percentile(lives["end"] - lives["start"], 10) >= _LONG_LIFE * trace.duration
    found = lives
    if receives.any() and (lives_long or receives.sum() >= _MANY_TURNS * len(lives)):
        found = _turns(trace, signs, receives)
    found["name"] = function
    return found


def _at_the_receive(trace: Trace, signs: Array, is_its: Array) -> Array:
    """Which signs are at the first line of the function that receives anything."""
    stacks = np.unique(signs["stack"])
    marks = stack_marks(trace)[stacks]
    stacks = stacks[has(marks, _RECEIVES) & ~has(marks, Mark.WRITE | Mark.DIAL)]
    lines = np.array([trace.frames.line[each[is_its[each]][-1]] for each in map(trace.stacks.__getitem__, stacks)])
    return np.isin(signs["stack"], stacks[lines == lines.min(initial=1 << 30)])


def _turns(trace: Trace, signs: Array, receives: Array) -> Array:
    signs["phase"] = np.where(receives, Phase.BETWEEN, Phase.INSIDE)
    signs["phase"][_unseen_turns(trace, signs, receives)] = Phase.BEGINNING
    # A turn may leave no other sign, so each receive that ends begins one. A read that found nothing does not.
    is_own = signs["span"] != NO_SPAN
    activity = np.where(is_own, trace.activity_of_state[trace.spans.state[signs["span"]]], Activity.NONE)
    unfinished = is_own & (trace.spans.flags[signs["span"]] & CUT_END != 0)
    reads = (receives & (activity == Activity.SYSCALL)).any()
    retried = np.roll(receives & (activity == Activity.WAITING), -1) & reads
    took = activity == Activity.SYSCALL if reads else np.isin(activity, (Activity.WAITING, Activity.NONE))
    begins = receives & took & ~unfinished & ~retried
    doubled = np.repeat(signs, 1 + begins)
    second = (np.cumsum(1 + begins) - 1)[begins]
    doubled["phase"][second], doubled["time"][second] = Phase.INSIDE, doubled["until"][second]
    found = extents_of(trace, in_order(trace, doubled))
    # The last receive of an actor that then ends, with no other sign, was of a closed channel.
    last = signs[np.append(signs["row"][1:] != signs["row"][:-1], True) & begins]
    is_last = np.append(found["row"][1:] != found["row"][:-1], True) & (found["flags"] & CUT_END == 0)
    return found[~(is_last & np.isin(found["row"], last["row"]))]


def _unseen_turns(trace: Trace, signs: Array, receives: Array) -> Array:
    """A receive from a queue with a backlog leaves no sign. The repeats of something that a turn does once stand in."""
    stretch = np.cumsum(receives | np.append(True, signs["row"][1:] != signs["row"][:-1]))
    is_own = signs["span"] != NO_SPAN
    activity = np.where(is_own, trace.activity_of_state[trace.spans.state[signs["span"]]], Activity.WAITING)
    usable = ~receives & (activity == Activity.WAITING)
    stacks, counts = np.unique(signs["stack"][usable], return_counts=True)
    always_busy = 2 * len(np.unique(signs["row"]))
    for stack in stacks[np.argsort(-counts)][:_MANY_TURNS].tolist():
        at = np.flatnonzero(usable & (signs["stack"] == stack))
        times = np.unique(stretch[at], return_counts=True)[1]
        if len(times) <= always_busy or (times == 1).mean() >= _ONCE_A_TURN:
            return at[1:][stretch[at[1:]] == stretch[at[:-1]]]
    return np.zeros(0, np.int64)
