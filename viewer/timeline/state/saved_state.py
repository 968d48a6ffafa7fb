"""A timeline's arrangement as JSON data. Rows go by name, so it does not depend on how a release numbers them."""

from typing import Any

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.draw.row_order import SORT_KEYS
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW
from glviewer.viewer.timeline.state.camera import View
from glviewer.viewer.timeline.state.rows import header_of
from glviewer.viewer.timeline.state.timeline_state import TimelineState


def save(timeline: TimelineState) -> dict[str, Any]:
    trace, rows, view = timeline.trace, timeline.rows, timeline.camera.target
    entry, top = timeline.scroll.position
    groups = {header_of(number): kind.prefix for number, kind in enumerate(trace.row_kinds)}
    order = {}
    for kind, group in zip(trace.row_kinds, trace.rows_by_kind, strict=True):
        listed = rows.order[group.start : group.stop]
        if (listed[1:] < listed[:-1]).any():
            order[kind.prefix] = trace.rows.id[listed].tolist()
    return {
        "view": {"start_ns": view.start, "end_ns": view.end},
        "top": {"row": trace.row_name(entry) if entry >= 0 else groups.get(entry, ""), "y": round(top)},
        "zero_ns": timeline.zero,
        "axis": timeline.settings.axis,
        "pins": [trace.row_name(row) for row in rows.pinned],
        "stacks": [trace.row_name(row) for row in sorted(rows.with_stacks)],
        "collapsed": [trace.row_kinds[kind].prefix for kind in sorted(rows.collapsed)],
        "hide_idle": rows.hides_idle,
        "sort": rows.sort_key,
        "order": order,
    }


def _time(value: Any) -> int:
    return max(-(2**60), min(int(value), 2**60))


def _order(trace: Trace, ids_by_prefix: dict[str, list[int]]) -> Array:
    order = np.arange(len(trace.rows.id), dtype=np.int32)
    for kind, group in zip(trace.row_kinds, trace.rows_by_kind, strict=True):
        ids = np.array(ids_by_prefix.get(kind.prefix, ()), np.int64)
        if len(ids) and np.array_equal(np.sort(ids), trace.rows.id[group.start : group.stop]):
            order[group.start : group.stop] = group.start + ids.argsort(kind="stable").argsort()
    return order


def restore(timeline: TimelineState, state: dict[str, Any]) -> None:
    """Anything may be missing."""
    trace, rows = timeline.trace, timeline.rows
    kinds = {kind.prefix: number for number, kind in enumerate(trace.row_kinds)}

    def found(key: str) -> list[int]:
        return [row for row in map(trace.find_row, state.get(key, ())) if row != NO_ROW]

    for row in list(rows.pinned):
        rows.set_pinned(row, False)
    for row in found("pins"):
        rows.set_pinned(row, True)
    rows.with_stacks, rows.hides_idle = set(found("stacks")), bool(state.get("hide_idle"))
    for prefix, kind in kinds.items() if "collapsed" in state else ():
        rows.set_collapsed(kind, prefix in state["collapsed"])
    rows.sort_key = state["sort"] if state.get("sort") in SORT_KEYS else "id"
    rows.set_order(_order(trace, state.get("order", {})))
    timeline.zero = _time(state.get("zero_ns", timeline.zero))
    timeline.change_setting("axis", state.get("axis", timeline.settings.axis))
    if view := state.get("view"):
        timeline.camera.go(View.of(_time(view["start_ns"]), _time(view["end_ns"])), animate=False, announce=False)
    if top := state.get("top"):
        row = trace.find_row(top["row"])
        entry = header_of(kinds.get(top["row"], 0)) if row == NO_ROW else row
        timeline.scroll.place(entry, max(-5000, min(int(top["y"]), 5000)), may_leave_gap=False, animate=False)
