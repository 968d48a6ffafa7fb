"""What GHC's states and labels mean to the analyses, and what to advise a Haskell programmer."""

from collections.abc import Sequence

from glviewer.core.model.meanings import Mark, Meanings
from glviewer.core.model.vocabulary import Owner


def _owners_of(functions: Sequence[str], files: Sequence[str]) -> list[Owner]:
    """An eventlog names no packages, so a dependency counts as the user's."""

    def owner(function: str, file: str) -> Owner:
        if file == "<built-in>":
            return Owner.PLUMBING
        return Owner.LIBRARY if function.startswith("GHC.") or file.startswith("libraries/") else Owner.OWN

    return list(map(owner, functions, files))


_ADVICE = {
    "lock-contention": "Do not hold the MVar across a wait. Or split what it guards.",
    "lock-contention running": "Do the work before taking the MVar, force it there, and keep only the update inside. "
    "Or split what it guards.",
    "lock-contention runnable": "An MVar goes to the next in line even if that cannot run yet. Take it less often, or "
    "use atomicModifyIORef' or a TVar.",
    "black-hole": "Evaluate a value before other threads can see it, with evaluate, $! or force. atomicModifyIORef' "
    "publishes its thunk first, so keep its function cheap.",
    "imbalance queued": "Threads move only if forkIO made them and +RTS -qm is off, so spread pinned ones out. A "
    "capability also seems idle while the machine has no core for it.",
    "imbalance alone": "Run it with +RTS -N1, which makes collections cheaper, or share out the work.",
    "oversubscribed": "A thread that computes keeps its capability for 20 ms. Shorten that with +RTS -C0.002, or keep "
    "such threads apart with forkOn.",
    "gc-sync": "A thread stops only when it allocates. Compile its loop with -fno-omit-yields, or import a long "
    "foreign call as safe.",
    "wasted-wakeups": "Give each waiter a TVar or TMVar of its own, or queue them on an MVar, which wakes just one.",
    "goroutine-leak": "Tie each thread's life to its parent's with withAsync, or give the wait a timeout.",
}

MEANINGS = Meanings(
    of_functions={
        Mark.RUNTIME: "^IOManager on cap |^TimerManager$|^IOManager$",
        Mark.MAIN: "^main$",
        Mark.SPARK: "^spark evaluator$",
    },
    of_states={
        Mark.HANDED_ON: "^MVar$",
        Mark.THUNK: "^black hole$",
        Mark.CONDITION: "^STM retry$",
        Mark.FOREIGN: "^foreign call$",
        Mark.COLLECTS: "GC|^post-mark sync$",
        Mark.AWAITS_STRAGGLER: "GC sync$",
    },
    owners_of=_owners_of,
    has_rts_figures=True,
    optional_events={"scheduler events": "mutator_ns", "GC events": "gc_cycles"},
    rules=("generations", "heap growth", "sparks", "leaks", "missing events"),
    # With no stacks, a log can show a leak but cannot tell every leak from threads that wait for work.
    rules_out=(
        *("lock-contention", "pool-limit", "slow-stage", "gc-pressure", "gc-sync", "oversubscribed", "syscall"),
        *("wasted-wakeups", "wasted-sparks", "heap-growth", "imbalance", "black-hole", "stop-the-world"),
        *("contended-lock", "long-syscall", "scheduler-latency", "idle-capabilities", "slow-regions"),
        *("flush-overhead", "census-overhead", "not-logged"),
    ),
    advice=_ADVICE,
)
