"""The panel: the changes that are supposed, a slider for the last, and what the replay predicts."""

import contextlib
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from glviewer.core.analysis.replay.changes import Change, changes_in
from glviewer.core.analysis.replay.words import METRICS, changes_words, figure_words
from glviewer.core.analysis.wording import percent
from glviewer.core.base.units import plural
from glviewer.viewer.features.whatif.plots import draw_curve, draw_histograms
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.toolkit.captions import pending
from glviewer.viewer.toolkit.context import Context, Panel
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.cards import figure, paragraph, section, small_print, wrapped_heading
from glviewer.viewer.widgets.controls import segments
from glviewer.viewer.widgets.layout import button_width, flow, item_box
from glviewer.viewer.widgets.style import FONT_SIZE
from glviewer.viewer.widgets.text import label, swatch, text, text_width
from glviewer.viewer.widgets.tooltips import hint

if TYPE_CHECKING:
    from glviewer.viewer.features.whatif.working import Curve, Point

_PLOT_HEIGHT = 130
_FIGURE_WIDTH = 66
_NAME_WIDTH = 78


class WhatIfPanel(Panel):
    name, title, side = "whatif", "What if", "right"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.kept: tuple[Change, ...] = ()
        self.change: Change | None = None  # the one that the slider sets
        self.metric = ""
        self.point: Background[Point] = context.background()
        self.curve: Background[Curve] = context.background()
        self.slider: Box | None = None  # in the latest frame
        self._offers: Background[list[Change]] = context.background()
        self._first: Change | None = None  # as `change` was before the slider moved

    def suppose(self, changes: list[Change]) -> None:
        *kept, self.change = changes
        self.kept, self._first, self.curve.latest, self.point.latest = tuple(kept), self.change, None, None

    def saved_state(self) -> str:
        return " ".join(each.text for each in (*self.kept, self.change) if each)

    def restore_state(self, state: Any) -> None:
        if changes := changes_in(str(state or "")):
            self.suppose(changes)

    def draw(self) -> None:
        context, trace = self.context, self.context.trace
        offers = self._offers.get(None, lambda _: _working().offers_of(trace))
        if self.change is None and offers:
            self.suppose(offers[:1])
        if self.change is None or self._first is None:
            pending(context, self._offers)
            return
        kept, first, changes = self.kept, self._first, (*self.kept, self.change)
        point = self.point.get(changes, lambda _: _working().point_of(trace, changes)) or self.point.latest
        curve = (
            self.curve.get((kept, first), lambda job: _working().curve_of(trace, kept, first, job)) if point else None
        )

        wrapped_heading(context.style, changes_words(trace, changes), FONT_SIZE + 3)
        self._draw_choices(self.change, offers or [])
        if self.change.amount:
            self._draw_slider(self.change, first, curve)
        if point is None:
            pending(context, self.point)
        elif point.prediction.reason:
            paragraph(f"The trace cannot tell. {point.prediction.reason}", context.theme.warning)
        else:
            self._draw_prediction(point, curve)

    def _draw_choices(self, change: Change, offers: list[Change]) -> None:
        others = [each for each in offers if each[:2] not in [kept[:2] for kept in (*self.kept, change)]]
        for number, (title, kept) in enumerate((("Try another", self.kept), ("Add another", (*self.kept, change)))):
            if number:
                flow(button_width(f"{title}  {icons.OPEN}"))
            if imgui.button(f"{title}  {icons.OPEN}"):
                self.context.popups.open_menu(partial(self._draw_offers, kept, others))
        if self.kept:
            flow(text_width("Only the last"))
            if imgui.text_link("Only the last"):
                self.suppose([change])

    def _draw_offers(self, kept: tuple[Change, ...], offers: list[Change]) -> None:
        for offer in offers:
            if imgui.menu_item_simple(label(changes_words(self.context.trace, [offer]))):
                self.suppose([*kept, offer])
        text("Or right-click a flame frame or a group.", self.context.theme.muted)

    def _draw_slider(self, change: Change, first: Change, curve: "Curve | None") -> None:
        amounts = curve.amounts if curve and len(curve.amounts) > 1 else [1, 4 * first.amount]
        is_factor, flags = change.kind == "faster", imgui.SliderFlags_.logarithmic | imgui.SliderFlags_.always_clamp
        imgui.set_next_item_width(-1)
        moved, amount = imgui.slider_float(
            "##amount", change.amount, amounts[0], amounts[-1], "%.1f×" if is_factor else "%.0f", flags
        )
        hint("Drag it, or Ctrl + click to type")
        self.slider = item_box()
        if moved:
            self.change = change._replace(amount=max(round(amount, int(is_factor)), amounts[0]))

    def _draw_prediction(self, point: "Point", curve: "Curve | None") -> None:
        context, style, prediction = self.context, self.context.style, point.prediction
        metrics = {
            key: words if key == "p99_ns" else words.capitalize()
            for key, words in METRICS.items()
            if getattr(prediction.before, key) is not None
        }
        for key, words in metrics.items():
            self._draw_figures(point, key, words)
        if leading := point.leading:
            paragraph(f"Then {percent(leading.share)} of the time would be spent {leading.text}.")
        if curve and len(curve.amounts) > 1 and self.change:
            if self.metric not in metrics:
                self.metric = min(
                    metrics.keys() - {"per_second"}, key=lambda key: (round(prediction.ratio(key), 1), key)
                )
            imgui.spacing()
            self.metric = segments(style, metrics, self.metric) or self.metric
            chosen = prediction.changes[-1].amount, getattr(prediction.after, self.metric)
            with self._plot_room("curve"):
                if amount := draw_curve(style, curve, self.metric, chosen, "×" * (self.change.kind == "faster")):
                    self.change = self.change._replace(amount=amount)
        if len(point.recorded):
            section(style, f"Latency of the {plural(prediction.noun)}")
            for colour, words in (context.theme.muted, "recorded"), (context.theme.accent, "predicted"):
                swatch(colour)
                text(words, context.theme.muted)
                imgui.same_line(0, 14 * context.scale)
            imgui.new_line()
            with self._plot_room("latencies"):
                draw_histograms(style, point)
        section(style, "This assumes")
        for assumption in prediction.assumptions:
            small_print(style, assumption)

    def _draw_figures(self, point: "Point", key: str, words: str) -> None:
        context, found = self.context, point.prediction
        before, after, low, high = (
            figure_words(key, getattr(each, key)) for each in (found.before, found.after, found.low, found.high)
        )
        left = imgui.get_cursor_pos_x()
        text(words, context.theme.muted)
        imgui.same_line(left + _NAME_WIDTH * context.scale)
        figure(context.style, before, _FIGURE_WIDTH)
        text(icons.ARROW_RIGHT, context.theme.muted)
        imgui.same_line()
        figure(context.style, after, _FIGURE_WIDTH, bold=True)
        hint(f"From {low} to {high}")
        with_range = f"{found.ratio(key) - 1:+z.0%}   {low} to {high}"
        fits = text_width(with_range) < imgui.get_content_region_avail().x
        text(with_range if fits else f"{found.ratio(key) - 1:+z.0%}", context.theme.muted)

    @contextlib.contextmanager
    def _plot_room(self, name: str) -> Iterator[None]:
        imgui.begin_child(name, (0, _PLOT_HEIGHT * self.context.scale))
        try:
            yield
        finally:
            imgui.end_child()


def _working() -> ModuleType:
    """Imported by the job that first needs it."""
    return import_module("glviewer.viewer.features.whatif.working")
