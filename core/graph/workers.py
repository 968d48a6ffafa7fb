"""Finds groups of workers, and the time that others spent in their queue.

    g1      submits ┄┄┄┄┄queued┄┄┄┄┄┄┄│┄┄┄┄served┄┄┄┄┐
    worker  ────────another's job─────┬───g1's job───┴──
                                   replies        replies

A blocked sender is queued throughout. A buffered queue leaves no event, so there the worker's previous reply tells.
"""

from collections.abc import Iterator

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int32
from glviewer.core.graph.edges import spans_before, spans_where, unfinished_waits, waiting_states
from glviewer.core.graph.queues import Kind, Queue, are_in_work, split_by, waits_from, work_tables
from glviewer.core.graph.sites import LONG_LIFE, idle_stacks, sites_of
from glviewer.core.graph.uses import AT_WORK, REMOTE, Use
from glviewer.core.index.actors import pools_of
from glviewer.core.index.marks import has, marks_at, name_marks, row_marks, stack_marks
from glviewer.core.index.user_code import has_own_frames
from glviewer.core.model.meanings import Mark
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, Activity, Category, Role

SATURATED = 0.85  # of the time. Hand-overs leave even a bottleneck a little idle.
OFTEN = 10  # jobs, for a pattern to be more than chance
_BURST = 20_000  # Replies that follow each other within this time are for one batch.


def find_workers(trace: Trace, is_taken: Bools) -> Iterator[Queue]:
    """`is_taken` has the stacks that wait for a lock or a pool."""
    waits = np.concatenate([_blocked_senders(trace, is_taken), _behind_earlier_jobs(trace, is_taken), _tasks(trace)])
    waits = waits[~has(row_marks(trace, waits["holder"]), Mark.RUNTIME)]
    waits = np.append(waits, _still_queued(trace, waits))
    saturated = _saturated(trace, is_taken)
    rows = np.union1d(np.flatnonzero(np.bincount(waits["holder"])), saturated).astype(np.int32)
    # The stages of a pipeline may all start in one generic function, but each is created in another place.
    keys = pools_of(trace).of_row[rows].astype(np.int64) << 32 | trace.rows.stack[rows]
    group = np.zeros(len(trace.rows.id), np.int32)
    group[rows] = np.unique(keys, return_inverse=True)[1]
    queues = {int(group[its["holder"][0]]): its for its in split_by(waits, group[waits["holder"]])}
    for number, members in enumerate(split_by(rows, group[rows])):
        busiest = np.intersect1d(members, saturated)
        yield Queue(Kind.WORKERS, queues.get(number, waits[:0]), busiest if len(busiest) else members, len(busiest) > 0)


def _sends(trace: Trace, marks: Array, waker_stack: Array) -> Bools:
    """A select shows which way it went only in what ended it."""
    return has(marks, Mark.SEND) | has(stack_marks(trace)[waker_stack], Mark.RECEIVE)


def _waits_at(trace: Trace, sites: Array, is_taken: Bools) -> tuple[Array, Bools]:
    """The WAITs at these sites' stacks that an actor ended, and which of them are sends."""
    stacks = np.zeros(len(trace.stacks), bool)
    stacks[sites["stack"][(sites["use"] == Use.HANDOFF) & (sites["stack"] != 0)]] = True
    waits = waits_from(trace, spans_where(trace, waiting_states(trace), stacks & ~is_taken))
    waits = waits.compress(waits["holder"] != NO_ROW)
    spans = waits["span"]
    marks = marks_at(trace, trace.spans.state[spans], trace.spans.stack[spans])
    return waits, _sends(trace, marks, trace.spans.stack[spans + 1])


def _blocked_senders(trace: Trace, is_taken: Bools) -> Array:
    """A send that waits for less than a wake-up takes was only early."""
    sites = sites_of(trace)
    sites = sites[_sends(trace, sites["marks"], sites["waker_stack"]) & (sites["time"] >= _BURST * sites["count"])]
    waits, sends = _waits_at(trace, sites, is_taken)
    return waits[sends]


def _behind_earlier_jobs(trace: Trace, is_taken: Bools) -> Array:
    """Only a request's waits count: one for a job looks just the same as one for a reply."""
    sites = sites_of(trace)
    names = pools_of(trace).of_row
    has_work = np.zeros(len(names) + 1, bool)  # NO_ROW finds the last.
    has_work[np.concatenate([table.row for table in work_tables(trace)])] = True
    has_work[-1] = False
    submitters = np.unique(names[has_work[:-1] | has_work[trace.rows.parent]])
    sites = sites[np.isin(sites["name"], submitters) & trace.derived(has_own_frames)[sites["stack"]]]
    # An actor that is started for each reply has no earlier job.
    replies = np.bincount(sites["waker"] + 1, sites["count"])[sites["waker"] + 1]
    sites = sites[replies > np.bincount(names + 1, minlength=len(trace.strings) + 1)[sites["waker"] + 1]]
    waits, sends = _waits_at(trace, sites, is_taken)
    waits = waits.compress(~sends)
    reply_stack = trace.spans.stack[waits["span"] + 1]
    order = np.lexsort((waits["end"], reply_stack, waits["holder"]))
    waits = _queued_for_turn(trace, waits.take(order), reply_stack[order])
    return waits[are_in_work(trace, waits["row"], waits["start"])]


def _still_queued(trace: Trace, waits: Array) -> Array:
    """Those that wait at the same stacks when the trace ends are behind the worker that last ended such a wait."""
    waits = waits[np.argsort(waits["end"])]
    worker_of_stack = np.full(len(trace.stacks), NO_ROW, np.int32)
    worker_of_stack[trace.spans.stack[waits["span"]]] = waits["holder"]
    worker_of_stack[0] = NO_ROW
    left = waits_from(trace, unfinished_waits(trace))
    left["holder"] = worker_of_stack[trace.spans.stack[left["span"]]]
    return left[left["holder"] != NO_ROW]


def _tasks(trace: Trace) -> Array:
    """A task that one actor begins and another ends is a job too."""
    tasks = trace.tasks
    actors = trace.rows_of(Role.ACTOR)
    jobs = np.flatnonzero(
        (tasks.row != tasks.end_row) & (tasks.end_row >= actors.start) & (tasks.end_row < actors.stop)
    )
    jobs = jobs[np.lexsort((tasks.end[jobs], tasks.end_row[jobs]))]
    waits = waits_from(trace, trace.rows.first_span[trace.rows_of(Role.TASK).start + jobs])
    waits["holder"] = tasks.end_row[jobs]
    return _queued_for_turn(trace, waits, np.zeros(len(waits)))


def _queued_for_turn(trace: Trace, waits: Array, reply_stack: Array) -> Array:
    """Of waits sorted by worker, reply stack and end, those that began before the worker's previous reply."""
    same_worker = np.append(False, (np.diff(waits["holder"]) == 0) & (np.diff(reply_stack) == 0))[: len(waits)]
    in_burst = same_worker & (np.diff(waits["end"], prepend=0) < _BURST)
    first_of_burst = np.maximum.accumulate(np.where(in_burst, 0, np.arange(len(waits))))
    previous = waits.take(first_of_burst - 1)
    waits["until"] = previous["end"]
    is_behind = same_worker[first_of_burst] & (previous["end"] > waits["start"]) & (previous["row"] != waits["row"])
    waits = waits.compress(is_behind)

    # A worker that waits for work after its reply had nothing in its queue.
    next_span = spans_before(trace, waits["holder"], waits["until"]) + 1
    state, stack = trace.spans.state[next_span], trace.spans.stack[next_span]
    takes_job = waiting_states(trace)[state] & ~has(marks_at(trace, state, stack), REMOTE | Mark.MUTEX | Mark.SEND)
    takes_job &= trace.spans.start[next_span] < waits["end"]
    return waits[~takes_job & ~_listen(trace, waits["holder"])]


def _listen(trace: Trace, rows: Array) -> Bools:
    """Whether each is like an actor that reads a connection, and only passes on what arrives."""
    sites = sites_of(trace)
    reads = (trace.category_of_state[sites["state"]] == Category.NETWORK) & idle_stacks(trace)[sites["stack"]]
    return np.isin(pools_of(trace).of_row[rows], sites["name"][reads])


def _saturated(trace: Trace, is_taken: Bools) -> Int32:
    """The long-lived actors that take work from a queue, and are hardly ever without it."""
    sites = sites_of(trace)
    loops = sites[sites["loop"] != NO_ROW]
    loops = loops[~has(row_marks(trace, loops["loop"]), Mark.RUNTIME | Mark.MAIN | Mark.CONNECTION | Mark.SPARK)]
    found = [np.zeros(0, np.int32)]
    for own in split_by(loops, loops["name"]):
        is_fed = _is_fed(trace, own, sites[sites["waker"] == own["name"][0]])
        sleeps = (own["use"] == Use.PACE) & (trace.category_of_state[own["state"]] == Category.SLEEP)
        works = np.isin(own["use"], AT_WORK) | is_taken[own["stack"]] | (sleeps & is_fed)
        # The waits before its first job and after its last are no idleness between jobs.
        lives = np.bincount(own["loop"], own["time"] * (works | (own["cut"] == 0)))
        busy = np.bincount(own["loop"], own["time"] * works)
        rows = np.flatnonzero(busy > SATURATED * np.maximum(lives, LONG_LIFE * trace.duration))
        if is_fed or _drain_a_backlog(trace, own[np.isin(own["loop"], rows)], len(rows)):
            found.append(rows.astype(np.int32))
    return np.concatenate(found)


def _is_fed(trace: Trace, own: Array, ended: Array) -> bool:
    """Whether others hand these actors work. A source is always busy too, but nothing queues for it."""
    marks = stack_marks(trace)
    ended = ended[(ended["use"] == Use.HANDOFF) & ~has(ended["marks"], Mark.JOIN)]
    if ended["count"][_sends(trace, ended["marks"], ended["waker_stack"])].sum() >= OFTEN:
        return True
    receives = has(own["marks"], Mark.RECEIVE) & has(marks[own["waker_stack"]], Mark.SEND) & (own["use"] == Use.HANDOFF)
    if receives.any() and own["count"].max() >= OFTEN:
        return True
    # A select or a condition does not say which way the work goes, but a stage has neighbours on both sides.
    either_way = ended[~has(marks[ended["waker_stack"]], Mark.SEND) & (ended["name"] != own["name"][0])]
    return bool((np.bincount(either_way["name"], either_way["count"]) >= OFTEN).sum() > 1)


def _drain_a_backlog(trace: Trace, own: Array, members: int) -> bool:
    """Taking a job from a full queue leaves no event. Several actors that do one wait after another are the sign."""
    jobs = own[np.isin(own["use"], (Use.SLEEP, Use.PEER))]
    is_waiting = 2 * jobs["time"].sum() > own["time"][trace.activity_of_state[own["state"]] != Activity.NONE].sum()
    return members > 1 and is_waiting and jobs["count"].sum() >= OFTEN * members / 2


def is_stage(trace: Trace, workers: Array, size: int, queued: int) -> bool:
    """One worker is a stage of a pipeline if others wait for it. Several are if they also feed a further group."""
    sites = sites_of(trace)
    ended = sites[(sites["waker"] == pools_of(trace).of_row[workers[0]]) & (sites["use"] == Use.HANDOFF)]
    if size == 1:
        return bool(ended["count"].sum() >= OFTEN)
    fed = ~_sends(trace, ended["marks"], ended["waker_stack"]) & ~has(
        name_marks(trace)[ended["name"]], Mark.MAIN | Mark.CONNECTION
    )
    return queued >= OFTEN and bool(ended["count"][fed].sum() >= OFTEN)
