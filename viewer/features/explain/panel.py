"""The causes on a critical path, ranked and in words."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from glviewer.core.analysis.account.workload import ending_rows
from glviewer.core.analysis.explain import subjects
from glviewer.core.analysis.wording import percent
from glviewer.core.base.units import counted, format_duration, format_time
from glviewer.core.index.actors import actor_noun
from glviewer.core.index.requests import Requests, latencies_of, requests_of, stand_for_the_run
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW
from glviewer.core.tables.columns import Subject
from glviewer.viewer.features.explain.explainer import PANEL, Explainer
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.toolkit import links
from glviewer.viewer.toolkit.context import Context, Panel
from glviewer.viewer.toolkit.source_links import source_link, source_link_width
from glviewer.viewer.widgets import tooltips
from glviewer.viewer.widgets.cards import card, figure, meter, paragraph, section, small_print, wrapped_heading
from glviewer.viewer.widgets.layout import fitted_text, flow
from glviewer.viewer.widgets.style import FONT_SIZE, SMALL_FONT_SIZE
from glviewer.viewer.widgets.table_cells import Link
from glviewer.viewer.widgets.text import swatch, text, text_width
from glviewer.viewer.widgets.theme import with_opacity

if TYPE_CHECKING:
    from glviewer.core.analysis.explain.contrast import Contrast
    from glviewer.core.analysis.explain.explanation import Explanation
    from glviewer.core.analysis.explain.overview import Overview

_CAUSES_SHOWN = 5
_MOST_CAUSES = 100
_DIFFERENCES_SHOWN = 3
_NAMES_OFFERED = 12
_FIGURE_WIDTH = 56
_STRIP_STEP = 2  # pixels
_TREMOR = 3  # pixels


class ExplanationPanel(Panel):
    of_the_trace = ("_unfolded", "_drawn")
    name, title, side = PANEL, "Explanation", "right"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._unfolded: Explanation | None = None
        self._drawn: Explanation | None = None
        self._resting_at: tuple[float, float] | None = None  # the pointer, if it has not moved since `_drawn` appeared

    def saved_state(self) -> Any:
        explainer = self.context.extension(Explainer)
        return explainer.command and {"command": explainer.command, "rows": explainer.is_shown}

    def restore_state(self, state: Any) -> None:
        self.context.extension(Explainer).restore(str(state["command"]), bool(state["rows"]))

    def draw(self) -> None:
        context, explainer = self.context, self.context.extension(Explainer)
        if (explanation := explainer.explanation) is None:
            self._draw_invitation()
            return
        subject, style = explanation.subject, context.settings.numbers
        title = f"{subject.title} took {format_duration(subject.duration, style)}"
        if explainer.overview:
            self._draw_overview(explainer.overview)
            section(context.style, f"For example, {title}")
        else:
            wrapped_heading(context.style, title, FONT_SIZE + 3)
        actors = counted(len(explanation.rows), actor_noun(context.trace))
        small_print(context.style, f"From {format_time(subject.start, 1000)}. Its critical path runs through {actors}.")
        if explanation.damage:
            paragraph(explanation.damage, context.theme.warning)
        self._draw_strip(explainer, explanation)
        if not explainer.is_shown and imgui.button("Show the path again"):
            explainer.show_path()
        self._draw_causes(explainer, explanation)
        if self._pointer_rests(explanation):
            explainer.pointed_cause = None
        if explainer.contrast:
            self._draw_contrast(explainer.contrast)
        if caveats := [caveat for caveat in explanation.caveats if caveat != explanation.damage]:
            section(context.style, "What the trace cannot tell")
            for caveat in caveats:
                small_print(context.style, caveat)
        if explainer.contrast:
            self._draw_slowest(explainer, explainer.contrast)
        if explainer.overview:
            self._draw_offers("Explain the slowest of a name", context.trace.derived(_slowest_of_each_name))

    def _draw_overview(self, overview: "Overview") -> None:
        context = self.context
        wrapped_heading(context.style, overview.title, FONT_SIZE + 3)
        remarks = (
            [f"The typical ones took {format_duration(overview.typical)}."] if overview.typical is not None else []
        )
        if overview.unfinished:
            remarks.append(f"{overview.unfinished:,} had not finished, and count with their time so far.")
        if remarks:
            small_print(context.style, " ".join(remarks))
        for part in overview.lines:
            with card(context.style) as entry:
                places = [("at", part.site)] if part.site and part.site.line else []
                usual = (
                    ""
                    if part.typical is None
                    else f"{format_duration(part.typical) if part.typical else 'none'} in a typical one"
                )
                self._draw_share(part.time, part.share, part.text, part.category, places, usual)
            if entry.clicked and part.span is not None:
                context.chosen_frame = part.site
                context.timeline.rows.show_only(None)
                links.follow(context, Link(Subject.SPAN, part.span), zoom=True)
        if imgui.button("Flame graph"):
            context.attempt("profile critical", focus=overview.focus)
        tooltips.hint("These critical paths, with the stack of each waiter above the stack that it waited for")
        if overview.typical is None and not overview.diagnosis.workload.is_run:
            imgui.same_line()
            if imgui.button("The slowest 1%"):
                context.attempt("explain percentile 99")

    def _pointer_rests(self, explanation: "Explanation") -> bool:
        """What appears under a resting pointer has not been pointed at."""
        pointer = imgui.get_mouse_pos().x, imgui.get_mouse_pos().y
        if explanation is not self._drawn:
            self._drawn, self._resting_at = explanation, pointer
        elif self._resting_at and math.dist(pointer, self._resting_at) > _TREMOR * self.context.scale:
            self._resting_at = None
        return self._resting_at is not None

    def _draw_invitation(self) -> None:
        context, trace = self.context, self.context.trace
        wrapped_heading(context.style, "Why was it slow?", FONT_SIZE + 3)
        noun = actor_noun(trace)
        paragraph(
            f"Right-click a request, task, region, wait or {noun} and choose Explain, or point at it and press Y."
        )
        self._draw_offers("Or explain the slowest of a name", trace.derived(_slowest_of_each_name))
        if imgui.button("Explain the whole run"):
            context.attempt("explain run")

    def _draw_offers(self, title: str, offers: list[subjects.Subject]) -> None:
        context = self.context
        if offers:
            section(context.style, title)
        for subject in offers:
            with card(context.style, padding=2) as offer:
                figure(context.style, format_duration(subject.duration), _FIGURE_WIDTH, bold=True)
                paragraph(subject.title, context.theme.accent)
            if offer.clicked:
                context.extension(Explainer).explain(subject)

    def _draw_strip(self, explainer: Explainer, explanation: "Explanation") -> None:
        """The whole path in time order, on one line."""
        context, path, subject = self.context, explanation.path, explanation.subject
        (left, top), width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
        height, steps = round(16 * context.scale), int(width // _STRIP_STEP)
        if not len(path) or steps < 1:
            return
        times = subject.start + ((np.arange(steps) + 0.5) * (subject.duration / steps)).astype(np.int64)
        segments = np.minimum(np.searchsorted(path.end, times, "right"), len(path) - 1)
        categories, draw = path.category[segments], imgui.get_window_draw_list()
        changes = [0, *(np.flatnonzero(np.diff(categories)) + 1).tolist(), steps]
        for first, stop in pairwise(changes):
            corners = (left + first * _STRIP_STEP, top), (left + stop * _STRIP_STEP, top + height)
            draw.add_rect_filled(*corners, context.theme.as_cause(categories[first]))
        draw.add_rect((left, top), (left + steps * _STRIP_STEP, top + height), with_opacity(context.theme.muted, 0.5))
        clicked = imgui.invisible_button("strip", (width, height))
        segment = int(segments[min(max(int((imgui.get_mouse_pos().x - left) // _STRIP_STEP), 0), steps - 1)])
        if imgui.is_item_hovered():
            explainer.pointed_cause = int(explanation.cause_of_segment[segment])
            tooltips.show_text(explanation.causes[explainer.pointed_cause].text)
        if clicked:
            explainer.show_segment(segment)

    def _draw_causes(self, explainer: Explainer, explanation: "Explanation") -> None:
        context, whole = self.context, explanation.subject.duration
        count = _MOST_CAUSES if self._unfolded is explanation else _CAUSES_SHOWN
        for number, cause in enumerate(explanation.causes[:count]):
            with card(context.style) as entry:
                self._draw_share(cause.time, cause.time / whole, cause.text, cause.category, cause.places)
            if entry.hovered:
                explainer.pointed_cause = number
            if entry.clicked:
                explainer.show_segment(explanation.longest_segment(cause))
        if rest := explanation.causes[count:]:
            with card(context.style, padding=2) as more:
                figure(
                    context.style,
                    format_duration(sum(cause.time for cause in rest)),
                    _FIGURE_WIDTH,
                    context.theme.muted,
                )
                text(counted(len(rest), "smaller cause"), context.theme.accent)
            if more.clicked:
                self._unfolded = explanation

    def _draw_share(
        self,
        time: float,
        share: float,
        words: str,
        category: int,
        places: Sequence[tuple[str, Frame]],
        remark: str = "",
    ) -> None:
        context = self.context
        figure(context.style, format_duration(time), _FIGURE_WIDTH, bold=True)
        imgui.begin_group()
        paragraph(words)
        meter(context.style, share, context.theme.as_cause(category))
        imgui.push_font(None, SMALL_FONT_SIZE)
        text(percent(share) + f", against {remark}" * bool(remark), context.theme.muted)
        for preposition, site in places:
            flow(text_width(f"{preposition} ") + source_link_width(site), 8 * context.scale)
            text(f"{preposition} ", context.theme.muted)
            imgui.same_line(0, 0)
            source_link(context, site)
        imgui.pop_font()
        imgui.end_group()

    def _draw_contrast(self, compared: "Contrast") -> None:
        context, muted, instances = self.context, self.context.theme.muted, compared.instances
        everything = counted(len(instances.indices), f"“{instances.title}” {instances.noun}")
        section(context.style, f"The slowest {len(compared.slowest)} of {everything} against the median")
        figure(context.style, "slowest", _FIGURE_WIDTH, muted)
        figure(context.style, "median", _FIGURE_WIDTH, muted)
        text("on average", muted)
        figure(context.style, format_duration(compared.slow_mean), _FIGURE_WIDTH, bold=True)
        figure(context.style, format_duration(compared.typical_mean), _FIGURE_WIDTH, bold=True)
        text("in all")
        for each in compared.differences[:_DIFFERENCES_SHOWN]:
            for time in (each.slow, each.typical):
                figure(context.style, format_duration(time) if time else "–", _FIGURE_WIDTH, None if time else muted)
            swatch(context.theme.as_cause(each.category))
            paragraph(each.text)

    def _draw_slowest(self, explainer: Explainer, compared: "Contrast") -> None:
        context, instances = self.context, compared.instances
        section(context.style, "Explain another")
        median = instances.subject(context.trace, len(instances.indices) // 2)
        entries = [(each.subject, each.causes[0].brief if each.causes else "") for each in compared.slowest]
        for subject, about in (*entries, (median, "the median")):
            row = subject.task_row if subject.task_row >= 0 else subject.row
            current = explainer.explanation is not None and subject == explainer.explanation.subject
            with card(context.style, chosen=current, padding=1) as entry:
                figure(context.style, format_duration(subject.duration), _FIGURE_WIDTH)
                text(context.trace.row_name(row), context.theme.accent)
                imgui.same_line()
                fitted_text(about, context.theme.muted)
            if entry.clicked:
                explainer.explain(subject)


def _slowest_of_each_name(trace: Trace) -> list[subjects.Subject]:
    found = []
    for table in (trace.tasks, trace.regions, requests_of(trace)):
        is_endless = (
            table.is_stream if isinstance(table, Requests) else table is trace.tasks and stand_for_the_run(trace)
        )
        durations = latencies_of(table) * ~(is_endless | (ending_rows(trace, table) == NO_ROW))
        longest = np.zeros(len(trace.strings), np.int64)
        np.maximum.at(longest, table.name, durations)
        peaks = np.flatnonzero((durations == longest[table.name]) & (durations > 0))
        peaks = peaks[np.unique(table.name[peaks], return_index=True)[1]]
        slowest = peaks[np.argsort(-durations[peaks])][:_NAMES_OFFERED].tolist()
        found += [subjects.of_instance(trace, table, index) for index in slowest]
    return sorted(found, key=lambda subject: -subject.duration)[:_NAMES_OFFERED]
