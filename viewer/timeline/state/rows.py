"""Which rows a window lists, and in what order. It holds about twenty bytes for each row."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.timeline.state.entries import (
    IDLE,
    OTHER_REQUESTS,
    OTHER_TASKS,
    REQUESTS,
    RESTS,
    InGroup,
    header_of,
    is_header,
    section_under,
)
from glviewer.viewer.timeline.state.grouping import Grouping

_FOLDED_ABOVE = {Role.TASK: 0, Role.OS_THREAD: 24}  # These would push the actors out of the first screen.
_PROCESSORS_ON_TOP = 8  # More would push the groups out of it.
_FEW_MATCHES = 40  # A filter that leaves no more rows of a kind lists them without groups.


class Section(NamedTuple):
    title: str
    noun: str
    prefix: str  # names it in saved work
    role: Role = Role.OTHER


class RowList:
    def __init__(self, trace: Trace, grouping: Grouping) -> None:
        self._trace, self.grouping = trace, grouping
        kinds = list(enumerate(zip(trace.row_kinds, trace.rows_by_kind, strict=True)))
        self.bands = [row for _, (kind, rows) in kinds if not kind.numbered for row in rows]  # They stay by the axis.
        self.sections = {
            number: Section(kind.title, kind.noun, kind.prefix, kind.role)
            for number, (kind, _) in kinds
            if kind.numbered
        }
        self.sections[REQUESTS] = Section("Requests", "request", "request")
        self.sections[IDLE] = Section("Idle and runtime", "", "idle")
        self.sections[OTHER_REQUESTS] = Section("Other requests", "", "other-requests")
        self.sections[OTHER_TASKS] = Section("Other tasks", "", "other-tasks")
        self.section_order: list[int] | None = None  # if the user changed it
        self.is_grouped = False
        self.order = np.arange(len(trace.rows.id), dtype=np.int32)
        self.sort_key = "id"
        self.pinned: list[int] = []
        self.collapsed = {number for number, (kind, rows) in kinds if len(rows) > _FOLDED_ABOVE.get(kind.role, 1 << 62)}
        self.collapsed.update(RESTS)
        self.with_stacks: set[int] = set()
        self.hides_idle = False
        self.focus: Array | None = None
        self.focus_title = ""
        self.listed: dict[int, tuple[int, int]] = {}  # How many members of a section pass the masks, and of how many.
        self._listings = 0
        self._masks: dict[str, Array | None] = {}
        self._revealed: set[int] = set()
        self._in_groups: set[int] = set()  # The sections that are listed so.
        self._entries: Array | None = None
        self._places: dict[int, int | None] = {}

    @property
    def entries(self) -> Array:
        """A new array whenever the list changes."""
        if self._entries is None:
            self._entries, self._places, self._listings = self._list(), {}, self._listings + 1
        return self._entries

    @property
    def version(self) -> int:
        """Counts changes of the list, also one that is not listed yet."""
        return self._listings + (self._entries is None)

    def changed(self) -> None:
        self._entries = None

    def set_grouped(self, is_grouped: bool) -> None:
        if is_grouped != self.is_grouped:
            self.is_grouped, self._entries = is_grouped, None
            for number, section in self.sections.items():
                if section.role == Role.TASK:
                    self.set_collapsed(number, not is_grouped)
            if is_grouped:
                processors = len(self._trace.rows_of(Role.PROCESSOR))
                lines = processors * (processors <= _PROCESSORS_ON_TOP) + len(self.sections) - len(RESTS)
                self.grouping.plan_first_screen(lines * 5 // 4)

    def sections_in_order(self) -> list[int]:
        """But for the RESTS."""
        order = self.section_order or [number for number in self.sections if number not in RESTS]
        if self.is_grouped and not self.section_order:
            first = [Role.PROCESSOR] * (len(self._trace.rows_of(Role.PROCESSOR)) <= _PROCESSORS_ON_TOP)
            roles = [*first, Role.OTHER, Role.TASK, Role.ACTOR, *Role]
            order = sorted(order, key=lambda number: roles.index(self.sections[number].role))
        return order

    def _list(self) -> Array:
        self.grouping.begin_listing(is_sorted=self.sort_key != "id")
        self._in_groups = set()
        if self.focus is not None:
            return self.focus[~np.isin(self.focus, self.pinned + self.bands)]
        shown = None
        for mask in self._masks.values():
            if mask is not None:
                shown = mask.copy() if shown is None else shown & mask
        if shown is not None:
            shown[list(self._revealed)] = True
        parts = [part for section in self.sections_in_order() for part in self._section(section, shown)]
        entries = np.concatenate([np.zeros(0, np.int64), *parts])
        return entries[~np.isin(entries, self.pinned)] if self.pinned else entries

    def _section(self, section: int, shown: Array | None) -> Iterator[Array]:
        rows = range(0) if section == REQUESTS else self._trace.rows_by_kind[section]
        matches = self._masks.get("filter")
        is_few = rows and matches is not None and np.count_nonzero(matches[rows.start : rows.stop]) <= _FEW_MATCHES
        if self.is_grouped and section in self.grouping.groups and not is_few:
            yield from self._groups(section, shown, parts_idle=matches is None)
        elif section == REQUESTS and self.is_grouped and self.grouping.lacks_requests:
            yield np.array([header_of(section)])
        elif rows:
            listed = self.order[rows.start : rows.stop]
            listed = listed if shown is None else listed[shown[listed]]
            self.listed[section] = len(listed) - int(np.isin(self.pinned, listed).sum()), len(rows)
            yield np.array([header_of(section)])
            if section not in self.collapsed:
                yield listed

    def _groups(self, section: int, shown: Array | None, parts_idle: bool) -> Iterator[Array]:
        grouping, groups = self.grouping, self.grouping.groups[section]
        listed, passing = grouping.passing_groups(section, shown), grouping.passing[section]
        self._in_groups.add(section)
        self.listed[section] = int(passing.sum()), len(groups.row)
        yield np.array([header_of(section)])
        if section in self.collapsed:
            return
        is_idle = (listed >= groups.busy) & parts_idle & (groups.busy > 0)
        yield from grouping.entries(section, listed[~is_idle], shown, self.order)
        if is_idle.any():
            rest = self._rest_of(section)
            self.listed[rest] = int(passing[groups.busy :].sum()), len(groups.row) - int(groups.offsets[groups.busy])
            yield np.array([header_of(rest)])
            if rest not in self.collapsed:
                yield from grouping.entries(section, listed[is_idle], shown, self.order)

    def _rest_of(self, section: int) -> int:
        return {Role.ACTOR: IDLE, Role.TASK: OTHER_TASKS}.get(self.sections[section].role, OTHER_REQUESTS)

    def index_of(self, entry: int) -> int | None:
        entries = self.entries
        if entry not in self._places:
            if len(self._places) > 256:
                self._places.clear()
            found = np.flatnonzero(entries == entry)
            self._places[entry] = int(found[0]) if len(found) else None
        return self._places[entry]

    def index_near(self, entry: int) -> int:
        """Where the entry is, or else its group, the next row that is listed, or its section's header."""
        if (index := self.index_of(entry)) is not None or self.focus is not None:
            return index or 0
        if place := self.group_of(entry):
            idle = header_of(self._rest_of(place.section) if self.grouping.is_idle(place) else place.section)
            return self.index_of(place.head) or self.index_of(idle) or self.index_of(header_of(place.section)) or 0
        if entry < 0:
            return 0
        kind = int(self._trace.rows.kind[entry])
        header, rows = self.index_of(header_of(kind)) or 0, self._trace.rows_by_kind[kind]
        if kind in self.collapsed or not (count := self.listed.get(kind, (0, 0))[0]):
            return header
        ordered = self.order[rows.start : rows.stop]
        listed = np.zeros(len(self.order), np.bool_)
        listed[self.entries[header + 1 : header + 1 + count]] = True
        return header + min(1 + int(listed[ordered[: int((ordered == entry).argmax())]].sum()), count)

    def group_of(self, entry: int) -> InGroup | None:
        """Of a head or lane, or of a row while its section is listed in groups."""
        if entry < 0:
            return InGroup.of(entry)
        return self.grouping.place_of(entry) if int(self._trace.rows.kind[entry]) in self._in_groups else None

    def packed_lane_of(self, row: int) -> int | None:
        """The entry of the lane that an actor or task shares with others."""
        if not (place := self.group_of(row)):
            return None
        return self.grouping.lane_of(place.section, row - self._trace.rows_by_kind[place.section].start)

    def set_mask(self, reason: str, mask: Array | None) -> None:
        """Hide the rows where `mask` is false."""
        if mask is not self._masks.get(reason):
            self._masks[reason], self._entries = mask, None
            if reason == "filter":
                self._revealed.clear()

    def show_only(self, rows: Array | list[int] | None, title: str = "") -> None:
        """List just these rows, in this order, under a header that leads back to all."""
        self.focus, self.focus_title, self._entries = None if rows is None else np.array(rows, np.int32), title, None

    def reveal(self, row: int) -> None:
        """Whatever hides the row, or packs it among others, makes an exception for it."""
        if row in self.pinned or row in self.bands or self.index_of(row) is not None:
            return
        if self.focus is not None:
            self.focus = np.append(self.focus, np.int32(row))
        else:
            self.collapsed.discard(int(self._trace.rows.kind[row]))
            self._revealed = {row}
            if place := self.group_of(row):
                self.grouping.single_out(row)
                if self.grouping.is_idle(place):
                    self.collapsed.discard(self._rest_of(place.section))
        self._entries = None

    def set_pinned(self, row: int, pinned: bool) -> None:
        if row not in self.bands and pinned != (row in self.pinned):
            (self.pinned.append if pinned else self.pinned.remove)(row)
            self._entries = None

    def set_collapsed(self, section: int, collapsed: bool) -> None:
        (self.collapsed.add if collapsed else self.collapsed.discard)(section)
        self._entries = None

    def is_folded(self, entry: int) -> bool:
        """Of a header or a group's head."""
        if entry == header_of(REQUESTS) and self.grouping.lacks_requests:
            return not self.grouping.seeks_requests
        return section_under(entry) in self.collapsed if is_header(entry) else self.grouping.is_folded(entry)

    def set_folded(self, entry: int, folded: bool) -> None:
        if is_header(entry):
            self.grouping.seeks_requests |= entry == header_of(REQUESTS) and not folded
            self.set_collapsed(section_under(entry), folded)
            return
        grouping, self._entries = self.grouping, None
        grouping.folds[entry] = folded
        grouping.singled_out = [row for row in grouping.singled_out if grouping.place_of(row) != InGroup.of(entry)]

    def set_order(self, order: Array) -> None:
        self.order, self._entries = order, None

    def _peers(self, entry: int) -> tuple[object, ...] | None:
        """Entries can change places if this is the same for both."""
        if is_header(entry):
            return ("sections",) if section_under(entry) in self.sections_in_order() else None
        if not (place := self.group_of(entry)):
            return None if entry in self.bands else ("rows", int(self._trace.rows.kind[entry]))
        if place.lane >= 0:
            return None
        if entry < 0 or self.grouping.is_alone(entry):
            return "groups", place.section, self.grouping.is_idle(place)
        return ("rows", place) if entry in self.pinned or self.index_of(entry) is not None else None

    def can_move(self, entry: int, other: int) -> bool:
        self.index_of(entry)  # Brings the list up to date.
        if entry >= 0 and entry not in self.bands and other in self.pinned:
            return True
        if self.focus is not None and entry in self.focus and other in self.focus:
            return entry not in self.bands and other not in self.bands
        return self._peers(entry) is not None and self._peers(entry) == self._peers(other)

    def move(self, entry: int, other: int, after: bool) -> None:
        """A row, group or section. Moving a row beside a pinned one pins it, and beside another one unpins it."""
        if not self.can_move(entry, other):
            what = "A row moves only within its group. Pin rows of different groups to see them together."
            raise TraceError(what if entry >= 0 else "A group moves only among those under the same header.")
        if entry == other:
            return
        if entry >= 0:
            self.set_pinned(entry, other in self.pinned)
        one, two = self.group_of(entry), self.group_of(other)
        if other in self.pinned:
            self.pinned = _moved(np.array(self.pinned), entry, other, after).tolist()
        elif self.focus is not None and other in self.focus:
            self.focus = _moved(self.focus, entry, other, after)
        elif is_header(entry):
            sections = np.array(self.sections_in_order())
            self.section_order = _moved(sections, section_under(entry), section_under(other), after).tolist()
        elif one and two and one != two:
            self.grouping.ranks[one.section] = _moved(self.grouping.order_of(one.section), one.group, two.group, after)
        else:
            self.order = _moved(self.order, entry, other, after)
        self._entries = None


def _moved(items: Array, item: int, other: int, after: bool) -> Array:
    rest = items[items != item]
    return np.insert(rest, int((rest == other).argmax()) + after, item)
