"""What changed between an earlier trace and this window's, with jumps to the same place in both."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from glviewer.core.analysis.explain import subjects
from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import Progress
from glviewer.core.base.text import printable
from glviewer.core.base.units import format_duration
from glviewer.core.draw.picking import extent_of_row
from glviewer.viewer.document import Document, open_document
from glviewer.viewer.extensions import Panel
from glviewer.viewer.gui import imgui
from glviewer.viewer.jobs import Job
from glviewer.viewer.panels.comparison_tabs import Tabs
from glviewer.viewer.timeline.camera import View
from glviewer.viewer.timeline.explainer import Explainer
from glviewer.viewer.timeline.hit import Hit
from glviewer.viewer.ui import icons
from glviewer.viewer.ui.layout import button_width, flow, folded, folded_width
from glviewer.viewer.ui.tooltips import hint
from glviewer.viewer.ui.widgets import ellipsized, heading, text, text_width

if TYPE_CHECKING:
    from glviewer.core.analysis.compare.comparison import Comparison, FunctionChange, NameChange, RuntimeChange
    from glviewer.viewer.window import Window

_BUTTONS = {"Swap": "compare swap", f"{icons.LINK} Show both": "compare both", "Other trace…": "compare"}


class ComparisonPanel(Panel):
    name, title, side = "comparison", "Comparison", "bottom"

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.documents: tuple[Document, Document] | None = None  # before and after; one is this window's
        self.comparison: Comparison | None = None
        self.tabs = Tabs(self)
        self._job: Job | None = None

    def compare_with(self, path: Path) -> None:
        own = self.window.document
        documents = (window.document for window in self.window.app.open_windows if window.has_trace)
        loaded = next((document for document in documents if document.path == path.absolute()), None)
        self._start(lambda progress: (loaded or open_document(path, None, None, progress), own))

    def swap(self) -> None:
        before, after = self._compared()
        self._start(lambda _: (after, before))

    def _start(self, find: Callable[[Progress], tuple[Document, Document]]) -> None:
        def work(progress: Progress) -> "tuple[tuple[Document, Document], Comparison]":
            from glviewer.core.analysis.compare.comparison import compare

            before, after = find(progress)
            return (before, after), compare(before.trace, after.trace, progress)

        def done(result: "tuple[tuple[Document, Document], Comparison]") -> None:
            self._job, (self.documents, self.comparison) = None, result

        def failed(message: str) -> None:
            self._job = None
            self.window.report_error(message)

        if self._job:
            self._job.cancel()
        self._job = self.window.app.jobs.start("Comparing", work, done, failed)

    def _compared(self) -> tuple[Document, Document]:
        if self.documents is None:
            raise TraceError("Nothing is being compared. Start with `compare BEFORE`.")
        return self.documents

    def linked_windows(self) -> tuple["Window", "Window"]:
        """Before and after. The other trace gets a window if it has none."""
        before, after = self._compared()
        own, app = self.window, self.window.app
        document = before if after is own.document else after
        others = (each for each in app.open_windows if each is not own and each.has_trace)
        if (other := next((each for each in others if each.document is document), None)) is None:
            other = app.new_window()
            other.show(document)
            app.focus(own)
        app.linked = True
        return (other, own) if after is own.document else (own, other)

    def jump_to_name(self, name: str, change: "NameChange | None" = None) -> None:
        """Explains the slowest instance in each trace, at one scale."""
        self._compared()
        names = self.comparison.names if self.comparison else []
        if (change := change or next((each for each in names if each.name == name), None)) is None:
            raise TraceError(f"Neither trace has a finished task or region named {name!r}.")
        slowest = {}
        for window, finished in zip(self.linked_windows(), change.finished, strict=True):
            if finished:
                table = window.trace.tasks if change.annotation == "task" else window.trace.regions
                slowest[window] = subjects.instances_named(window.trace, name, table).subject(window.trace, -1)
        for window, subject in slowest.items():
            window.feature(Explainer).explain(subject, max(each.duration for each in slowest.values()))

    def jump_to_function(self, change: "FunctionChange") -> None:
        pairs = zip(self.linked_windows(), change.busiest, strict=True)
        _show_at_one_scale({window: Hit(row) for window, row in pairs if row >= 0}, 0.05)

    def jump_to_worst(self, change: "RuntimeChange") -> None:
        pairs = zip(self.linked_windows(), change.worst, strict=True)
        _show_at_one_scale({window: Hit.of_span(window.trace, span) for window, span in pairs if span >= 0}, 0.5)

    def draw(self) -> None:
        window, muted = self.window, self.window.theme.muted
        if self.documents is None or self.comparison is None:
            text("Comparing…" if self._job else "See what changed between an earlier trace and this one.", muted, True)
            if not self._job and imgui.button("Choose the earlier trace…"):
                window.attempt("compare")
            return
        room = max(imgui.get_content_region_avail().x / 2 - 240 * window.scale, 150 * window.scale)  # for each name
        for side, document in zip(("Before", "After"), self.documents, strict=True):
            name, length = ellipsized(printable(document.name), room), format_duration(document.trace.duration)
            if side == "After":
                flow(text_width(side + name + length) + 24 * window.scale, 20 * window.scale)
            imgui.align_text_to_frame_padding()
            text(side, muted)
            imgui.same_line()
            heading(window, name)
            hint(str(document.path))
            imgui.same_line()
            text(length, muted)
        flow(folded_width("More"), 20 * window.scale)
        folded("More", sum(button_width(title) + 8 * window.scale for title in _BUTTONS), self._draw_buttons)
        self.tabs.draw(self.comparison, self.documents)

    def _draw_buttons(self, listed: bool) -> None:
        for number, (title, line) in enumerate(_BUTTONS.items()):
            if number and not listed:
                imgui.same_line()
            if imgui.menu_item_simple(title) if listed else imgui.button(title):
                self.window.attempt(line)


def _show_at_one_scale(places: "dict[Window, Hit]", margin: float) -> None:
    extents = {
        window: hit.extent(window.trace) if len(hit.spans) else extent_of_row(window.trace, hit.row)
        for window, hit in places.items()
    }
    width = max((end - start for start, end in extents.values()), default=0)
    for window, hit in places.items():
        timeline, start = window.timeline, extents[window][0]
        timeline.rows.show_only(None)
        timeline.camera.go(View.of(start, start + width, margin), announce=False)
        timeline.show_row(hit.row, start)
        timeline.select(hit, announce=False)
