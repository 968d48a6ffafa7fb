"""The filter bar, and the entries of the context menu that write filters."""

from glviewer.core.base.units import counted
from glviewer.core.filters.building import offers_for
from glviewer.core.filters.syntax import as_word
from glviewer.viewer.features.filters.field import FilterField
from glviewer.viewer.features.filters.filtering import Filtering
from glviewer.viewer.platform import internals
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit.context import Context, Extension
from glviewer.viewer.toolkit.menus import command_item
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.layout import item_box
from glviewer.viewer.widgets.text import ellipsized, label, text, text_width
from glviewer.viewer.widgets.tooltips import hint

_FUNNEL = "\uf0b0"
_BOOKMARK = "\uf02e"
_PREVIOUS = "\uf053"
_NEXT = "\uf054"
_WIDEST_FIELD = 640
_NARROWEST_FIELD = 280
_CONTROLS_WIDTH = 330  # for the funnel, the buttons and the count of matches
_FINDINGS_WIDTH = 100


class FilterBar(Extension):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.field = FilterField(context)
        self.buttons: dict[str, Box] = {}  # By command, as last drawn.
        self._filtering = context.extension(Filtering)
        self._has_own_row = False
        self._is_pressed = False  # A click on a button ends the editing, but the row has to stay until it is over.

    def trace_changing(self) -> None:
        self.field.leads = []

    def toolbar(self) -> None:
        """Where the menu bar is short of room it has only a button, and the controls get a row of their own."""
        scale = self.context.scale
        self.buttons = {}
        imgui.dummy((8 * scale, 0))
        room = imgui.get_content_region_avail().x - _FINDINGS_WIDTH * scale
        self._has_own_row = room < (_NARROWEST_FIELD + _CONTROLS_WIDTH) * scale
        if not self._has_own_row:
            self._draw_controls(room)
            return
        imgui.push_style_color(imgui.Col_.text, self._colour)
        self._button(f"{_FUNNEL}  Search" if room > 0 else _FUNNEL, "filter-edit", "Search or filter (/)", width=0)
        imgui.pop_style_color()

    @property
    def _colour(self) -> int:
        return self.context.theme.accent if self._filtering.source else self.context.theme.muted

    def _draw_own_row(self) -> None:
        scale = self.context.scale
        imgui.push_style_var(imgui.StyleVar_.window_border_size, 0)
        height = imgui.get_frame_height() + round(8 * scale)
        shown = internals.begin_side_bar("filter", imgui.Dir.up, height)
        imgui.pop_style_var()
        if shown:
            self._draw_controls(imgui.get_content_region_avail().x)
            hovered = imgui.is_window_hovered(imgui.HoveredFlags_.allow_when_blocked_by_active_item)
            self._is_pressed = hovered and imgui.is_mouse_down(0)
        imgui.end()

    def _draw_controls(self, room: float) -> None:
        filtering, scale = self._filtering, self.context.scale
        padding = imgui.get_style().frame_padding
        if self._has_own_row:
            self._centre(padding.y)
            imgui.align_text_to_frame_padding()
        text(_FUNNEL, self._colour)
        imgui.push_style_var(imgui.StyleVar_.item_spacing, (4 * scale, 0))
        imgui.same_line(0, 8 * scale)
        self._centre(padding.y)
        self.field.draw(max(60 * scale, min(room - _CONTROLS_WIDTH * scale, _WIDEST_FIELD * scale)))
        self._button(_BOOKMARK, "filter-list", "Saved filters")
        if filtering.source or self.field.text:
            self._button(icons.DISMISS, "filter", "Clear the filter")
        if filtering.source and not (filtering.outcome and filtering.outcome.is_empty):
            mode, other = ("Hiding", "highlight") if filtering.hides else ("Dimming", "hide")
            tip = f"{mode} what does not match. Click to {'dim' if filtering.hides else 'hide'} it instead."
            self._button(mode, f"filter-mode {other}", tip, text_width("Dimming") + 2 * padding.x)
            self._button(_PREVIOUS, "match previous", "Previous match (Shift+N)")
            self._button(_NEXT, "match next", "Next match (N)")
        imgui.pop_style_var()
        self._draw_summary()

    def _centre(self, padding: float) -> None:
        """The bar is taller than a field or button."""
        imgui.set_cursor_pos_y(round((imgui.get_window_height() - imgui.get_text_line_height()) / 2 - padding))

    def _button(self, title: str, line: str, tip: str, width: float | None = None) -> None:
        """It is square unless a width is given; 0 fits the title."""
        imgui.same_line()
        self._centre(imgui.get_style().frame_padding.y)
        size = imgui.get_frame_height() + 4 if width is None else width, 0
        if imgui.button(f"{title}###{line.split()[0]} {line.endswith('next')}", size):
            self.context.attempt(line)
        self.buttons[line] = item_box()
        if imgui.is_item_hovered():
            imgui.set_tooltip(tip)

    def _draw_summary(self) -> None:
        filtering, theme = self._filtering, self.context.theme
        summary, colour = filtering.summary, theme.muted
        if self.field.text.strip() != filtering.source or filtering.problem:
            summary = "not applied"
        elif filtering.is_evaluating:
            summary = "Esc stops it"
        elif summary.startswith("0 "):
            summary, colour = "no match", theme.warning
        imgui.same_line(0, 8 * self.context.scale)
        text(summary, colour)
        outcome = filtering.outcome
        if outcome and outcome.found:
            hint("; ".join(f"{each.title}: {counted(each.number, each.noun)}" for each in outcome.found))
        if summary == "no match" and outcome and outcome.nearest:
            imgui.same_line(0, 8 * self.context.scale)
            line = f"filter {as_word(outcome.nearest[0])}"
            if imgui.text_link(label(f"Try {ellipsized(outcome.nearest[0], 150 * self.context.scale)}")):
                self.context.attempt(line)
            self.buttons[line] = item_box()

    def frame(self) -> None:
        field = self.field
        if self._has_own_row and (self._filtering.source or field.is_in_use or self._is_pressed):
            self._draw_own_row()
        elif self._has_own_row:
            field.reset()
        field.draw_list()

    def context_menu(self, hit: Hit) -> None:
        context = self.context
        imgui.separator()
        for title, prefix in (("Filter to", ""), ("Filter out", "not ")):
            if imgui.begin_menu(title):
                self._draw_offers(hit, prefix)
                imgui.end_menu()
        if self._filtering.source:
            command_item(context, "Clear the filter", "filter")

    def _draw_offers(self, hit: Hit, prefix: str) -> None:
        context = self.context
        groups = offers_for(context.trace, hit.row, hit.span, hit.instant, context.timeline.mappings.ready)
        for number, offers in enumerate(groups):
            if number:
                imgui.separator()
            for title, source in offers:
                shown = label(ellipsized(prefix + source[:300], 280 * context.scale))
                if imgui.menu_item(f"{label(title)}##{number}", shown, False)[0]:
                    context.attempt(f"filter-add {prefix}{source}")
