"""Tells whether two traces, with a gap between them, can be of one process. It looks only for proof that they cannot.

Processes in containers share their machine's clock and have the same thread IDs, so only their events differ.
"""

from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.indexing import runs
from glviewer.core.base.text import printable
from glviewer.core.model.processors import processor_counts
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, Activity, Role

_IDS_PER_PROCESSOR = 16  # Each takes this many goroutine IDs at a time, and may use them much later.
_LOWEST_CODE = 4096  # A lower address stands for none.
_LINES_TO_COMPARE = 8  # One line has several addresses, so a few lines may have none in common by chance.
_MAIN_GOROUTINE = 1  # Its stacks begin in `runtime.doInit`, and later in `main.main`.


class _Goroutines(NamedTuple):
    """Without those that serve calls from C, which the runtime ends and begins again under one ID."""

    id: Array
    is_new: Array  # created within the trace
    has_ended: Array


def contradiction(earlier: Trace, later: Trace) -> str:
    """Why one process cannot have written both, or nothing. `earlier` must reach to the end of a generation."""
    return (
        _in_code(earlier, later) or _in_lives(earlier, later) or _in_roots(earlier, later) or _in_tasks(earlier, later)
    )


def _code_of(trace: Trace) -> set[tuple[int, str, int]]:
    frames = trace.frames
    columns = zip(frames.address.tolist(), frames.function.tolist(), frames.line.tolist(), strict=True)
    return {(at, trace.strings[function], line) for at, function, line in columns if at >= _LOWEST_CODE and line}


def _in_code(earlier: Trace, later: Trace) -> str:
    one = _code_of(earlier)
    other = _code_of(later)
    agreed = {frame[0] for frame in one & other}
    addresses = {frame[0] for frame in one} & {frame[0] for frame in other}
    lines = {frame[1:] for frame in one} & {frame[1:] for frame in other}
    if addresses - agreed or (len(lines) >= _LINES_TO_COMPARE and not agreed):
        return "their stacks have different code at the same addresses, or the same code at different ones"
    return ""


def _goroutines(trace: Trace) -> _Goroutines:
    rows = np.asarray(trace.rows_of(Role.ACTOR), np.int64)
    lanes = trace.rows.first_lane[rows]
    first = trace.lanes.first[lanes]
    last = trace.lanes.stop[lanes] - 1
    rows, first, last = rows[first <= last], first[first <= last], last[first <= last]
    is_new = trace.spans.flags[first] & CUT_START == 0
    has_ended = trace.spans.flags[last] & CUT_END == 0
    in_call = trace.activity_of_state == Activity.SYSCALL
    own = ~(is_new & in_call[trace.spans.state[first]]) & ~(has_ended & in_call[trace.spans.state[last]])
    return _Goroutines(trace.rows.id[rows[own]], is_new[own], has_ended[own])


def _in_lives(earlier: Trace, later: Trace) -> str:
    """A generation lists every living goroutine, and an ID is used once."""
    before = _goroutines(earlier)
    after = _goroutines(later)
    if len(twice := np.intersect1d(before.id, after.id[after.is_new])):
        return f"goroutine {twice[0]} is in one before the other creates it"
    if len(revived := np.intersect1d(before.id[before.has_ended], after.id)):
        return f"goroutine {revived[0]} ends in one, and lives on in the other"
    skipped = np.setdiff1d(after.id[after.id < before.id.max(initial=0)], before.id)
    processors = max(processor_counts(earlier)[1].max(), len(earlier.rows_of(Role.PROCESSOR)))
    callbacks = len(later.rows_of(Role.OS_THREAD))
    if len(skipped) > _IDS_PER_PROCESSOR * processors + callbacks:
        return "their goroutine IDs count backwards"
    return ""


def _roots(trace: Trace) -> dict[int, list[str]]:
    """For each goroutine that waited, the two outermost functions of its stack, the root last."""
    rows = np.asarray(trace.rows_of(Role.ACTOR), np.int64)
    counts = trace.rows.first_span[rows + 1] - trace.rows.first_span[rows]
    spans = runs(trace.rows.first_span[rows], counts)
    owners = np.repeat(trace.rows.id[rows], counts)
    stacks = trace.spans.stack[spans]
    tells = trace.activity_of_state[trace.spans.state[spans]] == Activity.WAITING
    tells &= (stacks > 0) & ~trace.stacks.incomplete[stacks]
    ids, places = np.unique(owners[tells], return_index=True)
    chosen = stacks[tells][places].tolist()
    outermost = {stack: [frame.function for frame in trace.stack(stack)[-2:]] for stack in set(chosen)}
    return {goroutine: outermost[stack] for goroutine, stack in zip(ids.tolist(), chosen, strict=True)}


def _in_roots(earlier: Trace, later: Trace) -> str:
    """One stack may show the compiler's wrapper around a goroutine's function, and another not."""
    before = _roots(earlier)
    after = _roots(later)
    for goroutine in sorted(before.keys() & after.keys() - {_MAIN_GOROUTINE}):
        one, other = before[goroutine], after[goroutine]
        if one and other and one[-1] not in other and other[-1] not in one:
            return printable(f"goroutine {goroutine} runs {one[-1]} in one and {other[-1]} in the other")
    return ""


def _in_tasks(earlier: Trace, later: Trace) -> str:
    """A process numbers its tasks in the order that they begin."""
    begun = later.tasks.id[later.tasks.flags & CUT_START == 0]
    if len(begun) and len(earlier.tasks.id) and np.median(begun) <= earlier.tasks.id.max():
        return "their task IDs count backwards"
    return ""
