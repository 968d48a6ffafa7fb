"""What looks wrong in the trace: found in the background, announced in the menu bar, and listed in a panel."""

from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.base.progress import Progress
from glviewer.core.base.units import counted, format_time
from glviewer.core.model.trace import Trace
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.document import Document
from glviewer.viewer.session.jobs import Job
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit.context import Context, Extension, Panel
from glviewer.viewer.toolkit.source_links import source_link, source_link_width
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.cards import card, paragraph, small_print, wrapped_heading
from glviewer.viewer.widgets.layout import flow
from glviewer.viewer.widgets.style import FONT_SIZE
from glviewer.viewer.widgets.text import text, text_width

if TYPE_CHECKING:
    from glviewer.core.analysis.findings.finding import Finding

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


class Findings(Extension):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.search = context.document.shared(_Search)
        self.chosen: Finding | None = None
        self._frames = 0
        self._wanted: int | None = None

    def start(self, awaited: bool) -> None:
        search, trace = self.search, self.context.trace
        if search.job is None:

            def done(found: "list[Finding]") -> None:
                search.found = found

            def failed(message: str) -> None:
                search.error = message

            search.job = self.context.jobs.start("", lambda job: _find(trace, job), done, failed, awaited)
        search.job.awaited |= awaited

    def request(self, number: int | None) -> None:
        """Go to a finding, counted from 1, as soon as there are any."""
        self._wanted = number
        self.start(awaited=True)

    def frame(self) -> None:
        self._frames += 1
        # With no display, nobody would see the announcement, and a picture should not wait for it.
        if self._frames == _FRAMES_BEFORE_SEARCH and self.context.has_display and not self.context.document.is_growing:
            self.start(awaited=False)
        if self._wanted is not None and (found := self.search.found) is not None:
            number, self._wanted = self._wanted, None
            if 1 <= number <= len(found):
                self.go_to(found[number - 1])
            else:
                self.context.report_error(f"There is no finding {number}: this trace has {len(found)}.")

    def toolbar(self) -> None:
        if found := self.search.found:
            imgui.push_style_color(imgui.Col_.text, self.context.theme.warning)
            title = f"{icons.WARNING}  {counted(len(found), 'finding')}"
            if text_width(title) > imgui.get_content_region_avail().x - 8 * self.context.scale:
                title = f"{icons.WARNING} {len(found)}"
            pressed = imgui.menu_item_simple(f"{title}###findings")
            imgui.pop_style_color()
            if pressed:
                self.context.attempt("findings")

    def go_to(self, finding: "Finding") -> None:
        self.chosen, self.context.chosen_frame = finding, finding.site
        if finding.subject:
            self.context.attempt("explain", subject=finding.subject)
            return
        timeline, trace = self.context.timeline, self.context.trace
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
        context, feature = self.context, self.context.extension(Findings)
        feature.start(awaited=True)
        found, error = feature.search.found, feature.search.error
        if found is None:
            text(error or "Looking…", context.theme.error if error else context.theme.muted, wrap=True)
        elif not found:
            wrapped_heading(context.style, "Nothing stands out", FONT_SIZE + 3)
            text(
                "There are no slow outliers, contended locks, stuck waits, long waits for a processor, long pauses, "
                "heavy garbage collection or long system calls in this trace.",
                context.theme.muted,
                wrap=True,
            )
        for finding in found or ():
            with card(context.style, context.theme.as_cause(finding.category), finding is feature.chosen, 6) as entry:
                self._draw_finding(finding)
            if entry.clicked:
                feature.go_to(finding)

    def _draw_finding(self, finding: "Finding") -> None:
        context, trace = self.context, self.context.trace
        wrapped_heading(context.style, finding.title)
        small_print(context.style, " ".join(finding.evidence))
        if finding.caveat:
            paragraph(finding.caveat, context.theme.warning)
        row, start = trace.row_name(trace.owner_of(finding.span)), trace.extent_of(finding.span)[0]
        verb = "Explain" if finding.subject else "Go to"
        text(f"{verb} {row} at {format_time(start, 1000)}  {icons.ARROW_RIGHT}", context.theme.accent)
        if finding.site and finding.site.line:
            flow(source_link_width(finding.site), 16 * context.scale)
            source_link(context, finding.site)
