"""Where things are in this frame, in ImGui's pixels."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from glviewer.core.base.arrays import Array
from glviewer.core.draw.flames import stack_flames
from glviewer.core.draw.picking import spans_between
from glviewer.core.model.vocabulary import LaneKind, Role
from glviewer.viewer.gui import imgui
from glviewer.viewer.timeline.camera import View
from glviewer.viewer.ui.widgets import Box

if TYPE_CHECKING:
    from glviewer.viewer.timeline.timeline import Timeline

_ALWAYS_SHOWN_REGION_LANES = 3  # Deeper lanes take room only while they have something in view.
_LEAST_FOR_PLOTS, _LEAST_FOR_OVERVIEW = 330, 220  # In a lower timeline they give way to the rows.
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

    whole: Box = _NOWHERE
    overview: Box = _NOWHERE
    axis: Box = _NOWHERE
    bands: Box = _NOWHERE
    plots: Box = _NOWHERE
    pinned: Box = _NOWHERE
    focus: Box = _NOWHERE  # the header of a list of chosen rows
    rows: Box = _NOWHERE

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
    number: int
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
    entry: int  # a row, or below 0 a header
    top: float
    shape: RowShape


class Tag(NamedTuple):
    """Words on a backing of their own."""

    box: Box
    words: str
    colour: int


@dataclass
class Sheet:
    """Rows laid out under one view: a part of the main timeline, or the magnifier."""

    box: Box
    view: View
    placed: list[Placed]
    draw: imgui.ImDrawList
    parts: "list[Sheet]" = field(default_factory=list)  # If it joins others, each of which clips its own rows.
    tags: list[Tag] = field(default_factory=list)  # They are drawn last, so that no line crosses them.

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
        return None

    def at(self, y: float) -> Placed | None:
        return next((each for each in self.placed if each.top <= y < each.top + each.shape.height), None)


class Layout:
    """Made anew in each frame."""

    def __init__(self, timeline: "Timeline", whole: Box) -> None:
        window = timeline.window
        self._timeline, self._scale = timeline, window.scale
        self.sizes = Sizes.of(window.settings.compact, window.scale)
        self._shapes: dict[int, RowShape] = {}
        self._header = timeline.reuse.get("header", lambda: RowShape(self.sizes.header))
        gutter = min((250 if window.settings.labels else 84) * window.scale, whole.width * 0.3)
        left = whole.left + round(gutter)
        right = max(whole.right - round(12 * window.scale), left + 1)
        self._columns = timeline.camera.view.columns(int(right - left))
        plots = len(timeline.plots) if window.settings.plots and whole.height >= _LEAST_FOR_PLOTS * self._scale else 0
        room = whole.height * 0.2
        self.plot_height = round(min(max(room // max(plots, 1), 22 * window.scale), 34 * window.scale))
        self.plot_count = min(plots, int(room // self.plot_height))

        top, boxes = whole.top, []
        overview = round(32 * self._scale) if whole.height >= _LEAST_FOR_OVERVIEW * self._scale else 0
        bands = sum(self.shape_of(row).height for row in timeline.rows.bands)
        pinned = min(sum(self.shape_of(row).height for row in timeline.rows.pinned), whole.height // 2)
        for height in (overview, round(24 * self._scale), bands, self.plot_count * self.plot_height, pinned):
            boxes.append(Box(left, top, right, top + height))
            top += height + (round(3 * self._scale) if height and len(boxes) > 1 else 0)
        boxes.append(Box(left, top, right, top + self.sizes.header * (timeline.rows.focus is not None)))
        top = boxes[-1].bottom
        self.areas = Areas(*[whole, *boxes, Box(left, top, right, max(whole.bottom, top + 1))])

    def stacked(self, rows: list[int], box: Box) -> list[Placed]:
        placed, top = [], box.top
        for row in rows:
            if top < box.bottom:
                placed.append(Placed(row, top, self.shape_of(row)))
                top += placed[-1].shape.height
        return placed

    def shape_of(self, entry: int) -> RowShape:
        if entry not in self._shapes:
            self._shapes[entry] = self._header if entry < 0 else self._measure(entry)
        return self._shapes[entry]

    def _measure(self, row: int) -> RowShape:
        """The same object as in the last frame, unless it changed or has flames."""
        trace, sizes = self._timeline.trace, self.sizes
        numbers = trace.lanes_of(row)
        while len(numbers) > 1 + _ALWAYS_SHOWN_REGION_LANES and not self._has_spans_in_view(numbers[-1]):
            numbers = numbers[:-1]
        shape = self._timeline.reuse.get(numbers, lambda: self._stack_lanes(row, numbers))
        if not self._has_stacks(row):
            return shape
        flames = stack_flames(trace, row, self._columns)
        below = (int(flames["depth"].max()) + 1) * (sizes.nested + 1) + sizes.gap if len(flames) else 0
        return replace(shape, height=shape.height + below, flames=flames, flames_top=shape.height + 1 - sizes.gap)

    def _stack_lanes(self, row: int, numbers: range) -> RowShape:
        timeline, sizes = self._timeline, self.sizes
        trace, top, lanes = timeline.trace, 0, []
        for number in numbers:
            kind = int(trace.lanes.kind[number])
            height = round(15 * self._scale) if row in timeline.rows.bands else sizes[kind]
            lanes.append(Lane(number, kind, top, height))
            top += height + 1
        return RowShape(top - 1 + sizes.gap, tuple(lanes), trace.kind_of(row).role)

    def _has_stacks(self, row: int) -> bool:
        timeline, rows = self._timeline, self._timeline.rows
        wanted = row not in rows.bands and (timeline.window.settings.stacks or row in rows.with_stacks)
        return wanted and timeline.can_draw_stacks()

    def _has_spans_in_view(self, lane: int) -> bool:
        trace, view = self._timeline.trace, self._timeline.camera.view
        return trace.lanes.kind[lane] != LaneKind.REGIONS or bool(
            len(spans_between(trace, lane, view.start, view.end, 4))
        )
