"""One window's timeline: its state, and the ways to move it. `painter` draws it."""

from functools import partial
from typing import TYPE_CHECKING, Any

from glviewer.core.base.arrays import Array
from glviewer.core.draw.category_index import CategoryIndex
from glviewer.core.draw.counters import CounterIndex
from glviewer.core.draw.flames import stack_flames
from glviewer.core.draw.picking import extent_of_row
from glviewer.core.draw.row_order import busy_rows
from glviewer.core.model.scope import Scope
from glviewer.viewer.gui import imgui
from glviewer.viewer.jobs import Background
from glviewer.viewer.theme import SMALL_FONT_SIZE
from glviewer.viewer.timeline import saved_state
from glviewer.viewer.timeline.camera import Animation, Camera, View
from glviewer.viewer.timeline.context_menu import draw_context_menu
from glviewer.viewer.timeline.history import History
from glviewer.viewer.timeline.hit import Hit
from glviewer.viewer.timeline.hit_test import hit_at
from glviewer.viewer.timeline.labels import Fitter, function_names, subject_names
from glviewer.viewer.timeline.layout import Areas, Layout, Placed, Sheet
from glviewer.viewer.timeline.magnifier import Magnifier
from glviewer.viewer.timeline.mouse import Mouse
from glviewer.viewer.timeline.painter import Painter
from glviewer.viewer.timeline.reuse import Reuse
from glviewer.viewer.timeline.rows import FOCUS_HEADER, RowList
from glviewer.viewer.timeline.scroll import Scroll
from glviewer.viewer.ui.shortcuts import keys_are_free
from glviewer.viewer.ui.widgets import Box, bare_window

if TYPE_CHECKING:
    from glviewer.viewer.window import Window


class Timeline:
    def __init__(self, window: "Window") -> None:
        self.window, self.trace, app = window, window.trace, window.app

        def animation() -> Animation:
            return Animation(lambda: app.clock(), lambda: window.settings.animation_ms / 1000 * app.animates)

        self.camera = Camera(self.trace.start, self.trace.end, animation())
        self.camera.on_move = lambda shift, scale, animate: app.mirror_move(window, shift, scale, animate)
        self.rows = RowList(self.trace)
        self.scroll = Scroll(self.rows, animation())
        self.history = History(self.camera, self.scroll, lambda: app.clock())
        self.magnifier = Magnifier(self)
        self.mouse = Mouse(self)
        self.plots: dict[str, list[CounterIndex]] = {}
        for counter in window.document.counters:
            self.plots.setdefault(counter.counter.plot, []).append(counter)

        self.index = window.document.index
        self.lit_rows: Array | None = None  # The others are dimmed.
        self.hover: Hit | None = None
        self.selection: Hit | None = None
        self.range: tuple[int, int] | None = None
        self.zero = 0
        self.origin = 0.5  # of the view's width
        self.pointer: tuple[float, float] | None = None  # While it is over the timeline.
        self.scope = Scope.whole(self.trace)  # What analyses obey. A new object whenever the range or filter changes.

        # Of the latest frame.
        self.layout: Layout
        self.areas = Areas()
        self.sheet: Sheet | None = None  # The bands, the pinned rows and the rest, as one.
        self.is_steady = True  # The view is that of the frame before.
        self.reuse = Reuse()
        self._fit_labels_anew()
        self._painter = Painter(self)
        self._busy: Background[Array] = Background(app.jobs)
        self._first_flames: Background[Array] = Background(app.jobs, "Preparing stack lanes")
        self._menu: tuple[Hit, float] | None = None  # What the context menu is about, and the height it was opened at.

    @property
    def subject(self) -> Hit | None:
        """What a command acts on."""
        return self._menu[0] if self._menu else self.selection or self.hover

    def select(self, hit: Hit, announce: bool = True) -> None:
        """Features hear of it, and so show its details, if it is announced."""
        self.selection = hit
        self.window.redraw()
        if announce:
            self.window.tell_features(lambda feature: feature.selected(hit))

    def select_range(self, times: tuple[int, int] | None) -> None:
        start, end = (min(max(time, self.trace.start), self.trace.end) for time in times or (-1, 2**62))
        self.range = (start, end) if times and start < end else None
        start, end = self.range or (self.trace.start, self.trace.end)
        if (start, end) != (self.scope.start, self.scope.end):
            self.scope = Scope(start, end, self.scope.rows, self.scope.spans)
        if self.range:
            self.window.tell_features(lambda feature: feature.range_selected())

    def clear_selection(self) -> None:
        self.selection, self.magnifier.latched = None, False
        self.select_range(None)

    def set_filter(self, rows: Array | None, spans: Array | None, index: CategoryIndex | None, hide: bool) -> None:
        """Hide or dim what the masks leave out. With `spans`, pass their `build_category_index` from a job."""
        self.scope = Scope(self.scope.start, self.scope.end, rows, spans)
        self.index, self.lit_rows = index or self.window.document.index, None if hide else rows
        self.rows.set_mask("filter", rows if hide else None)
        self.window.redraw()

    def show_range(self, start: int, end: int, margin: float = 0.05) -> None:
        self.history.remember()
        self.camera.go(View.of(start, end, margin))
        self.window.redraw()

    def show_time(self, time: int) -> None:
        self.history.remember()
        self.camera.go(self.camera.target.holding(time, 0.5))
        self.window.redraw()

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
        y = self._menu[1] if self._menu else self.pointer[1] if self.pointer else None
        if self.rows.index_of(row) is not None:
            if at_pointer and y is not None:
                top = min(max(y - area.top - self.layout.sizes.main // 2, 0), area.height - self.layout.sizes.main)
                self.scroll.place(row, top)
            else:
                self.scroll.place(row, round(self.scroll.height / 3), may_leave_gap=False)
        self.window.redraw()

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

    def open_context_menu(self, hit: Hit) -> None:
        self._menu = hit, imgui.get_mouse_pos().y
        imgui.open_popup("context")

    def can_draw_stacks(self) -> bool:
        """The first call of their kernel may have to compile it, so a job makes that one."""
        return (
            self._first_flames.get(0, lambda _: stack_flames(self.trace, 0, self.camera.whole.columns(1))) is not None
        )

    def draw_marked(self, sheet: Sheet) -> None:
        self._painter.draw_marked(sheet)

    def saved_state(self) -> dict[str, Any]:
        return saved_state.save(self)

    def restore_state(self, state: dict[str, Any]) -> None:
        saved_state.restore(self, state)

    def report(self) -> dict[str, Any]:
        """For `ctl state`. A row's `y` is the middle of its main lane."""

        def described(hit: Hit | None) -> dict[str, Any] | None:
            if hit is None:
                return None
            start, end = hit.extent(self.trace)
            state = None if hit.span is None else self.trace.state_of(hit.span).name
            name = self.trace.row_name(hit.row)
            return {"row": name, "spans": len(hit.spans), "state": state, "start_ns": start, "end_ns": end}

        view, placed = self.camera.view, self.sheet.placed if self.sheet else []
        middles = {row: round(top + shape.lanes[0].height // 2) for row, top, shape in placed if row >= 0}
        fixed, area = {*self.rows.bands, *self.rows.pinned}, self.areas.rows
        return {
            "view": {"start_ns": view.start, "end_ns": view.end},
            "rows": [
                {"id": self.trace.row_name(row), "y": y}
                for row, y in middles.items()
                if row in fixed or area.top <= y < area.bottom
            ],
            "magnifier": self.magnifier.is_on,
            "magnifier_power": self.magnifier.power,
            "canvas": self.areas.canvas._asdict(),
            "range": self.range and {"start_ns": self.range[0], "end_ns": self.range[1]},
            "hover": described(self.hover),
            "selection": described(self.selection),
        }

    def _fit_labels_anew(self) -> None:
        self.span_fitter, self.function_fitter = Fitter(partial(subject_names, self.trace)), Fitter(function_names)
        self._fitted_scale = self.window.scale

    def frame(self, box: Box) -> None:
        window = self.window
        if self._fitted_scale != window.scale:
            self._fit_labels_anew()
        with bare_window("timeline", box):
            position = imgui.get_mouse_pos()
            before, self.pointer = self.pointer, (position.x, position.y) if imgui.is_window_hovered() else None
            if self.pointer not in (before, None):
                self.scroll.pointer_moved()
            if self.sheet:
                if any(imgui.is_mouse_clicked(button) for button in range(3)):
                    self._find_hover(self.sheet)  # The pointer may have moved in the same frame.
                self.mouse.read()
                self.magnifier.read_key(keys_are_free(self.window))
            moving = self.camera.advance()
            self._hide_idle_rows(moving)
            self.is_steady = self.sheet is None or self.sheet.view == self.camera.view
            look = window.theme, window.scale, window.surface.density, window.settings.compact, window.settings.labels
            self.reuse.begin_frame(look)
            sheet = self._lay_out(box)
            if moving or self.scroll.is_moving or not self.is_steady:
                self.window.redraw(2)
            imgui.push_font(None, SMALL_FONT_SIZE)
            self._painter.paint(sheet)
            imgui.pop_font()
            if self._menu and imgui.begin_popup("context"):
                draw_context_menu(self.window, self._menu[0])
                imgui.end_popup()
            else:
                self._menu = None

    def _hide_idle_rows(self, moving: bool) -> None:
        view, index = self.camera.target, self.window.document.index
        if not self.rows.hides_idle:
            self.rows.set_mask("idle", None)
        elif not (moving or self.mouse.is_dragging):  # Rows that came and went during a move could not be followed.
            busy = self._busy.get(view, lambda _: busy_rows(self.trace, index, view.start, view.end))
            if busy is not None:
                self.rows.set_mask("idle", busy)

    def _lay_out(self, box: Box) -> Sheet:
        layout = self.layout = Layout(self, box)
        self.scroll.origin_moved(layout.areas.rows.top - self.areas.rows.top)
        areas = self.areas = layout.areas
        pointer = self.pointer[1] - areas.rows.top if self.pointer and not self.mouse.is_dragging else None
        self.scroll.arrange(areas.rows.height, lambda entry: layout.shape_of(entry).height, pointer)
        scrolled = [Placed(entry, areas.rows.top + top, layout.shape_of(entry)) for entry, top in self.scroll.shown]
        view, draw = self.camera.view, imgui.get_window_draw_list()
        parts = [
            Sheet(areas.bands, view, layout.stacked(self.rows.bands, areas.bands), draw),
            Sheet(areas.pinned, view, layout.stacked(self.rows.pinned, areas.pinned), draw),
            Sheet(areas.focus, view, layout.stacked([FOCUS_HEADER], areas.focus), draw),
            Sheet(areas.rows, view, scrolled, draw),
        ]
        self.sheet = Sheet(areas.canvas, view, [each for part in parts for each in part.placed], draw, parts)
        self.magnifier.place(self.sheet, self.pointer)
        self.hover = None
        if self.is_steady:  # What passes under the pointer during a zoom is of no interest, and would only flicker.
            self._find_hover(self.sheet)
        return self.sheet

    def _find_hover(self, sheet: Sheet) -> None:
        lens, areas = self.magnifier.sheet, self.areas
        self.hover = self._menu[0] if self._menu else None
        if self.pointer and not self.mouse.is_dragging and self.pointer[0] < sheet.box.right:
            x, y = self.pointer
            if any(box.top <= y < box.bottom for box in (areas.bands, areas.pinned, areas.rows)):
                self.hover = hit_at(self, lens if lens and lens.box.holds(x, y) else sheet, x, y)
