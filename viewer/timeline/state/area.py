"""The rows of an area selection. Its times are the timeline's range."""

from dataclasses import dataclass

import numpy as np

from glviewer.core.analysis.options import Focus
from glviewer.core.base.arrays import Array
from glviewer.core.draw.scatter import Scatter
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.timeline.state.entries import REQUESTS, InGroup, parts_of
from glviewer.viewer.timeline.state.rows import RowList

Ends = tuple[int, int]  # the entries of the first line and of the last
Heights = tuple[float, float]  # in a scatter plot, from 0 at its bottom to 1


@dataclass(frozen=True, eq=False)
class Area:
    """What some lines showed when they were selected. Folding or sorting them later does not change it."""

    rows: Array  # a mask
    requests: Array  # into `requests_of(trace)`
    ends: Ends
    heights: Heights | None = None  # if it is a box around some dots
    work: Focus | None = None  # those

    def row_names(self, trace: Trace) -> list[str]:
        return [
            f"{kind.prefix}{number}" if kind.numbered else kind.prefix
            for kind, rows in zip(trace.row_kinds, trace.rows_by_kind, strict=True)
            for number in trace.rows.id[rows.start : rows.stop][self.rows[rows.start : rows.stop]].tolist()
        ]


def line_number(rows: RowList, entry: int) -> int:
    """From the top: the bands, the pinned rows and then the list."""
    fixed = rows.bands + rows.pinned
    return fixed.index(entry) if entry in fixed else len(fixed) + rows.index_near(entry)


def area_between(trace: Trace, rows: RowList, one: int, other: int) -> Area:
    """Of two entries and the lines between them. A group's own line stands for all its members."""
    first, last = sorted(line_number(rows, entry) for entry in (one, other))
    lines = np.concatenate([np.array(rows.bands + rows.pinned, np.int64), rows.entries])[first : last + 1]
    ends = int(lines[0]), int(lines[-1])
    if ends[1] not in rows.pinned and (place := rows.group_of(ends[1])) and place.head != ends[1]:
        lines = lines[lines != place.head]  # The area stops among its members, so only those are meant.
    mask, requests = np.zeros(len(trace.rows.id), np.bool_), np.zeros(0, np.int64)
    mask[lines[lines >= 0]] = True
    sections, numbers, lanes = parts_of(lines[lines < 0])
    for section, groups in rows.grouping.groups.items():
        is_whole = np.zeros(len(groups), np.bool_)
        is_whole[numbers[(sections == section) & (lanes < 0)]] = True
        chosen = is_whole[groups.group]
        for group in np.unique(numbers[(sections == section) & (lanes >= 0)]).tolist():
            if not is_whole[group] and (unfolded := rows.grouping.content(InGroup(section, group, -1).head).unfolded):
                packing, own = unfolded.packing, lanes[(sections == section) & (numbers == group)]
                chosen[packing.members[packing.offsets[own.min()] : packing.offsets[own.max() + 1]]] = True
        if section == REQUESTS:
            requests = np.flatnonzero(chosen)
        else:
            mask[groups.row[chosen]] = True
    return Area(mask, requests, ends)


def scatter_of(rows: RowList, entry: int) -> Scatter | None:
    """The plot on a group's own line, if it has one."""
    if (place := InGroup.of(entry)) is None or place.lane >= 0:
        return None
    content = rows.grouping.content(entry)
    return None if content.band else content.scatter


def area_of_dots(trace: Trace, rows: RowList, entry: int, times: tuple[int, int], heights: Heights) -> Area:
    """The tasks or requests whose dots lie in a box of a scatter plot."""
    content, mask = rows.grouping.content(entry), np.zeros(len(trace.rows.id), np.bool_)
    members = scatter.within(*times, *heights) if (scatter := content.scatter) else content.members[:0]
    are_requests, groups = parts_of(entry)[0] == REQUESTS, content.groups
    mask[groups.row[members]] = not are_requests
    instances = members if are_requests else groups.row[members] - trace.rows_of(Role.TASK).start
    name = groups.strings[groups.name[parts_of(entry)[1]]]
    work = Focus("request" if are_requests else "task", name, chosen=tuple(instances.tolist()))
    return Area(mask, members[: None if are_requests else 0], (entry, entry), heights, work if len(members) else None)
