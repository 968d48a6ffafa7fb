"""What stacks give away that a trace does not record: which waits are for one lock, and which wakers ran a timer."""

import re
from dataclasses import dataclass

import numpy as np

from glviewer.core.analysis.explain.wake_walk import HANDOFF, STACK_ROLE
from glviewer.core.base.arrays import Array, in_range
from glviewer.core.index.span_search import owners_of, spans_lasting
from glviewer.core.index.stack_search import frame_functions, stacks_matching
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import GAP, WOKEN, Category, Role

_TIMER = re.compile(
    r"^time\.(sendTime|goFunc)$|^runtime\.(timerproc|runOneTimer|goroutineReady|\(\*timers?\)\.\w*[rR]un)"
)
_MUTEX = re.compile(r"^(internal/)?sync\.\(\*(RW)?Mutex\)\.")
_BELOW_THE_CALLER = ("sync.", "internal/sync.", "runtime.")

Site = tuple[int, int]  # a function's string, and a line


@dataclass(frozen=True, eq=False)
class LocksAndTimers:
    """A lock here is a set of call sites at which actors handed one over. It may stand for many locks of a kind."""

    by_stack: Array  # STACK_ROLE
    lock_waits: Array  # every span of Category.LOCK, whether for a mutex or not
    handoffs: Array  # see Walk
    first_handoff: Array


def locks_and_timers(trace: Trace) -> LocksAndTimers:
    """Call it through `Trace.derived`."""
    spans, actors = trace.spans, trace.rows_of(Role.ACTOR)
    by_stack = np.zeros(len(trace.stacks), STACK_ROLE)
    by_stack["timer"] = stacks_matching(trace, _TIMER)
    lock_waits = spans_lasting(trace, Category.LOCK)
    has_mutex = stacks_matching(trace, _MUTEX)
    waits = lock_waits[has_mutex[spans.stack[lock_waits]]]
    woken = waits[(spans.flags[waits + 1] & WOKEN != 0) & (spans.state[waits + 1] != GAP)] + 1
    woken = woken[in_range(spans.link[woken], actors)]

    stacks = np.flatnonzero(np.bincount(spans.stack[np.append(waits, woken)])).tolist()
    sites = {stack: site for stack in stacks if (site := _mutex_caller(trace, stack))}
    pairs = np.unique(spans.stack[woken - 1].astype(np.int64) << 32 | spans.stack[woken]).tolist()
    handed = [(pair >> 32, pair & 0xFFFFFFFF) for pair in pairs]
    locks = _connected(set(sites.values()), [(sites[a], sites[b]) for a, b in handed if a in sites and b in sites])
    for stack, site in sites.items():
        by_stack[stack] = (locks[site], *site, False)

    lock = by_stack["lock"][spans.stack[woken - 1]]
    order = np.lexsort((spans.start[woken], lock))
    handoffs = np.zeros(len(woken), HANDOFF)
    handoffs["span"], handoffs["row"] = woken[order], owners_of(trace, woken[order])
    return LocksAndTimers(by_stack, lock_waits, handoffs, np.searchsorted(lock[order], np.arange(len(locks) + 2)))


def _mutex_caller(trace: Trace, stack: int) -> Site | None:
    in_mutex = False
    for frame in trace.stacks[stack].tolist():
        name = frame_functions(trace)[frame]
        if not name.startswith(_BELOW_THE_CALLER):
            return (int(trace.frames.function[frame]), int(trace.frames.line[frame])) if in_mutex else None
        in_mutex = in_mutex or bool(_MUTEX.match(name))
    return None


def _connected(sites: set[Site], edges: list[tuple[Site, Site]]) -> dict[Site, int]:
    """Numbers the connected components from 1."""
    neighbours: dict[Site, list[Site]] = {site: [] for site in sites}
    for one, other in edges:
        neighbours[one].append(other)
        neighbours[other].append(one)
    component: dict[Site, int] = {}
    for first in sorted(sites):
        number, pending = len(component) + 1, [first]
        while pending:
            if (site := pending.pop()) not in component:
                component[site] = number
                pending += neighbours[site]
    return component
