"""Which groups a window lists, in what order, and which are unfolded."""

from collections.abc import Iterator

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.draw.category_index import CategoryIndex
from glviewer.core.draw.groups import SPANS_FOR_REQUESTS_AT_ONCE, Groups, actor_groups, request_groups, task_groups
from glviewer.core.index.requests import may_have_requests
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.session.document import Document
from glviewer.viewer.session.jobs import Background, Jobs
from glviewer.viewer.timeline.state.entries import REQUESTS, InGroup, group_entry
from glviewer.viewer.timeline.state.group_content import GroupContent

# In pixels at scale 1. The first screen is planned for a window of 900, and holds in any other.
_SCREEN = 540
_LINE = 20
_BAND = 40
_SCATTER = 56
_MOST_GROWTH = 60
# Above this, or if tasks already tell much the same, finding requests waits until the user asks.
_SPANS_FOR_REQUESTS_UNASKED = 20_000_000
_CONTENTS_KEPT = 64
_SINGLED_OUT = 12


def groups_by_section(trace: Trace) -> dict[int, Groups]:
    """For `trace.derived`, first in a job."""
    makers = {Role.ACTOR: actor_groups, Role.TASK: task_groups}
    kinds = enumerate(zip(trace.row_kinds, trace.rows_by_kind, strict=True))
    found = {number: makers[kind.role](trace) for number, (kind, rows) in kinds if rows and kind.role in makers}
    if len(trace.spans) <= SPANS_FOR_REQUESTS_AT_ONCE:
        found = {REQUESTS: request_groups(trace), **found}
    return _sorted_out(found)


def _sorted_out(found: dict[int, Groups]) -> dict[int, Groups]:
    return {section: groups for section, groups in found.items() if len(groups.by_group)}


class Grouping:
    """A group goes by its head: the entry of its own line."""

    def __init__(self, document: Document, jobs: Jobs) -> None:
        self._trace, self._jobs, self._index = document.trace, jobs, document.index
        self.groups = dict(self._trace.derived(groups_by_section))
        spans, is_final = len(self._trace.spans), not (document.is_growing or document.live)
        self.lacks_requests = spans > SPANS_FOR_REQUESTS_AT_ONCE and is_final and may_have_requests(self._trace)
        self.seeks_requests = spans <= _SPANS_FOR_REQUESTS_UNASKED and not len(self._trace.tasks.id)
        self._requests: Background[Groups] = Background(jobs, "Finding requests")
        self.ranks: dict[int, Array] = {}  # The order of a section's groups, if the user changed it.
        self.folds: dict[int, bool] = {}  # What the user chose.
        self.singled_out: list[int] = []  # Members that were asked for, and so have their own row.
        self.passing: dict[int, Array] = {}  # How many members of each group pass the masks.
        self._other_lines = 0
        self._growth = 0  # of each head
        self._open_at_first: set[int] = set()
        self._mask: Array | None = None
        self._packs = True
        self._contents: dict[int, GroupContent] = {}
        self._pending: list[GroupContent] = []

    def plan_first_screen(self, other_lines: int) -> None:
        """Spend the room that folded groups leave on unfolding those that fit, and then on taller heads."""
        heads: list[int] = []
        self._other_lines = other_lines
        room, self._growth, self._open_at_first = _SCREEN - other_lines * _LINE, 0, set()
        for section, groups in self.groups.items():
            shown = range(min(groups.busy, _SCREEN // _LINE))
            lowest = _SCATTER if groups.spans is None else _BAND
            found = [group_entry(section, group) for group in shown if self._has_head(section, group)]
            heads, room = heads + found, room - len(shown) * _LINE - len(found) * (lowest - _LINE)
        for head in heads:
            content = self.content(head)
            if room > 0 and content.is_quick and (unfolded := content.unfolded):
                needed = (len(unfolded.own_rows) + len(unfolded.packing)) * _LINE
                if needed <= room:
                    self._open_at_first.add(head)
                    room -= needed
        self._growth = min(max(room, 0) // max(len(heads), 1), _MOST_GROWTH)

    def head_height(self, section: int, group: int) -> int:
        """A small group has too few levels to need a tall band."""
        groups = self.groups[section]
        return (_SCATTER if groups.spans is None else _BAND) + min(self._growth, 8 * (len(groups.members(group)) - 1))

    def _has_head(self, section: int, group: int) -> bool:
        """A group of one is only that row."""
        return section == REQUESTS or len(self.groups[section].members(group)) > 1

    def is_folded(self, head: int) -> bool:
        return self.folds.get(head, head not in self._open_at_first)

    def set_filter(self, mask: Array | None, index: CategoryIndex) -> None:
        self._mask, self._index, self._contents = mask, index, {}

    def content(self, entry: int) -> GroupContent:
        """Of a head, or of the group that a lane is in."""
        place = InGroup.of(entry)
        assert place
        if (found := self._contents.pop(place.head, None)) is None:
            groups = self.groups[place.section]
            found = GroupContent(self._jobs, self._trace, self._index, groups, place.group, self._mask, self._packs)
            if len(folded := list(filter(self.is_folded, self._contents))) > _CONTENTS_KEPT:
                del self._contents[folded[0]]
        self._contents[place.head] = found  # The last is the most recently used.
        return found

    def has_news(self) -> bool:
        """Whether the requests have been found, or a group that was listed without its members has them now."""
        seeks = self.lacks_requests and self.seeks_requests
        if seeks and (found := self._requests.get(0, lambda _: request_groups(self._trace))) is not None:
            self.groups, self.lacks_requests = _sorted_out({REQUESTS: found}) | self.groups, False
            self.plan_first_screen(self._other_lines)
            return True
        return any(content.unfolded for content in self._pending)

    def place_of(self, row: int) -> InGroup | None:
        """The group of an actor or task."""
        section = int(self._trace.rows.kind[row])
        if section not in self.groups:
            return None
        return InGroup(section, int(self.groups[section].group[row - self._trace.rows_by_kind[section].start]), -1)

    def is_idle(self, place: InGroup) -> bool:
        return place.group >= self.groups[place.section].busy

    def is_alone(self, row: int) -> bool:
        place = self.place_of(row)
        return place is not None and not self._has_head(place.section, place.group)

    def lane_of(self, section: int, member: int) -> int | None:
        """The entry of the packed lane that shows a member, if its group is unfolded."""
        if section not in self.groups:
            return None
        group = int(self.groups[section].group[member])
        head = group_entry(section, group)
        unfolded = self._contents[head].unfolded if head in self._contents and not self.is_folded(head) else None
        lane = unfolded.packing.lane_of(member) if unfolded else None
        return None if lane is None else group_entry(section, group, lane)

    def single_out(self, row: int) -> None:
        self.singled_out = [*(each for each in self.singled_out[1 - _SINGLED_OUT :] if each != row), row]

    def order_of(self, section: int) -> Array:
        return self.ranks.get(section, np.arange(len(self.groups[section])))

    def begin_listing(self, is_sorted: bool) -> None:
        """Actors that share a lane have no order, so sorted ones are not packed."""
        self._pending = []
        if self._packs == is_sorted:
            self._packs, self._contents = not is_sorted, {}

    def unfold_first_actors(self) -> None:
        for section, groups in self.groups.items():
            order = self.order_of(section)
            heads = group_entry(section, order[np.diff(groups.offsets)[order] > 1]).tolist()
            if groups.spans is not None and heads:
                self.folds[heads[0]] = False

    def passing_groups(self, section: int, shown: Array | None) -> Array:
        """In their order. `shown` is a mask of rows."""
        groups, order = self.groups[section], self.order_of(section)
        passing = np.diff(groups.offsets)
        if shown is not None:
            passing = np.bincount(groups.group[shown[groups.row]], minlength=len(groups))
        self.passing[section] = passing
        return order[passing[order] > 0]

    def entries(self, section: int, listed: Array, shown: Array | None, order: Array) -> Iterator[Array]:
        """Of some groups of a section. The members that have their own row come in the `order` of all rows."""
        groups, heads = self.groups[section], group_entry(section, listed)
        if section != REQUESTS:
            first = groups.offsets[listed]
            heads = np.where(groups.offsets[listed + 1] - first > 1, heads, groups.row[groups.by_group[first]])
        asked: dict[int, list[int]] = {head: [] for head in {*self.folds, *self._open_at_first}}
        for row in self.singled_out:
            if place := self.place_of(row):
                asked.setdefault(place.head, []).append(row)
        done = 0
        for at in np.flatnonzero(np.isin(heads, list(asked))).tolist():
            yield heads[done : at + 1]
            yield from self._members(InGroup(section, int(listed[at]), -1), asked[int(heads[at])], shown, order)
            done = at + 1
        yield heads[done:]

    def _members(self, place: InGroup, asked: list[int], shown: Array | None, order: Array) -> Iterator[Array]:
        content = None if self.is_folded(place.head) else self.content(place.head)
        unfolded = content.unfolded if content else None
        if content and not unfolded:
            self._pending.append(content)
        if asked or (unfolded and len(unfolded.own_rows)):
            has_row = np.zeros(len(order), np.bool_)
            has_row[asked] = has_row[unfolded.own_rows if unfolded else []] = True
            yield order[(has_row if shown is None else has_row & shown)[order]]
        if content and unfolded and len(packing := unfolded.packing):
            lanes = np.arange(len(packing))
            if shown is not None:
                lanes = lanes[np.logical_or.reduceat(shown[content.groups.row[packing.members]], packing.offsets[:-1])]
            yield group_entry(place.section, place.group, lanes)
