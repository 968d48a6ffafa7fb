"""Finds what bounds a replay: its critical paths are summed into an account, as a recording's are."""

from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.account.bounds import bounds_of
from glviewer.core.analysis.account.entries import Summing
from glviewer.core.analysis.account.limits import Limit
from glviewer.core.analysis.account.paths import with_samples
from glviewer.core.analysis.account.words import cause_of, text_of
from glviewer.core.analysis.account.workload import Cell, Workload
from glviewer.core.analysis.replay.replaying import Outcome
from glviewer.core.analysis.replay.simulation import NEVER, PROCESSORS, Do, time_on_paths
from glviewer.core.base.arrays import Array
from glviewer.core.graph.edges import NO_SPAN
from glviewer.core.graph.queues import NO_RESOURCE, Kind
from glviewer.core.graph.resources import Resource, resources_of
from glviewer.core.graph.sites import sites_of
from glviewer.core.graph.uses import AT_WORK, Use
from glviewer.core.graph.walk import INTERVAL, STEP
from glviewer.core.graph.workers import SATURATED
from glviewer.core.index.actors import pools_of
from glviewer.core.index.span_search import owners_of
from glviewer.core.model.trace import Trace

_MOST_STEPS = 20_000  # The longest tell what leads.


class Leading(NamedTuple):
    cause: str | None
    culprit: str | None
    text: str  # completes "time ..."
    share: float
    resource: Resource | None


def leading_bound(trace: Trace, outcomes: list[Outcome], is_run: bool) -> Leading | None:
    if not outcomes:
        return None
    span, resource, time = map(np.concatenate, zip(*(_on_paths(trace, each) for each in outcomes), strict=True))
    longest = np.argsort(-time)[:_MOST_STEPS]
    kept = longest[(time[longest] > 0) & (span[longest] != NO_SPAN)]
    if not len(kept):
        return None
    steps = np.zeros(len(kept), STEP)
    steps["span"] = span[kept]
    steps["row"] = owners_of(trace, span[kept])
    steps["resource"] = resource[kept]
    steps["start"] = trace.spans.start[span[kept]]
    steps["end"] = trace.spans.start[span[kept] + 1]
    steps["end"] = np.maximum(steps["end"], steps["start"] + 1)
    steps["category"] = trace.category_of_state[trace.spans.state[span[kept]]]
    steps["origin"] = steps["wake"] = steps["caller"] = steps["behind"] = NO_SPAN
    steps["outer"] = NO_RESOURCE
    steps["release"] = trace.spans.stack[span[kept] + 1] * np.isin(span[kept], resources_of(trace).spans)

    whole = np.array([(trace.start, trace.end, steps["row"][0], NO_SPAN)], INTERVAL)
    zero = np.zeros(1, np.int32)
    summing = Summing(trace, whole, zero, zero)
    summing.add(steps, time[kept] / (steps["end"] - steps["start"]))
    entries = with_samples(trace, summing.entries)
    entries["idle"] = entries["time"] * (entries["resource"] != NO_RESOURCE)  # The recording's figure no longer holds.
    cell = Cell("", zero, np.array([time[kept].sum()]))
    bounds = bounds_of(trace, entries, Workload(None if is_run else trace.tasks, [cell], whole, zero))
    if (bound := next((each for each in bounds if each.limit not in (Limit.UNKNOWN, Limit.IDLE)), None)) is None:
        return None
    culprit = bound.culprit.name if bound.culprit else None
    share = round(bound.time / int(time[kept].sum()), 4)
    return Leading(cause_of(trace, bound), culprit, text_of(trace, bound), share, bound.resource)


def _on_paths(trace: Trace, outcome: Outcome) -> tuple[Array, Array, Array]:
    """For each step a span that stands for it, the resource that it queues for, and its time on the paths."""
    script = outcome.script
    time = np.zeros(len(outcome.reached), np.int64)
    first, last = script.first[~outcome.is_lost], script.last[~outcome.is_lost]
    time_on_paths(script.do, script.target, outcome.reached, first, last, time)
    span = script.span.copy()
    resource = script.resource.copy()

    # A queue's cause is the smallest resource that is always in use. For a processor, that is the work itself.
    use = _use(outcome)
    full = np.flatnonzero(use >= SATURATED)
    narrowest = full[outcome.sizes[full].argmin()] if len(full) else None
    takes = np.flatnonzero(script.do == Do.TAKE)
    station = script.target[takes] if narrowest is None else np.full(len(takes), narrowest)
    runs = np.flatnonzero(script.do == Do.RUN)
    time[runs] += (
        time[takes[station == PROCESSORS]].sum() * outcome.time[runs] / max(outcome.time[runs].sum(), 1)
    ).astype(np.int64)
    for number in np.unique(station).tolist():
        if queue := script.stations[number].resource:
            span[takes[station == number]] = _span_of(trace, queue)
            resource[takes[station == number]] = queue.number
    return span, resource, time


def _span_of(trace: Trace, resource: Resource) -> int:
    """The longest wait for a lock or a pool, or the longest of what its workers mostly do."""
    if resource.kind != Kind.WORKERS:
        return int(resource.waits["span"][resource.queued.argmax()])
    sites = sites_of(trace)
    works = (sites["name"] == pools_of(trace).of_row[resource.workers[0]]) & np.isin(sites["use"], (*AT_WORK, Use.PACE))
    return int(sites["span"][works.argmax()])


def _use(outcome: Outcome) -> Array:
    """The share of the time in which each station's units were held. Clients do not count."""
    script, reached = outcome.script, outcome.reached
    end = reached[script.last].max()
    takes, gives = (np.flatnonzero((script.do == do) & (reached != NEVER)) for do in (Do.TAKE, Do.GIVE))
    granted = np.where(reached[takes + 1] == NEVER, end, reached[takes + 1])
    held = np.bincount(script.target[takes], (end - granted).clip(0), len(outcome.sizes)).astype(float)
    held -= np.bincount(script.target[gives], (end - reached[gives]).clip(0), len(outcome.sizes))
    held[PROCESSORS] = outcome.time[(script.do == Do.RUN) & (reached < end)].sum()
    counts = np.array([each.resource is not None for each in script.stations]) | (np.arange(len(held)) == PROCESSORS)
    return counts * held / outcome.sizes / max(end, 1)
