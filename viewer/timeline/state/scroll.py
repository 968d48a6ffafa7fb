"""The vertical position: one entry, and where its top is. No row's height is needed until it is on screen."""

from collections.abc import Callable

from glviewer.viewer.timeline.state.camera import Animation
from glviewer.viewer.timeline.state.rows import RowList

Measure = Callable[[int], float]


class Scroll:
    """Heights change with the view, and one entry then stays put.

    It is the one last scrolled to until the pointer moves, then the one under the pointer, or else the first shown.
    """

    def __init__(self, rows: RowList, animation: Animation) -> None:
        self.height = 600.0
        self.shown: list[tuple[int, float]] = []  # Each entry on screen, and its top.
        self.thumb = 0.0, 1.0  # The scrollbar's position and size, as fractions.
        self.was_moved = False  # Linked windows clear it once they have followed.
        self._rows, self._animation = rows, animation
        self._entries = rows.entries
        self._index, self._top = 0, 0.0
        self._first = 0, 0.0
        self._pointer: float | None = None  # Set while the anchor is the entry under the pointer.
        self._is_placed = False  # The anchor is the entry last scrolled to.
        self._gaps = 0.0, 0.0  # How much blank space may stay above the first entry and below the last.
        self._distance = self._travelled = 0.0  # of an animated move
        self._wanted_fraction: float | None = None
        self._unfocused: tuple[int, float] | None = None

    @property
    def position(self) -> tuple[int, float]:
        """An entry, and where its top is once any animation has ended."""
        index, top = (self._index, self._top) if self.is_moving or not self.shown else self._first
        entry = int(self._entries[index]) if index < len(self._entries) else -1
        return entry, top + self._distance - self._travelled

    @property
    def is_moving(self) -> bool:
        return self._travelled != self._distance

    def by(self, pixels: float, animate: bool = False) -> None:
        self._travel(self._distance - self._travelled - pixels, animate)

    def place(self, entry: int, top: float, may_leave_gap: bool = True, animate: bool = True) -> None:
        """Bring an entry's top to `top`."""
        self._follow_entries()
        index, now = self._rows.index_near(entry), dict(self.shown).get(entry)
        if now is None:  # From far away, only the last part of the way is shown.
            now = top + (self.height if index > self._index else -self.height) / 2
        self._index, self._top, self._wanted_fraction = index, now, None
        self._gaps = (self.height, self.height) if may_leave_gap else (0.0, 0.0)
        self._travel(top - now, animate)
        self.shown, self._is_placed = [], True

    def pointer_moved(self) -> None:
        self._is_placed &= self.is_moving

    def origin_moved(self, pixels: float) -> None:
        """What lies above the rows grew. The row under the pointer does not go along."""
        if self._pointer is not None:
            self._top, self._pointer = self._top - pixels, self._pointer - pixels

    def hold_pointer_row(self) -> None:
        """For the next change of heights, keep the row under the pointer even if that leaves a gap."""
        if self._pointer is not None:
            self._gaps = self.height, self.height

    def go_to_fraction(self, fraction: float) -> None:
        self._wanted_fraction, self._gaps = min(max(fraction, 0.0), 1.0), (0.0, 0.0)
        self._travel(0, False)

    def go_to_group_top(self) -> None:
        """After a sort: show the head of the group that filled most of the screen."""
        if self._rows.focus is not None:
            self.go_to_fraction(0)
        elif self.shown and self._first[0]:
            middle = self._first[0] + len(self.shown) // 2
            headers = self._entries[: middle + 1]
            self.place(int(headers[headers < 0][-1]), 0, may_leave_gap=False, animate=False)

    def _travel(self, distance: float, animate: bool) -> None:
        self._distance, self._travelled, self._pointer = distance, 0.0, None
        self._is_placed, self.was_moved = False, True
        self._animation.start(animate)

    def _follow_entries(self) -> None:
        if self._rows.entries is self._entries:
            return
        was_focused, focused = self._unfocused is not None, self._rows.focus is not None
        entry, top = (int(self._entries[self._index]), self._top) if len(self._entries) else (-1, 0.0)
        if focused and not was_focused:
            self._unfocused = self.position
        elif self._unfocused and not focused:
            (entry, top), self._unfocused = self._unfocused, None
        if self._first == (0, 0.0) and self._pointer is None and not was_focused and not self.is_moving:
            entry = -(1 << 20)  # At the very top, stay there.
        self._entries = self._rows.entries
        self._index, self._top = (0, 0.0) if focused != was_focused and focused else (self._rows.index_near(entry), top)
        self._pointer, self.shown = None, []
        self._is_placed = self._is_placed and self._rows.index_of(entry) == self._index

    def arrange(self, height: float, measure: Measure, pointer: float | None) -> None:
        """Work out `shown`. `measure` gives an entry's height."""
        self._follow_entries()
        self.height, entries, last = height, self._entries, len(self._entries) - 1
        if last < 0:
            self.shown, self.thumb, self._travelled = [], (0.0, 1.0), self._distance
            return

        def size(index: int) -> float:
            return measure(entries.item(index))

        if self._wanted_fraction is not None:
            self._jump(self._wanted_fraction, size)
        if self._pointer is not None:
            self._top = max(self._top, self._pointer - size(self._index) + 1)
        travelled = self._distance * self._animation.progress
        self._top, self._travelled = self._top + travelled - self._travelled, travelled

        index, top = self._first_shown(self._index, self._top, size)
        bottom, stop = top, index
        while stop <= last and bottom < height:
            bottom, stop = bottom + size(stop), stop + 1
        if stop > last and bottom < height - self._gaps[1] and (index or top < 0):
            above = self._gaps[0]
            self._gaps = 0.0, self._gaps[1]
            index, top = self._first_shown(index, top + height - self._gaps[1] - bottom, size)
            self._gaps = above, self._gaps[1]
        anchor, anchor_top = self._index, self._top
        self._fill(index, top, size, None if self._is_placed else pointer)
        if self._is_placed and 0 <= anchor - index < len(self.shown):
            self._index, self._top = anchor, top + sum(map(size, range(index, anchor)))
        elif self._is_placed and self.is_moving:
            self._index, self._top = anchor, anchor_top
        else:
            self._is_placed = False

    def _first_shown(self, index: int, top: float, size: Callable[[int], float]) -> tuple[int, float]:
        while top > 0 and index > 0:
            index -= 1
            top -= size(index)
        while top + size(index) <= 0 and index < len(self._entries) - 1:
            top += size(index)
            index += 1
        return index, min(top, self._gaps[0])

    def _fill(self, index: int, top: float, size: Callable[[int], float], pointer: float | None) -> None:
        self._first = self._index, self._top = index, top
        self.shown, self._pointer, count = [], None, len(self._entries)
        hidden_above = index + max(0.0, -top) / size(index)
        pointer = None if self.is_moving else pointer
        while index < count and top < self.height:
            self.shown.append((self._entries.item(index), float(round(top))))
            bottom = top + size(index)
            if pointer is not None and top <= pointer < bottom:
                self._index, self._top, self._pointer = index, top, pointer
            top, index = bottom, index + 1
        if not self.is_moving:
            self._gaps = max(0.0, self._first[1]), min(self._gaps[1], max(0.0, self.height - top))
        hidden_below = count - index + max(0, round(top - self.height)) / size(max(index - 1, 0))
        hidden = hidden_above + hidden_below
        self.thumb = hidden_above / hidden if hidden else 0.0, 1 - hidden / count

    def _jump(self, fraction: float, size: Callable[[int], float]) -> None:
        """The entry at `fraction` of the list goes to `fraction` of the height, which reaches both ends exactly."""
        place = fraction * len(self._entries)
        self._index = min(int(place), len(self._entries) - 1)
        self._top = fraction * self.height - (place - self._index) * size(self._index)
        self._wanted_fraction = None
