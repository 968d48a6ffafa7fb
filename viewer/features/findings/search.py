"""Looks for findings in the background, counts them in the menu bar, and goes to one."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.base.progress import Progress
from glviewer.core.base.units import counted
from glviewer.core.model.trace import Trace
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.document import Document
from glviewer.viewer.session.jobs import Job
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit.context import Context, Extension
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.text import text_width

if TYPE_CHECKING:
    from glviewer.core.analysis.findings.finding import Finding
    from glviewer.core.analysis.findings.verdict import Verdict

_FRAMES_BEFORE_SEARCH = 2  # The first picture comes first.
_MOST_SPANS_FOR_A_PICTURE = 2_000_000  # `render` waits for the findings of a trace up to this size.

# These have no one place: the command that shows them over the whole run.
_SHOWN_BY = {"heap-growth": "heap", "wasted-sparks": "sparks"}


class _Search:
    """One for each document, however many windows show it."""

    def __init__(self, document: Document) -> None:
        self.job: Job | None = None
        self.found: list[Finding] | None = None
        self.verdict: Verdict | None = None
        self.error: str | None = None


def _find(trace: Trace, progress: Progress) -> "tuple[list[Finding], Verdict]":
    from glviewer.core.analysis.findings.ranking import findings
    from glviewer.core.analysis.findings.verdict import verdict_of

    found = findings(trace, progress, fixes=False)
    return found, verdict_of(trace, found)


def _try_fixes(trace: Trace, found: "list[Finding]", progress: Progress) -> "tuple[list[Finding], Verdict]":
    from glviewer.core.analysis.findings.fixes import with_fixes
    from glviewer.core.analysis.findings.verdict import verdict_of

    tried = with_fixes(trace, found, progress)
    return tried, verdict_of(trace, tried)


class Findings(Extension):
    of_the_trace = ("chosen",)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.search = context.document.shared(_Search)
        self.chosen: Finding | None = None
        self._frames = 0
        self._wanted: int | None = None
        self._earlier: list[Finding] | None = None
        self._earlier_verdict: Verdict | None = None
        self._overtaken: _Search | None = None  # of an earlier live picture, and still at work

    @property
    def is_unasked(self) -> bool:
        """Whether they are looked for without being asked for."""
        is_a_picture = not self.context.may_store and len(self.context.trace.spans) <= _MOST_SPANS_FOR_A_PICTURE
        return self.context.has_display or is_a_picture

    @property
    def latest(self) -> "list[Finding] | None":
        """Until this trace has its own, those of the one that it replaced. Only their words still hold."""
        return self._earlier if self.search.found is None else self.search.found

    @property
    def verdict(self) -> "Verdict | None":
        return self.search.verdict or self._earlier_verdict

    def trace_changing(self) -> None:
        """A search may take longer than a live picture lasts. It goes on, or none would ever end."""
        self._earlier, self._earlier_verdict = self.latest, self.verdict
        if self.context.document.live and self.search.job and self.search.found is None:
            self._overtaken = self._overtaken or self.search
        if self._overtaken is not self.search:
            self.closed()

    def _take_overtaken(self, search: _Search) -> None:
        if search.found is None and search.job in self.context.jobs.running:
            return
        self._overtaken = None
        if search.job and search.found is not None:
            search.job.cancel()  # Its fixes are not worth trying any more.
            self._earlier, self._earlier_verdict = search.found, search.verdict

    def trace_changed(self, earlier: Document) -> None:
        self.search, self._frames = self.context.document.shared(_Search), 0

    def closed(self) -> None:
        is_shared = any(each.document is self.context.document for each in self.context.others())
        if self.search.job and not is_shared:
            self.search.job.cancel()

    def start(self, awaited: bool) -> None:
        """The fixes are tried afterwards, so that the banner does not wait for them."""
        search, trace, jobs = self.search, self.context.trace, self.context.jobs
        if search.job is None:

            def keep(result: "tuple[list[Finding], Verdict]") -> None:
                search.found, search.verdict = result

            def done(result: "tuple[list[Finding], Verdict]") -> None:
                keep(result)
                if search.job and result[1].state == "problem":
                    search.job = jobs.start("", partial(_try_fixes, trace, result[0]), keep, failed, search.job.awaited)

            def failed(message: str) -> None:
                search.error = message

            search.job = jobs.start("", partial(_find, trace), done, failed, awaited)
        search.job.awaited |= awaited

    def request(self, number: int | None) -> None:
        """Go to a finding, counted from 1, as soon as there are any."""
        self._wanted = number
        self.start(awaited=True)

    def frame(self) -> None:
        self._frames += 1
        if self._overtaken:
            self._take_overtaken(self._overtaken)
        is_due = (
            self._frames >= _FRAMES_BEFORE_SEARCH * self.context.has_display and not self.context.document.is_growing
        )
        if is_due and self.is_unasked and not self._overtaken:
            self.start(awaited=not self.context.has_display)
        if self._wanted is not None and (found := self.search.found) is not None:
            number, self._wanted = self._wanted, None
            if 1 <= number <= len(found):
                self.go_to(found[number - 1])
            else:
                self.context.report_error(f"There is no finding {number}: this trace has {len(found)}.")

    def toolbar(self) -> None:
        if found := self.latest:
            theme, problems = self.context.theme, sum(finding.is_problem for finding in found)
            imgui.push_style_color(imgui.Col_.text, theme.warning if problems else theme.muted)
            icon = icons.WARNING if problems else icons.INFO
            title = f"{icon}  {counted(len(found), 'finding' if problems else 'minor finding')}"
            if text_width(title) > imgui.get_content_region_avail().x - 8 * self.context.scale:
                title = f"{icon} {len(found)}"
            pressed = imgui.menu_item_simple(f"{title}###findings")
            imgui.pop_style_color()
            if pressed:
                self.context.attempt("findings")

    def go_to(self, finding: "Finding") -> None:
        self.chosen, self.context.chosen_frame = finding, finding.site
        if finding.resource and len(finding.resource.waits):
            self.context.attempt("locks on", only=finding.resource)
        if finding.kind in _SHOWN_BY:
            self.context.attempt("fit")
            self.context.attempt(_SHOWN_BY[finding.kind])
            return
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
