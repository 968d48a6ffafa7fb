"""The wire format of Go 1.11 to 1.21, as tables.

An event's first byte holds its kind and, in the top two bits, how many varints follow its time delta. Three stands for
three or more, and then their length in bytes comes first.
"""

import numpy as np

from glviewer.core.formats.go import spec as modern

BATCH, FREQUENCY, STACK, GOMAXPROCS, PROC_START, PROC_STOP, GC_START, GC_DONE, STW_START, STW_DONE = range(1, 11)
SWEEP_START, SWEEP_DONE, GO_CREATE, GO_START, GO_END, GO_STOP, GO_SCHED, GO_PREEMPT, GO_SLEEP, GO_BLOCK = range(11, 21)
GO_UNBLOCK, BLOCK_SEND, BLOCK_RECEIVE, BLOCK_SELECT, BLOCK_SYNC, BLOCK_COND, BLOCK_NET = range(21, 28)
SYSCALL, SYSCALL_EXIT, SYSCALL_BLOCK, GO_WAITING, GO_IN_SYSCALL, HEAP_ALLOC, HEAP_GOAL = range(28, 35)
TIMER_GOROUTINE, FUTILE_WAKEUP, STRING, GO_START_LOCAL, GO_UNBLOCK_LOCAL, SYSCALL_EXIT_LOCAL = range(35, 41)
GO_START_LABEL, BLOCK_GC, ASSIST_START, ASSIST_DONE, TASK_CREATE, TASK_END, REGION, LOG, CPU_SAMPLE = range(41, 50)
KIND_MASK = 0x3F
LENGTH_FIRST = 0xC0
BATCH_BYTE = BATCH | 0x40
MAX_PROCESSORS = 1 << 12
MAX_EVENT_SIZE = 1 << 20

# The reason why a goroutine blocks or stops, in the words of Go 1.22.
BLOCK_REASONS = {
    GO_STOP: "forever",
    GO_SLEEP: "sleep",
    GO_BLOCK: "",
    BLOCK_SEND: "chan send",
    BLOCK_RECEIVE: "chan receive",
    BLOCK_SELECT: "select",
    BLOCK_SYNC: "sync",
    BLOCK_COND: "sync.(*Cond).Wait",
    BLOCK_NET: "network",
    BLOCK_GC: "GC mark assist wait for work",
}
STOP_REASONS = {GO_SCHED: "runtime.Gosched", GO_PREEMPT: "preempted"}
# By their number in Go 1.21. Earlier releases have only the two of the collector, as 0 and 1.
STW_REASONS = (
    *("", "GC mark termination", "GC sweep termination", "write heap dump", "goroutine profile"),
    *("goroutine profile cleanup", "all goroutines stack trace", "read mem stats", "AllThreadsSyscall", "GOMAXPROCS"),
    *("start trace", "stop trace"),
)
FIRST_WITH_ALL_STW_REASONS = 21

# For each timed event, the ordered event that it becomes, and the varints after its time delta.
EVENTS = {
    GOMAXPROCS: (modern.PROCS_CHANGE, "count stack"),
    PROC_START: (modern.PROC_START, "thread"),
    PROC_STOP: (modern.PROC_STOP, ""),
    GC_START: (modern.GC_BEGIN, "sequence stack"),
    GC_DONE: (modern.GC_END, ""),
    STW_START: (modern.STW_BEGIN, "reason"),
    STW_DONE: (modern.STW_END, ""),
    SWEEP_START: (modern.SWEEP_BEGIN, "stack"),
    SWEEP_DONE: (modern.SWEEP_END, "swept reclaimed"),
    GO_CREATE: (modern.GO_CREATE, "goroutine entry_stack stack"),
    GO_START: (modern.GO_START, "goroutine sequence"),
    GO_START_LOCAL: (modern.GO_START, "goroutine"),
    GO_START_LABEL: (modern.GO_START, "goroutine sequence label"),
    GO_END: (modern.GO_DESTROY, ""),
    **dict.fromkeys(STOP_REASONS, (modern.GO_STOP, "stack")),
    **dict.fromkeys(BLOCK_REASONS, (modern.GO_BLOCK, "stack")),
    GO_UNBLOCK: (modern.GO_UNBLOCK, "goroutine sequence stack"),
    GO_UNBLOCK_LOCAL: (modern.GO_UNBLOCK, "goroutine stack"),
    SYSCALL: (modern.SYSCALL_BEGIN, "stack"),
    SYSCALL_BLOCK: (0, ""),
    SYSCALL_EXIT: (modern.SYSCALL_END_BLOCKED, "goroutine sequence ticks"),
    SYSCALL_EXIT_LOCAL: (modern.SYSCALL_END_BLOCKED, "goroutine ticks"),
    GO_WAITING: (modern.GO_STATUS, "goroutine"),
    GO_IN_SYSCALL: (modern.GO_STATUS, "goroutine"),
    HEAP_ALLOC: (modern.HEAP_ALLOC, "bytes"),
    HEAP_GOAL: (modern.HEAP_GOAL, "bytes"),
    FUTILE_WAKEUP: (0, ""),
    ASSIST_START: (modern.ASSIST_BEGIN, "stack"),
    ASSIST_DONE: (modern.ASSIST_END, ""),
    TASK_CREATE: (modern.TASK_BEGIN, "task parent name stack"),
    TASK_END: (modern.TASK_END, "task stack"),
    REGION: (modern.REGION_BEGIN, "task is_end name stack"),
    LOG: (modern.LOG, "task category stack"),  # The message follows, as a length and text.
}

# All by an event's first byte.
ARGUMENT_COUNT = np.full(256, -1, np.int8)  # after the first varint; -1: no event starts so
IS_TIMED = np.zeros(256, np.bool_)
# All by kind.
ORDERED_KIND = np.zeros(64, np.uint8)
STACK_ARGUMENT = np.zeros(64, np.uint8)  # counted from 1; 0 if it has none
NAMES_GOROUTINE = np.zeros(64, np.bool_)  # in its first argument
HAS_SEQUENCE = np.zeros(64, np.bool_)  # of that goroutine, in its second

for _kind, (_ordered, _text) in EVENTS.items():
    _names = _text.split()
    _byte = _kind | min(len(_names), 3) << 6
    ARGUMENT_COUNT[_byte] = len(_names)
    IS_TIMED[_byte] = True
    ORDERED_KIND[_kind] = _ordered
    STACK_ARGUMENT[_kind] = len(_names) * ("stack" in _names)
    NAMES_GOROUTINE[_kind] = "goroutine" in _names
    HAS_SEQUENCE[_kind] = _names[1:2] == ["sequence"]
ARGUMENT_COUNT[[FREQUENCY, TIMER_GOROUTINE, STRING]] = 0
ARGUMENT_COUNT[[STACK | LENGTH_FIRST, CPU_SAMPLE | LENGTH_FIRST]] = 1, 4
