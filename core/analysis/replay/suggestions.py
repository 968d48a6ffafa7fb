"""The changes that are worth offering for a resource, and the amounts over which to try a change."""

import numpy as np

from glviewer.core.analysis.replay import targets
from glviewer.core.analysis.replay.changes import Change
from glviewer.core.analysis.replay.holds import limits_children
from glviewer.core.analysis.replay.targets import CannotTell
from glviewer.core.base.errors import TraceError
from glviewer.core.graph.queues import Kind
from glviewer.core.graph.resources import Resource
from glviewer.core.model.processors import usual_count
from glviewer.core.model.trace import Trace

_LARGER = 4  # times: enough to show whether its size matters
_FACTORS = (1, 1.25, 1.5, 2, 3, 4, 6, 8, 12, 16)


def change_for_resource(trace: Trace, resource: Resource, preferred: str | None = None) -> Change | None:
    """It names the `preferred` function if that leads to the resource."""
    if resource.kind == Kind.THUNK or not (name := targets.name_of(trace, resource)):
        return None
    if resource.kind == Kind.WORKERS and not limits_children(trace, resource):
        return Change("workers", name, _LARGER * resource.size)
    change = Change("unlocked", name) if resource.kind == Kind.LOCK else Change("slots", name, _LARGER * resource.size)
    try:
        if preferred and resource in targets.queues_of(trace, change, targets.code_named(trace, preferred)):
            return change._replace(function=preferred)
    except (TraceError, CannotTell):
        pass
    return change


def recorded_amount(trace: Trace, change: Change) -> int:
    """The amount that would change nothing. Raises `CannotTell` if the trace has no such thing."""
    if change.kind == "processors":
        return usual_count(trace)
    if change.kind == "workers":
        return targets.workers_of(trace, targets.code_named(trace, change.function)).size
    if change.kind == "slots":
        return targets.queues_of(trace, change, targets.code_named(trace, change.function))[0].size
    return 1


def amounts_for(change: Change, recorded: int) -> list[float]:
    """Ascending, from below the recorded one to far above. None for a change that has no amount."""
    if change.kind == "faster":
        return sorted({*_FACTORS, change.amount})
    counts = np.rint(recorded * np.array((0.5, 0.75, *_FACTORS))).clip(1)
    return sorted({*counts.tolist(), change.amount}) if change.amount else []
