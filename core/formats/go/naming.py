"""Names each goroutine for the user's function, where its entry is a wrapper or its last stack was cut short."""

import re
from dataclasses import replace

import numpy as np

from glviewer.core.base.arrays import Array, Int32, in_range
from glviewer.core.base.indexing import runs
from glviewer.core.base.progress import Progress
from glviewer.core.formats.go.events import UNKNOWN
from glviewer.core.formats.go.span_ids import with_decimal_span_ids
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_START, WOKEN, Activity, InstantKind, Role

# They only call the function that they are given.
_WRAPPER = re.compile(
    r"(sync\.\(\*WaitGroup\)\.Go|\S*/errgroup\.\(\*Group\)\.(Try)?Go|\S*/errgroup\.\(\*Group\)\.add)\.func1$"
    r"|runtime/pprof\.Do$|runtime/trace\.WithRegion$|runtime\.corostart$|iter\.Pull2?\[.*\]\.func1$"
    r"|context\.\(\*afterFuncCtx\)\.cancel\.func1$|\S+\.gowrap\d+$"
)
_CLOSURE = re.compile(r"((?:[^[]*/)?[^.]*\.).*\.func[\d.]+")
_PLUMBING = ("runtime.", "sync.")
_SPANS_EXAMINED = 64  # of each goroutine. Nearly all have shown a stack by then.
_CHUNK = 1 << 20


def renew(trace: Trace, _: Progress) -> Trace:
    """For a saved trace, which an earlier release may have named."""
    return with_decimal_span_ids(with_better_names(trace), may_have_them=True)


def with_better_names(trace: Trace) -> Trace:
    actors = trace.rows_of(Role.ACTOR)
    spans = trace.spans
    names = trace.rows.name.copy()
    first = trace.rows.first_span[actors.start : actors.stop]
    sizes = np.diff(trace.rows.first_span[actors.start : actors.stop + 1])
    distinct = np.flatnonzero(np.bincount(names[actors.start : actors.stop])).tolist()
    wrapped = np.isin(names, [name for name in distinct if _WRAPPER.match(trace.strings[name])])
    doubted = wrapped.copy()
    doubted[actors.start : actors.stop] |= (sizes > 0) & (spans.flags.take(first, mode="clip") & CUT_START != 0)
    rows = np.flatnonzero(doubted[actors.start : actors.stop])
    if not len(rows):
        return trace
    entry = _entries(trace)

    def learn(owners: Array, stacks: Array) -> None:
        tells = doubted[owners] & (entry[stacks] != 0)
        names[owners[tells]], doubted[owners[tells]] = entry[stacks[tells]], False

    # The stack of a preempted goroutine may stop short of its root, so that is the last resort.
    counts = np.minimum(sizes[rows], _SPANS_EXAMINED)
    own = runs(first[rows], counts)
    owners = np.repeat(rows + actors.start, counts)
    activity = trace.activity_of_state[spans.state[own]]
    blocked = (activity == Activity.WAITING) | (activity == Activity.SYSCALL)
    learn(owners[blocked], spans.stack[own[blocked]])
    samples = np.flatnonzero(trace.instants.kind == InstantKind.SAMPLE)
    roots = np.unique(entry[trace.instants.stack[samples]]).tolist()  # A sample may be of the scheduler's own stack.
    own_roots = [root for root in roots if not trace.strings[root].startswith(_PLUMBING)]
    samples = samples[np.isin(entry[trace.instants.stack[samples]], own_roots)]
    learn(trace.instants.row[samples], trace.instants.stack[samples])
    preempted = (activity == Activity.RUNNABLE) & (spans.flags[own] & WOKEN == 0)
    was_preempted = np.zeros(len(names), bool)
    was_preempted[owners[preempted]] = True
    tells = (spans.kinds["flags"] & WOKEN != 0) & (entry[spans.kinds["stack"]] != 0)
    for first_span in range(0, len(spans), _CHUNK):
        if not (doubted & (wrapped | was_preempted)).any():
            break
        woken = spans.where(tells, range(first_span, min(first_span + _CHUNK, len(spans))))
        woken = woken[in_range(spans.link[woken], actors)]
        learn(spans.link[woken], spans.stack[woken])
    doubted &= wrapped
    learn(owners[preempted], spans.stack[own[preempted]])

    # One that showed no stack most likely does what the others from its `go` statement do.
    by_creation = np.zeros(len(trace.stacks), np.int32)
    by_creation[trace.rows.stack[wrapped & ~doubted]] = names[wrapped & ~doubted]
    by_creation[0] = 0
    guessed = doubted & (by_creation[trace.rows.stack] != 0)
    names[guessed] = by_creation[trace.rows.stack[guessed]]
    return replace(trace, rows=replace(trace.rows, name=names))


def _entries(trace: Trace) -> Int32:
    """For each whole stack, its outermost function that is no wrapper; 0 if a wrapper only shows its own work."""
    stacks, functions = trace.stacks, trace.frames.function
    distinct = np.unique(functions).tolist()
    texts = dict(zip(distinct, map(trace.strings.__getitem__, distinct), strict=True))
    wrappers = [function for function, text in texts.items() if _WRAPPER.match(text)]
    plumbing = [function for function, text in texts.items() if text.startswith(_PLUMBING)]
    entry = np.zeros(len(stacks), np.int32)
    at = stacks.offsets[1:] - 1
    pending = np.flatnonzero((np.diff(stacks.offsets) > 0) & ~stacks.incomplete)
    is_root = True
    while len(pending):
        function = functions[stacks.frames[at[pending]]]
        wraps = np.isin(function, wrappers)
        named = ~wraps & (function > UNKNOWN) & (is_root | ~np.isin(function, plumbing))
        entry[pending[named]] = function[named]
        at[pending[wraps]] -= 1
        pending = pending[wraps & (at[pending] >= stacks.offsets[pending])]
        is_root = False
    # A wrapper takes a closure. Where that only ever calls one function of its package, it is one more wrapper.
    wrapped = np.flatnonzero((entry != 0) & (at < stacks.offsets[1:] - 1))
    for closure in np.unique(entry[wrapped]).tolist():
        own = wrapped[entry[wrapped] == closure]
        callees = np.unique(functions[stacks.frames[at[own[at[own] > stacks.offsets[own]]] - 1]])
        package = _CLOSURE.fullmatch(texts[closure])
        if package and len(callees) == 1 and texts[callees[0]].startswith(package[1]):
            entry[own] = callees[0]
    return entry
