"""Sums actors' time, in one pass, by who they are, what they did, where, and who ended it."""

from typing import Annotated, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Int32, Int64, UInt8, record_type
from glviewer.core.base.jit import kernel
from glviewer.core.index.intervals import Intervals
from glviewer.core.model.id_table import IdTable, new_id_table, number_of, with_room_for_ids
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, GAP, WOKEN, Activity, Role

NOBODY = -1
# `party` and `waker` are as in `party_of_row`. `span` is the longest, which took `most`.
ENTRY = record_type(
    time="i8",
    count="i8",
    most="i8",
    span="i4",
    party="i4",
    stack="i4",
    waker="i4",
    waker_stack="i4",
    state="u1",
    cut="u1",
)
_FIRST_ROOM, _GROWTH = 1 << 14, 16
_SCATTER = 0x1E3779B97F4A7C15


class _Columns(NamedTuple):
    start: Int64  # the columns of Trace.spans
    state: UInt8
    flags: UInt8
    stack: Int32
    link: Int32
    activity: UInt8  # by state
    party: Int32
    first_actor: int
    stop_actor: int


def ledger_of(trace: Trace, party_of_row: Int32, covered: Intervals) -> Array:
    """ENTRYs, the longest first."""
    spans, actors = trace.spans, trace.rows_of(Role.ACTOR)
    of_spans = spans.start, spans.state, spans.flags, spans.stack, spans.link
    columns = _Columns(*of_spans, trace.activity_of_state, party_of_row, actors.start, actors.stop)
    room = _FIRST_ROOM
    while True:
        table, entries = with_room_for_ids(new_id_table(), room), np.zeros(room, ENTRY)
        if _enter(columns, covered.row, covered.start, covered.end, *covered.slots(trace), table, entries):
            entries = entries[: table.used[0]]
            return entries[np.argsort(-entries["time"], kind="stable")]
        room *= _GROWTH


@kernel
def _enter(
    spans: _Columns,
    rows: Int32,
    starts: Int64,
    ends: Int64,
    firsts: Int32,
    stops: Int32,
    table: IdTable,
    entries: Annotated[Array, ENTRY],
) -> bool:
    """Returns whether there was room."""
    for at in range(len(rows)):
        party, low, high = spans.party[rows[at]], firsts[at], stops[at]
        while high - low > 1:
            middle = (low + high) // 2
            if spans.start[middle] <= starts[at]:
                low = middle
            else:
                high = middle
        for span in range(low, stops[at]):
            if spans.start[span] >= ends[at]:
                break
            state, flags = spans.state[span], spans.flags[span]
            if state == GAP:
                continue
            if table.used[0] == len(entries):
                return False
            stack, waker, waker_stack = 0 if flags & WOKEN else spans.stack[span], NOBODY, 0
            if spans.activity[state] == Activity.WAITING and spans.flags[span + 1] & WOKEN:
                waker_stack, link = spans.stack[span + 1], spans.link[span + 1]
                waker = spans.party[link] if spans.first_actor <= link < spans.stop_actor else NOBODY
            cut = flags & (CUT_START | CUT_END)
            who = (np.int64(party) * _SCATTER + waker) << 10 | state << 2 | cut
            # The table places a key by its lowest bits, so those must depend on all the others.
            scattered = (who + stack) * _SCATTER >> 32 & 0x7FFFFFFF
            entry = entries[number_of(table, who, np.int64(stack) << 32 | waker_stack ^ scattered)]
            time = max(min(spans.start[span + 1], ends[at]) - max(spans.start[span], starts[at]), 0)
            if time > entry["most"] or not entry["count"]:
                entry["most"], entry["span"], entry["party"], entry["state"] = time, span, party, state
                entry["stack"], entry["waker"], entry["waker_stack"], entry["cut"] = stack, waker, waker_stack, cut
            entry["time"] += time
            entry["count"] += 1
    return True
