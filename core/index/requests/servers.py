"""The requests of the servers that `patterns` describes, and their handlers."""

import numpy as np

from glviewer.core.base.arrays import Array, Int32
from glviewer.core.index.requests import patterns
from glviewer.core.index.requests.signs import actors_named, births, extents_of, in_order, shown_at, signs_at, sort_keys
from glviewer.core.index.stack_search import frame_functions, frames_matching, stacks_holding, stacks_matching
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import InstantKind, Role


def served(trace: Trace) -> Array:
    """EXTENTs."""
    phases = np.zeros(len(trace.stacks), np.uint8)
    for phase, pattern in reversed(patterns.PHASES):
        phases[stacks_matching(trace, pattern)] = phase
    signs = signs_at(trace, phases != patterns.Phase.UNKNOWN)
    signs["phase"] = phases[signs["stack"]]
    actors = trace.rows_of(Role.ACTOR)
    names = np.flatnonzero(np.bincount(trace.rows.name[actors.start : actors.stop])).tolist()
    rows = actors_named(trace, [name for name in names if patterns.ONE_EACH.search(trace.strings[name])])
    return extents_of(trace, in_order(trace, np.append(births(trace, rows), signs)) if len(rows) else signs)


def handler_names(trace: Trace, extents: Array) -> Int32:
    """Middleware calls the handler, so the deepest that a request shows names it. With none it keeps its name."""
    names = extents["name"].copy()
    if not len(extents):
        return names
    handler, depth = trace.derived(handlers_by_stack)
    request, stack = stacks_within(trace, extents["row"], extents["start"], extents["end"], handler != 0)
    order = np.argsort(depth[stack].astype(np.uint16), kind="stable")
    names[request[order]] = handler[stack[order]]
    return names


def stacks_within(trace: Trace, row: Array, start: Array, end: Array, stacks: Array) -> tuple[Array, Array]:
    """Where one of `stacks` shows in intervals that are sorted by row and time: the interval, and the stack."""
    (spans, rows), instants = shown_at(trace, stacks), trace.instants
    samples = np.flatnonzero((instants.kind == InstantKind.SAMPLE) & stacks[instants.stack])
    rows, times = (
        np.append(rows, instants.row[samples]),
        np.append(trace.spans.start.take(spans), instants.time[samples]),
    )
    interval = np.searchsorted(sort_keys(trace, row, start), sort_keys(trace, rows, times), "right") - 1
    inside = (interval >= 0) & (row[interval] == rows) & (times <= end[interval])
    return interval[inside], np.append(trace.spans.stack.take(spans), instants.stack[samples])[inside]


def handlers_by_stack(trace: Trace) -> tuple[Int32, Int32]:
    """For each stack, the function of its innermost handler or 0, and how many frames lie below that."""
    stacks, functions = trace.stacks, frame_functions(trace)
    dispatches, framework = frames_matching(trace, patterns.DISPATCHERS), frames_matching(trace, patterns.FRAMEWORK)
    serves = np.array([name.endswith(".ServeHTTP") for name in functions], bool)
    handler, depth = np.zeros(len(stacks), np.int32), np.zeros(len(stacks), np.int32)
    for stack in np.flatnonzero(stacks_holding(trace, dispatches | serves)).tolist():
        frames = stacks[stack]
        fits = (serves[frames] | np.append(dispatches[frames[1:]], False)) & ~framework[frames]
        if fits.any():
            handler[stack], depth[stack] = trace.frames.function[frames[fits.argmax()]], len(frames) - fits.argmax()
    return handler, depth
