"""A timeline's arrangement as JSON data. Rows go by name, so it does not depend on how a release numbers them."""

from typing import Any

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.draw.row_order import SORT_KEYS
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW
from glviewer.viewer.timeline.state import saved_selection
from glviewer.viewer.timeline.state.camera import View
from glviewer.viewer.timeline.state.entries import RESTS, InGroup, group_entry, header_of
from glviewer.viewer.timeline.state.entry_names import finder, name_of
from glviewer.viewer.timeline.state.saved_selection import checked_time
from glviewer.viewer.timeline.state.timeline_state import TimelineState


def save(timeline: TimelineState) -> dict[str, Any]:
    trace, rows, view = timeline.trace, timeline.rows, timeline.camera.target
    entry, top = timeline.scroll.position
    order = {}
    for kind, group in zip(trace.row_kinds, trace.rows_by_kind, strict=True):
        listed = rows.order[group.start : group.stop]
        if (listed[1:] < listed[:-1]).any():
            order[kind.prefix] = trace.rows.id[listed].tolist()
    return {
        "view": {"start_ns": view.start, "end_ns": view.end},
        "top": {"row": name_of(trace, rows, entry), "y": round(top)},
        "zero_ns": timeline.zero,
        "axis": timeline.settings.axis,
        "pins": [trace.row_name(row) for row in rows.pinned],
        "stacks": [trace.row_name(row) for row in sorted(rows.with_stacks)],
        "collapsed": [rows.sections[section].prefix for section in sorted(rows.collapsed)],
        "hide_idle": rows.hides_idle,
        "sort": rows.sort_key,
        "order": order,
        "groups": _save_groups(timeline),
        **saved_selection.save(timeline),
    }


def _save_groups(timeline: TimelineState) -> dict[str, Any]:
    trace, rows, grouping = timeline.trace, timeline.rows, timeline.rows.grouping
    moved = [head for section, ranks in grouping.ranks.items() for head in group_entry(section, ranks).tolist()]
    return {
        "on": rows.is_grouped,
        "folded": {name_of(trace, rows, head): folded for head, folded in grouping.folds.items()},
        "order": [name_of(trace, rows, head) for head in moved],
        "sections": [rows.sections[section].prefix for section in rows.section_order or ()],
        "own_rows": [trace.row_name(row) for row in grouping.singled_out],
    }


def _restore_groups(timeline: TimelineState, state: dict[str, Any]) -> None:
    rows, grouping, find = timeline.rows, timeline.rows.grouping, finder(timeline.trace, timeline.rows)

    def places(names: Any) -> dict[str, InGroup]:
        return {name: place for name in names if (place := InGroup.of(find(name) or 0)) and place.lane < 0}

    # Work from before there were groups was arranged row by row.
    timeline.change_setting("group", bool(state.get("on")))
    grouping.folds = {
        place.head: bool(state["folded"][name]) for name, place in places(state.get("folded", ())).items()
    }
    grouping.singled_out = [row for row in map(timeline.trace.find_row, state.get("own_rows", ())) if row != NO_ROW]
    moved, grouping.ranks = places(state.get("order", ())).values(), {}
    for section in {place.section for place in moved}:
        first = [place.group for place in moved if place.section == section]
        grouping.ranks[section] = np.array(list(dict.fromkeys([*first, *range(len(grouping.groups[section]))])))
    numbers = {section.prefix: number for number, section in rows.sections.items() if number not in RESTS}
    chosen = [numbers[prefix] for prefix in state.get("sections", ()) if prefix in numbers]
    rows.section_order = list(dict.fromkeys([*chosen, *numbers.values()])) if chosen else None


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
    _restore_groups(timeline, state.get("groups", {}))

    def found(key: str) -> list[int]:
        return [row for row in map(trace.find_row, state.get(key, ())) if row != NO_ROW]

    for row in list(rows.pinned):
        rows.set_pinned(row, False)
    for row in found("pins"):
        rows.set_pinned(row, True)
    rows.with_stacks, rows.hides_idle = set(found("stacks")), bool(state.get("hide_idle"))
    for number, section in rows.sections.items() if "collapsed" in state else ():
        if number not in RESTS or "groups" in state:
            rows.set_collapsed(number, section.prefix in state["collapsed"])
    rows.sort_key = state["sort"] if state.get("sort") in SORT_KEYS else "id"
    rows.set_order(_order(trace, state.get("order", {})))
    timeline.zero = checked_time(state.get("zero_ns", timeline.zero))
    timeline.change_setting("axis", state.get("axis", timeline.settings.axis))
    if view := state.get("view"):
        timeline.camera.go(
            View.of(checked_time(view["start_ns"]), checked_time(view["end_ns"])), animate=False, announce=False
        )
    if top := state.get("top"):
        entry = finder(trace, rows)(top["row"])
        entry = header_of(0) if entry is None else entry
        timeline.scroll.place(entry, max(-5000, min(int(top["y"]), 5000)), may_leave_gap=False, animate=False)
    saved_selection.restore(timeline, state)
