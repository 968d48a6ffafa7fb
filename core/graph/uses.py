"""Says what an actor's time was a use of, from its state, its stack and what ended its wait."""

from enum import IntEnum

import numpy as np

from glviewer.core.base.arrays import Array, Bools
from glviewer.core.graph.edges import Ending
from glviewer.core.index.marks import has, marks_at
from glviewer.core.index.user_code import frame_owners
from glviewer.core.model.meanings import Mark
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Activity, Category, Owner

REMOTE = Mark.CALL | Mark.POOL | Mark.DIAL | Mark.DNS | Mark.CHILD


class Use(IntEnum):
    UNKNOWN = 0
    IDLE = 1  # waiting for work
    RUNNING = 2
    RUNNABLE = 3
    GC = 4
    SYSCALL = 5
    LOCK = 6
    PEER = 7  # waiting for another process
    SLEEP = 8  # as a part of a job
    PACE = 9  # waiting for the time of the next job
    HANDOFF = 10  # Another actor ended the wait.


AT_WORK = (Use.RUNNING, Use.RUNNABLE, Use.GC, Use.SYSCALL, Use.LOCK, Use.PEER, Use.SLEEP)


def uses_of(trace: Trace, state: Array, stack: Array, ending: Array) -> Array:
    activity, category = trace.activity_of_state[state], trace.category_of_state[state]
    marks = marks_at(trace, state, stack)
    first_that_fits = (
        ((category == Category.IDLE) & (activity == Activity.NONE), Use.UNKNOWN),  # Its events were lost.
        (category == Category.IDLE, Use.IDLE),
        (category == Category.GC, Use.GC),
        (activity == Activity.RUNNING, Use.RUNNING),
        (activity == Activity.RUNNABLE, Use.RUNNABLE),
        (has(marks, Mark.MUTEX) & (activity == Activity.WAITING), Use.LOCK),
        (has(marks, Mark.LISTENS) & ~has(marks, Mark.WRITE), Use.IDLE),
        (has(marks, Mark.CHILD), Use.PEER),
        (activity == Activity.SYSCALL, Use.SYSCALL),
        ((category == Category.SLEEP) & trace.derived(_in_a_job)[stack], Use.SLEEP),
        (category == Category.SLEEP, Use.PACE),
        (has(marks, REMOTE), Use.PEER),
        ((category == Category.NETWORK) & has(marks, Mark.SOCKET | Mark.WRITE), Use.PEER),
        (category == Category.NETWORK, Use.IDLE),  # for input on a pipe, or for I/O of which nothing is known
        (ending == Ending.TIMER, Use.PACE),
        (ending == Ending.ACTOR, Use.HANDOFF),
    )
    conditions, uses = zip(*first_that_fits, strict=True)
    return np.select(conditions, uses, Use.UNKNOWN).astype(np.uint8)


def _in_a_job(trace: Trace) -> Bools:
    """For each stack, whether it is in a function that the actor's own loop calls."""
    stacks = trace.stacks
    own_so_far = np.append(0, np.cumsum(frame_owners(trace)[stacks.frames] <= Owner.DEPENDENCY))
    return np.diff(own_so_far[stacks.offsets]) > 1
