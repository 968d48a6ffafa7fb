"""The field for the rule, the job that watches it, and the way to the moment at which it broke."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import Progress
from glviewer.core.base.units import format_duration
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.session.document import Document
from glviewer.viewer.session.jobs import Job
from glviewer.viewer.toolkit.context import Extension
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.layout import button_width, fitted_text, item_box
from glviewer.viewer.widgets.text import heading, text
from glviewer.viewer.widgets.tooltips import hint

if TYPE_CHECKING:
    from glviewer.core.analysis.check.watching import Reading
    from glviewer.core.capture.trigger import Look

_FIELD_WIDTH = 230
_HELP = "Pauses when a rule breaks. Write one such as p99(checkout) < 50ms, max(checkout) < 1s or no findings."


@dataclass(eq=False)
class _Watch:
    """It outlives each picture."""

    rule: str
    job: Job | None = None
    look: "Look | None" = None  # the latest
    is_wanted: bool = False  # The window is on its way to where the rule broke.
    paused_at: int | None = None  # the end of the picture that it was seen in

    @property
    def broken(self) -> "Reading | None":
        return self.look.reading if self.look and self.look.reading.is_broken else None


class Watcher(Extension):
    typed = ""
    box = Box(0, 0, 0, 0)  # of the field
    _watch: _Watch | None = None

    def trace_changed(self, earlier: Document) -> None:
        watch = self._watch
        if watch and watch.paused_at is not None and self.context.trace.end > watch.paused_at:  # The user has resumed.
            self.watch_for(watch.rule, since=watch.paused_at)

    def closed(self) -> None:
        if self._watch and self._watch.job:
            self._watch.job.cancel()

    def watch_for(self, source: str, since: int = 0) -> None:
        from glviewer.core.analysis.check.watching import parse_trigger, window_for
        from glviewer.core.capture.trigger import DEFAULT_WINDOW, Trigger

        if not (live := self.context.document.live):
            raise TraceError("This trace is not live. Follow one with `glviewer live`, or judge a file with `check`.")
        follower, jobs = live.follower, self.context.jobs
        rule = parse_trigger(source) if source.strip() else None
        if rule and (needed := window_for(rule, 0)) > follower.keep:
            raise TraceError(f"To see that rule break, --keep must be at least {format_duration(needed)}.")
        self.closed()
        self.typed, self._watch = source.strip(), None
        if not rule:
            return
        watch = self._watch = _Watch(rule.text)
        window = window_for(rule, min(DEFAULT_WINDOW, follower.keep))
        trigger = Trigger(follower, rule, window, self.context.trace.request_functions, since)

        def tick() -> bool:
            if trigger.last is not watch.look and trigger.last and not trigger.last.reading.is_broken:
                watch.look = trigger.last  # Only the tooltip reads it.
            return False

        def work(progress: Progress) -> "Look | None":
            return trigger.watch(progress, tick)

        def done(look: "Look | None") -> None:
            watch.look, watch.job = look, None

        watch.job = jobs.start("", work, done, self.context.report_error, awaited=False)

    def frame(self) -> None:
        """Once a picture has the moment, pause and show the worst case."""
        watch, context = self._watch, self.context
        if not (watch and watch.look and (reading := watch.broken) and context.document.live):
            return
        if watch.paused_at is None and context.trace.end >= watch.look.arrival.held.extent[1]:
            watch.paused_at, watch.is_wanted = context.trace.end, True
            context.attempt("live off")
        if watch.is_wanted:
            watch.is_wanted = False
            if context.trace.start <= reading.moment:
                context.attempt(reading.command)
            else:
                context.refuse("The moment at which the rule broke is no longer held. A longer --keep would have it.")

    def status_bar(self) -> None:
        if not self.context.document.live:
            return
        context, theme, watch = self.context, self.context.theme, self._watch
        imgui.push_style_var(imgui.StyleVar_.frame_padding, (imgui.get_style().frame_padding.x, 0))
        imgui.set_next_item_width(min(_FIELD_WIDTH * context.scale, imgui.get_window_width() / 4))
        flags = imgui.InputTextFlags_.enter_returns_true
        entered, content = imgui.input_text_with_hint("##until", "Pause unless p99(checkout) < 50ms", self.typed, flags)
        imgui.pop_style_var()
        self.box = item_box()
        hint("" if self.typed or imgui.is_item_active() else _HELP)
        if entered:
            self.typed = content
            context.attempt("until", rule=content)
        if watch:
            imgui.same_line()
            verdict = watch.look.reading.verdict if watch.look else None
            signs = {
                "held": (f"{icons.CHECK} holds", theme.muted),
                "broken": (f"{icons.WARNING} broke", theme.error),
                "error": (f"{icons.INFO} cannot tell", theme.warning),
            }
            text(*(signs[verdict.status] if verdict else ("…", theme.muted)))
            hint(f"{watch.rule}: {verdict.text}" if verdict else "")
        imgui.same_line(0, 16 * context.scale)

    def has_banner(self) -> bool:
        return bool(self._watch and self._watch.broken)

    def banner(self) -> None:
        context, watch = self.context, self._watch
        assert watch and watch.broken
        verdict, is_shown = watch.broken.verdict, watch.paused_at is not None
        title = "Watch again" if is_shown else "Show"
        text(icons.PAUSE, context.theme.error)
        imgui.same_line()
        heading(context.style, f"{watch.rule[:80]} broke.")
        imgui.same_line()
        why = ". ".join([verdict.text, *verdict.reasons[:1]])
        fitted_text(why, reserve=button_width(title) + 16 * context.scale)
        imgui.same_line()
        if imgui.small_button(title):
            context.attempt("explain off")
            context.attempt("live on")

    def report(self) -> dict[str, Any]:
        if not (watch := self._watch):
            return {"until": None}
        verdict = watch.look.reading.verdict if watch.look else None
        status, words = (verdict.status, verdict.text) if verdict else (None, None)
        return {"until": {"rule": watch.rule, "status": status, "text": words}}
