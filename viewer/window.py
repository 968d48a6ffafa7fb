"""One main window: its trace, view and controls, and the order in which a frame is drawn."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import printable
from glviewer.viewer.commands.registry import find_command
from glviewer.viewer.document import Document, open_document
from glviewer.viewer.extensions import FEATURES, Feature
from glviewer.viewer.gui import imgui
from glviewer.viewer.jobs import Job, describe_failure
from glviewer.viewer.render.picture import save_png
from glviewer.viewer.surfaces import Surface
from glviewer.viewer.theme import THEMES, Fonts, Theme, apply_style
from glviewer.viewer.ui import bars, shortcuts, welcome
from glviewer.viewer.ui.docking import Panels
from glviewer.viewer.ui.popups import Popup
from glviewer.viewer.ui.widgets import contained
from glviewer.viewer.underlay import Underlay

if TYPE_CHECKING:
    from glviewer.core.model.trace import Trace
    from glviewer.viewer.app import App
    from glviewer.viewer.timeline.timeline import Timeline

Kind = TypeVar("Kind", bound=Feature)
_FRAMES_TO_SETTLE = 3  # ImGui sizes a new popup or table over a few frames.
_FIRST_CJK_BYTE = 0xE3


class Window:
    def __init__(self, app: "App", identifier: int, surface: Surface) -> None:
        self.app, self.id, self.surface = app, identifier, surface
        self.settings = app.settings_file.settings
        self.path: Path | None = None
        self.error: str | None = app.settings_file.problem
        self.popup: Popup | None = None
        self.loading: Job | None = None
        self.closing = False
        self.fonts = Fonts()
        self.panels = Panels(self)
        self.underlay = Underlay(surface)
        self._document: Document | None = None
        self._timeline: Timeline | None = None
        self._features: dict[type[Feature], Feature] = {}
        self._frames_owed = _FRAMES_TO_SETTLE
        self._style: object = None
        self._between_frames: list[Callable[[], None]] = []
        self._screenshots: list[Path] = []
        surface.on_input = self.redraw
        surface.on_focus = lambda: app.focus(self)
        surface.on_close = lambda: app.jobs.post(self.close)
        surface.on_drop = lambda path: app.jobs.post(lambda: self.attempt(f'file open "{path}"'))

    @property
    def has_trace(self) -> bool:
        return self._timeline is not None

    @property
    def document(self) -> Document:
        if self._document is None:
            raise TraceError("No trace is open.")
        return self._document

    @property
    def timeline(self) -> "Timeline":
        if self._timeline is None:
            raise TraceError("No trace is open.")
        return self._timeline

    @property
    def trace(self) -> "Trace":
        return self.document.trace

    @property
    def theme(self) -> Theme:
        return THEMES[self.settings.theme]

    @property
    def scale(self) -> float:
        """Multiply every size in pixels by this."""
        return self.settings.scale * self.surface.content_scale

    def run(self, line: str) -> Any:
        """Run a command. Raises `TraceError` if it fails."""
        command, arguments = find_command(line)
        self.redraw()
        return command.run(self, arguments)

    def attempt(self, line: str) -> None:
        """Run a command for the user, and show a failure in the window."""
        try:
            self.run(line)
        except Exception as error:
            self.report_error(describe_failure(error))

    def report_error(self, message: str) -> None:
        if message != self.error:
            self.error = message
            self.redraw()

    def load(self, path: Path, start: int | None = None, end: int | None = None) -> None:
        self.path, self.error = path, self.app.settings_file.problem
        work = lambda progress: open_document(path, start, end, progress)  # noqa: E731
        self.loading = self.app.jobs.start(f"Opening {path.name}", work, self.show, self._fail_loading)

    def _fail_loading(self, message: str) -> None:
        self.loading, self.path, self.error = None, None, message

    def cancel_loading(self) -> None:
        if self.loading:
            self.loading.cancel()
            self.loading.awaited = False
            self.loading = self.path = None

    def show(self, document: Document) -> None:
        from glviewer.viewer.timeline.timeline import Timeline

        self._document, self.path, self.loading = document, document.path, None
        self._timeline = Timeline(self)
        if document.trace.strings.data.max(initial=0) >= _FIRST_CJK_BYTE:
            self.before_next_frame(self.fonts.add_cjk)
        for kind in FEATURES:
            self.feature(kind)
        self.tell_features(lambda feature: feature.opened())
        self.redraw()

    def feature(self, kind: type[Kind]) -> Kind:
        if kind not in self._features:
            self._features[kind] = kind(self)
        return cast(Kind, self._features[kind])

    @property
    def features(self) -> list[Feature]:
        return list(self._features.values())

    def tell_features(self, call: Callable[[Feature], object]) -> None:
        """Call a hook that draws nothing. One feature's failure does not stop the others."""
        for feature in self.features:
            try:
                call(feature)
            except Exception as error:
                self.report_error(describe_failure(error))

    def draw_features(self, call: Callable[[Feature], object]) -> None:
        guard = self.guarded()
        for feature in self.features:
            with guard:
                call(feature)

    def guarded(self) -> contextlib.AbstractContextManager[None]:
        """Inside a frame: shows an exception as the window's error, and lets the frame go on."""
        return contained(self.report_error)

    def saved_state(self) -> dict[str, Any]:
        """The user's work in this window, as JSON data."""
        states = {feature.state_key: feature.saved_state() for feature in self.features if feature.state_key}
        return {"timeline": self.timeline.saved_state(), **states}

    def restore_state(self, state: dict[str, Any]) -> None:
        parts: dict[str, Timeline | Feature] = {"timeline": self.timeline}
        parts |= {feature.state_key: feature for feature in self.features if feature.state_key}
        for key, part in parts.items():
            try:
                if key in state:
                    part.restore_state(state[key])
            except Exception as error:
                self.report_error(f"The saved {key} state could not be restored: {error}")
        self.redraw()

    def close(self, force: bool = False) -> None:
        """Features may object, to ask about unsaved work first."""
        self.closing = self.closing or force or all(feature.may_close() for feature in self.features)
        self.redraw()

    def destroy(self) -> None:
        self.cancel_loading()
        self.tell_features(lambda feature: feature.closed())
        self.surface.activate()
        self.surface.destroy()

    def screenshot(self, path: Path) -> None:
        """Saved once the window has settled."""
        self._screenshots.append(path)

    def before_next_frame(self, call: Callable[[], None]) -> None:
        self._between_frames.append(call)
        self.redraw()

    def move_pointer(self, x: float, y: float) -> None:
        self.before_next_frame(lambda: imgui.get_io().add_mouse_pos_event(x, y))

    def redraw(self, frames: int = _FRAMES_TO_SETTLE) -> None:
        self._frames_owed = max(self._frames_owed, frames)

    @property
    def wants_frame(self) -> bool:
        return self._frames_owed > 0 or (bool(self._screenshots) and not self.app.jobs.awaited)

    @property
    def is_changing(self) -> bool:
        return self.wants_frame or self.closing

    def frame(self, paint: bool = True) -> None:
        self._frames_owed = max(0, self._frames_owed - 1)
        shoots = bool(self._screenshots) and not self._frames_owed and not self.app.jobs.awaited
        paints = paint or shoots
        with self._imgui_frame(paints):
            self._compose()
        if imgui.get_current_context().input_events_queue.size():
            self.redraw()  # ImGui spreads a burst of input over several frames.
        shoots = shoots and not self._frames_owed and not self.app.jobs.awaited
        if paints:
            self.underlay.draw()
            canvas = self.surface.canvas
            canvas.target.use()
            imgui.backends.opengl3_render_draw_data(imgui.get_draw_data())
            while shoots and self._screenshots:
                try:
                    save_png(self._screenshots.pop(0), canvas.read_pixels(self.surface.size), self.surface.size)
                except TraceError as error:
                    self.report_error(str(error))
            self.surface.present()

    @contextlib.contextmanager
    def _imgui_frame(self, paints: bool = False) -> Iterator[None]:
        self.surface.activate()
        while self._between_frames:
            self._between_frames.pop(0)()
        self.underlay.begin(self.theme.background if paints else None)
        self.surface.begin_frame()
        if self._style != (self.settings.theme, self.scale):
            self._style = self.settings.theme, self.scale
            apply_style(self.theme, self.scale)
        imgui.new_frame()
        try:
            yield
        finally:
            imgui.render()

    def _compose(self) -> None:
        guard = self.guarded()
        for part in (shortcuts.dispatch, bars.draw_menu_bar, bars.draw_status_bar, bars.draw_error_bar):
            with guard:
                part(self)
        area = self.panels.dock_space()
        with guard:
            if self._timeline:
                self._timeline.frame(area)
            else:
                welcome.draw(self, area)
        self.panels.draw()
        self.draw_features(lambda feature: feature.frame())
        if popup := self.popup:
            with contained(lambda message: self._fail_popup(popup, message)):
                popup.frame()
        unsaved = "• " if any(feature.has_unsaved_work() for feature in self.features) else ""
        self.surface.set_title(f"{unsaved}{printable(self.document.name)} — glviewer" if self.has_trace else "glviewer")

    def _fail_popup(self, popup: Popup, message: str) -> None:
        popup.close()
        self.report_error(message)
