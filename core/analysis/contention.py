"""The locks, pools and worker queues that are worth a lane, with their names."""

from typing import NamedTuple

from glviewer.core.analysis.account.diagnosis import diagnosis_of
from glviewer.core.analysis.replay.changes import Change
from glviewer.core.analysis.replay.holds import limits_children
from glviewer.core.analysis.replay.suggestions import change_for_resource
from glviewer.core.base.text import without_package_path
from glviewer.core.base.units import counted
from glviewer.core.graph.lanes import Lane
from glviewer.core.graph.queues import Kind
from glviewer.core.graph.resources import Resource, resources_of
from glviewer.core.model.trace import Trace

_CONTENDED = 0.002  # of the trace, summed over its waits. Any lock is waited for now and then.
_MOST = 5


class Contended(NamedTuple):
    lane: Lane
    function: str  # or a thread's label
    noun: str  # "lock", "3 slots"
    change: Change | None  # the one that would relieve it

    @property
    def name(self) -> str:
        return f"{self.noun} in {self.function}" if self.function else self.noun


def most_contended(trace: Trace) -> list[Contended]:
    """The one with the most waiting first."""
    waited = {each: int(each.queued.sum()) for each in resources_of(trace).all if len(each.waits)}
    ranked = sorted(waited, key=waited.__getitem__, reverse=True)[:_MOST]
    return [contended(trace, each) for each in ranked if waited[each] >= _CONTENDED * trace.duration]


def contended(trace: Trace, resource: Resource) -> Contended:
    """Named as its finding is, if it has one."""
    diagnosis = diagnosis_of(trace)
    bounds = diagnosis.bounds if diagnosis else []
    culprit = next((each.culprit.name for each in bounds if each.resource is resource and each.culprit), None)
    change = change_for_resource(trace, resource, culprit)
    has_workers = resource.kind == Kind.WORKERS
    shared = counted(resource.size, "worker" if has_workers and not limits_children(trace, resource) else "slot")
    noun = {Kind.LOCK: "lock", Kind.THUNK: "thunks"}.get(resource.kind, shared)
    return Contended(Lane(resource), without_package_path(change.function) if change else "", noun, change)
