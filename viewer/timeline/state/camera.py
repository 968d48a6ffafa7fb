"""Which stretch of time is shown, and how it moves to another."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from glviewer.core.draw.detail import Columns

SHORTEST_VIEW = 10.0  # nanoseconds
_WIDEST_VIEW = 1.5  # times the trace


@dataclass(frozen=True)
class View:
    """Starts at `origin + offset`. The whole part is an integer, so a deep zoom late in a trace loses no precision."""

    origin: int
    offset: float
    span: float

    @staticmethod
    def of(start: int, end: int, margin: float = 0.0) -> "View":
        span = max((end - start) * (1 + 2 * margin), SHORTEST_VIEW)
        return View(start, 0.0, span).shifted((end - start - span) / 2)

    @property
    def start(self) -> int:
        return self.time_at(0)

    @property
    def end(self) -> int:
        return self.origin + round(self.offset + self.span)

    def time_at(self, fraction: float) -> int:
        return self.origin + math.floor(self.offset + fraction * self.span)

    def fraction_of(self, time: int) -> float:
        return (time - self.origin - self.offset) / self.span

    def lead_over(self, other: "View") -> float:
        """How much later it starts."""
        return self.origin - other.origin + self.offset - other.offset

    def shifted(self, nanoseconds: float, span: float | None = None) -> "View":
        whole = math.floor(self.offset + nanoseconds)
        return View(self.origin + whole, self.offset + nanoseconds - whole, span or self.span)

    def panned(self, fraction: float) -> "View":
        return self.shifted(fraction * self.span)

    def resized(self, span: float, pivot: float) -> "View":
        """What is at the fraction `pivot` stays there."""
        return self.shifted(pivot * (self.span - span), span)

    def holding(self, time: int, fraction: float, span: float | None = None) -> "View":
        return View(time, 0.0, span or self.span).panned(-fraction)

    def columns(self, count: int) -> Columns:
        return Columns(self.origin, self.offset, self.span / count, count)


class Animation:
    """Runs from 0 to 1, easing out."""

    def __init__(self, clock: Callable[[], float], seconds: Callable[[], float]) -> None:
        self._clock, self._seconds = clock, seconds
        self._began = -math.inf

    def start(self, animate: bool = True) -> None:
        self._began = self._clock() if animate else -math.inf

    @property
    def progress(self) -> float:
        elapsed, seconds = self._clock() - self._began, self._seconds()
        return 1.0 if elapsed >= seconds else 1 - (1 - elapsed / seconds) ** 3


class Camera:
    """`view` is what is drawn; it travels to `target`."""

    def __init__(self, start: int, end: int, animation: Animation) -> None:
        self.whole = self.view = self.target = self._source = View.of(start, end)
        self.on_move: Callable[[float, float, bool], None] = lambda shift, scale, animate: None
        self._animation = animation

    def limited_span(self, span: float) -> float:
        return min(max(span, SHORTEST_VIEW), self.whole.span * _WIDEST_VIEW)

    def go(self, view: View, animate: bool = True, announce: bool = True) -> None:
        """Some of the trace always stays in view."""
        view = view.resized(self.limited_span(view.span), 0.5)
        lead, reach = view.lead_over(self.whole), view.span * 0.9
        if not -reach <= lead <= self.whole.span - view.span + reach:
            view = self.whole.shifted(-reach if lead < 0 else self.whole.span - view.span + reach, view.span)
        before = self.target
        self.travel(view, animate)
        if announce:
            self.on_move(view.lead_over(before) / before.span, view.span / before.span, animate)

    def travel(self, view: View, animate: bool) -> None:
        """To anywhere, unannounced."""
        self._source, self.target = self.view, view
        self._animation.start(animate)
        self.advance()

    def reframe(self, lead: float, share: float) -> None:
        """The canvas now starts `lead` of its old width later, and has a `share` of that width. No time moves."""
        self.view, self.target, self._source = (
            each.shifted(lead * each.span, share * each.span) for each in (self.view, self.target, self._source)
        )

    def zoom(self, factor: float, pivot: float) -> None:
        """Adds to a zoom that is under way, and keeps what is now drawn at `pivot` there."""
        self.go(self.view.resized(self.limited_span(self.target.span / factor), pivot))

    def advance(self) -> bool:
        """Returns whether it is still moving."""
        progress, source, target = self._animation.progress, self._source, self.target
        if progress >= 1:
            self.view = target
            return False
        # The span changes geometrically and the start in step with it, so that a zoom's pivot does not drift.
        span = source.span ** (1 - progress) * target.span**progress
        zooms = abs(source.span - target.span) > 1e-6 * target.span
        remaining = (span - target.span) / (source.span - target.span) if zooms else 1 - progress
        self.view = target.shifted(source.lead_over(target) * remaining, span)
        return True
