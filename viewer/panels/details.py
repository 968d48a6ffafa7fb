"""The Details panel: a page about whatever was last clicked, with Back and Forward."""

from typing import TYPE_CHECKING

from glviewer.core.model.vocabulary import Role
from glviewer.viewer.extensions import Feature, Panel
from glviewer.viewer.gui import imgui
from glviewer.viewer.panels.page import Page
from glviewer.viewer.panels.page_range import RangePage
from glviewer.viewer.panels.page_rows import FunctionPage, RowPage, TaskPage
from glviewer.viewer.panels.page_spans import FramePage, InstantPage, MergedPage, RegionPage, SpanPage
from glviewer.viewer.timeline.hit import Hit
from glviewer.viewer.ui import icons, values
from glviewer.viewer.ui.legend import colour_of
from glviewer.viewer.ui.tooltips import hint
from glviewer.viewer.ui.widgets import swatch, text, text_width

if TYPE_CHECKING:
    from glviewer.viewer.window import Window

_MOST_PAGES = 100
_PAGES_WITH_TABLES = 4  # Older ones give their memory back.


def page_for(window: "Window", hit: Hit) -> Page:
    trace, tasks = window.trace, window.trace.rows_of(Role.TASK)
    if hit.instant is not None:
        return InstantPage(window, hit, hit.instant)
    if hit.flame is not None:
        return FramePage(window, hit, hit.flame)
    if hit.row in tasks:
        return TaskPage(window, hit.row - tasks.start)
    if hit.span is None:
        return MergedPage(window, hit) if len(hit.spans) else RowPage(window, hit.row)
    region = trace.region_of(hit.span)
    return SpanPage(window, hit, hit.span) if region is None else RegionPage(window, hit, region)


class DetailsPanel(Panel):
    name, title, side = "details", "Details", "right"

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.pages: list[Page] = []
        self.at = -1

    @property
    def page(self) -> Page:
        if not self.pages:
            self.open(RangePage(self.window, self.window.timeline.range))
        return self.pages[self.at]

    def open(self, page: Page) -> None:
        if self.pages and (type(page), page.key) == (type(self.page), self.page.key):
            return
        self.pages = [*self.pages[: self.at + 1], page][-_MOST_PAGES:]
        self._turn_to(len(self.pages) - 1)

    def can_step(self, step: int) -> bool:
        return 0 <= self.at + step < len(self.pages)

    def step(self, step: int) -> None:
        if self.can_step(step):
            self._turn_to(self.at + step)

    def _turn_to(self, at: int) -> None:
        self.at = at
        for number, page in enumerate(self.pages):
            if abs(number - at) >= _PAGES_WITH_TABLES:
                page.forget()
        self.window.redraw()

    def draw(self) -> None:
        window, page = self.window, self.page
        for icon, step, tip in (
            (icons.ARROW_LEFT, -1, "Back (Alt+Left)"),
            (icons.ARROW_RIGHT, 1, "Forward (Alt+Right)"),
        ):
            imgui.begin_disabled(not self.can_step(step))
            if imgui.button(icon):
                self.step(step)
            hint(tip)
            imgui.end_disabled()
            page.note_place(tip.split()[0])
            imgui.same_line(0, (3 if step < 0 else 10) * window.scale)
        self._draw_title(page)
        imgui.separator()
        imgui.spacing()
        if imgui.begin_child(page.kind, (0, 0)):
            page.draw()
        imgui.end_child()

    def _draw_title(self, page: Page) -> None:
        window = self.window
        room = imgui.get_content_region_avail().x - text_width(page.kind) - 10 * window.scale
        imgui.begin_child("title", (max(room, 1), imgui.get_frame_height()), 0, imgui.WindowFlags_.no_scrollbar)
        imgui.set_cursor_pos_y(imgui.get_style().frame_padding.y)
        if page.category is not None:
            swatch(colour_of(window, page.category))
        imgui.push_font(window.fonts.bold, 0.0)
        values.copyable(window, page.title)
        imgui.pop_font()
        imgui.end_child()
        imgui.same_line()
        text(page.kind, window.theme.muted)


def show_function(window: "Window", function: int) -> None:
    """`function` is the string that names it."""
    window.panels.show(DetailsPanel).open(FunctionPage(window, function))


class OpenOnSelection(Feature):
    def selected(self, hit: Hit) -> None:
        self.window.panels.show(DetailsPanel).open(page_for(self.window, hit))

    def range_selected(self) -> None:
        # A range is often chosen to narrow an analysis, which then has to stay in sight.
        self.window.panels.show_without_covering(DetailsPanel).open(RangePage(self.window, self.window.timeline.range))
