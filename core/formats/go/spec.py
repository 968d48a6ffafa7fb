"""The wire format of Go 1.22 and later, as tables."""

import numpy as np

USUAL_SAMPLE_PERIOD = 10_000_000  # runtime/pprof asks for 100 Hz.
HEADER_SIZE = 16
NEWEST_VERSION = 26
FIRST_WITH_END_MARKS = 26  # From this version on, END_OF_GENERATION follows each generation.
MAX_BATCH_SIZE = 64 << 10
MAX_TICKS = 2**61  # Larger timestamps are read as this, so that differences cannot overflow.
NO_ID = -1  # An absent thread or processor: all bits set.

# Structure.
EVENT_BATCH, STACKS, STACK, STRINGS, STRING, CPU_SAMPLES, CPU_SAMPLE, FREQUENCY = range(1, 9)
EXPERIMENTAL_BATCH, SYNC, CLOCK_SNAPSHOT, END_OF_GENERATION = range(49, 53)
# Timed events.
PROCS_CHANGE, PROC_START, PROC_STOP, PROC_STEAL, PROC_STATUS = range(9, 14)
GO_CREATE, GO_CREATE_SYSCALL, GO_START, GO_DESTROY, GO_DESTROY_SYSCALL, GO_STOP, GO_BLOCK, GO_UNBLOCK = range(14, 22)
SYSCALL_BEGIN, SYSCALL_END, SYSCALL_END_BLOCKED, GO_STATUS, STW_BEGIN, STW_END = range(22, 28)
GC_ACTIVE, GC_BEGIN, GC_END, SWEEP_ACTIVE, SWEEP_BEGIN, SWEEP_END = range(28, 34)
ASSIST_ACTIVE, ASSIST_BEGIN, ASSIST_END, HEAP_ALLOC, HEAP_GOAL, GO_LABEL = range(34, 40)
TASK_BEGIN, TASK_END, REGION_BEGIN, REGION_END, LOG = range(40, 45)
GO_SWITCH, GO_SWITCH_DESTROY, GO_CREATE_BLOCKED, GO_STATUS_STACK = range(45, 49)
FIRST_EXPERIMENTAL = 128

# A status of 0 means that the goroutine does not exist, or that the processor has not been mentioned.
RUNNABLE, RUNNING, IN_SYSCALL, WAITING = range(1, 5)
PROC_RUNNING, PROC_IDLE, PROC_IN_SYSCALL, PROC_ABANDONED = range(1, 5)

# What follows each timed event's time delta, all as varints.
ARGUMENTS = {
    PROCS_CHANGE: "count stack",
    PROC_START: "processor sequence",
    PROC_STOP: "",
    PROC_STEAL: "processor sequence thread",
    PROC_STATUS: "processor status",
    GO_CREATE: "goroutine entry_stack stack",
    GO_CREATE_SYSCALL: "goroutine",
    GO_START: "goroutine sequence",
    GO_DESTROY: "",
    GO_DESTROY_SYSCALL: "",
    GO_STOP: "reason stack",
    GO_BLOCK: "reason stack",
    GO_UNBLOCK: "goroutine sequence stack",
    SYSCALL_BEGIN: "sequence stack",
    SYSCALL_END: "",
    SYSCALL_END_BLOCKED: "",
    GO_STATUS: "goroutine thread status",
    STW_BEGIN: "reason stack",
    STW_END: "",
    GC_ACTIVE: "sequence",
    GC_BEGIN: "sequence stack",
    GC_END: "sequence",
    SWEEP_ACTIVE: "processor",
    SWEEP_BEGIN: "stack",
    SWEEP_END: "swept reclaimed",
    ASSIST_ACTIVE: "goroutine",
    ASSIST_BEGIN: "stack",
    ASSIST_END: "",
    HEAP_ALLOC: "bytes",
    HEAP_GOAL: "bytes",
    GO_LABEL: "label",
    TASK_BEGIN: "task parent name stack",
    TASK_END: "task stack",
    REGION_BEGIN: "task name stack",
    REGION_END: "task name stack",
    LOG: "task category message stack",
    GO_SWITCH: "goroutine sequence",
    GO_SWITCH_DESTROY: "goroutine sequence",
    GO_CREATE_BLOCKED: "goroutine entry_stack stack",
    GO_STATUS_STACK: "goroutine thread status stack",
    # GODEBUG=traceallocfree=1: heap spans, objects and goroutine stacks, each as exists, allocated and freed.
    **dict(enumerate(["id pages class"] * 2 + ["id"] + ["id type", "id type", "id"] * 2, FIRST_EXPERIMENTAL)),
}

# The runtime numbers these strings first, from 1, in every generation. So they outlive a lost string table.
FIRST_STRINGS = (
    *("Not worker", "GC (dedicated)", "GC (fractional)", "GC (idle)", "unspecified", "forever", "network", "select"),
    *("sync.(*Cond).Wait", "sync", "chan send", "chan receive", "GC mark assist wait for work"),
    *("GC background sweeper wait", "system goroutine wait", "preempted", "wait for debug call"),
    *("wait until GC ends", "sleep"),
)

# The kinds of row, in the order they are shown.
GC_KIND, STW_KIND, PROCESSOR, THREAD, GOROUTINE, NO_KIND = range(6)

ARGUMENT_COUNT = np.full(256, -1, np.int8)  # -1: not a timed event
SUBJECT_KIND = np.full(256, NO_KIND, np.uint8)  # what the first argument names
for _event, _names in ARGUMENTS.items():
    ARGUMENT_COUNT[_event] = len(_names.split())
    SUBJECT_KIND[_event] = {"processor": PROCESSOR, "goroutine": GOROUTINE}.get(_names.partition(" ")[0], NO_KIND)
