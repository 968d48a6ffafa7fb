"""Where things are in a frame, in ImGui's pixels."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from glviewer.core.base.arrays import Array
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.render.box import Box
from glviewer.viewer.timeline.state.camera import View

_NOWHERE = Box(0, 0, 1, 1)


class Sizes(NamedTuple):
    main: int
    status: int
    nested: int  # a region or stack lane
    gap: int
    header: int

    @staticmethod
    def of(compact: bool, scale: float) -> "Sizes":
        return Sizes(*(max(1, round(size * scale)) for size in ((10, 2, 6, 1, 22) if compact else (17, 3, 16, 3, 26))))


@dataclass(frozen=True)
class Areas:
    """Each box spans the canvas: the part between the gutter and the scrollbar."""

    sizes: Sizes
    plot_height: int = 1
    whole: Box = _NOWHERE
    overview: Box = _NOWHERE
    axis: Box = _NOWHERE
    bands: Box = _NOWHERE
    plots: Box = _NOWHERE
    pinned: Box = _NOWHERE
    focus: Box = _NOWHERE  # the header of a list of chosen rows
    rows: Box = _NOWHERE
    tracks: tuple[Box, ...] = ()  # the features', between the plots and the pinned rows

    @property
    def plot_count(self) -> int:
        return int(self.plots.height // self.plot_height)

    @property
    def canvas_width(self) -> float:
        return self.rows.width

    @property
    def canvas(self) -> Box:
        """All that scrolls in time, under the axis."""
        return self.rows._replace(top=self.bands.top)

    @property
    def scrollbar(self) -> Box:
        return self.rows._replace(left=self.rows.right, right=self.whole.right)


class Lane(NamedTuple):
    number: int  # -1 if it is none of the trace's own
    kind: int
    top: int  # from the row's top
    height: int


@dataclass(frozen=True, eq=False)
class RowShape:
    """A row's lanes for the present view."""

    height: int
    lanes: tuple[Lane, ...] = ()
    role: Role = Role.OTHER
    flames: Array | None = None
    flames_top: int = 0


class Placed(NamedTuple):
    entry: int  # a row, or below 0 a header, a group or a packed lane
    top: float
    shape: RowShape


class Tag(NamedTuple):
    """Words on a backing of their own."""

    box: Box
    words: str
    colour: int


@dataclass
class Viewport:
    """A box on screen, with the time and the rows that it shows: a part of the main timeline, or the magnifier."""

    box: Box
    view: View
    placed: list[Placed]
    parts: "list[Viewport]" = field(default_factory=list)  # If it joins others, each of which clips its own rows.
    tags: list[Tag] = field(default_factory=list)  # They are drawn last, so that no line crosses them.
    packed_lane_of: Callable[[int, int | None], int | None] = lambda row, lane: None  # The entry that shows a lane.

    def x_of(self, time: int) -> float:
        """Kept near the box, as a far-off coordinate would lose precision."""
        return self.box.left + min(max(self.view.fraction_of(time), -4.0), 5.0) * self.box.width

    def time_at(self, x: float) -> int:
        return self.view.time_at((x - self.box.left) / self.box.width)

    def lane_box(self, row: int, lane: int | None = None) -> Box | None:
        """As much as is on screen of a row's lane, by default its main one."""
        for part in self.parts or [self]:
            for entry, top, shape in part.placed:
                if entry == row and (found := next((it for it in shape.lanes if lane in (None, it.number)), None)):
                    top, bottom = (
                        max(top + found.top, part.box.top),
                        min(top + found.top + found.height, part.box.bottom),
                    )
                    return Box(self.box.left, top, self.box.right, bottom) if top < bottom else None
        packed = self.packed_lane_of(row, lane) if row >= 0 else None
        return None if packed is None else self.lane_box(packed)

    def at(self, y: float) -> Placed | None:
        return next((each for each in self.placed if each.top <= y < each.top + each.shape.height), None)
