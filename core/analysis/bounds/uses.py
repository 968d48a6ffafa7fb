"""What each entry of a ledger was a use of: work, a resource, another actor, or nothing at all."""

import re
from enum import IntEnum

import numpy as np

from glviewer.core.analysis.bounds.ledger import NOBODY
from glviewer.core.analysis.explain.locks_and_timers import locks_and_timers
from glviewer.core.base.arrays import Array
from glviewer.core.index.stack_search import stacks_matching
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Activity, Category


class Use(IntEnum):
    IDLE = 0  # waiting for work
    CPU = 1
    QUEUED = 2  # for a processor
    GC = 3
    SYSCALL = 4
    LOCK = 5
    POOL = 6  # of a library
    PEER = 7
    SLEEP = 8
    HANDOFF = 9  # Another actor of the program ended the wait.


_GRPC = r"google\.golang\.org/grpc"
# A stack has a trait if its pattern is found in any frame's function.
_TRAITS = {
    "pool": r"^database/sql\.\(\*DB\)\.conn$|^net/http\.\(\*Transport\)\.getConn$|/semaphore\.\(\*Weighted\)\.Acquire$"
    r"|/pool\.\(\*ConnPool\)\.waitTurn$|/puddle(/v\d)?\.\(\*Pool.*\)\.[aA]cquire$|awaitOpenSlotForStream",
    "dial": r"^net/http\.\(\*Transport\)\.dialConnFor$",
    "call": r"^net/http\.\(\*persistConn\)\.roundTrip$|(http2|http2\.\(\*)ClientConn\)\.[rR]oundTrip$"
    rf"|(http2|http2\.)transportResponseBody\.Read$|{_GRPC}\.invoke$",
    "socket": r"^net\.\(\*netFD\)\.",
    "listens": r"^net\.\(\*netFD\)\.(accept|readFrom|readMsg)|^net/http\.\(\*connReader\)\.backgroundRead$"
    r"|^net/http\.\(\*(conn\)\.readRequest|persistConn\)\.readLoop)$|Framer\)\.ReadFrame",
    "signal": r"^os/signal\.|^runtime/pprof\.(profileWriter|StopCPUProfile)$|^net/http/pprof\.",
    "receives": r"^runtime\.chanrecv|^io\.\(\*pipe\)\.read$",
    "sends": r"^runtime\.(chansend|closechan|newproc)|^io\.\(\*pipe\)\.write$|^sync\.\(\*WaitGroup\)\.",
    "gives": r"^runtime\.(chansend|selectnbsend)|^sync\.\(\*Cond\)\.Signal$",
    "joins": r"^sync\.\(\*WaitGroup\)\.Wait$",
    "broadcasts": r"^sync\.\(\*Cond\)\.Broadcast$|^runtime\.closechan$",
    "allocates": r"^runtime\.(mallocgc|gcAssistAlloc|wbBufFlush|gcWriteBarrier|bulkBarrier)",
}


def stack_traits(trace: Trace) -> dict[str, Array]:
    """For each trait, the stacks that have it. Call it through `Trace.derived`."""
    return {trait: stacks_matching(trace, re.compile(pattern)) for trait, pattern in _TRAITS.items()}


def uses_of(trace: Trace, entries: Array) -> Array:
    roles, traits, stack = trace.derived(locks_and_timers).by_stack, trace.derived(stack_traits), entries["stack"]
    activity, category = trace.activity_of_state[entries["state"]], trace.category_of_state[entries["state"]]
    waits, by_timer = (
        activity == Activity.WAITING,
        roles["timer"][entries["waker_stack"]] | (entries["waker"] == NOBODY),
    )
    # A select that a timer sometimes ends, and work at other times, is waiting for work.
    also_for_work = np.isin(stack, stack[waits & ~by_timer]) & (category != Category.SLEEP)
    first_that_fits = (
        ((category == Category.IDLE) | traits["signal"][stack], Use.IDLE),
        (category == Category.GC, Use.GC),
        (activity == Activity.RUNNING, Use.CPU),
        (activity == Activity.RUNNABLE, Use.QUEUED),
        (waits & (roles["lock"][stack] != 0), Use.LOCK),
        (entries["cut"] != 0, Use.IDLE),
        (activity == Activity.SYSCALL, Use.SYSCALL),
        (traits["pool"][stack] & (category != Category.NETWORK) & ~traits["dial"][entries["waker_stack"]], Use.POOL),
        (traits["pool"][stack] | traits["call"][stack], Use.PEER),
        ((category == Category.NETWORK) & traits["socket"][stack] & ~traits["listens"][stack], Use.PEER),
        (category == Category.NETWORK, Use.IDLE),
        ((category == Category.SLEEP) | (waits & by_timer & ~also_for_work), Use.SLEEP),
        (waits & ~by_timer, Use.HANDOFF),
    )
    return np.select([fits for fits, _ in first_that_fits], [use for _, use in first_that_fits], Use.IDLE).astype(
        np.uint8
    )
