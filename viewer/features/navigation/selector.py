"""The fuzzy selector over every kind of row."""

from glviewer.core.analysis.explain.span_ids import pasted_id
from glviewer.core.analysis.explain.subjects import Subject
from glviewer.core.base.fuzzy import matched_positions
from glviewer.core.base.text import printable
from glviewer.core.base.time_of_day import is_time_of_day
from glviewer.core.base.units import counted
from glviewer.core.index.row_search import RowSearch
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit.context import Context
from glviewer.viewer.widgets.popups import ChoicePopup

_LISTED = 300


class RowSelector(ChoicePopup):
    name, hint, width = "goto", "Go to a row: an ID, a function, a task's name; or to a time of day", 620

    def __init__(self, context: Context) -> None:
        super().__init__(context.popups)
        self.context = context
        self._rows: list[int] = []
        self._total = 0
        self._logger: Subject | None = None  # of the text, if that is a span ID

    def search(self, query: str) -> int:
        self._rows, self._total = self.context.trace.derived(RowSearch).find(query, _LISTED)
        self._logger = None if self._total else pasted_id(self.context.trace, query)
        return len(self._rows)

    def describe(self, choice: int) -> tuple[str, str, set[int]]:
        trace, row = self.context.trace, self._rows[choice]
        title = printable(trace.row_title(row))
        return title, trace.kind_of(row).noun, matched_positions(self.text, title)

    def footer(self) -> str:
        if not self._total and is_time_of_day(self.text):
            return "Enter goes to this time of day."
        if self._logger:
            return f"Enter explains {self._logger.title}, which logged this ID."
        more = f"; the best {len(self._rows)} are listed" if self._total > len(self._rows) else ""
        return counted(self._total, "row") + more if self._total else "No row matches."

    def choose(self, choice: int | None) -> None:
        if choice is not None:
            self.close()
            self.context.attempt(f"goto {self.context.trace.row_name(self._rows[choice])}")
            self.context.timeline.select(Hit(self._rows[choice]), announce=False)
        elif is_time_of_day(self.text):
            self.close()
            self.context.attempt(f"goto {self.text}")
        elif self._logger:
            self.close()
            self.context.attempt("explain", subject=self._logger)
