"""The similar spans, as a histogram of their durations beside a list."""

from typing import Any

from glviewer.core.base.text import without_receiver
from glviewer.core.base.units import counted
from glviewer.core.index.span_kinds import name_of
from glviewer.core.model.stack_labels import user_frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import WOKEN, Category
from glviewer.viewer.features.similar.listing import PANEL, Found, Similar
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.toolkit import values
from glviewer.viewer.toolkit.captions import pending
from glviewer.viewer.toolkit.context import Context, Panel
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.controls import segments, segments_width
from glviewer.viewer.widgets.histogram import HistogramView
from glviewer.viewer.widgets.layout import align_right, fitted_text, flow, item_box, two_panes
from glviewer.viewer.widgets.text import text, text_width
from glviewer.viewer.widgets.tooltips import hint

_MEASURES = {"count": "Count", "time": "Time"}
_HINTS = {"count": "How many spans last so long.", "time": "How much time they take together."}


def _title(trace: Trace, span: int) -> str:
    state = trace.state_of(span)
    if state.category == Category.REGION:
        return f"{state.name} {trace.strings[name_of(trace, span)]}"
    if not (frame := user_frame(trace, int(trace.spans.stack[span]))):
        return state.name
    where = "woken from" if trace.spans.flags[span] & WOKEN else "in"
    return f"{state.name} {where} {without_receiver(frame.function)}:{frame.line}"


class SimilarPanel(Panel):
    name, title = PANEL, "Similar spans"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.measure = "count"
        self.histogram = HistogramView(context.style)
        self.buttons: dict[str, Box] = {}  # By command, as last drawn.
        self._similar = context.extension(Similar)

    def saved_state(self) -> Any:
        return {"measure": self.measure}

    def restore_state(self, state: Any) -> None:
        self.measure = state["measure"] if state["measure"] in _MEASURES else self.measure
        if (hit := self.context.timeline.selection) and hit.span is not None:
            self._similar.list_like(hit.span)

    def draw(self) -> None:
        context, similar = self.context, self._similar
        span, found = similar.span, similar.found.latest
        if span is None:
            text("Select a span and press = to list all that have its state and stack.", context.theme.muted, wrap=True)
        elif found is None:
            pending(context, similar.found)
        else:
            two_panes(0.5, lambda: self._draw_histogram(span, found), lambda: self._draw_list(found))

    def _draw_histogram(self, span: int, found: Found) -> None:
        context, trace, similar = self.context, self.context.trace, self._similar
        width = segments_width(context.style, _MEASURES)
        imgui.align_text_to_frame_padding()
        text(icons.SQUARE, context.theme.on_panel(trace.state_of(span).category))
        imgui.same_line()
        imgui.push_font(context.style.fonts.bold, 0.0)
        values.copyable(context, _title(trace, span), reserve=width + 8 * context.scale)
        imgui.pop_font()
        align_right(width)
        self.measure = segments(context.style, _MEASURES, self.measure, _HINTS) or self.measure
        self.buttons["time"] = item_box()
        hit, selected = context.timeline.selection, None
        if hit and hit.span is not None and similar.is_listed(hit.span):
            start, end = hit.extent(trace)
            selected = end - start
        times = found.times if self.measure == "time" else None
        durations = self.histogram.draw(
            found.histogram, similar.durations, found.percentiles, "span", times=times, selected=selected
        )
        if durations != similar.durations:
            similar.durations, similar.view.first = durations, 0
            context.redraw()

    def _draw_list(self, found: Found) -> None:
        context, similar = self.context, self._similar
        if (table := similar.listed.latest) is None:
            pending(context, similar.listed)
            return
        for icon, line in ((icons.ARROW_LEFT, "similar previous"), (icons.ARROW_RIGHT, "similar next")):
            if imgui.button(icon):
                context.attempt(line)
            self.buttons[line] = item_box()
            hint(context.keys_for(line))
            imgui.same_line(0, 4 * context.scale)
        place = "" if similar.place is None else f"{similar.place + 1:,} of "
        total = f", {context.style.duration(int(found.times.sum()))} in all"
        lasting = (
            " lasting " + " to ".join(map(context.style.duration, similar.durations)) if similar.durations else total
        )
        fitted_text(f" {place}{counted(len(table), 'span')}{lasting}")
        if similar.durations:
            flow(text_width("Show all"))
            if imgui.text_link("Show all"):
                similar.durations = None
        similar.view.hidden = found.dull_columns
        similar.view.draw(table, similar.show, is_sorted=True)
