"""The parts of the comparison panel: headlines, three tables and the differential flame graph."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from glviewer.core.text import printable, without_package_path
from glviewer.viewer.document import Document
from glviewer.viewer.gui import imgui
from glviewer.viewer.jobs import Background
from glviewer.viewer.panels.cards import note
from glviewer.viewer.theme import with_opacity
from glviewer.viewer.ui import icons
from glviewer.viewer.ui.analysis_widgets import flow, hint
from glviewer.viewer.ui.flame_graph import FlameGraph
from glviewer.viewer.ui.widgets import ellipsized, swatch, text, text_width

if TYPE_CHECKING:
    from glviewer.core.analysis.comparison import Change, Comparison
    from glviewer.core.analysis.flame import FlameTree
    from glviewer.viewer.panels.comparison import ComparisonPanel

TABS = {
    "summary": "Summary",
    "tasks": "Tasks and regions",
    "functions": "Time by function",
    "runtime": "GC, locks and scheduler",
    "flames": "Flame graph",
}
_COLUMNS = {
    "tasks": ("Name", "p50", "p90", "p99", "Longest", "Finished"),
    "functions": ("Function", "State", "Time in each second"),
    "runtime": ("Figure", "Change"),
}
_TABLE = imgui.TableFlags_.scroll_y | imgui.TableFlags_.row_bg | imgui.TableFlags_.resizable
_CHANGE_WIDTH = 52
_ABOUT_WIDTHS = "Widths are both traces together, with the earlier scaled to the later's length."


class Figure(NamedTuple):
    change: "Change"
    is_judged: bool = True  # False where more is not worse, or where it rests on too few instances


class Swatched(NamedTuple):
    category: int
    text: str


class Line(NamedTuple):
    cells: Sequence[str | Swatched | Figure]
    jump: Callable[[], None] | None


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
        if not imgui.begin_tab_bar("parts"):
            return
        for tab, title in TABS.items():
            if imgui.begin_tab_item(title, None, imgui.TabItemFlags_.set_selected * (tab == self.wanted))[0]:
                self.wanted = None if tab == self.wanted else self.wanted
                if tab == "summary":
                    self._draw_summary()
                elif tab == "flames":
                    self._draw_flames(documents)
                else:
                    self._draw_table(tab, comparison)
                imgui.end_tab_item()
        imgui.end_tab_bar()

    def _colour(self, change: "Change") -> int:
        theme = self._window.theme
        return theme.error if change.difference > 0 else theme.accent

    def _draw_summary(self) -> None:
        for sentence, change in self._headlines:
            text(icons.UP if change.difference > 0 else icons.DOWN, self._colour(change))
            imgui.same_line()
            text(sentence, wrap=True)
        if not self._headlines:
            text("Nothing changed by much.")
        note(
            self._window,
            "Totals are for each second of trace, summed over all that ran, so they compare best under a like load. "
            "Click a line of a table to see the place in both traces, in linked windows.",
        )

    def _draw_flames(self, documents: tuple[Document, Document]) -> None:
        from glviewer.core.analysis.choices import KINDS
        from glviewer.core.analysis.comparison import differential_flames

        window, theme = self._window, self._window.theme
        imgui.set_next_item_width(170 * window.scale)
        if imgui.begin_combo("##profile", KINDS[self.profile].title):
            for name, about in KINDS.items():
                if imgui.selectable(about.title, name == self.profile)[0]:
                    self.profile = name
            imgui.end_combo()
        flow(200 * window.scale)
        imgui.set_next_item_width(200 * window.scale)
        self._search = imgui.input_text_with_hint("##search", "Find a function", self._search)[1]
        for colour, meaning in ((theme.error, "more than before"), (theme.accent, "less")):
            flow(text_width(meaning) + 24 * window.scale, 14 * window.scale)
            text(icons.UP if colour == theme.error else icons.DOWN, colour)
            imgui.same_line()
            text(meaning, theme.muted)
        imgui.same_line(0, 14 * window.scale)
        text(ellipsized(_ABOUT_WIDTHS, imgui.get_content_region_avail().x), theme.muted)
        hint(_ABOUT_WIDTHS)
        kind, (before, after) = self.profile, documents
        tree = self._tree.get((documents, kind), lambda _: differential_flames(before.trace, after.trace, kind))
        if tree is None:
            text(self._tree.error or "Working…", theme.muted)
        elif not tree.width[0]:
            text("Neither trace has any time of this kind.", theme.muted)
        else:
            self.flames.draw(tree, self._search)

    def _make_lines(self, tab: str, comparison: "Comparison") -> list[Line]:
        from glviewer.core.analysis.comparison import state_phrase

        panel, lines = self._panel, []
        for each in comparison.names if tab == "tasks" else ():
            trusted = each.trusted()
            changes = (Figure(change, key in trusted) for key, change in each.percentiles.items())
            cells: list[str | Figure] = [f"{each.name}  ({each.annotation})", *changes, Figure(each.rate, False)]
            lines.append(Line(cells, partial(panel.jump_to_name, each.name, each)))
        for function in comparison.functions if tab == "functions" else ():
            name = without_package_path(function.function) or "(unnamed)"
            for place, (category, change) in enumerate(function.by_size()):
                state = Swatched(category, state_phrase(category))
                lines.append(
                    Line(("" if place else name, state, Figure(change)), partial(panel.jump_to_function, function))
                )
        for figure in comparison.runtime if tab == "runtime" else ():
            jump = partial(panel.jump_to_worst, figure) if max(figure.worst) >= 0 else None
            lines.append(Line((figure.title, Figure(figure.change)), jump))
        return lines

    def _draw_table(self, tab: str, comparison: "Comparison") -> None:
        if tab not in self._lines:
            self._lines[tab] = self._make_lines(tab, comparison)
        lines, columns, scale = self._lines[tab], _COLUMNS[tab], self._window.scale
        if not lines:
            text("Neither trace has any.", self._window.theme.muted)
            return
        if not imgui.begin_table(tab, len(columns), _TABLE | imgui.TableFlags_.scroll_x):
            return
        for title, cell in zip(columns, lines[0].cells, strict=True):
            width = 208 if isinstance(cell, Figure) else 190 if tab == "tasks" or title == "State" else 340
            imgui.table_setup_column(title, imgui.TableColumnFlags_.width_fixed, width * scale)
        imgui.table_setup_scroll_freeze(1, 1)
        imgui.table_headers_row()
        clipper = imgui.ListClipper()
        clipper.begin(len(lines))
        while clipper.step():
            for number in range(clipper.display_start, clipper.display_end):
                self._draw_line(number, lines[number])
        imgui.end_table()

    def _draw_line(self, number: int, line: Line) -> None:
        imgui.table_next_row()
        for column, cell in enumerate(line.cells):
            imgui.table_next_column()
            if column == 0 and line.jump:
                if imgui.selectable(f"##{number}", False, imgui.SelectableFlags_.span_all_columns)[0]:
                    with self._window.guarded():
                        line.jump()
                imgui.same_line(0, 0)
            if isinstance(cell, str):
                text(cell)
            elif isinstance(cell, Swatched):
                swatch(self._window.theme.categories[cell.category])
                text(cell.text)
            else:
                self._draw_change(*cell)

    def _draw_change(self, change: "Change", judged: bool) -> None:
        """Before, after and the change, each right-aligned in its own part of the cell."""
        theme, scale, left = self._window.theme, self._window.scale, imgui.get_cursor_pos_x()
        parts = (
            (change.format(change.before), 62, theme.muted),
            (icons.ARROW_RIGHT, 80, with_opacity(theme.muted, 0.6)),
            (change.format(change.after), 146, theme.text),
            (
                change.in_short(),
                146 + _CHANGE_WIDTH,
                self._colour(change) if judged and change.is_notable else theme.muted,
            ),
        )
        for content, right, colour in parts:
            imgui.set_cursor_pos_x(left + max(round(right * scale - text_width(printable(content))), 0))
            text(content, colour)
            imgui.same_line(0, 0)
