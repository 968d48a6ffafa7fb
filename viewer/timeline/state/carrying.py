"""Carries a timeline over to a later trace of the same recording, whose rows and spans have other numbers."""

import copy

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW
from glviewer.viewer.session.document import Document
from glviewer.viewer.timeline.state import saved_state
from glviewer.viewer.timeline.state.camera import View
from glviewer.viewer.timeline.state.timeline_state import TimelineState

_SAME_EXTENT = 0.01  # A view of all that was expected stays as it is, unless it missed the end by this share.


def same_rows(earlier: Trace, trace: Trace, rows: Array) -> Array:
    """What rows of `earlier` are in `trace`, or NO_ROW."""
    found = np.full(len(rows), NO_ROW, np.int32)
    groups = dict(zip(trace.row_kinds, trace.rows_by_kind, strict=True))
    for number, kind in enumerate(earlier.row_kinds):
        if group := groups.get(kind):
            which = np.flatnonzero(earlier.rows.kind[rows] == number)
            ids, wanted = trace.rows.id[group.start : group.stop], earlier.rows.id[rows[which]]
            places = np.minimum(np.searchsorted(ids, wanted), len(ids) - 1)
            found[which] = np.where(ids[places] == wanted, group.start + places, NO_ROW)
    return found


def same_row(earlier: Trace, trace: Trace, row: int) -> int:
    return NO_ROW if row < 0 else trace.find_row(earlier.row_name(row))


def _carried_order(earlier: TimelineState, trace: Trace) -> dict[str, Array]:
    """As in a saved state. New rows follow those of their kind that were arranged."""
    before = earlier.rows.order
    if not (before[1:] < before[:-1]).any():
        return {}
    known, rank = same_rows(earlier.trace, trace, before), np.full(len(trace.rows.id), len(before))
    rank[known[known != NO_ROW]] = np.flatnonzero(known != NO_ROW)
    ids = trace.rows.id[np.lexsort((rank, trace.rows.kind))]
    return {
        kind.prefix: ids[rows.start : rows.stop] for kind, rows in zip(trace.row_kinds, trace.rows_by_kind, strict=True)
    }


def _carry_rows(earlier: TimelineState, timeline: TimelineState) -> None:
    before, trace = earlier.trace, timeline.trace
    if earlier.filter.rows is not None:  # Until the filter has been worked out again, so that no row jumps.
        passing, mask = (
            same_rows(before, trace, np.flatnonzero(earlier.filter.rows)),
            np.zeros(len(trace.rows.id), bool),
        )
        mask[passing[passing != NO_ROW]] = True
        timeline.set_filter(mask, None, None, earlier.lit_rows is None)
    if earlier.rows.focus is not None:
        focus = same_rows(before, trace, earlier.rows.focus)
        timeline.rows.show_only(focus[focus != NO_ROW], earlier.rows.focus_title)


def _carry_view(earlier: TimelineState, timeline: TimelineState) -> None:
    camera, before, whole = timeline.camera, timeline.camera.whole, View.of(timeline.trace.start, timeline.document.end)
    showed_all = earlier.document.loaded < 1 and camera.target == before
    if showed_all and abs(whole.end - before.end) > _SAME_EXTENT * before.span:
        camera.whole = whole
        camera.go(whole, animate=False, announce=False)
    elif not (showed_all and timeline.document.loaded < 1):
        camera.whole = whole


def go_on_with(timeline: TimelineState, document: Document) -> None:
    """It keeps its view, and its rows and selection as far as the document has them."""
    earlier, before, trace = copy.copy(timeline), timeline.trace, document.trace
    timeline.take(document)
    _carry_view(earlier, timeline)
    _carry_rows(earlier, timeline)
    order = _carried_order(earlier, trace)
    saved_state.restore(timeline, saved_state.save(earlier) | {"view": None, "order": order})
    timeline.history.go_on_in(timeline.scroll, lambda row: same_row(before, trace, row))
    timeline.magnifier.viewport = None
