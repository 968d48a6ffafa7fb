"""GHC's rows and states, in the model's terms."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.formats.ghc.fields import STOP_STATUSES
from glviewer.core.formats.ghc.header import Header
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import GAP, GAP_STATE, MAX_STATES, Activity, Category, Role, RowKind, State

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
LONG_SYNC = 2_000_000
# By the name of the stop status. Only a wait's end tells the last two.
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
    "I/O wait": Category.NETWORK,
    "I/O wait or threadDelay": Category.NETWORK,
}
STATES = (
    GAP_STATE,
    State("running", Category.RUNNING, Activity.RUNNING),
    State("runnable", Category.RUNNABLE, Activity.RUNNABLE),
    State("nursery full", Category.RUNNABLE, Activity.RUNNABLE),
    State("growing its stack", Category.RUNNABLE, Activity.RUNNABLE),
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
    State("stopping for GC", Category.STOP_THE_WORLD),
    State("stopped for GC", Category.GC, Activity.WAITING),
    State("GC handshake", Category.SCHEDULER),  # A capability's brief wait for the others to stop.
    State("waiting for GC sync", Category.STOP_THE_WORLD),  # The same, if it lasts LONG_SYNC or more.
    State("not in use", Category.NONE),  # A capability that is disabled, or yet to be created.
    State("not logged", Category.IDLE),
    *(State(f"{size} GC (gen {number})", Category.GC) for size in ("minor", "major") for number in range(GENERATIONS)),
    *(State(name, category, Activity.WAITING) for name, category in _WAITS.items()),
)
RUNNING, RUNNABLE, NURSERY_FULL, STACK_FULL, YIELDED, FOREIGN_CALL, UNKNOWN, HELD = range(1, 9)
FLUSH, FLUSH_IN_RUN, FLUSH_IN_GC, GC, GC_WORK, GC_IDLE, MARK, SYNC, SWEEP = range(9, 18)
POLLING, SAMPLED, STOPPING, STOPPED_FOR_GC, HANDSHAKE, SYNC_WAIT, UNUSED, NOT_LOGGED, MINOR_GC = range(18, 27)
MAJOR_GC = MINOR_GC + GENERATIONS
BLOCKED = MAJOR_GC + GENERATIONS  # It and all later states are waits that a wake-up ends.
_WAIT_CALLED = {name: BLOCKED + place for place, name in enumerate(_WAITS)}
MVAR, MVAR_READ, BLACK_HOLE, STM_RETRY, DELAY, IO_WAIT, IO_OR_DELAY = (
    _WAIT_CALLED[name]
    for name in ("MVar", "MVar read", "black hole", "STM retry", "threadDelay", "I/O wait", "I/O wait or threadDelay")
)


def mask_of(trace: Trace, *wanted: int) -> Array:
    """True at a trace's own numbers for these states, which differ in one that an earlier release saved."""
    names = {STATES[state].name for state in wanted}
    mask = np.zeros(MAX_STATES, np.bool_)
    mask[: len(trace.states)] = [state.name in names for state in trace.states]
    return mask


def states_after_stop(header: Header) -> Array:
    """A thread's next state, for each stop status. The last one stands for all higher ones."""
    state_of = {
        "heap overflow": NURSERY_FULL,
        "stack overflow": STACK_FULL,
        "yielding": YIELDED,
        "finished": GAP,
        "foreign call": FOREIGN_CALL,
        **_WAIT_CALLED,
    }
    names = (STOP_STATUSES.get(header.usual_status(status), "blocked") for status in range(32))
    return np.array([state_of[name] for name in names], np.int64)
