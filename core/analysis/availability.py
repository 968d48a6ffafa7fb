"""What a trace holds for each analysis, and how to record what it lacks. It is light enough for menus to ask."""

import numpy as np

from glviewer.core.analysis.options import COSTS, KINDS, MIXED_KINDS
from glviewer.core.formats.loading import FORMATS
from glviewer.core.index.marks import meanings_of, state_marks
from glviewer.core.index.requests import requests_of
from glviewer.core.model.meanings import Mark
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
    return meanings_of(trace).has_rts_figures


def not_logged(trace: Trace) -> list[str]:
    """The classes of events that the program was told to leave out."""
    return [events for events, fact in meanings_of(trace).optional_events.items() if fact not in trace.facts]


def has_heap_profile(trace: Trace) -> bool:
    return trace.eventlog is not None and any(counter.name == "heap profile" for counter in trace.counters)


def has_sparks(trace: Trace) -> bool:
    return trace.eventlog is not None and any(counter.plot == "Sparks" for counter in trace.counters)


def _reported_states(trace: Trace) -> list[tuple[State, Mark]]:
    """For each state, the one that the runtime reported before stacks refined it, with its marks."""
    marks = state_marks(trace)
    return [(trace.states[base], Mark(int(marks[base]))) for base in stack_labels(trace).reported_state]


def profiled_states(trace: Trace, kind: str) -> list[bool]:
    """For each state, whether a profile of waits counts it."""
    return [_is_profiled(kind, state, marks) for state, marks in _reported_states(trace)]


def _is_profiled(kind: str, state: State, marks: Mark) -> bool:
    if kind == "wall":
        return state.activity not in (Activity.NONE, Activity.RUNNING)
    if kind in ("sched", "syscall"):
        return state.activity == (Activity.RUNNABLE if kind == "sched" else Activity.SYSCALL)
    if state.activity != Activity.WAITING:
        return False
    if kind == "net":
        return state.category == Category.NETWORK
    return Mark.SYNCHRONIZES in marks or state.category in (Category.LOCK, Category.CHANNEL)


def offered_profiles(trace: Trace) -> list[str]:
    """Those of waits that it has none of are left out. `cpu` stays, since an empty one tells how to get samples."""
    return trace.derived(_offered_profiles)


def _offered_profiles(trace: Trace) -> list[str]:
    def occurs(kind: str) -> bool:
        wanted = np.array(profiled_states(trace, kind))[trace.spans.kinds["state"]]
        return any(map(len, trace.spans.in_parts_where(wanted)))

    return [kind for kind in KINDS if kind in ("cpu", *MIXED_KINDS) or occurs(kind)]


def costs_of_states(trace: Trace, per_processor: bool) -> list[str | None]:
    """For each state on a processor's row, which of the collector's COSTS it counts as."""
    return [_cost(state, marks, per_processor) for state, marks in _reported_states(trace)]


def _cost(state: State, marks: Mark, per_processor: bool) -> str | None:
    if state.category not in (Category.GC, Category.STOP_THE_WORLD) or state.activity == Activity.WAITING:
        return None
    if state.activity != Activity.RUNNING:
        return "stw"  # The processor itself is collecting, as a GHC capability does.
    if Mark.ASSISTS in marks:
        return "assist"
    if Mark.SWEEPS in marks:
        return "sweep"
    # Idle workers take nothing. A dedicated one first sends its processor's actors elsewhere.
    is_free = Mark.FILLS_IDLE_TIME in marks or (per_processor and Mark.DEDICATED in marks)
    return None if is_free else "background"


def offered_costs(trace: Trace) -> list[str]:
    """The kinds of work that its collector has."""
    found = costs_of_states(trace, per_processor=False)
    return [cost for cost in COSTS if cost in found]
