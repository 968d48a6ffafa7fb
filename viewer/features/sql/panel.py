"""A query above its result."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import Progress
from glviewer.core.base.units import counted
from glviewer.core.tables.columns import Table
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.toolkit import links
from glviewer.viewer.toolkit.context import Context, Panel
from glviewer.viewer.toolkit.linked_table import LinkedTable
from glviewer.viewer.widgets.keys import display_name
from glviewer.viewer.widgets.layout import align_right, button_width, fitted_text, item_box
from glviewer.viewer.widgets.table_cells import Link
from glviewer.viewer.widgets.text import text
from glviewer.viewer.widgets.tooltips import hint

if TYPE_CHECKING:
    from glviewer.core.sql.linked import Answer

EXAMPLES = {
    "The longest waits to run": (
        "SELECT row, start_ns, duration_ns, waker FROM spans\n"
        "WHERE state = 'runnable' ORDER BY duration_ns DESC LIMIT 100"
    ),
    "Time by state and site": (
        "SELECT state, site, count(*) AS count, sum(duration_ns) AS total_ns\n"
        "FROM spans GROUP BY ALL ORDER BY total_ns DESC"
    ),
    "Time under each line of code": (
        "SELECT function, line, state, sum(duration_ns) AS total_ns\n"
        "FROM spans JOIN frames USING (stack) GROUP BY ALL ORDER BY total_ns DESC"
    ),
    "All tables": "SHOW TABLES",
    "A table's columns": "DESCRIBE spans",
}
_MOST_LINES_OF_QUERY = 8


class SqlPanel(Panel):
    name, title, side = "sql", "SQL", "bottom"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.typed, self._field = next(iter(EXAMPLES.values())), 0
        self.buttons: dict[str, Box] = {}  # Where the latest frame drew them.
        self.view = LinkedTable(context)
        self._asked, self._runs = "", 0
        self._answer: Background[Answer] = context.background("Running the query")

    def run(self, query: str) -> None:
        if query != self.typed:
            self._field += 1  # A field that has the cursor would put its own text back.
        self.typed = self._asked = query
        self._runs += 1
        self.view = LinkedTable(self.context)

    @property
    def error(self) -> str | None:
        return self._answer.error

    def _ask(self) -> "Answer | None":
        trace, name, query = self.context.trace, str(self.context.document.path), self._asked

        def work(progress: Progress) -> "Answer":
            from glviewer.core.sql.linked import answer

            return answer(trace, name, query, progress)

        return self._answer.get((trace, self._runs), work) if self._runs else None

    def _button(self, title: str) -> bool:
        pressed = imgui.button(title)
        self.buttons[title] = item_box()
        return pressed

    def _draw_query(self) -> bool:
        """Whether it was sent."""
        lines = min(max(self.typed.count("\n") + 1, 2), _MOST_LINES_OF_QUERY)
        height = lines * imgui.get_text_line_height() + 2 * imgui.get_style().frame_padding.y + 2
        flags = imgui.InputTextFlags_.word_wrap
        self.typed = imgui.input_text_multiline(f"##query{self._field}", self.typed, (-1, height), flags)[1]
        self.buttons["Query"] = item_box()
        return imgui.is_item_deactivated() and imgui.get_io().key_ctrl and imgui.is_key_pressed(imgui.Key.enter)

    def _example_entries(self) -> None:
        for title, query in EXAMPLES.items():
            if imgui.menu_item_simple(title):
                self.run(query)

    def draw(self) -> None:
        context, sent = self.context, self._draw_query()
        if self._button("Run") or sent:
            self.run(self.typed)
        hint(display_name("Ctrl+Enter"))
        imgui.same_line()
        if self._button("Examples"):
            context.popups.open_menu(self._example_entries)
        imgui.same_line()
        found = self._ask()
        copy_width = button_width("Copy CSV")
        fitted_text(self._status(found), context.theme.muted, copy_width + imgui.get_style().item_spacing.x)
        if found is not None:
            align_right(copy_width)
            if self._button("Copy CSV"):
                self.view.copy_csv()
            table = found.table
            self.view.draw(table, lambda position: self._open(table, position), empty="The query found nothing.")
        for line in (self.error or "").splitlines():
            if not line.startswith("LINE ") and line.strip(" ^"):  # Those point into the text, in a fixed-width font.
                text(line, context.theme.error, wrap=True)

    def _status(self, found: "Answer | None") -> str:
        if not self._runs:
            return "Each table of `glviewer list` is a view. A line with row and start_ns leads to its span."
        if found is None:
            return "" if self.error else "Working…"
        return counted(len(found.table), "line") if found.is_whole else f"The first {len(found.table):,} lines"

    def _open(self, table: Table, position: int) -> None:
        from glviewer.core.sql.linked import subject_of

        try:
            link = Link(*subject_of(self.context.trace, next(iter(replace(table, lines=np.array([position]))))))
        except TraceError as error:
            self.context.report_error(str(error))
        else:
            links.follow(self.context, link, imgui.get_io().key_ctrl or imgui.is_mouse_double_clicked(0))
