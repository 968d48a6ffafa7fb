"""Says for each entry of an account what limited the program there.

The runtime's delays come first, then the last queue on the way to the entry, and then what its actor was doing.
"""

from enum import IntEnum, auto

import numpy as np

from glviewer.core.analysis.account.entries import run_time
from glviewer.core.analysis.account.herds import herds_of
from glviewer.core.analysis.account.stalls import stuck_waits
from glviewer.core.analysis.account.workload import Workload
from glviewer.core.base.arrays import Array, Bools
from glviewer.core.graph.edges import NO_SPAN, Ending
from glviewer.core.graph.processors import occupancy_of
from glviewer.core.graph.queues import NO_RESOURCE, Kind, split_by
from glviewer.core.graph.resources import Resource, resources_of
from glviewer.core.graph.sites import idle_stacks
from glviewer.core.graph.uses import REMOTE, Use, uses_of
from glviewer.core.graph.workers import SATURATED
from glviewer.core.index.marks import has, marks_at, name_marks, stack_marks, state_marks
from glviewer.core.index.requests.signs import lives_of
from glviewer.core.index.span_search import owners_of
from glviewer.core.model.meanings import Mark
from glviewer.core.model.processors import usual_count
from glviewer.core.model.stack_labels import has_call_sites
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, Category

MANY_IDLE = 0.4  # of the processors: a half, less what the runtime and hand-overs use of them
_HEAVIER = 4  # times the running of one piece of work. A longer run in its way is another kind of work.
_LARGE_POOL = 8  # Any pool holds up a producer that is quick enough, so that proves nothing about a larger one.
_WORTH_A_LOOK = 0.05  # of the time


class Limit(IntEnum):
    UNKNOWN = 0
    IDLE = auto()
    LOCK = auto()
    POOL = auto()
    WORKERS = auto()
    THUNK = auto()
    CPU = auto()
    IMBALANCE = auto()
    SYSCALL = auto()
    PEER = auto()
    CHURN = auto()
    SLEEP = auto()
    GC = auto()
    SYNC = auto()  # a pause that waits for an actor to stop
    PAUSE = auto()  # one that is not the collector's
    RECORDING = auto()
    PROCESSORS = auto()
    WAKING = auto()  # runnable, with a processor free
    HERD = auto()
    STUCK = auto()


QUEUES = (Limit.LOCK, Limit.POOL, Limit.WORKERS, Limit.THUNK)
_OF_KIND = {Kind.LOCK: Limit.LOCK, Kind.POOL: Limit.POOL, Kind.WORKERS: Limit.WORKERS, Kind.THUNK: Limit.THUNK}
_OF_USE = {
    Use.IDLE: Limit.IDLE,
    Use.RUNNING: Limit.CPU,
    Use.RUNNABLE: Limit.WAKING,
    Use.GC: Limit.GC,
    Use.SYSCALL: Limit.SYSCALL,
    Use.LOCK: Limit.LOCK,
    Use.PEER: Limit.PEER,
    Use.SLEEP: Limit.SLEEP,
    Use.PACE: Limit.SLEEP,
}


def all_marks(trace: Trace, entries: Array) -> Array:
    """Those of each entry's own state and stack, and of the waits that lead to it."""
    return entries["marks"] | marks_at(trace, entries["state"], entries["stack"])


def limits_of(trace: Trace, entries: Array, workload: Workload) -> Array:
    """It also moves each entry's `resource` to the head of its queue."""
    of_a_run = workload.is_run
    doing = _doing(trace, entries, workload)
    _follow_queues(trace, entries, doing, of_a_run)
    kinds = np.array([*(_OF_KIND[each.kind] for each in resources_of(trace).all), Limit.UNKNOWN])
    is_the_runtimes = np.isin(
        doing, (Limit.GC, Limit.SYNC, Limit.PAUSE, Limit.RECORDING, Limit.PROCESSORS, Limit.STUCK)
    )
    limits = np.where((entries["resource"] == NO_RESOURCE) | is_the_runtimes, doing, kinds[entries["resource"]])
    limits[_are_unbalanced(trace, entries, limits, of_a_run)] = Limit.IMBALANCE
    stirs = np.isin(limits, (Limit.CPU, Limit.IMBALANCE, Limit.PROCESSORS, Limit.WAKING, Limit.LOCK))
    herds = list(herds_of(trace))
    limits[stirs & (np.isin(entries["run_name"], herds) | np.isin(entries["name"], herds))] = Limit.HERD
    return limits


def _doing(trace: Trace, entries: Array, workload: Workload) -> Array:
    """The limit of each entry, whatever queues it is behind."""
    of_a_run = workload.is_run
    category = entries["category"]
    marks = all_marks(trace, entries)
    use = uses_of(trace, entries["state"], entries["stack"], np.where(category == Category.SLEEP, Ending.TIMER, 0))
    run_category = trace.category_of_state[entries["run_state"]]
    run_marks = state_marks(trace)[entries["run_state"]]
    is_paused = category == Category.STOP_THE_WORLD
    is_queued = category == Category.RUNNABLE
    has_occupant = is_queued & (entries["behind"] != NO_SPAN)
    has_spare_processor = entries["idle"] * usual_count(trace) > entries["time"]  # One in a system call counts as idle.
    allocates = (entries["samples"] > 0) & has(stack_marks(trace)[entries["run_stack"]], Mark.ALLOCATES)
    is_remote = has(marks, REMOTE) & np.isin(use, (Use.UNKNOWN, Use.IDLE, Use.PEER))
    shows_only_its_entry = np.diff(trace.stacks.offsets)[entries["stack"]] == 1  # as an old format's oldest waits do
    may_be_a_poll = has(marks, Mark.CHOICE | Mark.CONDITION) | shows_only_its_entry
    waits_for_event = may_be_a_poll & (use == Use.UNKNOWN) & entries["is_unfinished"]
    waits_for_work = idle_stacks(trace)[entries["stack"]] & (use != Use.RUNNING) & ~is_queued
    # One that keeps a request waiting until its timer fires has work in hand.
    waits_for_work &= of_a_run | (category != Category.SLEEP) | (entries["caller_stack"] == 0)
    first_that_fits = (
        (category == Category.NONE, Limit.UNKNOWN),
        ((category == Category.FLUSH) | has(run_marks, Mark.TRACER), Limit.RECORDING),
        (is_paused & (run_category == Category.RUNNING), Limit.SYNC),
        (is_paused & ~has(run_marks, Mark.COLLECTS), Limit.PAUSE),
        (is_paused | (use == Use.GC) | (run_category == Category.GC), Limit.GC),
        (has_occupant & (run_category == Category.SYSCALL) & has_spare_processor, Limit.SYSCALL),
        (has_occupant & ~_are_behind_own_work(entries, workload), Limit.PROCESSORS),
        (allocates & (trace.facts.get("gc_cycles", 0) > 0), Limit.GC),
        (np.isin(entries["span"], stuck_waits(trace)) & (has(marks, Mark.MUTEX) | (not of_a_run)), Limit.STUCK),
        (has(marks, Mark.DNS), Limit.PEER),
        (has(marks, Mark.DIAL), Limit.CHURN),
        (is_remote, Limit.PEER),
        (has_occupant, Limit.CPU),
        # A request's own read is part of it, though a read at the same stack may wait for the next one.
        (waits_for_event | (waits_for_work & (of_a_run | (use != Use.PEER))), Limit.IDLE),
        *((use == each, limit) for each, limit in _OF_USE.items()),
    )
    conditions, limits = zip(*first_that_fits, strict=True)
    return np.select(conditions, limits, Limit.UNKNOWN)


def _are_behind_own_work(entries: Array, workload: Workload) -> Bools:
    """Whether the run that had the processor is like those on the paths. Then the work itself needs too much CPU.

    A tail that waits for processors is short of them at times, whatever runs there.
    """
    _, group = np.unique(entries["cell"].astype(np.int64) << 32 | entries["run_name"], return_inverse=True)
    running = np.bincount(group, entries["time"] * (entries["category"] == Category.RUNNING))
    each = running[group] / workload.counts[entries["cell"]]
    is_tail = np.array([cell.typical is not None for cell in workload.cells])
    return (run_time(entries) <= _HEAVIER * each) & ~is_tail[entries["cell"]]


def _follow_queues(trace: Trace, entries: Array, doing: Array, of_a_run: bool) -> None:
    """A queue's cause is at its head. That may be the processors, or another resource that is itself saturated."""
    resources = resources_of(trace).all
    occupancy = occupancy_of(trace)
    numbers = entries["resource"].copy()

    def queues(resource: Resource) -> Bools:
        return (occupancy.count(resource.waits["start"], resource.waits["until"]) > 0) | resource.is_saturated

    for members in split_by(np.flatnonzero(numbers != NO_RESOURCE), numbers[numbers != NO_RESOURCE]):
        resource, own = resources[numbers[members[0]]], entries[members]
        computes = np.isin(doing[members], (Limit.CPU, Limit.WAKING))
        is_dropped = computes & (own["idle"][computes].sum() < (1 - SATURATED) * own["time"][computes].sum())
        if resource.kind == Kind.WORKERS:
            # More workers would only wait for the same input, or make more of the same calls.
            is_dropped |= np.isin(doing[members], (Limit.IDLE, Limit.SYSCALL, Limit.CHURN))
            is_dropped |= of_a_run and resource.size > _LARGE_POOL
        elif of_a_run:
            is_dropped |= doing[members] == Limit.IDLE
        if resource.kind == Kind.THUNK and len(np.unique(resource.waits["row"])) == 1:
            # That is how the result of a spark is awaited.
            is_dropped |= has(name_marks(trace)[own["name"]], Mark.SPARK)
        entries["resource"][members[is_dropped]] = NO_RESOURCE

        nested = entries[(entries["outer"] == resource.number) & (numbers != NO_RESOURCE)]
        times = np.bincount(nested["resource"] + 1, nested["time"], 1)[1:]
        if len(times) and times.max() >= _WORTH_A_LOOK * own["time"].sum():
            inner = resources[times.argmax()]
            has_queue = queues(resource)
            if (queues(inner) & has_queue).sum() > SATURATED * has_queue.sum():
                entries["resource"][members], entries["release"][members] = inner.number, 0


def _are_unbalanced(trace: Trace, entries: Array, limits: Array, of_a_run: bool) -> Bools:
    """Time in which the path is on one actor, and others that could share its work have none."""
    computes_alone = (limits == Limit.CPU) & (entries["idle"] >= MANY_IDLE * entries["time"])
    if not has_call_sites(trace):  # With no function to name, the idle processors are all that there is to tell.
        return computes_alone & of_a_run
    # One slow call is the peer's fault. Many calls in a row are a larger share of the work.
    makes_calls = np.isin(limits, (Limit.PEER, Limit.SYSCALL)) & (entries["count"] > 2) & of_a_run
    candidates = (computes_alone | (limits == Limit.SLEEP) | makes_calls) & ~entries["is_own"]
    actors = acting_rows(trace, entries)
    rows, which = np.unique(actors, return_inverse=True)
    rows = rows[np.bincount(which, entries["time"] * candidates) >= max(_WORTH_A_LOOK * entries["time"].sum(), 1)]
    return candidates & np.isin(actors, [row for row in rows.tolist() if siblings_done(trace, row)])


def acting_rows(trace: Trace, entries: Array) -> Array:
    """Each entry's actor or, if that is a library's that makes a call for another, the caller."""
    return np.where(has(entries["marks"], REMOTE), owners_of(trace, entries["caller"].clip(0)), entries["row"])


def siblings_done(trace: Trace, row: int) -> int:
    """How many others of a straggler's fan-out had finished by the middle of its life; 0 if it is none."""
    rows = trace.rows
    (life,) = lives_of(trace, np.array([row]))
    alike = np.flatnonzero((rows.parent == rows.parent[row]) & (rows.stack == rows.stack[row]))
    lives = lives_of(trace, alike[(alike != row) & (rows.name[alike] == rows.name[row]) & (rows.parent[row] != NO_ROW)])
    half = (life["end"] - life["arrived"]) // 2
    lives = lives[np.abs(lives["arrived"] - life["arrived"]) < half // 2]
    return len(lives) if len(lives) > 1 and lives["end"].max() <= life["arrived"] + half else 0
