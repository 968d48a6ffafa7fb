"""Works out since when the actor that ended a wait had held the lock or slot.

holder  ┄┄read┄┄┐──lock──audit()──unlock      It has held it since its own wait for it, or else since the last
              since                 end       time that its stack was outside the critical section.
"""

from typing import Annotated, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Int32, Int64, Record, record_type
from glviewer.core.base.jit import helper, kernel
from glviewer.core.graph import edges
from glviewer.core.graph.edges import Graph, graph_of, unfinished_spans
from glviewer.core.graph.queues import NO_WAIT, WAIT
from glviewer.core.graph.sections import (
    Section,
    lock_sites,
    section_ending_at,
    stacks_inside,
    taking_lines,
    whole_function,
)
from glviewer.core.graph.uses import AT_WORK, Use, uses_of
from glviewer.core.index.span_search import owners_of
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, NO_ROW, Activity

_SECTION = record_type(function="i4", taken="i4", released="i4")
_LAST_LINE = 1 << 30


class _Search(NamedTuple):
    graph: Graph
    waits: Annotated[Array, WAIT]  # of one resource, by their end
    spans: Int64  # theirs, sorted
    place_of_span: Int64  # in `waits`
    sections: Annotated[Array, _SECTION]  # for each wait, the holder's
    stack_offsets: Int64
    stack_frames: Int32
    frame_function: Int32
    frame_line: Int32
    last_release: Int64  # for each wait, the last one before it that the same holder ended, or NO_WAIT
    is_exclusive: bool


def sections_of(trace: Trace, waits: Array) -> dict[int, Section]:
    """For each stack that released the resource."""
    taking = taking_lines(trace, np.flatnonzero(np.bincount(trace.spans.stack[waits["span"]])).tolist())
    ended = waits["span"][(waits["holder"] != NO_ROW) & (trace.spans.flags[waits["span"]] & CUT_END == 0)]
    releases = np.flatnonzero(np.bincount(trace.spans.stack[ended + 1])).tolist()
    found = {stack: section_ending_at(trace, taking, stack) or whole_function(trace, stack) for stack in releases}
    return {stack: section for stack, section in found.items() if section}


def find_holders(trace: Trace, waits: Array, sections: dict[int, Section], is_exclusive: bool) -> None:
    """Fills in `since` and `previous`, and the holder that unfinished waits are behind. They are sorted by end."""
    unfinished = trace.spans.flags[waits["span"]] & CUT_END != 0
    if unfinished.any():
        waits["holder"][unfinished] = _holder_at_the_end(trace, waits[unfinished], sections)
    of_stack = np.zeros(len(trace.stacks), _SECTION)
    of_stack[list(sections)] = list(sections.values())
    by_span = np.argsort(waits["span"])
    by_holder = np.argsort(waits["holder"], kind="stable")
    last_release = np.full(len(waits), NO_WAIT)
    repeats = np.flatnonzero(np.diff(waits["holder"][by_holder]) == 0)
    last_release[by_holder[repeats + 1]] = by_holder[repeats]
    of_waits = waits, waits["span"][by_span], by_span, of_stack[trace.spans.stack[waits["span"] + 1] * ~unfinished]
    of_stacks = trace.stacks.offsets, trace.stacks.frames, trace.frames.function, trace.frames.line
    _find_all(_Search(graph_of(trace), *of_waits, *of_stacks, last_release, is_exclusive))


def _holder_at_the_end(trace: Trace, waits: Array, sections: dict[int, Section]) -> int:
    """An actor that is at work in a critical section when the trace ends, or NO_ROW."""
    takers = lock_sites(trace)[np.setdiff1d(trace.spans.stack[waits["span"]], 0)]
    never_released = [Section(trace.frames.function[each], trace.frames.line[each], _LAST_LINE) for each in takers]
    last = unfinished_spans(trace)
    last = last[stacks_inside(trace, sections.values() or never_released)[trace.spans.stack[last]]]
    uses = uses_of(trace, trace.spans.state[last], trace.spans.stack[last], np.zeros(len(last)))
    last = last[np.isin(uses, (*AT_WORK, Use.PACE, Use.IDLE)) & (uses != Use.LOCK) & ~np.isin(last, waits["span"])]
    return int(owners_of(trace, last)[trace.spans.start[last].argmin()]) if len(last) else NO_ROW


@kernel
def _find_all(search: _Search) -> None:
    for at in range(len(search.waits)):
        wait = search.waits[at]
        if wait["holder"] == NO_ROW:
            wait["since"], wait["previous"] = wait["end"], _last_handover(search, at, wait["end"])
        else:
            _find_one(search, at, wait)


@helper
def _find_one(search: _Search, at: int, wait: Record) -> None:
    graph, earlier = search.graph, search.last_release[at]
    first = edges.first_slot(graph, wait["holder"])
    span = edges.slot_before(graph, wait["holder"], wait["end"], edges.NO_SPAN)
    if span < first:
        return
    if earlier != NO_WAIT and edges.start_of(graph, span) < search.waits[earlier]["end"]:
        # One run may release many waiters at once.
        wait["since"], wait["previous"] = search.waits[earlier]["since"], search.waits[earlier]["previous"]
        return
    since = edges.start_of(graph, first) if earlier == NO_WAIT else search.waits[earlier]["end"]
    seen_inside = wait["end"]
    while span >= first and edges.end_of(graph, span) > since:
        activity = edges.activity_of(graph, span)
        if activity == Activity.WAITING or activity == Activity.SYSCALL:
            own = _own_wait(search, span)
            if own != NO_WAIT and own < at:
                wait["since"], wait["previous"] = search.waits[own]["end"], own
                return
            if not _is_inside(search, span, search.sections[at]):
                since = edges.end_of(graph, span)
                break
            seen_inside = edges.start_of(graph, span) if edges.stack_of(graph, span) else seen_inside
        span -= 1
    # While another released a lock, this one did not hold it. Unless its stack says so: then they were two locks.
    other = _last_handover(search, at, seen_inside)
    if search.is_exclusive and other != NO_WAIT:
        since = max(since, search.waits[other]["end"])
    wait["since"] = since
    wait["previous"] = _last_handover(search, at, since)


@helper
def _own_wait(search: _Search, span: int) -> int:
    place = np.searchsorted(search.spans, span)
    return search.place_of_span[place] if place < len(search.spans) and search.spans[place] == span else NO_WAIT


@helper
def _last_handover(search: _Search, stop: int, time: int) -> int:
    """Of the waits before `stop`, the last to end by `time`."""
    low, high = 0, stop
    while low < high:
        middle = (low + high) // 2
        if (
            search.waits[middle]["end"] <= time
            and not edges.flags_of(search.graph, search.waits[middle]["span"]) & CUT_END
        ):
            low = middle + 1
        else:
            high = middle
    return low - 1


@helper
def _is_inside(search: _Search, span: int, section: Record) -> bool:
    """With no stack to tell, only a wait for another actor is taken to be outside."""
    stack = edges.stack_of(search.graph, span)
    if not stack or not section["function"]:
        return not edges.waits_for_actor(search.graph, span) or edges.flags_of(search.graph, span) & CUT_END != 0
    for at in range(search.stack_offsets[stack], search.stack_offsets[stack + 1]):
        frame = search.stack_frames[at]
        if search.frame_function[frame] == section["function"]:
            return section["taken"] <= search.frame_line[frame] <= section["released"]
    return False
