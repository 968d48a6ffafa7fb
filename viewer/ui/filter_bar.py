"""The filter bar, and the entries of the context menu that write filters."""

from typing import TYPE_CHECKING

from glviewer.core.query.filters.building import offers_for
from glviewer.viewer.extensions import Feature
from glviewer.viewer.filtering import Filtering
from glviewer.viewer.gui import imgui
from glviewer.viewer.log_metadata import LogMetadata
from glviewer.viewer.timeline.hit import Hit
from glviewer.viewer.ui import icons
from glviewer.viewer.ui.filter_field import FilterField
from glviewer.viewer.ui.widgets import Box, command_item, ellipsized, label, text, text_width

if TYPE_CHECKING:
    from glviewer.viewer.window import Window

_FUNNEL, _BOOKMARK, _PREVIOUS, _NEXT = "\uf0b0", "\uf02e", "\uf053", "\uf054"
_WIDEST_FIELD, _NARROWEST_FIELD, _SUMMARY_WIDTH = 640, 200, 125


class FilterBar(Feature):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.field = FilterField(window)
        self.buttons: dict[str, Box] = {}  # By command, as last drawn.
        self._filtering = window.feature(Filtering)

    def toolbar(self) -> None:
        filtering, scale, theme = self._filtering, self.window.scale, self.window.theme
        padding = imgui.get_style().frame_padding
        self.buttons = {}
        imgui.dummy((8 * scale, 0))
        text(_FUNNEL, theme.accent if filtering.source else theme.muted)
        imgui.push_style_var(imgui.StyleVar_.item_spacing, (4 * scale, 0))
        room = imgui.get_content_region_avail().x - 270 * scale  # for the buttons and the count of findings
        has_summary = room > (_NARROWEST_FIELD + _SUMMARY_WIDTH) * scale
        self._centre(padding.y)
        self.field.draw(max(60 * scale, min(room - has_summary * _SUMMARY_WIDTH * scale, _WIDEST_FIELD * scale)))
        self._button(_BOOKMARK, "filter-list", "Saved filters")
        if filtering.source or self.field.text:
            self._button(icons.DISMISS, "filter", "Clear the filter")
        if filtering.source:
            mode, other = ("Hiding", "highlight") if filtering.hides else ("Dimming", "hide")
            tip = f"{mode} what does not match. Click to {'dim' if filtering.hides else 'hide'} it instead."
            self._button(mode, f"filter-mode {other}", tip, text_width("Dimming") + 2 * padding.x)
            self._button(_PREVIOUS, "match previous", "Previous match (Shift+N)")
            self._button(_NEXT, "match next", "Next match (N)")
        imgui.pop_style_var()
        if has_summary:
            self._draw_summary()

    def _centre(self, padding: float) -> None:
        """The menu bar is taller than a field or button."""
        imgui.set_cursor_pos_y(round((imgui.get_window_height() - imgui.get_text_line_height()) / 2 - padding))

    def _button(self, title: str, line: str, tip: str, width: float = 0) -> None:
        self._centre(imgui.get_style().frame_padding.y)
        if imgui.button(
            f"{title}###{line.split()[0]} {line.endswith('next')}", (width or imgui.get_frame_height() + 4, 0)
        ):
            self.window.attempt(line)
        self.buttons[line] = Box(*imgui.get_item_rect_min(), *imgui.get_item_rect_max())
        if imgui.is_item_hovered():
            imgui.set_tooltip(tip)

    def _draw_summary(self) -> None:
        filtering, theme = self._filtering, self.window.theme
        summary, colour = filtering.summary, theme.muted
        if self.field.text.strip() != filtering.source or filtering.problem:
            summary = "not applied"
        elif summary.startswith("0 "):
            summary, colour = "no match", theme.warning
        imgui.set_cursor_pos((imgui.get_cursor_pos_x() + 4 * self.window.scale, 0))
        text(summary, colour)

    def frame(self) -> None:
        self.field.draw_list()

    def context_menu(self, hit: Hit) -> None:
        window = self.window
        imgui.separator()
        for title, prefix in (("Filter to", ""), ("Filter out", "not ")):
            if imgui.begin_menu(title):
                self._draw_offers(hit, prefix)
                imgui.end_menu()
        if self._filtering.source:
            command_item(window, "Clear the filter", "filter")

    def _draw_offers(self, hit: Hit, prefix: str) -> None:
        window = self.window
        groups = offers_for(window.trace, hit.row, hit.span, hit.instant, window.feature(LogMetadata).ready)
        for number, offers in enumerate(groups):
            if number:
                imgui.separator()
            for title, source in offers:
                shown = label(ellipsized(prefix + source[:300], 280 * window.scale))
                if imgui.menu_item(f"{label(title)}##{number}", shown, False)[0]:
                    window.attempt(f"filter-add {prefix}{source}")
