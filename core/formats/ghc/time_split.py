"""How the time of the capabilities divides."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.formats.ghc import states
from glviewer.core.model.totals import time_by_group
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import MAX_STATES, Role

# With what is left, which is idle, they add up to the duration.
_PARTS = {
    "mutator_ns": (states.RUNNING,),
    "gc_ns": (states.GC, states.GC_WORK, states.GC_IDLE),
    "flush_ns": (states.FLUSH, states.FLUSH_IN_RUN, states.FLUSH_IN_GC),
    "sync_ns": (states.SYNC_WAIT,),
    "unknown_ns": (states.UNKNOWN, states.NOT_LOGGED, states.SAMPLED),
    "unused_ns": (states.UNUSED,),
}


class TimeSplit:
    """Nanoseconds for each row of a role."""

    def __init__(self, trace: Trace, role: Role, start: int, end: int) -> None:
        self._trace = trace
        self._duration = max(0, min(end, trace.end) - max(start, trace.start))
        each_state = np.arange(MAX_STATES, dtype=np.uint8)
        self._spent = time_by_group(trace, trace.rows_of(role), each_state, len(trace.states), start, end)

    def time_in(self, *wanted: int) -> Array:
        return np.asarray(self._spent[states.mask_of(self._trace, *wanted)[: len(self._spent)]].sum(axis=0))

    def parts(self) -> dict[str, Array]:
        parts = {name: self.time_in(*wanted) for name, wanted in _PARTS.items()}
        return parts | {"idle_ns": self._duration - np.sum(list(parts.values()), axis=0)}


def time_facts(trace: Trace) -> dict[str, int]:
    """For the summary. A figure is left out if its events were not logged."""
    collector, capabilities = (TimeSplit(trace, role, trace.start, trace.end) for role in (Role.GC, Role.PROCESSOR))
    parts = {
        "gc_elapsed_ns": collector.time_in(states.GC, *range(states.MINOR_GC, states.BLOCKED)),
        "gc_sync_ns": collector.time_in(states.STOPPING),
        **capabilities.parts(),
    }
    left_out = [name for name in ("sync_ns", "unknown_ns", "unused_ns") if not parts[name].any()]
    if capabilities.time_in(states.NOT_LOGGED, states.SAMPLED).any():
        left_out += ["idle_ns"] if trace.rows_of(Role.ACTOR) else ["idle_ns", "mutator_ns"]
    if "gc_cycles" not in trace.facts:
        left_out += ["gc_elapsed_ns", "gc_sync_ns", "gc_ns"]
    # As Python's integers, since a sum over many rows can overflow.
    return {name: sum(time.tolist()) for name, time in parts.items() if name not in left_out}
