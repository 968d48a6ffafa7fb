"""A main window, and the list of them. It wires a trace, its timeline and the features together."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from glviewer.core.base.files import atomic_write
from glviewer.core.capture.server import Server
from glviewer.core.formats.bundles import Found
from glviewer.viewer.platform import internals
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.platform.surface import Surface
from glviewer.viewer.platform.system_fonts import fonts_for
from glviewer.viewer.session.document import Document
from glviewer.viewer.session.recent import remember_file
from glviewer.viewer.session.session import Session
from glviewer.viewer.session.window_state import WindowState
from glviewer.viewer.shell.capturing import LiveLoad, RecordingLoad
from glviewer.viewer.shell.curtain import Curtain
from glviewer.viewer.shell.features import load_features
from glviewer.viewer.shell.loading import Loading
from glviewer.viewer.shell.trace_list import TraceList
from glviewer.viewer.widgets.theme import THEMES

if TYPE_CHECKING:
    from glviewer.core.model.trace import Trace
    from glviewer.viewer.timeline.timeline import Timeline
    from glviewer.viewer.toolkit.context import Context, Extension


class Window(WindowState):
    def __init__(self, app: "Windows", identifier: int, surface: Surface) -> None:
        super().__init__(app.session, surface)
        self.app, self.id = app, identifier
        self.loading: Loading | None = None
        self.context: Context | None = None  # Both are there once it has a trace.
        self.timeline: Timeline | None = None
        self.trace_list: TraceList | None = None  # in place of a trace
        self.is_leaving = False  # It closes once the others have agreed to.
        self._replacement: Document | None = None
        self._between_frames: list[Callable[[], None]] = []
        self._screenshots: list[Path] = []
        self.session.redrawers.append(self.redraw)
        self._curtain = Curtain(app.jobs, self.redraw)
        surface.on_input = self._curtain.lift
        surface.on_focus = lambda: app.focus(self)
        surface.on_close = lambda: app.jobs.post(self.close)
        surface.on_drop = lambda path: app.jobs.post(lambda: self.attempt(f'file open "{path}"'))

    @property
    def trace(self) -> "Trace | None":
        return self.context.trace if self.context else None

    @property
    def path(self) -> Path | None:
        shown = self.context.document if self.context else self.loading or self.trace_list
        return shown.path if shown else None

    @property
    def extensions(self) -> "list[Extension]":
        return self.context.extensions if self.context else []

    def having(self, hook: str) -> "list[Extension]":
        return self.context.having(hook) if self.context else []

    def receiver(self, needs_trace: bool) -> object:
        return self.context if needs_trace else self

    def load(self, path: Path, start: int | None = None, end: int | None = None) -> None:
        self.begin(Loading(self.app.jobs, path, start, end, self.app.loads_in_parts, self.app.request_functions))

    def begin(self, loading: Loading) -> None:
        self.loading, self.error = loading, self.session.settings_file.problem

    def cancel_loading(self) -> None:
        if self.loading:
            self.loading.stop()
            self.catch_up()

    def catch_up(self) -> None:
        """Between frames: take up what has been loaded."""
        if loading := self.loading:
            document = loading.document
            if loading.is_over and loading.several:
                self._list(loading.several)
            elif loading.is_over:
                self.loading, self.error = None, loading.error or self.error
            if document and not (self.context and self.context.document is document):
                self._replacement = document
        if self._replacement and not (self.context and self._is_in_use()):
            document, self._replacement = self._replacement, None
            self.tell([document], self._replace_now)

    def _list(self, found: Found) -> None:
        self.loading = None
        self.trace_list = TraceList(found, self.app.jobs, self.style, self.app.request_functions, self.report_error)
        if self.session.settings_file.writable:
            remember_file(self.trace_list.path)

    def replace_trace(self, document: Document | None) -> None:
        """Show a later trace of the same recording, and keep the view and the user's work. It waits for a gesture.

        None withdraws one that is waiting.
        """
        self._replacement = document
        self.redraw()

    def _is_in_use(self) -> bool:
        """Whether a drag, menu or dialog refers to the present trace's rows."""
        self.surface.activate()
        has_menu = bool(self.popups.has_menu or (self.context and self.context.timeline.menu))
        return imgui.is_any_mouse_down() or has_menu or hasattr(self.popups.dialog, "context")

    def _replace_now(self, document: Document) -> None:
        context, timeline = self.context, self.timeline
        if not (context and timeline):
            self.show(document)
            return
        if document.live and self.surface.has_display and context.timeline.is_steady:
            self._curtain.drop()
        earlier = context.document
        context.show(document)
        timeline.renew()
        self._begin_showing(document)
        self._close_unless_shown(earlier)

    def _let_go(self, context: "Context", timeline: "Timeline") -> None:
        """Break the reference cycles around a trace, so that its memory comes back at once."""
        self.tell(context.extensions, lambda each: each.closed())
        self.tell([context.close, timeline.close], lambda close: close())
        self._close_unless_shown(context.document)

    def _close_unless_shown(self, document: Document) -> None:
        if not any(each.context and each.context.document is document for each in self.app.windows):
            document.close()

    def show(self, document: Document) -> "Context":
        from glviewer.viewer.timeline.state.timeline_state import TimelineState
        from glviewer.viewer.timeline.timeline import Timeline
        from glviewer.viewer.toolkit.context import Context

        state = TimelineState(document, self)
        state.camera.on_move = partial(self.app.mirror_move, self)
        context = Context(self, state, partial(self.app.contexts_beside, self))
        for feature in load_features():
            context.install(feature)
        self.context, self.timeline = context, Timeline(self, state, context.having)
        self._begin_showing(document)
        self.tell(self.extensions, lambda each: each.opened())
        return context

    def _begin_showing(self, document: Document) -> None:
        self.panels.notice = document.coverage and f"Covers only {document.coverage}."
        self._find_fonts(document)
        self.redraw()

    def _find_fonts(self, document: Document) -> None:
        if (text := document.trace.strings.data).max(initial=0) >= 0x80:
            self.app.jobs.start("", lambda _: fonts_for(text), self.style.fonts.wanted.extend, self.report_error)

    def close(self, force: bool = False) -> None:
        self.closing = self.closing or force or self.may_close()
        self.redraw()

    def may_close(self) -> bool:
        """Features may object, to ask about unsaved work first."""
        return all(each.may_close() for each in self.extensions)

    def destroy(self) -> None:
        if self.loading and not any(each.loading is self.loading for each in self.app.windows):
            self.loading.stop()
        if self.context and self.timeline:
            self._let_go(self.context, self.timeline)
        if self.trace_list:
            self.trace_list.close()
        self.context = self.timeline = self.loading = self.trace_list = self._replacement = None
        self.panels.clear()
        self.popups.clear()
        self.session.redrawers.remove(self.redraw)
        self.surface.activate()
        self.canvas.release()
        self.surface.destroy()

    def screenshot(self, path: Path) -> None:
        """Saved once the window has settled."""
        self._screenshots.append(path)

    def before_next_frame(self, call: Callable[[], None]) -> None:
        self._between_frames.append(call)
        self.redraw()

    def move_pointer(self, x: float, y: float) -> None:
        self.before_next_frame(lambda: imgui.get_io().add_mouse_pos_event(x, y))

    @property
    def wants_frame(self) -> bool:
        return self.frames_owed > 0 or (bool(self._screenshots) and not self.app.jobs.awaited)

    @property
    def is_changing(self) -> bool:
        return self.wants_frame or self.closing

    def frame(self, paint: bool = True) -> None:
        self.frames_owed = max(0, self.frames_owed - 1)
        paint = paint and not self._curtain.hides_frame(self.frames_owed)
        shoots = bool(self._screenshots) and not self.frames_owed and not self.app.jobs.awaited
        with self._imgui_frame(paint or shoots, bool(self._screenshots)):
            self.app.compose(self)
        if internals.has_queued_input():
            self.redraw()
        if paint or shoots:
            self.canvas.finish()
            if shoots and not self.frames_owed and not self.app.jobs.awaited:
                paths, self._screenshots = self._screenshots, []
                self.tell(paths, self._save_picture)
            self.surface.present()

    @contextlib.contextmanager
    def _imgui_frame(self, paints: bool = False, for_file: bool = False) -> Iterator[None]:
        surface, settings = self.surface, self.settings
        surface.activate()
        while self._between_frames:
            self._between_frames.pop(0)()
        scale = settings.scale * surface.content_scale
        self.style.update(THEMES[settings.theme], scale, surface.density, settings.numbers)
        self.canvas.begin(self.style.theme.background if paints else None, for_file)
        surface.begin_frame()
        imgui.new_frame()
        try:
            yield
        finally:
            imgui.render()

    def _save_picture(self, path: Path) -> None:
        with atomic_write(path) as file:
            self.canvas.picture().save(file, "PNG", compress_level=1)


class Windows:
    """Those of one process."""

    def __init__(
        self, session: Session, make_surface: Callable[[], Surface], compose: Callable[[Window], None]
    ) -> None:
        self.session, self.jobs, self.compose = session, session.jobs, compose
        self.windows: list[Window] = []
        self.focused: Window | None = None
        self.loads_in_parts = False  # Whether a large trace shows before all of it is read.
        self.request_functions: list[str] = []  # for every trace that it opens
        self.on_focus: Callable[[], None] = lambda: None
        self.after_step: list[Callable[[], None]] = []
        self._make_surface = make_surface
        self._ids = itertools.count(1)

    @property
    def open_windows(self) -> list[Window]:
        return [window for window in self.windows if not (window.closing or window.is_leaving)]

    def contexts_beside(self, window: Window) -> "list[Context]":
        return [each.context for each in self.open_windows if each is not window and each.context]

    def new_window(self) -> Window:
        window = Window(self, next(self._ids), self._make_surface())
        self.windows.append(window)
        self.focus(window)
        return window

    def open(
        self, path: Path, window: Window | None = None, start: int | None = None, end: int | None = None
    ) -> Window:
        """Load a trace in `window` if that is still open and empty, else in a new one."""
        window = self._empty_window(window)
        window.load(path, start, end)
        return window

    def record(self, server: Server, seconds: float, window: Window | None = None) -> None:
        self._empty_window(window).begin(RecordingLoad(self.jobs, server, seconds))

    def follow(self, origin: Server | Path, keep: int, window: Window | None = None) -> None:
        self._empty_window(window).begin(LiveLoad(self.jobs, origin, keep))

    def run_once_loaded(self, window: Window, command: str) -> None:
        def run_if_loaded() -> None:
            if not window.loading:
                self.after_step.remove(run_if_loaded)
                if window.trace:
                    window.attempt(command)

        self.after_step.append(run_if_loaded)

    def _empty_window(self, window: Window | None) -> Window:
        if window is None or window not in self.open_windows or window.path:
            return self.new_window()
        return window

    def focus(self, window: Window) -> None:
        self.focused = window
        window.redraw()
        self.on_focus()

    def mirror_scroll(self, source: Window) -> None:
        """After a window's frame."""
        if source.context and (scroll := source.context.timeline.scroll).was_moved and scroll.shown:
            scroll.was_moved = scroll.is_moving
            for other in self.contexts_beside(source) if self.session.links_rows else ():
                other.timeline.follow_scroll(source.context.timeline)

    def mirror_move(self, source: Window, shift: float, scale: float, animate: bool) -> None:
        """Repeat a window's pan and zoom in the others, relative to their own views."""
        for window in self.windows if self.session.linked else ():
            if window is not source and window.context:
                timeline, leader = window.context.timeline, source.context
                if not (self.session.linked_by_clock and leader and timeline.align_with(leader.timeline, animate)):
                    timeline.follow_move(shift, scale, animate)
                window.redraw()
