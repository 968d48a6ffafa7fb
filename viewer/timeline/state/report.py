"""The timeline's part of `ctl state`."""

from typing import Any

from glviewer.core.model.trace import Trace
from glviewer.viewer.timeline.state.entries import InGroup
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.timeline.state.rows import RowList
from glviewer.viewer.timeline.state.timeline_state import TimelineState


def described(trace: Trace, hit: Hit | None) -> dict[str, Any] | None:
    if hit is None:
        return None
    start, end = hit.extent(trace)
    state = None if hit.span is None else trace.state_of(hit.span).name
    return {"row": trace.row_name(hit.row), "spans": len(hit.spans), "state": state, "start_ns": start, "end_ns": end}


def _described_group(rows: RowList, place: InGroup, y: int) -> dict[str, Any]:
    grouping = rows.grouping
    unfolded = None if rows.is_folded(place.head) else grouping.content(place.head).unfolded
    return {
        "name": grouping.groups[place.section].title(place.group),
        "of": rows.sections[place.section].title.lower(),
        "members": int(grouping.passing[place.section][place.group]),
        "lanes": len(unfolded.own_rows) + len(unfolded.packing) if unfolded else 0,
        "y": y,
    }


def report(timeline: TimelineState) -> dict[str, Any]:
    """A row's `y` is the middle of its main lane."""
    trace, rows, view = timeline.trace, timeline.rows, timeline.camera.view
    placed = timeline.viewport.placed if timeline.viewport else []
    middles = {row: round(top + shape.lanes[0].height // 2) for row, top, shape in placed if row >= 0}
    fixed, box = {*rows.bands, *rows.pinned}, timeline.areas.rows
    times = timeline.range and {"start_ns": timeline.range[0], "end_ns": timeline.range[1]}
    return {
        "view": {"start_ns": view.start, "end_ns": view.end},
        "rows": [
            {"id": trace.row_name(row), "y": y}
            for row, y in middles.items()
            if row in fixed or box.top <= y < box.bottom
        ],
        "group": rows.is_grouped,
        "groups": [
            _described_group(rows, place, round(top + shape.height / 2))
            for entry, top, shape in placed
            if (place := InGroup.of(entry)) and place.lane < 0
        ],
        "magnifier": timeline.magnifier.is_on,
        "magnifier_power": timeline.magnifier.power,
        "canvas": timeline.areas.canvas._asdict(),
        "range": times,
        "area": times | {"rows": timeline.area.row_names(trace)} if times and timeline.area else None,
        "hover": described(trace, timeline.hover),
        "selection": described(trace, timeline.selection),
    }
