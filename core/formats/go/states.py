"""Go's rows, states and counters, in the model's terms."""

from typing import Literal

from glviewer.core.model.vocabulary import GAP_STATE, Activity, Category, Role, RowKind, State

ROW_KINDS = (
    RowKind(Role.GC, "garbage collector", "GC", "gc", numbered=False),
    RowKind(Role.STOP_THE_WORLD, "stop-the-world", "Stop the world", "stw", numbered=False),
    RowKind(Role.PROCESSOR, "processor", "Processors", "p"),
    RowKind(Role.OS_THREAD, "thread", "Threads", "m"),
    RowKind(Role.ACTOR, "goroutine", "Goroutines", "g"),
)

FIXED_STATES = (
    GAP_STATE,
    State("running", Category.RUNNING, Activity.RUNNING),
    State("runnable", Category.RUNNABLE, Activity.RUNNABLE),
    State("syscall", Category.SYSCALL, Activity.SYSCALL),
    State("waiting", Category.WAIT, Activity.WAITING),
    State("GC assist", Category.GC, Activity.RUNNING),
    State("GC sweep", Category.GC, Activity.RUNNING),
    State("GC mark", Category.GC),
    State("stop the world", Category.STOP_THE_WORLD),
    State("held by a thread", Category.SCHEDULER),
    State("unknown", Category.IDLE),
    State("coroutine", Category.WAIT, Activity.WAITING),
)
RUNNING, RUNNABLE, SYSCALL, WAITING, ASSIST, SWEEP, GC_MARK, STOPPED, HELD, UNKNOWN, COROUTINE = range(1, 12)

# Further states are named by the trace's own strings. Each use of a string has a plain state to fall back on.
BLOCK_REASON, STOP_REASON, LABEL, STW_REASON = range(4)
PLAIN_STATE = (WAITING, RUNNABLE, RUNNING, STOPPED)
MAX_NAMED_STATES = 160  # Leaves room for the states that stacks refine.

HEAP, HEAP_GOAL, ALIVE_COUNT, RUNNABLE_COUNT, GOMAXPROCS = range(5)
COUNTERS: tuple[tuple[str, str, Literal["bytes", "count"]], ...] = (
    ("in use", "Heap", "bytes"),
    ("goal", "Heap", "bytes"),
    ("alive", "Goroutines", "count"),
    ("runnable", "Run queue", "count"),
    ("GOMAXPROCS", "", "count"),
)

_WAITS = {
    "network": Category.NETWORK,
    "select": Category.CHANNEL,
    "chan send": Category.CHANNEL,
    "chan receive": Category.CHANNEL,
    "sync": Category.LOCK,
    "sync.(*Cond).Wait": Category.LOCK,
    "GC mark assist wait for work": Category.GC,
    "wait until GC ends": Category.GC,
    "GC weak to strong wait": Category.GC,
    "sleep": Category.SLEEP,
    "forever": Category.IDLE,
    "system goroutine wait": Category.IDLE,
    "GC background sweeper wait": Category.IDLE,
}


def named_state(use: int, text: str) -> State:
    if use == BLOCK_REASON:
        return State("waiting" if text == "unspecified" else text, _WAITS.get(text, Category.WAIT), Activity.WAITING)
    if use == STOP_REASON:
        return State("runnable" if text == "unspecified" else text, Category.RUNNABLE, Activity.RUNNABLE)
    if use == LABEL:
        return State(text, Category.GC if text.startswith("GC") else Category.RUNNING, Activity.RUNNING)
    return State(text, Category.STOP_THE_WORLD)
