"""The parts of the comparison panel: headlines, three tables and the differential flame graph."""

from typing import TYPE_CHECKING

from glviewer.viewer.document import Document
from glviewer.viewer.gui import imgui
from glviewer.viewer.jobs import Background
from glviewer.viewer.panels.comparison_tables import LINES_OF, Line, colour_of_change, draw_table
from glviewer.viewer.ui import icons
from glviewer.viewer.ui.captions import pending
from glviewer.viewer.ui.cards import paragraph, small_print
from glviewer.viewer.ui.controls import search_field, tab_bar
from glviewer.viewer.ui.flame_graph import FlameGraph
from glviewer.viewer.ui.layout import button_width, fitted_text, flow
from glviewer.viewer.ui.widgets import text, text_width

if TYPE_CHECKING:
    from glviewer.core.analysis.compare.comparison import Change, Comparison
    from glviewer.core.analysis.profiles.flame import FlameTree
    from glviewer.viewer.panels.comparison import ComparisonPanel

TABS = {
    "summary": "Summary",
    "tasks": "Tasks and regions",
    "functions": "Time by function",
    "runtime": "GC, locks and scheduler",
    "flames": "Flame graph",
}
_ABOUT_WIDTHS = "Widths are both traces together, with the earlier scaled to the later's length."


class Tabs:
    def __init__(self, panel: "ComparisonPanel") -> None:
        self.wanted: str | None = None
        self.profile = "wall"
        self.flames = FlameGraph(panel.window)
        self._tree: Background[FlameTree] = Background(panel.window.app.jobs, "Comparing stacks")
        self._search = ""
        self._panel, self._window = panel, panel.window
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
                self._draw_summary()
            elif tab == "flames":
                self._draw_flames(documents)
            else:
                self._draw_table(tab, comparison)
        imgui.end_child()

    def _draw_summary(self) -> None:
        for sentence, change in self._headlines:
            text(icons.UP if change.difference > 0 else icons.DOWN, colour_of_change(self._window, change))
            imgui.same_line()
            paragraph(sentence)
        if not self._headlines:
            text("Nothing changed by much.")
        small_print(
            self._window,
            "Totals are for each second of trace, summed over all that ran, so they compare best under a like load. "
            "Click a line of a table to see the place in both traces, in linked windows.",
        )

    def _draw_flames(self, documents: tuple[Document, Document]) -> None:
        from glviewer.core.analysis.compare.comparison import differential_flames
        from glviewer.core.analysis.options import KINDS

        window, theme = self._window, self._window.theme
        imgui.set_next_item_width(170 * window.scale)
        if imgui.begin_combo("##profile", KINDS[self.profile].title):
            for name, about in KINDS.items():
                if imgui.selectable(about.title, name == self.profile)[0]:
                    self.profile = name
            imgui.end_combo()
        flow(150 * window.scale)
        self._search = search_field("search", self._search, 150 * window.scale, "Find a function")
        for icon, colour, meaning in ((icons.UP, theme.error, "more than before"), (icons.DOWN, theme.accent, "less")):
            flow(text_width(meaning) + 24 * window.scale, 14 * window.scale)
            text(icon, colour)
            imgui.same_line()
            text(meaning, theme.muted)
        imgui.same_line(0, 14 * window.scale)
        fitted_text(_ABOUT_WIDTHS, theme.muted)
        kind, (before, after) = self.profile, documents
        tree = self._tree.get((documents, kind), lambda _: differential_flames(before.trace, after.trace, kind))
        if tree is None:
            pending(window, self._tree)
        elif not tree.width[0]:
            text("Neither trace has any time of this kind.", theme.muted)
        else:
            self.flames.draw(tree, self._search)

    def _draw_table(self, tab: str, comparison: "Comparison") -> None:
        if tab not in self._lines:
            self._lines[tab] = list(LINES_OF[tab](self._panel, comparison))
        draw_table(self._window, tab, self._lines[tab])
