"""The list of findings."""

from functools import partial
from typing import TYPE_CHECKING

from glviewer.core.analysis.wording import percent
from glviewer.core.base.units import format_time
from glviewer.viewer.features.findings.search import Findings
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.toolkit.context import Panel
from glviewer.viewer.toolkit.source_links import source_link, source_link_width
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.cards import card, meter, paragraph, section, small_print, wrapped_heading
from glviewer.viewer.widgets.layout import flow
from glviewer.viewer.widgets.style import FONT_SIZE
from glviewer.viewer.widgets.text import text

if TYPE_CHECKING:
    from glviewer.core.analysis.findings.finding import Finding


class FindingsPanel(Panel):
    name, title, side = "findings", "Findings", "right"

    def draw(self) -> None:
        context, feature = self.context, self.context.extension(Findings)
        feature.start(awaited=True)
        found, error = feature.search.found, feature.search.error
        if found is None:
            text(error or "Looking…", context.theme.error if error else context.theme.muted, wrap=True)
        elif (verdict := feature.search.verdict) and verdict.state != "problem":
            wrapped_heading(context.style, verdict.headline, FONT_SIZE + 3)
            paragraph(verdict.detail, context.theme.muted)
        chosen = feature.chosen and feature.chosen.span
        for number, finding in enumerate(found or ()):
            if found and not finding.is_problem and (not number or found[number - 1].is_problem):
                section(context.style, "Notes")
            with card(context.style, context.theme.as_cause(finding.category), finding.span == chosen, 6) as entry:
                self._draw_finding(finding)
            if entry.clicked:
                feature.go_to(finding)

    def _draw_finding(self, finding: "Finding") -> None:
        context, trace = self.context, self.context.trace
        wrapped_heading(context.style, finding.title)
        if finding.is_problem and finding.share:
            paragraph(percent(finding.share) + f" of {finding.share_of}" * bool(finding.share_of))
            meter(context.style, finding.share, context.theme.as_cause(finding.category))
        small_print(context.style, " ".join(finding.evidence))
        if finding.advice:
            (paragraph if finding.is_problem else partial(small_print, context.style))(finding.advice)
        if finding.saves:
            if finding.saves.text:
                wrapped_heading(context.style, f"Predicted. {finding.saves.text}")
            if imgui.button(f"What if…##{id(finding)}"):
                context.attempt(f"whatif {' '.join(each.text for each in finding.saves.changes)}")
        if finding.caveat:
            paragraph(finding.caveat, context.theme.warning)
        row, start = trace.row_name(trace.owner_of(finding.span)), trace.extent_of(finding.span)[0]
        verb = "Explain" if finding.subject else "Go to"
        text(f"{verb} {row} at {format_time(start, 1000)}  {icons.ARROW_RIGHT}", context.theme.accent)
        if finding.site and finding.site.line:
            flow(source_link_width(finding.site), 16 * context.scale)
            source_link(context, finding.site)
