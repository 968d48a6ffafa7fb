"""What a trace holds for each analysis, and how to record what it lacks. It is light enough for menus to ask."""

import numpy as np

from glviewer.core.analysis.options import COSTS, KINDS, MIXED_KINDS
from glviewer.core.formats.loading import FORMATS
from glviewer.core.index.requests import requests_of
from glviewer.core.model.stack_labels import stack_labels
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Activity, Category, InstantKind, Role, State


def lacking(trace: Trace, what: str) -> str:
    """Says that it has no tasks, regions, logs or CPU samples, and how to get some."""
    return f"This trace has no {what}. {FORMATS[trace.format].how_to_record.get(what, '')}".rstrip()


def has_tasks(trace: Trace) -> bool:
    return len(trace.tasks.id) > 0


def has_regions(trace: Trace) -> bool:
    return len(trace.regions.row) > 0


def has_requests(trace: Trace) -> bool:
    return len(requests_of(trace).row) > 0


def has_work(trace: Trace) -> bool:
    return has_tasks(trace) or has_requests(trace)


def has_samples(trace: Trace) -> bool:
    return bool((trace.instants.kind == InstantKind.SAMPLE).any())


def has_processors(trace: Trace) -> bool:
    return len(trace.rows_of(Role.PROCESSOR)) > 0


def has_rts_figures(trace: Trace) -> bool:
    """Whether it has what `analysis.rts` works on."""
    return "flush_ns" in trace.facts


def not_logged(trace: Trace) -> list[str]:
    """The classes of events that the program was told to leave out."""
    needs = {"scheduler events": "mutator_ns", "GC events": "gc_cycles"}
    return [events for events, fact in needs.items() if fact not in trace.facts] if has_rts_figures(trace) else []


def has_heap_profile(trace: Trace) -> bool:
    return trace.eventlog is not None and any(counter.name == "heap profile" for counter in trace.counters)


def has_sparks(trace: Trace) -> bool:
    return trace.eventlog is not None and any(counter.plot == "Sparks" for counter in trace.counters)


def unrefined_states(trace: Trace) -> list[State]:
    """For each state, the one that the runtime reported, before stacks refined it."""
    return [trace.states[base] for base in stack_labels(trace).reported_state]


def belongs(kind: str, state: State) -> bool:
    """Whether a profile of waits counts a state."""
    if kind == "wall":
        return state.activity not in (Activity.NONE, Activity.RUNNING)
    if kind in ("sched", "syscall"):
        return state.activity == (Activity.RUNNABLE if kind == "sched" else Activity.SYSCALL)
    if state.activity != Activity.WAITING:
        return False
    if kind == "net":
        return state.category == Category.NETWORK
    # Go's own profile goes by these words, which takes in reasons such as "synctest" that have no category.
    by_name = any(word in state.name for word in ("chan", "sync", "select"))
    return by_name or state.category in (Category.LOCK, Category.CHANNEL)


def offered_profiles(trace: Trace) -> list[str]:
    """Those of waits that it has none of are left out. `cpu` stays, since an empty one tells how to get samples."""
    return trace.derived(_offered_profiles)


def _offered_profiles(trace: Trace) -> list[str]:
    spans, reported = trace.spans, unrefined_states(trace)

    def occurs(kind: str) -> bool:
        wanted = np.array([belongs(kind, state) for state in reported])[spans.kinds["state"]]
        return any(map(len, spans.in_parts_where(wanted)))

    return [kind for kind in KINDS if kind in ("cpu", *MIXED_KINDS) or occurs(kind)]


def cost_of(state: State, per_processor: bool) -> str | None:
    """What a state on a processor's row counts as."""
    if state.category not in (Category.GC, Category.STOP_THE_WORLD) or state.activity == Activity.WAITING:
        return None
    if state.activity != Activity.RUNNING:
        return "stw"  # The processor itself is collecting, as a GHC capability does.
    if "assist" in state.name or "sweep" in state.name:
        return "assist" if "assist" in state.name else "sweep"
    # Idle workers take nothing. A dedicated one first sends its processor's actors elsewhere.
    return None if "idle" in state.name or (per_processor and "dedicated" in state.name) else "background"


def offered_costs(trace: Trace) -> list[str]:
    """The kinds of work that its collector has."""
    found = {cost_of(state, per_processor=False) for state in unrefined_states(trace)}
    return [cost for cost in COSTS if cost in found]
