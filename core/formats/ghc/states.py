"""GHC's rows and states, in the model's terms."""

import numpy as np

from glviewer.core.arrays import Array
from glviewer.core.formats.ghc.fields import STOP_STATUSES
from glviewer.core.formats.ghc.header import Header
from glviewer.core.model.vocabulary import GAP, GAP_STATE, Activity, Category, Role, RowKind, State

ROW_KINDS = (
    RowKind(Role.GC, "garbage collector", "GC", "gc", numbered=False),
    RowKind(Role.OTHER, "concurrent collector", "Concurrent GC", "nonmoving", numbered=False),
    RowKind(Role.OTHER, "runtime", "Runtime", "rts", numbered=False),  # for what happens on no capability
    RowKind(Role.PROCESSOR, "capability", "Capabilities", "cap"),
    RowKind(Role.ACTOR, "thread", "Threads", "t"),
)
# The first three are also the provisional numbers of their kinds' only rows.
GC_ROW, CONCURRENT_ROW, RUNTIME_ROW, CAPABILITY, THREAD = range(len(ROW_KINDS))

GENERATIONS = 8
# By the name of the stop status.
_WAITS = {
    "blocked": Category.WAIT,
    "MVar": Category.LOCK,
    "black hole": Category.LOCK,
    "I/O read": Category.NETWORK,
    "I/O write": Category.NETWORK,
    "threadDelay": Category.SLEEP,
    "STM retry": Category.CHANNEL,
    "asynchronous procedure": Category.WAIT,
    "throwTo": Category.WAIT,
    "migrating": Category.WAIT,
    "MVar read": Category.LOCK,
    "I/O completion": Category.NETWORK,
}
STATES = (
    GAP_STATE,
    State("running", Category.RUNNING, Activity.RUNNING),
    State("runnable", Category.RUNNABLE, Activity.RUNNABLE),
    State("heap overflow", Category.RUNNABLE, Activity.RUNNABLE),
    State("stack overflow", Category.RUNNABLE, Activity.RUNNABLE),
    State("yielded", Category.RUNNABLE, Activity.RUNNABLE),
    State("foreign call", Category.SYSCALL, Activity.SYSCALL),
    State("unknown", Category.IDLE),
    State("held by a log flush", Category.FLUSH, Activity.RUNNING),
    State("log flush", Category.FLUSH),
    State("log flush while running", Category.FLUSH),
    State("log flush during GC", Category.FLUSH),
    State("GC", Category.GC),
    State("GC work", Category.GC),
    State("GC idle", Category.STOP_THE_WORLD),
    State("concurrent mark", Category.GC),
    State("post-mark sync", Category.STOP_THE_WORLD),
    State("concurrent sweep", Category.GC),
    State("waiting for I/O or a timer", Category.IDLE, Activity.SYSCALL),
    State("sampled", Category.SCHEDULER, Activity.RUNNING),  # The log has a time profile but no scheduler events.
    *(State(f"GC generation {generation}", Category.GC) for generation in range(GENERATIONS)),
    *(State(name, category, Activity.WAITING) for name, category in _WAITS.items()),
)
RUNNING, RUNNABLE, HEAP_OVERFLOW, STACK_OVERFLOW, YIELDED, FOREIGN_CALL, UNKNOWN, HELD = range(1, 9)
FLUSH, FLUSH_IN_RUN, FLUSH_IN_GC, GC, GC_WORK, GC_IDLE, MARK, SYNC, SWEEP = range(9, 18)
POLLING, SAMPLED, GENERATION_0 = range(18, 21)
BLOCKED = GENERATION_0 + GENERATIONS  # It and all later states are waits.


def states_after_stop(header: Header) -> Array:
    """A thread's next state, for each stop status. The last one stands for all higher ones."""
    state_of = {
        "heap overflow": HEAP_OVERFLOW,
        "stack overflow": STACK_OVERFLOW,
        "yielding": YIELDED,
        "finished": GAP,
        "foreign call": FOREIGN_CALL,
        **{name: BLOCKED + place for place, name in enumerate(_WAITS)},
    }
    names = (STOP_STATUSES.get(header.usual_status(status), "blocked") for status in range(32))
    return np.array([state_of[name] for name in names], np.int64)
