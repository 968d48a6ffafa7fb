"""The requests of the servers that the format's meanings describe: their extents, handlers, and which are streams."""

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int32, in_range
from glviewer.core.base.text import package_of
from glviewer.core.index.marks import frame_marks, has, name_marks, stack_marks
from glviewer.core.index.requests.signs import (
    Phase,
    actors_named,
    births,
    extents_of,
    in_order,
    lives_of,
    shown_at,
    signs_at,
    sort_keys,
)
from glviewer.core.index.stack_search import frame_functions
from glviewer.core.index.user_code import frame_owners
from glviewer.core.model.meanings import Mark
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, InstantKind, Owner, Role

# The first that a stack has gives its phase.
_PHASES = {
    Mark.WHOLE_CONNECTION: Phase.UNKNOWN,
    Mark.REQUEST_DONE: Phase.AFTER,
    Mark.IN_REQUEST: Phase.INSIDE,
    Mark.REQUEST_BEGINS: Phase.BEGINNING,
    Mark.BETWEEN_REQUESTS: Phase.BETWEEN,
}
_STREAM_FLUSHES = 3  # An ordinary response may flush its header and then its body.
_STREAM_LASTS = 100_000_000  # Anything shorter is judged as a request, however it is sent.
_IN_A_CHILD = 1 << 10  # deeper than any stack


def served(trace: Trace) -> Array:
    """EXTENTs."""
    marks = stack_marks(trace)
    phases = np.select([has(marks, mark) for mark in _PHASES], list(_PHASES.values()), Phase.UNKNOWN)
    signs = signs_at(trace, phases != Phase.UNKNOWN)
    signs["phase"] = phases[signs["stack"]]
    # The collector may stop an actor several times while it begins one request.
    begins = signs["phase"] == Phase.BEGINNING
    signs["phase"][1:][begins[1:] & begins[:-1] & (signs["row"][1:] == signs["row"][:-1])] = Phase.INSIDE
    rows = actors_named(trace, np.flatnonzero(has(name_marks(trace), Mark.SERVES_ONE)).tolist())
    if len(rows):
        signs = np.append(births(trace, rows), signs)
        signs = in_order(trace, signs)
    return extents_of(trace, signs)


def handler_names(trace: Trace, extents: Array) -> Int32:
    """Middleware calls the handler, so the deepest that a request shows names it. With none it keeps its name."""
    names = extents["name"].copy()
    if not len(extents):
        return names
    handler, depth = trace.derived(_handlers_by_stack)
    rows, times, stacks = _sightings(trace, handler != 0)
    request = request_holding(trace, extents, rows, times)
    depths = depth[stacks]
    # Middleware may call the handler in an actor of its own, to time it out.
    elsewhere = np.flatnonzero((request < 0) & (trace.rows.parent[rows] != NO_ROW))
    born = lives_of(trace, rows[elsewhere])["arrived"]
    request[elsewhere] = request_holding(trace, extents, trace.rows.parent[rows[elsewhere]], born)
    depths[elsewhere] += _IN_A_CHILD
    order = np.argsort(depths.astype(np.uint16), kind="stable")
    order = order[request[order] >= 0]
    names[request[order]] = handler[stacks[order]]
    return names


def are_streams(trace: Trace, extents: Array) -> Bools:
    """Which last as long as their client likes, so that their duration says nothing."""
    marks = stack_marks(trace)
    rows, times, stacks = _sightings(trace, has(marks, Mark.OPEN_ENDED | Mark.FLUSHES))
    request = request_holding(trace, extents, rows, times)

    def sightings_of(mark: Mark) -> Array:
        return np.bincount(request[(request >= 0) & has(marks[stacks], mark)], minlength=len(extents))

    enough_flushes = np.where(extents["flags"], 1, _STREAM_FLUSHES)
    trickles = (sightings_of(Mark.FLUSHES) >= enough_flushes) & (extents["end"] - extents["start"] >= _STREAM_LASTS)
    return (sightings_of(Mark.OPEN_ENDED) > 0) | trickles


def request_holding(trace: Trace, extents: Array, rows: Array, times: Array) -> Array:
    """For each row and time, its place among extents that are sorted by row and time; -1 if it is in none."""
    if not len(extents):
        return np.full(len(rows), -1)
    keys = sort_keys(trace, extents["row"], extents["start"])
    place = np.searchsorted(keys, sort_keys(trace, rows, times), "right") - 1
    return np.where((extents["row"][place] == rows) & (times <= extents["end"][place]), place, -1)


def _sightings(trace: Trace, stacks: Bools) -> tuple[Array, Array, Array]:
    """The row, time and stack of each span and sample that shows one of these stacks."""
    spans, rows = shown_at(trace, stacks)
    instants = trace.instants
    samples = np.flatnonzero((instants.kind == InstantKind.SAMPLE) & stacks[instants.stack])
    samples = samples[in_range(instants.row[samples], trace.rows_of(Role.ACTOR))]
    return (
        np.append(rows, instants.row[samples]),
        np.append(trace.spans.start.take(spans), instants.time[samples]),
        np.append(trace.spans.stack.take(spans), instants.stack[samples]),
    )


def _handlers_by_stack(trace: Trace) -> tuple[Int32, Int32]:
    """For each stack, the function of its innermost handler or 0, and how many frames lie below that.

    A router is any dependency that routes requests. What it calls in the program's own code is a handler.
    """
    stacks = trace.stacks
    marks = frame_marks(trace)
    owners = frame_owners(trace)
    routes = has(marks, Mark.ROUTES)
    is_dependency = owners == Owner.DEPENDENCY
    functions = frame_functions(trace)
    routers = tuple({package_of(functions[frame]) for frame in np.flatnonzero(routes & is_dependency).tolist()})
    in_router = is_dependency & np.array([function.startswith(routers) for function in functions], bool)

    callee = stacks.frames
    caller = np.roll(stacks.frames, -1)
    has_caller = np.ones(len(callee), bool)
    has_caller[stacks.offsets[1:][np.diff(stacks.offsets) > 0] - 1] = False
    is_dispatched = has(marks, Mark.DISPATCHES)[caller] | (in_router[caller] & (owners[callee] == Owner.OWN))
    fits = (routes[callee] | (is_dispatched & has_caller)) & ~has(marks, Mark.FRAMEWORK)[callee]
    places = np.flatnonzero(fits)[::-1]  # The innermost is assigned last.
    stack = np.searchsorted(stacks.offsets, places, "right") - 1
    handler, depth = np.zeros((2, len(stacks)), np.int32)
    handler[stack] = trace.frames.function[callee[places]]
    depth[stack] = stacks.offsets[stack + 1] - places
    return handler, depth
