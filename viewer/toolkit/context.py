"""What a feature is handed, and how it adds to a window."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, ClassVar, NamedTuple, TypeVar
from weakref import WeakKeyDictionary, WeakSet

from glviewer.core.base.progress import Progress
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.session.document import Document
from glviewer.viewer.session.jobs import Background, Job, Result
from glviewer.viewer.session.settings import Settings
from glviewer.viewer.session.window_state import WindowState
from glviewer.viewer.timeline.hooks import TimelineHooks, having
from glviewer.viewer.timeline.state import saved_state
from glviewer.viewer.timeline.state.carrying import go_on_with
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.timeline.state.timeline_state import TimelineState
from glviewer.viewer.widgets.docking import Dockable
from glviewer.viewer.widgets.keys import display_name
from glviewer.viewer.widgets.theme import Theme


class FollowsTrace:
    """A window's trace changes as it loads or a live one goes on. Then rows, spans and strings get other numbers."""

    of_the_trace: ClassVar[tuple[str, ...]] = ()  # the attributes that hold any, which become None

    def trace_changing(self) -> None:
        """Just before."""

    def trace_changed(self, earlier: Document) -> None:
        """For what must be carried over by its name or ID, or worked out again at once."""


class Context:
    """All that a feature may touch. There is one for each window that has a trace."""

    def __init__(self, window: WindowState, timeline: TimelineState, others: Callable[[], list["Context"]]) -> None:
        self._window, session = window, window.session
        self.timeline = timeline
        self.style, self.panels, self.popups, self.jobs = window.style, window.panels, window.popups, session.jobs
        self.run, self.attempt, self.report_error = window.run, window.attempt, window.report_error
        self.refuse, self.withdraw_refusal = window.refuse, window.withdraw_refusal
        self.copy, self.ask_path, self.resolve = window.copy, window.ask_path, session.resolve
        self.resolve_output = session.resolve_output
        self.redraw, self.redraw_all = window.redraw, session.redraw
        self.replace_trace = window.replace_trace
        self.others = others  # The contexts of the other windows.
        self.has_display = window.surface.has_display
        self.may_store = session.settings_file.writable  # `render` leaves nothing in the user's folders.
        self.chosen_frame: Frame | None = None  # Set it when the user chooses a cause or the like, for the source pane.
        self.extensions: list[Extension] = []
        self.having = cache(partial(having, owners=self.extensions))  # Once all are installed.
        self._states_at_close: dict[str, Any] = {}
        self._backgrounds: WeakKeyDictionary[Background[Any], bool] = WeakKeyDictionary()
        self._jobs_on_trace: WeakSet[Job] = WeakSet()
        self.followers: WeakSet[FollowsTrace] = WeakSet()  # those besides the extensions and panels, such as tables

    @property
    def document(self) -> Document:
        return self.timeline.document

    @property
    def trace(self) -> Trace:
        return self.document.trace

    @property
    def settings(self) -> Settings:
        return self._window.settings

    @property
    def theme(self) -> Theme:
        return self.style.theme

    @property
    def scale(self) -> float:
        return self.style.scale

    @property
    def may_ask(self) -> bool:
        """`render` and `ctl` have nobody to answer."""
        return self.may_store and not self._window.session.scripted

    @property
    def is_closing(self) -> bool:
        return self._window.closing

    def background(self, title: str = "", lingers: bool = False) -> "Background[Any]":
        """It is worked out again when the trace changes. Meanwhile it has no `latest`, unless that `lingers`."""
        self._backgrounds[made := Background[Any](self.jobs, title)] = lingers
        return made

    def start_on_trace(
        self,
        title: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object],
        failed: Callable[[str], None],
    ) -> Job:
        """As `Jobs.start`, for a job whose result names rows or spans. It is cancelled if the trace changes."""
        self._jobs_on_trace.add(job := self.jobs.start(title, work, done, failed))
        return job

    def show(self, document: Document) -> None:
        """Go on with a later trace of the same recording. The timeline, the panels and the extensions stay."""
        earlier = self.document
        followers = [*self.followers, *self.extensions, *(each for each in self.panels.made if isinstance(each, Panel))]
        self._window.tell(followers, lambda each: each.trace_changing())
        for job in self._jobs_on_trace:
            job.cancel()
        for background, lingers in self._backgrounds.items():
            background.expire(lingers)
        for each in followers:
            vars(each).update(dict.fromkeys(each.of_the_trace))
        go_on_with(self.timeline, document)
        self.panels.failures.clear()
        self._window.tell(followers, lambda each: each.trace_changed(earlier))

    def install(self, feature: "Feature") -> None:
        self._window.session.commands.include(feature.commands)
        for panel in feature.panels:
            self.panels.offer(panel.name, partial(panel, self))
        for extension in feature.extensions:
            self.extensions.append(extension(self))

    def close(self) -> None:
        """Let go of the extensions, once they have been told. They refer back to it, and would keep the trace."""
        self._states_at_close = self._extension_states()  # A file dialog may yet be answered, to save them.
        self.extensions.clear()
        self.having.cache_clear()

    def keys_for(self, line: str) -> str:
        """Such as "Next span: Shift+Right", for a tooltip. Empty if no key runs the command line."""
        bound = (each for each in self._window.session.commands.actions if each.line == line and each.keys)
        return next((f"{each.title}: {display_name(each.keys[0])}" for each in bound), "")

    def extension(self, kind: "type[Kind]") -> "Kind":
        """This window's instance of one of the feature's own extensions."""
        return next(each for each in self.extensions if isinstance(each, kind))

    def saved_state(self) -> dict[str, Any]:
        """The user's work in this window, as JSON data."""
        states = self._states_at_close or self._extension_states()
        return {"timeline": saved_state.save(self.timeline), "panels": self.panels.saved_state(), **states}

    def _extension_states(self) -> dict[str, Any]:
        return {each.state_key: each.saved_state() for each in self.extensions if each.state_key}

    def restore_state(self, state: dict[str, Any]) -> None:
        """What no feature knows is left alone."""
        restorers: dict[str, Callable[[Any], None]] = {"timeline": partial(saved_state.restore, self.timeline)}
        restorers["panels"] = self.panels.restore_state
        restorers |= {each.state_key: each.restore_state for each in self.extensions if each.state_key}
        for key, restore in restorers.items():
            try:
                if key in state:
                    restore(state[key])
            except Exception as error:
                self.report_error(f"The saved {key} state could not be restored: {error}")
        self.redraw()


class Panel(Dockable, FollowsTrace):
    """Each window makes its own when it is first needed; `context.panels` gets and shows it."""

    def __init__(self, context: Context) -> None:
        self.context = context


class Extension(TimelineHooks, FollowsTrace):
    """A feature's state in one window, with hooks that the window calls in the order of the list of features."""

    state_key: ClassVar[str] = ""  # where `saved_state` goes among the user's work; empty to save nothing
    is_per_document: ClassVar[bool] = False  # All windows on a trace share that state.

    def __init__(self, context: Context) -> None:
        self.context = context

    def opened(self) -> None:
        """The window has its trace and all its features."""

    def frame(self) -> None:
        """Called in every frame, outside any ImGui window: poll jobs and draw dialogs here."""

    def toolbar(self) -> None:
        """Draw in the menu bar, after the menus."""

    def has_banner(self) -> bool:
        return False

    def banner(self) -> None:
        """Draw one line under the menu bar, if `has_banner`."""

    def status_bar(self) -> None:
        """Draw at the start of the status bar, ending with `same_line`."""

    def details(self, hit: Hit) -> None:
        """Draw more about a span on its page of the Details panel, above its stack."""

    def report(self) -> dict[str, Any]:
        """Further fields for the command `state`."""
        return {}

    def cancel(self) -> bool:
        """Escape was pressed. Return True if that stopped some work, so that it does nothing else."""
        return False

    def has_unsaved_work(self) -> bool:
        return False

    def may_close(self) -> bool:
        """Return False to keep the window open, ask the user, and then run `window close` with `force=True`."""
        return True

    def closed(self) -> None:
        """The window is going away."""

    def saved_state(self) -> Any:
        """Plain JSON data."""

    def fingerprint(self) -> object:
        """Changes when `saved_state` does. It is taken in every frame, so replace it for a large state."""
        return repr(self.saved_state())

    def restore_state(self, state: Any) -> None:
        """`state` comes from a file and may be anything. An exception becomes a warning."""


Kind = TypeVar("Kind", bound=Extension)


class Feature(NamedTuple):
    """What a feature's package gives as `FEATURE`."""

    commands: CommandTable
    panels: Sequence[type[Panel]] = ()
    extensions: Sequence[type[Extension]] = ()
