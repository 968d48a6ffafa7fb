"""Which rows a window lists, and in what order. It holds about ten bytes for each row."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Role

# An entry is a row, or the header of a kind of row: -1 for kind 0, and so on.
FOCUS_HEADER = -1000  # Never listed, since it stays above the rows.
_FOLDED_ABOVE = {Role.TASK: 0, Role.OS_THREAD: 24}  # These would push the actors out of the first screen.


def header_of(kind: int) -> int:
    return -1 - kind


def kind_under(header: int) -> int:
    return -1 - header


class RowList:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        kinds = list(enumerate(zip(trace.row_kinds, trace.rows_by_kind, strict=True)))
        self.bands = [row for _, (kind, rows) in kinds if not kind.numbered for row in rows]  # They stay by the axis.
        self.order = np.arange(len(trace.rows.id), dtype=np.int32)
        self.sort_key = "id"
        self.pinned: list[int] = []
        self.collapsed = {number for number, (kind, rows) in kinds if len(rows) > _FOLDED_ABOVE.get(kind.role, 1 << 62)}
        self.with_stacks: set[int] = set()
        self.hides_idle = False
        self.focus: Array | None = None
        self.focus_title = ""
        self.listed: dict[int, int] = {}  # How many rows of each kind pass the masks.
        self.version = 0  # Counts changes of the list.
        self._masks: dict[str, Array | None] = {}
        self._revealed: set[int] = set()
        self._entries: Array | None = None
        self._places: dict[int, int | None] = {}

    @property
    def entries(self) -> Array:
        """A new array whenever the list changes."""
        if self._entries is None:
            self._entries, self._places, self.version = self._list(), {}, self.version + 1
        return self._entries

    def _list(self) -> Array:
        if self.focus is not None:
            return self.focus[~np.isin(self.focus, self.pinned + self.bands)]
        shown = np.ones(len(self.order), np.bool_)
        for mask in self._masks.values():
            if mask is not None:
                shown &= mask
        shown[list(self._revealed)] = True
        shown[self.pinned] = False
        parts = [np.zeros(0, np.int32)]
        for number, (kind, rows) in enumerate(zip(self._trace.row_kinds, self._trace.rows_by_kind, strict=True)):
            if kind.numbered and rows:
                self.listed[number] = int(np.count_nonzero(shown[rows.start : rows.stop]))
                parts.append(np.array([header_of(number)], np.int32))
                if number not in self.collapsed:
                    group = self.order[rows.start : rows.stop]
                    parts.append(group if self.listed[number] == len(rows) else group[shown[group]])
        return np.concatenate(parts)

    def index_of(self, entry: int) -> int | None:
        entries = self.entries
        if entry not in self._places:
            if len(self._places) > 256:
                self._places.clear()
            found = np.flatnonzero(entries == entry)
            self._places[entry] = int(found[0]) if len(found) else None
        return self._places[entry]

    def index_near(self, entry: int) -> int:
        """Where the entry is, or else the next one that is listed, or else its group's header."""
        if (index := self.index_of(entry)) is not None or entry < 0 or self.focus is not None:
            return index or 0
        kind = int(self._trace.rows.kind[entry])
        header, rows = self.index_of(header_of(kind)) or 0, self._trace.rows_by_kind[kind]
        if kind in self.collapsed or not self.listed.get(kind):
            return header
        group = self.order[rows.start : rows.stop]
        listed = np.zeros(len(self.order), np.bool_)
        listed[self.entries[header + 1 : header + 1 + self.listed[kind]]] = True
        return header + min(1 + int(listed[group[: int((group == entry).argmax())]].sum()), self.listed[kind])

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
        """Whatever hides the row makes an exception for it."""
        if row in self.pinned or row in self.bands or self.index_of(row) is not None:
            return
        if self.focus is not None:
            self.focus = np.append(self.focus, np.int32(row))
        else:
            self.collapsed.discard(int(self._trace.rows.kind[row]))
            self._revealed = {row}
        self._entries = None

    def set_pinned(self, row: int, pinned: bool) -> None:
        if row not in self.bands and pinned != (row in self.pinned):
            (self.pinned.append if pinned else self.pinned.remove)(row)
            self._entries = None

    def set_collapsed(self, kind: int, collapsed: bool) -> None:
        (self.collapsed.add if collapsed else self.collapsed.discard)(kind)
        self._entries = None

    def set_order(self, order: Array) -> None:
        self.order, self._entries = order, None

    def can_move(self, row: int, other: int) -> bool:
        if row in self.bands or other in self.bands:
            return False
        if other in self.pinned or (self.focus is not None and row in self.focus and other in self.focus):
            return True
        return bool(self._trace.rows.kind[row] == self._trace.rows.kind[other])

    def move(self, row: int, other: int, after: bool) -> None:
        """Moving a row beside a pinned one pins it, and beside another one unpins it."""
        if not self.can_move(row, other):
            raise TraceError("A row moves only within its group. Pin rows of different groups to see them together.")
        if row == other:
            return
        self.set_pinned(row, other in self.pinned)
        if other in self.pinned:
            self.pinned = _moved(np.array(self.pinned), row, other, after).tolist()
        elif self.focus is not None and other in self.focus:
            self.show_only(_moved(self.focus, row, other, after), self.focus_title)
        else:
            self.set_order(_moved(self.order, row, other, after))


def _moved(rows: Array, row: int, other: int, after: bool) -> Array:
    rest = rows[rows != row]
    return np.insert(rest, int((rest == other).argmax()) + after, row)
