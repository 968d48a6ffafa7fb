"""A window's panels, docked around the timeline. They take room only while they are shown."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Literal, TypeVar, cast

from glviewer.core.base.errors import TraceError
from glviewer.viewer.platform import internals
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.platform.internals import Containment
from glviewer.viewer.render.box import Box
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.layout import align_right, button_width, item_box
from glviewer.viewer.widgets.popups import Popups
from glviewer.viewer.widgets.style import Style
from glviewer.viewer.widgets.text import heading, text
from glviewer.viewer.widgets.tooltips import hint

# Sizes are in pixels at scale 1, and shares are of the room between the menu and status bars.
_RIGHT_WIDTH = 470
_RIGHT_MOST = 0.45
_BOTTOM_HEIGHT = 260
_BOTTOM_SHARE = 0.38
_BOTTOM_MOST = 0.5  # It takes its share, or more to reach the height.
_ONLY_DOCK_SHARE = 0.5
_MOST_DRAGGED = 0.75
_BARS_HEIGHT = 56  # Not measured, or an error bar that came and went could move the docks.
_SHORT_ROOM = 500
_NARROW_ROOM = 760
_WIDE_ROOM = 1200
_WITHIN = imgui.HoveredFlags_.child_windows | imgui.HoveredFlags_.allow_when_blocked_by_active_item


class Dockable:
    name: ClassVar[str]  # as in the command `panel NAME`
    title: str
    side: ClassVar[Literal["right", "bottom"]] = "bottom"

    def draw(self) -> None:
        """Draw the contents. An exception shows in the panel and harms nothing else."""
        raise NotImplementedError

    def saved_state(self) -> Any:
        """What it shows, as JSON data. It is saved while the panel is open, but does not count as work."""

    def restore_state(self, state: Any) -> None:
        """`state` comes from a file and may be anything but None. An exception becomes a warning."""


Kind = TypeVar("Kind", bound=Dockable)


def _sides_for(width: float, height: float) -> tuple[str, ...]:
    """Where a window with this much room has docks. The first spans it, and the second ends at the first."""
    if height < _SHORT_ROOM and width > height:
        return ("right",)  # A bottom dock would leave too few rows.
    if width < _NARROW_ROOM:
        return ("bottom",)  # A right dock would be too narrow to read.
    return ("bottom", "right") if width < _WIDE_ROOM else ("right", "bottom")


class Panels:
    def __init__(self, style: Style, popups: Popups, redraw: Callable[[int], None]) -> None:
        self.shown: list[str] = []
        self.failures: dict[str, str] = {}
        self.notice = ""  # It heads every panel.
        self.maximised: str | None = None  # It covers the timeline and the other panels.
        self.size_buttons: dict[str, Box] = {}  # By panel, as last drawn.
        self._style, self._popups, self._redraw = style, popups, redraw
        self._makers: dict[str, Callable[[], Dockable]] = {}
        self._instances: dict[str, Dockable] = {}
        self._sides: tuple[str, ...] = ()
        self._root = 0
        self._docks: dict[str, int] = {}  # by side
        self._fitted: dict[str, int] = {}  # The size that each dock was last given.
        self._dragged: dict[str, float] = {}  # The sizes at scale 1 of the docks whose dividers the user moved.
        self._restored: dict[str, float] = {}  # Saved sizes at scale 1, until the docks have them.
        self._docked: set[str] = set()  # Panels that have had their place, from which the user may have moved them.
        self._in_front: list[str] = []  # By when they were last asked for, or their tab was chosen.
        self._visible: list[str] = []  # In the latest frame.
        self._drawing: str | None = None
        self._dock_of: dict[str, int] = {}  # By panel, in the latest frame; 0 if it floats.
        self._to_raise: dict[str, int] = {}  # For how many more frames.
        self._tab_bars: dict[str, object] = {}  # By visible panel: the measures of its tab bar in the latest frame.

    def offer(self, name: str, make: Callable[[], Dockable]) -> None:
        """The panel is made when it is first needed."""
        self._makers[name] = make

    def named(self, name: str) -> Dockable:
        if name not in self._makers:
            raise TraceError(f"There is no panel {name!r}. Choose from: {', '.join(sorted(self._makers))}.")
        if name not in self._instances:
            self._instances[name] = self._makers[name]()
        return self._instances[name]

    @property
    def made(self) -> list[Dockable]:
        return list(self._instances.values())

    def clear(self) -> None:
        """Forget every panel, as the window goes."""
        self._makers.clear()
        self._instances.clear()
        self.shown.clear()

    def get(self, kind: type[Kind]) -> Kind:
        return cast(Kind, self.named(kind.name))

    def show(self, kind: type[Kind]) -> Kind:
        """Open the panel, or bring its tab to the front."""
        panel = self.get(kind)
        if kind.name not in self.shown:
            self.shown.append(kind.name)
        self.failures.pop(kind.name, None)
        self._raise(kind.name)
        if self.maximised != kind.name:
            self.maximised = None
        return panel

    def show_aside(self, kind: type[Kind]) -> Kind:
        """Like `show`, but a panel in which the user just clicked stays in front."""
        clicked, maximised = self._drawing, self.maximised
        panel = self.show(kind)
        if clicked:
            self.maximised = maximised
            dock = self._dock_of.get(kind.name, self._docks.get(self._side_of(kind.name)))
            if dock == self._dock_of.get(clicked):
                self._to_raise.pop(kind.name)
                self._raise(clicked)
        return panel

    def show_without_covering(self, kind: type[Kind]) -> Kind:
        """Like `show`, but where all panels share a dock, one from the other side stays in front."""
        covered = [name for name in self._visible if name in self.shown and self._instances[name].side != kind.side]
        panel = self.show(kind)
        if covered and len(self._sides) == 1:
            self._raise(covered[-1])
        return panel

    def set_shown(self, name: str, shown: bool) -> None:
        panel = self.named(name)
        if shown:
            self.show(type(panel))
        elif name in self.shown:
            self.shown.remove(name)
            self._dock_of.pop(name, None)
            self.maximised = None if self.maximised == name else self.maximised
            self._redraw(3)

    @property
    def front(self) -> str | None:
        """The open panel that was last asked for or clicked."""
        return next((name for name in reversed(self._in_front) if name in self.shown), None)

    def maximise(self, name: str | None) -> None:
        """None gives the room back."""
        if name:
            self.set_shown(name, True)
        self.maximised = name
        self._redraw(5)

    def saved_state(self) -> dict[str, Any]:
        states = {name: self._instances[name].saved_state() for name in self.shown}
        front = [name for name in self._in_front if name in self.shown]
        return {"open": states, "front": front, "sizes": self._dragged | self._restored}

    def restore_state(self, state: Any) -> None:
        """The panels of a later release are left out."""
        self._restored = {
            side: float(min(max(int(size), 100), 10_000)) for side, size in state.get("sizes", {}).items()
        }
        known = [name for name in state["open"] if name in self._makers]
        for name in (*known, *(name for name in state["front"] if name in known)):
            self.set_shown(name, True)
        for name in known:
            if state["open"][name] is not None:
                self._instances[name].restore_state(state["open"][name])

    def _side_of(self, name: str) -> str:
        return self._sides[0] if len(self._sides) == 1 else self._instances[name].side

    def _note_in_front(self, name: str) -> None:
        self._in_front = [*(each for each in self._in_front if each != name), name]

    def _raise(self, name: str) -> None:
        side = self._side_of(name)
        self._note_in_front(name)
        self._to_raise = {each: frames for each, frames in self._to_raise.items() if self._side_of(each) != side}
        self._to_raise[name] = 3  # It has to be docked before its tab can be chosen.
        self._redraw(5)

    def dock_space(self) -> Box:
        """Returns the room that the panels leave."""
        self._root, viewport, scale = imgui.get_id("panels"), imgui.get_main_viewport(), self._style.scale
        width, height = viewport.size.x, viewport.size.y - _BARS_HEIGHT * scale
        if height > 0 or not self._sides:  # A minimized window has no size, and must come back as it was.
            if (sides := _sides_for(width / scale, height / scale)) != self._sides:
                self._rearrange(sides)
            self._fit(width, height)
        flags = imgui.DockNodeFlags_.passthru_central_node | imgui.DockNodeFlags_.no_docking_over_central_node
        imgui.dock_space_over_viewport(self._root, viewport, flags)
        corner, size = internals.room_between_docks(self._root)
        return Box(round(corner.x), round(corner.y), round(corner.x) + round(size.x), round(corner.y) + round(size.y))

    def _rearrange(self, sides: tuple[str, ...]) -> None:
        internals.clear_docks(self._root)
        self._sides, self._docks, self._docked = sides, {}, set()
        for side in self._sides:
            self._dock_at(side)
        for name in [name for name in self._in_front if name in self.shown]:
            self._raise(name)

    def _dock_at(self, side: str) -> int:
        """ImGui deletes a dock when its last panel is dragged out, so it may have to be made again."""
        if side not in self._docks or internals.size_of_dock(self._docks[side]) is None:
            direction = imgui.Dir.right if side == "right" else imgui.Dir.down
            self._docks[side] = internals.split_off_dock(self._root, direction, _ONLY_DOCK_SHARE)
            self._fitted.pop(side, None)
        return self._docks[side]

    def _fit(self, width: float, height: float) -> None:
        """The docks follow the window's size and scale, until the user drags their dividers."""
        scale = self._style.scale
        right = min(_RIGHT_WIDTH * scale, width * _RIGHT_MOST)
        bottom = min(max(_BOTTOM_HEIGHT * scale, height * _BOTTOM_SHARE), height * _BOTTOM_MOST)
        for side in self._sides:
            axis, room, wanted = (0, width, right) if side == "right" else (1, height, bottom)
            wanted = room * _ONLY_DOCK_SHARE if len(self._sides) == 1 else wanted
            if (size := internals.size_of_dock(self._docks[side])) is None:
                continue
            if restored := self._restored.pop(side, None):
                size[axis], self._fitted[side] = round(restored * scale), 0
            if self._fitted.get(side) in (None, size[axis]):
                size[axis] = self._fitted[side] = max(round(wanted), 1)
                self._dragged.pop(side, None)
            else:
                size[axis] = max(min(size[axis], round(room * _MOST_DRAGGED)), 1)
                self._dragged[side] = round(size[axis] / scale)

    def draw(self) -> None:
        was_visible, self._visible, is_raising = self._visible, [], any(self._to_raise.values())
        for name in list(self.shown):
            panel = self._instances[name]
            if name not in self._docked:
                self._docked.add(name)
                imgui.set_next_window_dock_id(self._dock_at(self._side_of(name)))
            imgui.set_next_window_size((640 * self._style.scale, 400 * self._style.scale), imgui.Cond_.first_use_ever)
            if raises := self._to_raise.get(name):
                self._to_raise[name] -= 1
                if not self._popups.dialog and not imgui.get_io().want_text_input:
                    imgui.set_next_window_focus()
            visible, kept = imgui.begin(f"{panel.title}###{name}", True, imgui.WindowFlags_.no_focus_on_appearing)
            if raises:
                internals.choose_own_tab()
            self._dock_of[name] = imgui.get_window_dock_id()
            if visible:
                self._visible.append(name)
                if name not in was_visible and not is_raising:
                    self._note_in_front(name)
                measures = self._tab_bars[name] if name in was_visible else None
                self._tab_bars[name], moved = internals.keep_tab_in_sight(measures)
                if moved:
                    self._redraw(3)
                if not self.maximised:
                    internals.add_to_tab_bar(partial(self._draw_size_button, name))
                    self._draw_contents(panel)
            imgui.end()
            if not kept:
                self.set_shown(name, False)
        if self.maximised:
            self._draw_maximised(self._instances[self.maximised])

    def _draw_size_button(self, name: str) -> None:
        if imgui.tab_item_button(icons.MAXIMISE, imgui.TabItemFlags_.trailing | imgui.TabItemFlags_.no_tooltip):
            self.maximise(name)
        self.size_buttons[name] = item_box()
        hint("Maximise (Shift+Space)")

    def _draw_maximised(self, panel: Dockable) -> None:
        """In a window of its own, so that the docks stay as they are."""
        viewport, flags = imgui.get_main_viewport(), imgui.WindowFlags_
        imgui.set_next_window_pos(viewport.work_pos)
        imgui.set_next_window_size(viewport.work_size)
        if self._to_raise.get(panel.name) and not self._popups.dialog and not imgui.get_io().want_text_input:
            imgui.set_next_window_focus()
        imgui.push_style_var(imgui.StyleVar_.window_rounding, 0)
        imgui.begin("maximised", None, flags.no_decoration | flags.no_move | flags.no_docking)
        imgui.pop_style_var()
        heading(self._style, panel.title)
        title = f"{icons.RESTORE}  Restore (Esc)"
        align_right(button_width(title))
        if imgui.small_button(title):
            self.maximise(None)
        self.size_buttons[panel.name] = item_box()
        imgui.separator()
        if imgui.begin_child(panel.name):
            self._draw_contents(panel)
        imgui.end_child()
        imgui.end()

    def _draw_contents(self, panel: Dockable) -> None:
        def fail(message: str) -> None:
            self.failures[panel.name] = message
            self._redraw(3)

        if self.notice:
            text(self.notice, self._style.theme.warning, wrap=True)
        if panel.name not in self.failures:
            self._drawing = panel.name
            with Containment(fail):
                panel.draw()
            self._drawing = None
            if imgui.is_mouse_clicked(0) and imgui.is_window_hovered(_WITHIN) and not any(self._to_raise.values()):
                self._note_in_front(panel.name)
            return
        text(self.failures[panel.name], self._style.theme.error, wrap=True)
        if imgui.button("Try again"):
            del self.failures[panel.name]
