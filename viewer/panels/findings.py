"""What looks wrong in the trace: found in the background, announced in the menu bar, and listed in a panel."""

from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.analysis.wording import call_site, source_line
from glviewer.core.base.progress import Progress
from glviewer.core.base.units import counted, format_time
from glviewer.core.model.trace import Trace
from glviewer.viewer.document import Document
from glviewer.viewer.extensions import Feature, Panel
from glviewer.viewer.gui import imgui
from glviewer.viewer.jobs import Job
from glviewer.viewer.theme import FONT_SIZE
from glviewer.viewer.timeline.explainer import Explainer
from glviewer.viewer.timeline.hit import Hit
from glviewer.viewer.timeline.path_overlay import path_colour
from glviewer.viewer.ui import icons
from glviewer.viewer.ui.cards import card, paragraph, small_print, wrapped_heading
from glviewer.viewer.ui.layout import flow
from glviewer.viewer.ui.widgets import text, text_width

if TYPE_CHECKING:
    from glviewer.core.analysis.findings.finding import Finding
    from glviewer.viewer.window import Window

_FRAMES_BEFORE_SEARCH = 2  # The first picture comes first.


class _Search:
    """One for each document, however many windows show it."""

    def __init__(self, document: Document) -> None:
        self.job: Job | None = None
        self.found: list[Finding] | None = None
        self.error: str | None = None


def _find(trace: Trace, progress: Progress) -> "list[Finding]":
    from glviewer.core.analysis.findings.ranking import findings

    return findings(trace, progress)


class Findings(Feature):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.search = window.document.shared(_Search)
        self.chosen: Finding | None = None
        self._frames = 0
        self._wanted: int | None = None

    def start(self, awaited: bool) -> None:
        search, trace = self.search, self.window.trace
        if search.job is None:

            def done(found: "list[Finding]") -> None:
                search.found = found

            def failed(message: str) -> None:
                search.error = message

            search.job = self.window.app.jobs.start("", lambda job: _find(trace, job), done, failed, awaited)
        search.job.awaited |= awaited

    def request(self, number: int | None) -> None:
        """Go to a finding, counted from 1, as soon as there are any."""
        self._wanted = number
        self.start(awaited=True)

    def frame(self) -> None:
        self._frames += 1
        # With no display, nobody would see the announcement, and a picture should not wait for it.
        if self._frames == _FRAMES_BEFORE_SEARCH and self.window.surface.has_display:
            self.start(awaited=False)
        if self._wanted is not None and (found := self.search.found) is not None:
            number, self._wanted = self._wanted, None
            if 1 <= number <= len(found):
                self.go_to(found[number - 1])
            else:
                self.window.report_error(f"There is no finding {number}: this trace has {len(found)}.")

    def toolbar(self) -> None:
        if found := self.search.found:
            imgui.push_style_color(imgui.Col_.text, self.window.theme.warning)
            title = f"{icons.WARNING}  {counted(len(found), 'finding')}"
            if text_width(title) > imgui.get_content_region_avail().x - 8 * self.window.scale:
                title = f"{icons.WARNING} {len(found)}"
            pressed = imgui.menu_item_simple(f"{title}###findings")
            imgui.pop_style_color()
            if pressed:
                self.window.attempt("findings")

    def go_to(self, finding: "Finding") -> None:
        self.chosen = finding
        if finding.subject:
            self.window.feature(Explainer).explain(finding.subject)
            return
        timeline, trace = self.window.timeline, self.window.trace
        (start, end), row = trace.extent_of(finding.span), trace.owner_of(finding.span)
        processors = trace.rows_of(finding.context) if finding.context is not None else range(0)
        rows = [*([row] if len(finding.rows) else []), *processors, *finding.rows[finding.rows != row].tolist()]
        timeline.rows.show_only(np.array(rows, np.int32) if rows else None, finding.title)
        timeline.scroll.go_to_fraction(0)
        margin = 0.1 if finding.kind == "blocked-to-end" else 0.5
        timeline.show_range(start, end, margin)
        timeline.select(Hit.of_span(trace, finding.span), announce=False)


class FindingsPanel(Panel):
    name, title, side = "findings", "Findings", "right"

    def draw(self) -> None:
        window, feature = self.window, self.window.feature(Findings)
        feature.start(awaited=True)
        found, error = feature.search.found, feature.search.error
        if found is None:
            text(error or "Looking…", window.theme.error if error else window.theme.muted, wrap=True)
        elif not found:
            wrapped_heading(window, "Nothing stands out", FONT_SIZE + 3)
            text(
                "There are no slow outliers, contended locks, stuck waits, long waits for a processor, long pauses, "
                "heavy garbage collection or long system calls in this trace.",
                window.theme.muted,
                wrap=True,
            )
        for finding in found or ():
            with card(window, path_colour(window.theme, finding.category), finding is feature.chosen, 6) as entry:
                self._draw_finding(finding)
            if entry.clicked:
                feature.go_to(finding)

    def _draw_finding(self, finding: "Finding") -> None:
        window, trace = self.window, self.window.trace
        wrapped_heading(window, finding.title)
        small_print(window, " ".join(finding.evidence))
        if finding.caveat:
            paragraph(finding.caveat, window.theme.warning)
        row, start = trace.row_name(trace.owner_of(finding.span)), trace.extent_of(finding.span)[0]
        verb = "Explain" if finding.subject else "Go to"
        text(f"{verb} {row} at {format_time(start, 1000)}  {icons.ARROW_RIGHT}", window.theme.accent)
        if line := source_line(call_site(trace, finding.stack)):
            flow(text_width(line))
            text(line, window.theme.muted, wrap=True)
