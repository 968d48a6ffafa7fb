"""The Details panel: a page about whatever was last clicked, with Back and Forward."""

from typing import Any

from glviewer.core.model.vocabulary import Role
from glviewer.viewer.features.details.page import Page
from glviewer.viewer.features.details.page_range import RangePage
from glviewer.viewer.features.details.page_rows import RowPage, TaskPage
from glviewer.viewer.features.details.page_spans import (
    FramePage,
    InstantPage,
    MergedPage,
    RegionPage,
    RequestPage,
    SpanPage,
)
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.document import Document
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.timeline.state.report import described
from glviewer.viewer.toolkit import values
from glviewer.viewer.toolkit.context import Context, Extension, Panel
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.text import swatch, text, text_width
from glviewer.viewer.widgets.tooltips import hint

_MOST_PAGES = 100
_PAGES_WITH_TABLES = 4  # Older ones give their memory back.


def page_for(context: Context, hit: Hit) -> Page:
    trace, tasks = context.trace, context.trace.rows_of(Role.TASK)
    if hit.instant is not None:
        return InstantPage(context, hit, hit.instant)
    if hit.flame is not None:
        return FramePage(context, hit, hit.flame)
    if hit.request is not None:
        return RequestPage(context, hit, hit.request)
    if hit.row in tasks:
        page = TaskPage(context, hit.row - tasks.start)
        page.hit = hit
        return page
    if hit.span is None:
        return MergedPage(context, hit) if len(hit.spans) else RowPage(context, hit.row)
    region = trace.region_of(hit.span)
    return SpanPage(context, hit, hit.span) if region is None else RegionPage(context, hit, region)


class DetailsPanel(Panel):
    name, title, side = "details", "Details", "right"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.pages: list[Page] = []
        self.at = -1
        self._followed: Hit | None = None  # the selection when the latest page was opened

    @property
    def page(self) -> Page:
        """It follows the selection, however that moves."""
        timeline = self.context.timeline
        if timeline.selection and timeline.selection is not self._followed:
            self.open(page_for(self.context, timeline.selection))
        elif not self.pages:
            self.open(RangePage(self.context, timeline.range, timeline.area))
        return self.pages[self.at]

    def trace_changed(self, earlier: Document) -> None:
        was_on_range = bool(self.pages) and isinstance(self.pages[self.at], RangePage)
        self.pages, self.at, self._followed = [], -1, self.context.timeline.selection if was_on_range else None

    def saved_state(self) -> Any:
        return {"range": True} if self.pages and isinstance(self.page, RangePage) else None

    def restore_state(self, state: Any) -> None:
        self.open(RangePage(self.context, self.context.timeline.range, self.context.timeline.area))

    def open(self, page: Page) -> None:
        self._followed = self.context.timeline.selection
        if self.pages and (type(page), page.key) == (type(self.page), self.page.key):
            self.page.hit = page.hit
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
        self.context.redraw()

    def draw(self) -> None:
        context, page = self.context, self.page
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
            imgui.same_line(0, (3 if step < 0 else 10) * context.scale)
        self._draw_title(page)
        imgui.separator()
        imgui.spacing()
        if imgui.begin_child(page.kind, (0, 0)):
            page.draw()
        imgui.end_child()

    def _draw_title(self, page: Page) -> None:
        context = self.context
        room = imgui.get_content_region_avail().x - text_width(page.kind) - 10 * context.scale
        imgui.begin_child("title", (max(room, 1), imgui.get_frame_height()), 0, imgui.WindowFlags_.no_scrollbar)
        imgui.set_cursor_pos_y(imgui.get_style().frame_padding.y)
        if page.category is not None:
            swatch(context.theme.on_panel(page.category))
        imgui.push_font(context.style.fonts.bold, 0.0)
        values.copyable(context, page.title)
        imgui.pop_font()
        imgui.end_child()
        imgui.same_line()
        text(page.kind, context.theme.muted)


class OpenOnSelection(Extension):
    def selected(self, hit: Hit) -> None:
        self.context.panels.show_aside(DetailsPanel).open(page_for(self.context, hit))

    def range_selected(self) -> None:
        # A range is often chosen to narrow an analysis, which then has to stay in sight.
        page = RangePage(self.context, self.context.timeline.range, self.context.timeline.area)
        self.context.panels.show_without_covering(DetailsPanel).open(page)

    def report(self) -> dict[str, Any]:
        panels = self.context.panels
        hit = panels.get(DetailsPanel).page.hit if DetailsPanel.name in panels.shown else None
        return {"details": described(self.context.trace, hit)}
