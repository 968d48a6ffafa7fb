"""GHC's rows and states, in the model's terms."""

import numpy as np

from glviewer.core.arrays import Array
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
_WAITS = {
    4: ("blocked", Category.WAIT),
    7: ("MVar", Category.LOCK),
    8: ("black hole", Category.LOCK),
    9: ("I/O read", Category.NETWORK),
    10: ("I/O write", Category.NETWORK),
    11: ("threadDelay", Category.SLEEP),
    12: ("STM retry", Category.CHANNEL),
    13: ("asynchronous procedure", Category.WAIT),
    18: ("throwTo", Category.WAIT),
    19: ("migrating", Category.WAIT),
    20: ("MVar read", Category.LOCK),
    21: ("I/O completion", Category.NETWORK),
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
    *(State(name, category, Activity.WAITING) for name, category in _WAITS.values()),
)
RUNNING, RUNNABLE, HEAP_OVERFLOW, STACK_OVERFLOW, YIELDED, FOREIGN_CALL, UNKNOWN, HELD = range(1, 9)
FLUSH, FLUSH_IN_RUN, FLUSH_IN_GC, GC, GC_WORK, GC_IDLE, MARK, SYNC, SWEEP = range(9, 18)
POLLING, SAMPLED, GENERATION_0 = range(18, 21)
BLOCKED = GENERATION_0 + GENERATIONS  # It and all later states are waits.


def states_after_stop(header: Header) -> Array:
    """A thread's next state, for each stop status. The last one stands for all higher ones."""
    known = {1: HEAP_OVERFLOW, 2: STACK_OVERFLOW, 3: YIELDED, 5: GAP} | dict.fromkeys((6, 16, 17), FOREIGN_CALL)
    known |= {status: BLOCKED + place for place, status in enumerate(_WAITS)}
    return np.array([known.get(header.usual_status(status), BLOCKED) for status in range(32)], np.int64)
