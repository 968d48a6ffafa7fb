"""Moves the view no further than it takes to show something."""

from glviewer.viewer.timeline.state.camera import View
from glviewer.viewer.timeline.state.entries import REQUESTS
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.timeline.state.timeline_state import TimelineState

# Shares of the view's width.
_MARGIN = 0.05  # left beyond what comes into view
_ENOUGH = 0.1  # of something longer, to tell what it is
_SMALLEST_SHOWN = 1 / 200  # A shorter match is zoomed to.
_SIZE_WHEN_ZOOMED = 1 / 20


def line_of(timeline: TimelineState, hit: Hit) -> int | None:
    """The entry that shows it: its row, or a lane that it shares. None if it is folded away or filtered out."""
    rows = timeline.rows
    if hit.row in rows.bands or hit.row in rows.pinned or rows.index_of(hit.row) is not None:
        return hit.row
    if hit.request is not None:
        packed = rows.grouping.lane_of(REQUESTS, hit.request)
    else:
        packed = rows.packed_lane_of(hit.row) if hit.lane in (-1, timeline.trace.lanes_of(hit.row)[0]) else None
    return packed if packed is not None and rows.index_of(packed) is not None else None


def bring_into_view(timeline: TimelineState, hit: Hit, may_zoom: bool = False) -> None:
    """Pan and scroll, if it is out of sight. If it `may_zoom`, it also shows whole, and large enough to see."""
    timeline.history.remember("follow")
    if hit.is_more_than_a_row:
        start, end = (hit.time, hit.time + 1) if hit.instant is not None else hit.extent(timeline.trace)
        view = (_zoomed if may_zoom else _panned)(timeline.camera.target, start, end)
        if view != timeline.camera.target:
            timeline.camera.go(view)
    if (entry := line_of(timeline, hit)) is None:
        timeline.rows.reveal(entry := hit.row)
    if timeline.rows.index_of(entry) is not None:
        _scroll_to(timeline, entry, hit.lane)


def _panned(view: View, start: int, end: int) -> View:
    wanted = min(end - start, view.span * _ENOUGH)
    if min(end, view.end) - max(start, view.start) >= wanted:
        return view
    if start >= view.start:
        return view.holding(start + round(wanted), 1 - _MARGIN)
    return view.holding(end - round(wanted), _MARGIN)


def _zoomed(view: View, start: int, end: int) -> View:
    if end - start < view.span * _SMALLEST_SHOWN:
        return view.holding((start + end) // 2, 0.5, max(end - start, 10) / _SIZE_WHEN_ZOOMED)
    if view.start <= start and end <= view.end:
        return view
    return view.holding((start + end) // 2, 0.5, max(view.span, View.of(start, end, _MARGIN).span))


def _scroll_to(timeline: TimelineState, entry: int, lane: int) -> None:
    rows, scroll, sizes = timeline.rows, timeline.scroll, timeline.areas.sizes
    depth = lane - timeline.trace.lanes_of(entry)[0] if entry >= 0 and lane >= 0 else 0
    height = sizes.main + depth * (sizes.nested + 1) + sizes.gap
    lowest, top = scroll.height - height, dict(scroll.shown).get(entry)
    if top is None:
        is_above = rows.index_near(entry) <= rows.index_near(scroll.position[0])
        scroll.place(entry, sizes.gap if is_above else lowest, may_leave_gap=False)
    elif scroll.is_moving or not 0 <= top <= lowest:
        scroll.place(entry, min(max(top, sizes.gap), lowest), may_leave_gap=False)
