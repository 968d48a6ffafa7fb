"""What lies under the pointer. Each call is a few binary searches."""

import numpy as np

from glviewer.core.base.arrays import Array, joined_parts
from glviewer.core.draw.detail import RESOLVED
from glviewer.core.model.spans import PART, SpanColumn, Spans
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import GAP, NO_ROW, InstantKind, Role

REACH = 1.5  # Pixels on each side of the pointer within which a merged span is hit.
_MOST_DETAILS = 16
_FIRST_LOOK = 16  # Spans. The next is nearly always among them, unless a filter hides it.


def _first_ending_after(trace: Trace, slots: range, time: int) -> int:
    slot = trace.spans.first_starting_after(slots, time)
    return slot - 1 if slot > slots.start and trace.spans.end[trace.spans.in_slot[slot - 1]] > time else slot


def spans_between(trace: Trace, lane: int, start: int, end: int, most: int | None = None) -> Array:
    """The lane's spans that overlap `start` to `end`, without gaps and spans of no length."""
    spans, slots = trace.spans, trace.slots_in(lane)
    first = _first_ending_after(trace, slots, start)
    slots = range(first, spans.first_starting_after(range(first, slots.stop), end - 1))[:most]
    parts = (_with_length(spans, spans.in_slot[part]) for part in spans.parts(slots))
    return next(parts) if 0 < len(slots) <= PART else joined_parts(parts, np.int64)


def _with_length(spans: Spans, found: Array) -> Array:
    return found[(spans.state[found] != GAP) & (spans.end[found] > spans.start[found])]


def span_at(trace: Trace, lane: int, time: int) -> int | None:
    found = spans_between(trace, lane, time, time + 1)
    return int(found[0]) if len(found) else None


def next_span(trace: Trace, lane: int, time: int, forward: bool, drawn: Array | SpanColumn) -> int | None:
    """The first with a length that starts at or after `time`, or the last that ends by then. See `pick` for `drawn`."""
    spans, slots = trace.spans, trace.slots_in(lane)
    if forward:
        slots = range(spans.first_starting_after(slots, time - 1), slots.stop)
    else:
        slots = range(slots.start, _first_ending_after(trace, slots, time))[::-1]
    size = _FIRST_LOOK
    while slots:
        near, slots, size = slots[:size], slots[size:], min(4 * size, PART)
        found = spans.in_slot[np.arange(near.start, near.stop, near.step)]
        if len(found := found[(drawn[found] != 0) & (spans.end[found] > spans.start[found])]):
            return int(found[0])
    return None


def pick(
    trace: Trace, lane: int, time: int, nanoseconds_per_pixel: float, drawn: Array | SpanColumn | None = None
) -> Array:
    """The merged spans near `time`, else the one span at `time`, else none. `drawn` is 0 for spans to pass over."""
    reach = int(REACH * nanoseconds_per_pixel)
    near = spans_between(trace, lane, time - reach, time + reach + 1)
    if drawn is not None:
        near = near[drawn[near] != 0]
    start, end = trace.spans.start[near], trace.spans.start[near + 1]
    merged = end - start < RESOLVED * nanoseconds_per_pixel
    return near[merged] if merged.any() else near[(start <= time) & (time < end)]


def host_of(trace: Trace, span: int, role: Role) -> int:
    """The processor or OS thread that shows an actor's span, or NO_ROW."""
    rows, link = trace.rows_of(role), int(trace.spans.link[span])
    if link in rows:
        return link
    start = trace.extent_of(span)[0]
    return next((row for row in rows if span_at(trace, trace.lanes_of(row)[0], start) == span), NO_ROW)


def extent_of_row(trace: Trace, row: int) -> tuple[int, int]:
    """From its first span to its last; the whole trace if it has none."""
    slots, spans = trace.slots_in(trace.lanes_of(row)[0]), trace.spans.in_slot
    if not slots:
        return trace.start, trace.end
    return trace.extent_of(spans[slots[0]])[0], trace.extent_of(spans[slots[-1]])[1]


def details_of(trace: Trace, span: int) -> list[tuple[str, int]]:
    """The named figures that the reader attached to a span, such as the bytes a collection copied."""
    instants, rows, (start, end) = trace.instants, trace.instants_of(trace.owner_of(span)), trace.extent_of(span)
    times = instants.time[rows.start : rows.stop]
    first, stop = rows.start + np.searchsorted(times, [start, end], "right")
    if span == 0 or trace.spans.state[span - 1] == GAP:
        first = rows.start + np.searchsorted(times, start)  # No earlier span can claim what lies at its start.
    found = first + np.flatnonzero(instants.kind[first:stop] == InstantKind.DETAIL)[:_MOST_DETAILS]
    if trace.region_of(span) is not None:
        return []
    return [(trace.strings[instants.name[each]], int(instants.value[each])) for each in found]
