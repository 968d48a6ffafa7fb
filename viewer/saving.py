"""A window's part in saving: it notices changes, asks before closing, and offers what a crash left."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import counted
from glviewer.viewer.commands.application import demo_path
from glviewer.viewer.extensions import Feature
from glviewer.viewer.gui import imgui
from glviewer.viewer.jobs import describe_failure
from glviewer.viewer.ui.file_dialog import ask_path
from glviewer.viewer.ui.popups import Popup
from glviewer.viewer.ui.widgets import heading, text
from glviewer.viewer.work import NOTES_KEY, Arrangement, Work

if TYPE_CHECKING:
    from glviewer.viewer.window import Window


class Saving(Feature):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.work = window.document.shared(Work)
        self._seen: Arrangement | None = None
        self._closes_once_saved = False

    def opened(self) -> None:
        self.window.app.jobs.post(self._begin)  # After every other feature has opened, and before the first frame.

    def _begin(self) -> None:
        try:
            self.work.begin_in(self.window)
            self._seen = Arrangement.of(self.window)
        except Exception as error:
            self.window.report_error(describe_failure(error))

    def _notice_changes(self) -> None:
        if self._seen:
            before, self._seen = self._seen, Arrangement.of(self.window)
            self.work.update(self.window, None if self._seen.equals(before) else self._seen)

    def frame(self) -> None:
        self._notice_changes()
        if self._closes_once_saved and not self.work.is_saving:
            self._closes_once_saved = False
            self.window.close()
        if self.work.leftovers:
            self._offer_recovery()

    def has_unsaved_work(self) -> bool:
        return self.work.is_unsaved

    def save(self, path: Path | None = None, then: Callable[[], object] = lambda: None) -> None:
        self._notice_changes()
        if path or self.work.target:
            self.work.save(self.window, path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Callable[[], object] = lambda: None) -> None:
        if not self._may_ask:
            raise TraceError("Name the file to write: save PATH")

        def chosen(path: Path) -> None:
            if path.suffix.lower() != ".catz":
                path = path.with_name(f"{path.name}.catz")
                if path.exists():
                    raise TraceError(f"{path} exists. To replace it, give its full name.")
            self.save(path, then)

        source = self.window.document.path
        is_usable = source.is_file() and source != demo_path()
        name = source.name.removesuffix(".gz").removesuffix(".zst") if source.is_file() else "trace"
        suggestion = ((source.parent if is_usable else Path.cwd()) / (name or "trace")).with_suffix(".catz")
        ask_path(self.window, "Save the trace and your work", chosen, self.work.target or suggestion)

    @property
    def _may_ask(self) -> bool:
        """`render` and `ctl` have nobody to answer."""
        return self.window.app.settings_file.writable and not self.window.app.scripted

    def may_close(self) -> bool:
        self._notice_changes()
        if self.work.is_saving:
            self._closes_once_saved = True
            return False
        if self.work.is_lost_with(self.window) and self._may_ask:
            self.window.popup = UnsavedPopup(self.window)
            return False
        return True

    def closed(self) -> None:
        self._notice_changes()
        # A window that is not `closing` goes because the whole program is ending, on a signal.
        if not (self.window.closing and self.work.windows_beside(self.window)):
            self.work.close()

    def _offer_recovery(self) -> None:
        """A card, not a dialog: the trace can be looked at, and scripts run, without an answer."""
        window, leftover, flags = self.window, self.work.leftovers[0], imgui.WindowFlags_
        area, margin = window.timeline.areas.rows, 14 * window.scale
        imgui.set_next_window_pos((area.right - margin, area.bottom - margin), imgui.Cond_.always, (1, 1))
        imgui.push_style_var(imgui.StyleVar_.window_padding, (margin, 12 * window.scale))
        imgui.push_style_color(imgui.Col_.window_bg, window.theme.surface)
        imgui.push_style_color(imgui.Col_.border, window.theme.warning)
        look = flags.no_decoration | flags.always_auto_resize | flags.no_move | flags.no_docking
        imgui.begin("recovery", None, look | flags.no_focus_on_appearing | flags.no_nav)
        imgui.pop_style_color(2)
        imgui.pop_style_var()
        notes = leftover.work.get(NOTES_KEY)
        content = f"{counted(len(notes), 'note')}, and the" if isinstance(notes, list) and notes else "The"
        heading(window, "Unsaved work on this trace was found")
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(leftover.written))
        text(f"{content} rows and filter as of {when}.", window.theme.muted)
        imgui.spacing()
        for title, line in (("Restore", "recover"), ("Discard", "recover discard"), ("Not now", "recover later")):
            if imgui.button(title):
                window.attempt(line)
            imgui.same_line()
        imgui.end()


class UnsavedPopup(Popup):
    name, width = "unsaved", 440

    def draw(self) -> None:
        window, saving = self.window, self.window.feature(Saving)
        heading(window, "Save your work before closing?")
        text(f"Notes, filters or rows of {window.document.name} have changed.", window.theme.muted, wrap=True)
        imgui.spacing()
        if imgui.button("Save" if saving.work.target else "Save as…") or self.is_entered():
            self.close()
            saving.save(then=window.close)
        imgui.same_line()
        if imgui.button("Don't save") or imgui.is_key_pressed(imgui.Key.d, False):
            self.close()
            saving.work.discard(window)
            window.close(force=True)
        imgui.same_line()
        if imgui.button("Cancel"):
            self.close()
        text("Enter saves, D discards, Escape cancels.", window.theme.muted)
