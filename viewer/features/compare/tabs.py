"""The parts of the comparison panel: headlines, three tables and the differential flame graph."""

from typing import TYPE_CHECKING

from glviewer.viewer.features.compare.comparing import Comparing
from glviewer.viewer.features.compare.tables import LINES_OF, Line, colour_of_change, draw_table
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.document import Document
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.toolkit.captions import pending
from glviewer.viewer.toolkit.context import Context
from glviewer.viewer.toolkit.menus import draw_flames
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.cards import paragraph, small_print, wrapped_heading
from glviewer.viewer.widgets.controls import search_field, tab_bar
from glviewer.viewer.widgets.flame_graph import FlameGraph
from glviewer.viewer.widgets.layout import button_width, fitted_text, flow
from glviewer.viewer.widgets.text import text, text_width

if TYPE_CHECKING:
    from glviewer.core.analysis.compare.change import Change
    from glviewer.core.analysis.compare.comparison import Comparison
    from glviewer.core.analysis.profiles.flame import FlameTree

TABS = {
    "summary": "Summary",
    "tasks": "Tasks and regions",
    "functions": "Time by function",
    "runtime": "GC, locks and scheduler",
    "flames": "Flame graph",
}
_ABOUT_WIDTHS = "Widths are both traces together, with the earlier scaled to the later's length."


class Tabs:
    def __init__(self, context: Context) -> None:
        self.wanted: str | None = None
        self.profile = "critical"
        self.flames = FlameGraph(context.style)
        self._tree: Background[FlameTree] = context.background("Comparing stacks")
        self._search = ""
        self._context = context
        self._of: Comparison | None = None
        self._lines: dict[str, list[Line]] = {}
        self._headlines: list[tuple[str, Change]] = []

    def draw(self, comparison: "Comparison", documents: tuple[Document, Document]) -> None:
        if comparison is not self._of:
            self._of, self._lines, self._headlines = comparison, {}, comparison.headlines()
        width = sum(button_width(title) + imgui.get_style().item_inner_spacing.x for title in TABS.values())
        fits = width < imgui.get_content_region_avail().x
        with tab_bar("parts"):
            for tab, title in TABS.items():
                flags = imgui.TabItemFlags_.set_selected * (tab == self.wanted)
                if imgui.begin_tab_item(f"{title if fits else tab.capitalize()}###{tab}", None, flags)[0]:
                    self.wanted = None if tab == self.wanted else self.wanted
                    self._draw_tab(tab, comparison, documents)
                    imgui.end_tab_item()

    def _draw_tab(self, tab: str, comparison: "Comparison", documents: tuple[Document, Document]) -> None:
        if imgui.begin_child(tab):
            if tab == "summary":
                self._draw_summary(comparison)
            elif tab == "flames":
                self._draw_flames(documents)
            else:
                self._draw_table(tab, comparison)
        imgui.end_child()

    def _draw_summary(self, comparison: "Comparison") -> None:
        wrapped_heading(self._context.style, comparison.verdict)
        for sentence, change in self._headlines:
            text(icons.UP if change.difference > 0 else icons.DOWN, colour_of_change(self._context, change))
            imgui.same_line()
            paragraph(sentence)
        small_print(
            self._context.style,
            f"Totals are {comparison.basis}, summed over all that ran. "
            "Click a line of a table to see the place in both traces, in linked windows.",
        )

    def _draw_flames(self, documents: tuple[Document, Document]) -> None:
        from glviewer.core.analysis.compare.comparison import differential_flames
        from glviewer.core.analysis.options import KINDS

        context, theme = self._context, self._context.theme
        imgui.set_next_item_width(170 * context.scale)
        if imgui.begin_combo("##profile", KINDS[self.profile].title):
            for name, about in KINDS.items():
                if imgui.selectable(about.title, name == self.profile)[0]:
                    self.profile = name
            imgui.end_combo()
        flow(150 * context.scale)
        self._search = search_field("search", self._search, 150 * context.scale, "Find a function")
        for icon, colour, meaning in ((icons.UP, theme.error, "more than before"), (icons.DOWN, theme.accent, "less")):
            flow(text_width(meaning) + 24 * context.scale, 14 * context.scale)
            text(icon, colour)
            imgui.same_line()
            text(meaning, theme.muted)
        imgui.same_line(0, 14 * context.scale)
        fitted_text(_ABOUT_WIDTHS, theme.muted)
        kind, (before, after) = self.profile, documents
        tree = self._tree.get((documents, kind), lambda _: differential_flames(before.trace, after.trace, kind))
        if tree is None:
            pending(context, self._tree)
        elif not tree.width[0]:
            text("Neither trace has any time of this kind.", theme.muted)
        else:
            draw_flames(context, self.flames, tree, self._search)

    def _draw_table(self, tab: str, comparison: "Comparison") -> None:
        if tab not in self._lines:
            self._lines[tab] = list(LINES_OF[tab](self._context.extension(Comparing), comparison))
        draw_table(self._context, tab, self._lines[tab])
