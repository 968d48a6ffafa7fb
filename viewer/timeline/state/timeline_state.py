"""One window's view of a trace, and the ways to change it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import Protocol

from glviewer.core.analysis.options import Focus
from glviewer.core.base.arrays import Array
from glviewer.core.draw.category_index import CategoryIndex
from glviewer.core.draw.counters import CounterIndex
from glviewer.core.draw.holdings import Holdings, spans_of_processors
from glviewer.core.draw.picking import extent_of_row
from glviewer.core.filters.areas import has_only_actors, within_area
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Trace
from glviewer.core.tables.metadata import Mapping
from glviewer.viewer.session.document import Document
from glviewer.viewer.session.jobs import Background, Job
from glviewer.viewer.session.session import Session
from glviewer.viewer.session.settings import Settings
from glviewer.viewer.timeline.state.area import Area, Ends, Heights
from glviewer.viewer.timeline.state.bands import Band, bands_of_kinds
from glviewer.viewer.timeline.state.camera import Animation, Camera, View
from glviewer.viewer.timeline.state.entry_names import finder, name_of
from glviewer.viewer.timeline.state.geometry import Areas, Sizes, Viewport
from glviewer.viewer.timeline.state.grouping import Grouping
from glviewer.viewer.timeline.state.history import History
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.timeline.state.magnifier import Magnifier
from glviewer.viewer.timeline.state.rows import RowList
from glviewer.viewer.timeline.state.scroll import Scroll


class Host(Protocol):
    """What the state needs of its window."""

    settings: Settings
    session: Session

    def redraw(self) -> None: ...
    def report_error(self, message: str) -> None: ...
    def withdraw_refusal(self) -> None: ...


@dataclass
class Drag:
    is_active: bool = False
    rubber_band: tuple[int, int] | None = None  # The range being dragged out.
    ends: Ends | None = None  # Its lines, unless it is of all.
    heights: Heights | None = None  # Its part of a scatter plot, if it is within one.
    drop_line: float | None = None  # Where a dragged row would land.
    holds_thumb: bool = False


@dataclass
class LogMappings:
    """The log categories that are metadata of tasks and regions, for filters and tables."""

    chosen: tuple[Mapping, ...] = ()  # Jobs use these.
    ready: tuple[Mapping, ...] = ()  # Code that draws uses these, whose values have been read, so that no frame waits.
    kept: tuple[Mapping, ...] = ()  # Saved with the user's work. Those that only came from filters.toml are not.

    def keep_with_work(self) -> None:
        self.kept = self.chosen


class TimelineState:
    def __init__(self, document: Document, host: Host) -> None:
        self._host, session = host, host.session
        self.camera = Camera(document.trace.start, document.end, self._animation())
        self.magnifier = Magnifier(lambda: host.settings)
        self.zero = 0
        self.origin = 0.5  # of the view's width
        self.on_select: Callable[[Hit], None] = lambda hit: None
        self.on_range: Callable[[], None] = lambda: None
        self.mappings = LogMappings()
        self.areas = Areas(Sizes.of(False, 1))  # This and the rest are of the latest frame.
        self.is_steady = True  # The view is that of the frame before.
        self.has_same_target = True  # It is on the way to where it was in the frame before, or there.
        self._target = self.camera.target
        self.pointer: tuple[float, float] | None = None  # While it is over the timeline.
        self._scoping: Job | None = None
        self.take(document)
        self.history = History(self.camera, self.scroll, lambda: session.clock())

    def _animation(self) -> Animation:
        host, session = self._host, self._host.session
        return Animation(lambda: session.clock(), lambda: host.settings.animation_ms / 1000 * session.animates)

    def take(self, document: Document) -> None:
        """Makes all that names rows or spans anew. For a later trace, call `carrying.go_on_with`."""
        self.document, host, session = document, self._host, self._host.session
        self.rows = RowList(self.trace, Grouping(document, session.jobs))
        self.rows.set_grouped(host.settings.group)
        self.scroll = Scroll(self.rows, self._animation())
        counters: dict[str, list[CounterIndex]] = {}
        for counter in document.counters:
            counters.setdefault(counter.counter.plot, []).append(counter)
        self.plots: dict[str, list[CounterIndex] | Band] = {**counters, **bands_of_kinds(session.jobs, document)}
        self._holdings: Background[Holdings] = Background(session.jobs)
        self.selection: Hit | None = None
        self.range: tuple[int, int] | None = None
        self.area: Area | None = None  # The rows that the range is of, unless it is of all.
        self.work: Focus | None = None  # The tasks or requests of a histogram or scatter plot, if selected last.
        self.similar_to: int | None = None  # The span whose like are outlined while no other is hovered.
        self.filter = Scope.whole(self.trace)
        self.scope = self.filter  # What analyses obey. A new object whenever the range, area or filter changes.
        if self._scoping:
            self._scoping.cancel()
        self.index = document.index  # The filter's own, while that leaves spans out.
        self.lit_rows: Array | None = None  # The others are dimmed.
        self.viewport: Viewport | None = None  # The bands, the pinned rows and the rest, as one.
        self.hover: Hit | None = None
        self.drag = Drag()
        self.menu: tuple[Hit, float] | None = None  # What the context menu is about, and the height it was opened at.
        self.group_menu: int | None = None  # The head of the group that it is about instead.

    @property
    def trace(self) -> Trace:
        return self.document.trace

    @property
    def settings(self) -> Settings:
        return self._host.settings

    @property
    def holdings(self) -> Holdings | None:
        """None while a job works them out."""
        return self._holdings.get(0, lambda _: Holdings(self.trace), len(spans_of_processors(self.trace)) < 20_000)

    def change_setting(self, name: str, value: object) -> None:
        """In this window alone."""
        self._host.settings = self.settings.having(name, value)
        self.rows.set_grouped(self.settings.group)

    def advance(self) -> bool:
        """Begins a frame. Returns whether the view is still moving."""
        moving = self.camera.advance()
        self.is_steady = self.viewport is None or self.viewport.view == self.camera.view
        self.has_same_target, self._target = self._target == self.camera.target, self.camera.target
        self.rows.set_grouped(self.settings.group)
        if self.rows.is_grouped and self.rows.grouping.has_news():
            self.rows.changed()
        return moving

    @property
    def shows_clock(self) -> bool:
        return self.settings.axis in ("clock", "utc") and self.trace.wall_origin is not None

    @property
    def zone(self) -> tzinfo | None:
        """For times of day. None is this machine's."""
        return UTC if self.settings.axis == "utc" else None

    @property
    def axis_base(self) -> int:
        """The time that the axis counts from."""
        if self.shows_clock:
            return -(self.trace.wall_origin or 0)
        mode = self.settings.axis
        return self.zero if mode == "zero" else self.camera.view.time_at(self.origin) if mode == "origin" else 0

    @property
    def subject(self) -> Hit | None:
        """What a command acts on."""
        return self.menu[0] if self.menu else self.selection or self.hover

    def select(self, hit: Hit, announce: bool = True) -> None:
        """Features hear of it, and so show its details, if it is announced."""
        self.selection, self.work = hit, None
        self._host.withdraw_refusal()
        self._host.redraw()
        if announce:
            self.on_select(hit)

    def select_range(self, times: tuple[int, int] | None, area: Area | None = None, announce: bool = True) -> None:
        """Of the rows of an `area`, or else of all."""
        start, end = (min(max(time, self.trace.start), self.trace.end) for time in times or (0, 0))
        chosen = ((start, end), area) if start < end else (None, None)
        if chosen != (self.range, self.area):
            self.range, self.area = chosen
            self.work = self.area.work if self.area else None
            self._renew_scope()
        if self.range and announce:
            self.on_range()

    def _renew_scope(self) -> None:
        trace, area, scope = self.trace, self.area, self.filter.between(*self.range or (None, None))
        if self._scoping:
            self._scoping.cancel()
        if area is None or has_only_actors(trace, area.rows, area.requests):
            self.scope = within_area(trace, scope, area.rows, area.requests) if area else scope
            return
        self._scoping = self._host.session.jobs.start(
            "Selecting",
            lambda _: within_area(trace, scope, area.rows, area.requests),
            lambda found: setattr(self, "scope", found),
            self._host.report_error,
        )

    def clear_selection(self) -> None:
        self.selection, self.work, self.magnifier.latched = None, None, False
        self.select_range(None)

    def set_filter(self, rows: Array | None, spans: Array | None, index: CategoryIndex | None, hide: bool) -> None:
        """Hide or dim what the masks leave out. With `spans`, pass their `build_category_index` from a job."""
        self.filter = Scope(self.trace.start, self.trace.end, rows, spans)
        self._renew_scope()
        if rows is not None and not rows.any():  # An empty timeline would tell nothing, and lose the user's place.
            rows = index = None
        self.index, self.lit_rows = index or self.document.index, None if hide else rows
        self.rows.set_mask("filter", rows if hide else None)
        self.rows.grouping.set_filter(rows, self.index)
        self.rows.changed()
        self._host.redraw()

    def show_range(self, start: int, end: int, margin: float = 0.05) -> None:
        self.history.remember()
        self.camera.go(View.of(start, end, margin))
        self._host.redraw()

    def show_time(self, time: int) -> None:
        self.history.remember()
        self.camera.go(self.camera.target.holding(time, 0.5))
        self._host.redraw()

    def show_row(
        self, row: int, time: int | None = None, extent: tuple[int, int] | None = None, at_pointer: bool = False
    ) -> None:
        """Scroll to a row. The view zooms to `extent`, or pans if `time`, or else all of the row, lies outside it."""
        self.history.remember()
        self.rows.reveal(row)
        view, area = self.camera.target, self.areas.rows
        first, last = extent_of_row(self.trace, row) if time is None else (time, time)
        if extent:
            self.camera.go(View.of(*extent, 0.05))
        elif last < view.start or first > view.end:
            self.camera.go(view.holding(first if first > view.end else last, 0.5))
        y = self.menu[1] if self.menu else self.pointer[1] if self.pointer else None
        if self.rows.index_of(row) is not None:
            if at_pointer and y is not None:
                top = min(max(y - area.top - self.areas.sizes.main // 2, 0), area.height - self.areas.sizes.main)
                self.scroll.place(row, top)
            else:
                self.scroll.place(row, round(self.scroll.height / 3), may_leave_gap=False)
        self._host.redraw()

    def zoom_at_pointer(self, factor: float) -> None:
        area = self.areas.rows
        self.history.remember("zoom")
        over = self.pointer and area.left <= self.pointer[0] < area.right
        self.camera.zoom(factor, (self.pointer[0] + 0.5 - area.left) / area.width if self.pointer and over else 0.5)

    def follow_move(self, shift: float, scale: float, animate: bool) -> None:
        """Repeat another window's move: `shift` is in widths of the view."""
        view = self.camera.target
        self.history.remember("linked")
        self.camera.go(view.shifted(shift * view.span, view.span * scale), animate, announce=False)

    def align_with(self, other: "TimelineState", animate: bool) -> bool:
        """Show the times of day that another window does, whether or not this trace has them. False without clocks."""
        if self.trace.wall_origin is None or other.trace.wall_origin is None:
            return False
        view = other.camera.target
        self.history.remember("linked")
        origin = view.origin + other.trace.wall_origin - self.trace.wall_origin
        self.camera.travel(View(origin, view.offset, view.span), animate)
        return True

    def follow_scroll(self, other: "TimelineState") -> None:
        """Show the row that is another window's first at the same height, or else the one at its place in the list."""
        entry, top = other.scroll.shown[0]
        same = finder(self.trace, self.rows)(name_of(other.trace, other.rows, entry))
        if len(entries := self.rows.entries):
            if same is None or self.rows.index_of(same) is None:
                same = int(entries[min(other.rows.index_near(entry), len(entries) - 1)])
            self.scroll.place(same, top, may_leave_gap=False, animate=False)
            self.scroll.was_moved = False
            self._host.redraw()
