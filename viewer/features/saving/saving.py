"""A window's part in saving: it notices changes, asks before closing, and offers what a crash left."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import archive_around
from glviewer.core.base.units import counted
from glviewer.viewer.features.saving.saver import Arrangement, Saver
from glviewer.viewer.platform.failures import describe_failure
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.document import Document, demo_path
from glviewer.viewer.session.recovery import is_copy
from glviewer.viewer.toolkit.context import Context, Extension
from glviewer.viewer.widgets.popups import Popup
from glviewer.viewer.widgets.text import heading, text

_CARD_WIDTH = 340  # about


class Saving(Extension):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.saver = context.document.shared(Saver)
        self._seen: Arrangement | None = None
        self._closes_once_saved = False

    def opened(self) -> None:
        self.context.jobs.post(self._begin)  # After every other feature has opened, and before the first frame.

    def trace_changing(self) -> None:
        self._notice_changes()

    def trace_changed(self, earlier: Document) -> None:
        before, self.saver = self.saver, self.context.document.shared(Saver)
        self.saver.go_on_from(before, self.context)
        self._seen = Arrangement.of(self.context)
        before.close()

    def _begin(self) -> None:
        try:
            self.saver.begin_in(self.context)
            self._seen = Arrangement.of(self.context)
        except Exception as error:
            self.context.report_error(describe_failure(error))

    def _notice_changes(self) -> None:
        if self._seen:
            before, self._seen = self._seen, Arrangement.of(self.context)
            self.saver.update(self.context, None if self._seen.equals(before) else self._seen)

    def frame(self) -> None:
        self._notice_changes()
        if self._closes_once_saved and not self.saver.is_saving:
            self._closes_once_saved = False
            self.context.run("window close")
        if self.saver.leftovers:
            self._offer_recovery()

    def has_unsaved_work(self) -> bool:
        return self.saver.is_unsaved

    def _require_whole(self) -> None:
        if self.context.document.is_growing:
            raise TraceError(
                "The trace is still loading. Save when it is done, or press Escape to keep this part only."
            )

    def save(self, path: Path | None = None, then: Callable[[], object] = lambda: None, replaces: bool = False) -> None:
        self._notice_changes()
        self._require_whole()
        if path or self.saver.target:
            self.saver.save(self.context, path, then, replaces)
        else:
            self.save_as(then)

    def save_as(self, then: Callable[[], object] = lambda: None) -> None:
        self._require_whole()
        if not self.context.may_ask:
            raise TraceError("Name the file to write: save PATH")

        def chosen(path: Path) -> None:
            live = self.context.document.live
            if path.suffix.lower() not in (".catz", *((live.arrival.held.suffix, ".out") if live else ())):
                path = path.with_name(f"{path.name}.catz")
                if path.exists():
                    raise TraceError(f"{path} exists. To replace it, give its full name.")
            self.save(path, then, replaces=True)

        source = self.context.document.path
        is_stored = source.is_file() or archive_around(source)
        is_usable = is_stored and source != demo_path() and not is_copy(source)
        name = source.name.removesuffix(".gz").removesuffix(".zst") if is_stored else "trace"
        suggestion = ((source.parent if is_usable else Path.cwd()) / (name or "trace")).with_suffix(".catz")
        self.context.ask_path("Save the trace and your work", chosen, self.saver.target or suggestion)

    def may_close(self) -> bool:
        self._notice_changes()
        if self.saver.is_saving:
            self._closes_once_saved = True
            return False
        if self.saver.is_lost_with(self.context) and self.context.may_ask:
            UnsavedPopup(self.context).open()
            return False
        return True

    def closed(self) -> None:
        self._notice_changes()
        # A window that is not `closing` goes because the whole program is ending, on a signal.
        if not (self.context.is_closing and self.saver.windows_beside(self.context)):
            self.saver.close()

    def _offer_recovery(self) -> None:
        """A card, not a dialog: the trace can be looked at, and scripts run, without an answer."""
        context, leftover, flags = self.context, self.saver.leftovers[0], imgui.WindowFlags_
        area, margin = context.timeline.areas.rows, 14 * context.scale
        right = max(area.right - margin, min(_CARD_WIDTH * context.scale, imgui.get_main_viewport().size.x))
        imgui.set_next_window_pos((right, area.bottom - margin), imgui.Cond_.always, (1, 1))
        imgui.push_style_var(imgui.StyleVar_.window_padding, (margin, 12 * context.scale))
        imgui.push_style_color(imgui.Col_.window_bg, context.theme.surface)
        imgui.push_style_color(imgui.Col_.border, context.theme.warning)
        look = flags.no_decoration | flags.always_auto_resize | flags.no_move | flags.no_docking
        imgui.begin("recovery", None, look | flags.no_focus_on_appearing | flags.no_nav)
        imgui.pop_style_color(2)
        imgui.pop_style_var()
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(leftover.written))
        notes = counted(leftover.note_count, "note")
        if context.document.live:
            heading(context.style, "Unsaved notes from an earlier run were found")
            text(f"{notes} and the trace as of {when}.", context.theme.muted)
        else:
            heading(context.style, "Unsaved work on this trace was found")
            content = f"{notes}, and the" if leftover.note_count else "The"
            text(f"{content} rows and filter as of {when}.", context.theme.muted)
        imgui.spacing()
        for title, line in (("Restore", "recover"), ("Discard", "recover discard"), ("Not now", "recover later")):
            if imgui.button(title):
                context.attempt(line)
            imgui.same_line()
        imgui.end()


class UnsavedPopup(Popup):
    name, width = "unsaved", 440

    def __init__(self, context: Context) -> None:
        super().__init__(context.popups)
        self.context = context

    def draw(self) -> None:
        context, saving = self.context, self.context.extension(Saving)
        heading(context.style, "Save your work before closing?")
        text(f"Notes, filters or rows of {context.document.name} have changed.", context.theme.muted, wrap=True)
        imgui.spacing()
        if imgui.button("Save" if saving.saver.target else "Save as…") or self.is_entered():
            self.close()
            saving.save(then=partial(context.run, "window close"))
        imgui.same_line()
        if imgui.button("Don't save") or imgui.is_key_pressed(imgui.Key.d, False):
            self.close()
            saving.saver.discard(context)
            context.run("window close", force=True)
        imgui.same_line()
        if imgui.button("Cancel"):
            self.close()
        text("Enter saves, D discards, Escape cancels.", context.theme.muted)
