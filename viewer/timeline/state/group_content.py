"""What one group shows: a band or a scatter plot on its own line, and unfolded, its members."""

from typing import NamedTuple

from glviewer.core.base.arrays import Array
from glviewer.core.draw.category_index import CategoryIndex
from glviewer.core.draw.groups import Groups
from glviewer.core.draw.packing import IndexedLanes, Packing
from glviewer.core.draw.scatter import Scatter
from glviewer.core.model.trace import Trace
from glviewer.viewer.session.jobs import Background, Jobs
from glviewer.viewer.timeline.state.bands import Band

_QUICK_MEMBERS = 5000  # A group with more, or with more spans, is left to a job.
_QUICK_SPANS = 300_000


class Unfolded(NamedTuple):
    own_rows: Array  # The actors that would have a lane to themselves anyway.
    packing: Packing
    lanes: IndexedLanes


class GroupContent:
    def __init__(
        self,
        jobs: Jobs,
        trace: Trace,
        index: CategoryIndex,
        groups: Groups,
        group: int,
        mask: Array | None,
        packs: bool,
    ) -> None:
        """It holds the members that pass `mask`, or all if none does. Unless it `packs`, each actor has its row."""
        self._packs = packs
        self._trace, self._index, self.groups = trace, index, groups
        self.title, members = groups.title(group), groups.members(group)
        passing = members if mask is None else members[mask[groups.row[members]]]
        self.members, self.is_lit = passing if len(passing) else members, bool(len(passing))
        spans = 0 if groups.spans is None else int(groups.spans[group]) * len(self.members) // len(members)
        self.band = None if groups.spans is None else Band(jobs, trace, index, groups.row[self.members], spans)
        self.is_quick = len(self.members) <= _QUICK_MEMBERS and spans <= _QUICK_SPANS
        self._scatter: Background[Scatter] = Background(jobs)
        self._unfolded: Background[Unfolded] = Background(jobs, "Packing rows")

    @property
    def scatter(self) -> Scatter | None:
        """None while it is pending."""
        return self._scatter.get(0, lambda _: Scatter(self.groups, self.members), self.is_quick)

    @property
    def unfolded(self) -> Unfolded | None:
        """None while it is pending."""
        return self._unfolded.get(0, lambda _: self._unfold(), self.is_quick)

    def _unfold(self) -> Unfolded:
        groups, members, trace = self.groups, self.members, self._trace
        if self.band is None:
            packing = Packing(groups, members)
            lanes = packing.bar_lanes(Scatter(groups, members).slow_above, trace.duration)
            return Unfolded(members[:0], packing, lanes)
        start, end = groups.extents(members)
        lasts = (end - start > trace.duration // 2) | (not self._packs)
        packing = Packing(groups, members[~lasts])
        if len(packing) == len(packing.members):
            lasts[:], packing = True, Packing(groups, members[:0])
        return Unfolded(groups.row[members[lasts]], packing, packing.span_lanes(trace, self._index))
