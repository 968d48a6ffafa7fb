"""The largest bands of a heap profile, stacked on the timeline's axis."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from glviewer.core.analysis.availability import has_heap_profile
from glviewer.core.base.arrays import Array
from glviewer.core.base.progress import Progress
from glviewer.core.base.text import printable
from glviewer.core.base.units import format_bytes, format_time
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.render.layers import Layer
from glviewer.viewer.session.document import Document
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.paint.tracks import Track, column_edges, gutter_line, stacked_areas
from glviewer.viewer.timeline.state.tips import Tip
from glviewer.viewer.toolkit.context import Context, Extension
from glviewer.viewer.widgets.theme import blend

if TYPE_CHECKING:
    from glviewer.core.analysis.rts.census import Band, HeapProfile

_HEADROOM = 6
_VISIBLE_SHARE = 0.01  # of the largest band


class Stack(NamedTuple):
    profile: "HeapProfile"
    bands: list[int]  # from the bottom up; all the others lie under them as one
    sizes: Array  # bytes as [1 + place in `bands`, census]
    by_peak: list[int]  # the same bands, the largest first: the order of their colours

    @property
    def peak(self) -> int:
        return max(int(self.sizes.sum(axis=0).max(initial=0)), 1)

    def at(self, time: Array) -> Array:
        """Straight lines join the censuses."""
        return np.array([np.interp(time, self.profile.time, size, 0, 0) for size in self.sizes])


class HeapBands(Extension, Track):
    height = 132

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.is_shown, self._exists = True, has_heap_profile(context.trace)
        self.chosen: Band | None = None
        self.stacks: Background[Stack] = context.background("Reading the heap profile", lingers=True)

    def trace_changed(self, earlier: Document) -> None:
        self._exists = has_heap_profile(self.context.trace)

    def tracks(self) -> Sequence[Track]:
        return [self] if self._exists and self.is_shown else []

    def choose(self, band: "Band | None") -> None:
        self.chosen = band
        self.context.chosen_frame = band.site if band else None

    def stack(self) -> Stack | None:
        trace, chosen, most = self.context.trace, self.chosen, len(self.context.theme.bands)

        def work(_: Progress) -> Stack:
            from glviewer.core.analysis.rts.census import heap_profile

            profile = heap_profile(trace)
            trends = profile.trends(range(len(profile.time)))
            largest = np.argsort(-trends.peak, kind="stable")[:most]
            largest = largest[trends.peak[largest] >= _VISIBLE_SHARE * trends.peak.max(initial=0)].tolist()
            if chosen in profile.bands and profile.bands.index(chosen) not in largest:
                largest[most - 1 :] = [profile.bands.index(chosen)]
            bands = sorted(largest, key=lambda band: abs(trends.growth[band]))  # What is steady stays level.
            return Stack(profile, bands, np.roll(profile.stacked(np.array(bands, np.int64)), 1, axis=0), largest)

        return self.stacks.get(chosen, work) or self.stacks.latest

    def colour_of(self, stack: Stack, band: int | None) -> int:
        theme = self.context.theme
        return theme.bands[stack.by_peak.index(band)] if band in stack.by_peak else blend(theme.line, theme.muted, 0.3)

    def draw(self, painter: Painter, box: Box) -> Sequence[Layer]:
        if not (stack := self.stack()) or not stack.bands:
            return []
        title = f"Heap by {stack.profile.breakdown or 'band'}"
        gutter_line(painter, box, box.top + 5 * painter.scale, title, format_bytes(stack.peak), is_title=True)
        for band, y in self._legend(painter, box, stack):
            left, side = painter.areas.whole.left + 10 * painter.scale, round(9 * painter.scale)
            top, named = round(y + (imgui.get_text_line_height() - side) / 2), stack.profile.bands[band]
            painter.draw.add_rect_filled((left, top), (left + side, top + side), self.colour_of(stack, band), 2)
            peak = format_bytes(stack.sizes[1 + stack.bands.index(band)].max())
            gutter_line(
                painter, box, y, printable(named.short_label[:200]), peak, is_title=named == self.chosen, indent=15
            )
        key = "heap bands", id(stack), self.chosen, box, painter.timeline.camera.view
        return [painter.reuse.get(key, lambda: self._areas(painter, self._plot(painter, box), stack))]

    def _plot(self, painter: Painter, box: Box) -> Box:
        return box._replace(top=box.top + round(_HEADROOM * painter.scale))

    def _legend(self, painter: Painter, box: Box, stack: Stack) -> Iterator[tuple[int, float]]:
        """The largest bands that there is room for, in the order in which they lie."""
        pitch, top = round(imgui.get_text_line_height() + 2 * painter.scale), box.top + 7 * painter.scale
        listed = stack.by_peak[: max(int((box.bottom - top) // pitch) - 1, 0)]
        for line, band in enumerate(each for each in reversed(stack.bands) if each in listed):
            yield band, top + (line + 1) * pitch

    def _areas(self, painter: Painter, box: Box, stack: Stack) -> Layer:
        colours = [self.colour_of(stack, band) for band in (None, *stack.bands)]
        if self.chosen:
            is_chosen = [False, *(stack.profile.bands[band] == self.chosen for band in stack.bands)]
            fades = zip(colours, is_chosen, strict=True)
            colours = [colour if kept else blend(colour, painter.theme.background, 0.6) for colour, kept in fades]
        edges = column_edges(painter, box)
        sizes, times = stack.at(edges[:-1]), stack.profile.time
        # A column that holds a census shows it as it is, so that neither a peak nor a lone census is missed.
        column = np.searchsorted(edges, times, "right") - 1
        seen = np.flatnonzero((column >= 0) & (column < len(edges) - 1))
        seen = seen[np.argsort(stack.sizes[:, seen].sum(axis=0))]
        sizes[:, column[seen]] = stack.sizes[:, seen]
        return stacked_areas(painter, box, sizes / stack.peak, colours)

    def _band_at(self, painter: Painter, box: Box, stack: Stack, x: float, y: float) -> int | None:
        if x < box.left:
            lines = self._legend(painter, box, stack)
            return next((band for band, top in lines if top <= y < top + imgui.get_text_line_height() + 2), None)
        levels = np.cumsum(stack.at(np.array([_time_at(painter, box, x)])))
        place = int(np.searchsorted(levels, (box.bottom - y) / self._plot(painter, box).height * stack.peak))
        return stack.bands[place - 1] if 0 < place < len(levels) else None

    def tip(self, painter: Painter, box: Box, x: float, y: float) -> Tip | None:
        if not (stack := self.stacks.latest) or not stack.bands:
            return None
        times, band = stack.profile.time, self._band_at(painter, box, stack, x, y)
        census = int(abs(times - _time_at(painter, box, x)).argmin())
        lines = [("Live heap", format_bytes(stack.sizes[:, census].sum()))]
        lines.append(("Census at", format_time(int(times[census]), max(painter.trace.duration // 1000, 1))))
        if band is None:
            return Tip(f"Heap by {stack.profile.breakdown or 'band'}", lines)
        named, size = stack.profile.bands[band], stack.sizes[1 + stack.bands.index(band), census]
        about = [("Size", format_bytes(size)), ("Is", named.details), ("Source", named.source)]
        return Tip(named.label, [*(line for line in about if line[1]), *lines, ("", "Click to list the bands")])

    def click(self, painter: Painter, box: Box, x: float, y: float) -> None:
        if (stack := self.stacks.latest) and stack.bands:
            band = self._band_at(painter, box, stack, x, y)
            self.choose(None if band is None else stack.profile.bands[band])
            if self.chosen:
                self.context.attempt("heap")


def _time_at(painter: Painter, box: Box, x: float) -> int:
    return painter.timeline.camera.view.time_at((x - box.left) / box.width)
