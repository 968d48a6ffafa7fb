"""A window's panels, docked around the timeline. They take room only while they are shown."""

from typing import TYPE_CHECKING, TypeVar, cast

from glviewer.core.base.errors import TraceError
from glviewer.viewer.extensions import PANELS, Panel
from glviewer.viewer.gui import imgui
from glviewer.viewer.ui.widgets import Box, contained, text

if TYPE_CHECKING:
    from glviewer.viewer.window import Window

Kind = TypeVar("Kind", bound=Panel)
# Sizes are in pixels at scale 1, and shares are of the room between the menu and status bars.
_RIGHT_WIDTH, _RIGHT_MOST = 470, 0.45
_BOTTOM_HEIGHT, _BOTTOM_SHARE, _BOTTOM_MOST = 260, 0.38, 0.5  # It takes its share, or more to reach the height.
_ONLY_DOCK_SHARE = 0.5
_MOST_DRAGGED = 0.75
_BARS_HEIGHT = 56  # Not measured, or an error bar that came and went could move the docks.
_SHORT_ROOM, _NARROW_ROOM, _WIDE_ROOM = 500, 760, 1200


def _sides_for(width: float, height: float) -> tuple[str, ...]:
    """Where a window with this much room has docks. The first spans it, and the second ends at the first."""
    if height < _SHORT_ROOM and width > height:
        return ("right",)  # A bottom dock would leave too few rows.
    if width < _NARROW_ROOM:
        return ("bottom",)  # A right dock would be too narrow to read.
    return ("bottom", "right") if width < _WIDE_ROOM else ("right", "bottom")


class Panels:
    def __init__(self, window: "Window") -> None:
        self.shown: list[str] = []
        self.failures: dict[str, str] = {}
        self._window = window
        self._instances: dict[str, Panel] = {}
        self._sides: tuple[str, ...] = ()
        self._root = 0
        self._docks: dict[str, int] = {}  # by side
        self._fitted: dict[str, int] = {}  # The size that each dock was last given.
        self._docked: set[str] = set()  # Panels that have had their place, from which the user may have moved them.
        self._in_front: list[str] = []  # By when they were last asked for, or their tab was chosen.
        self._visible: list[str] = []  # In the latest frame.
        self._to_raise: dict[str, int] = {}  # For how many more frames.
        self._tab_bars: dict[str, object] = {}  # By visible panel: the measures of its tab bar in the latest frame.

    def get(self, kind: type[Kind]) -> Kind:
        if kind.name not in self._instances:
            self._instances[kind.name] = kind(self._window)
        return cast(Kind, self._instances[kind.name])

    def show(self, kind: type[Kind]) -> Kind:
        """Open the panel, or bring its tab to the front."""
        panel = self.get(kind)
        if kind.name not in self.shown:
            self.shown.append(kind.name)
        self.failures.pop(kind.name, None)
        self._raise(kind.name)
        return panel

    def show_without_covering(self, kind: type[Kind]) -> Kind:
        """Like `show`, but where all panels share a dock, one from the other side stays in front."""
        covered = [name for name in self._visible if name in self.shown and PANELS[name].side != kind.side]
        panel = self.show(kind)
        if covered and len(self._sides) == 1:
            self._raise(covered[-1])
        return panel

    def set_shown(self, name: str, shown: bool) -> None:
        if name not in PANELS:
            raise TraceError(f"There is no panel {name!r}. Choose from: {', '.join(sorted(PANELS))}.")
        if shown:
            self.show(PANELS[name])
        elif name in self.shown:
            self.shown.remove(name)
            self._window.redraw()

    def _side_of(self, name: str) -> str:
        return self._sides[0] if len(self._sides) == 1 else PANELS[name].side

    def _note_in_front(self, name: str) -> None:
        self._in_front = [*(each for each in self._in_front if each != name), name]

    def _raise(self, name: str) -> None:
        side = self._side_of(name)
        self._note_in_front(name)
        self._to_raise = {each: frames for each, frames in self._to_raise.items() if self._side_of(each) != side}
        self._to_raise[name] = 3  # It has to be docked before its tab can be chosen.
        self._window.redraw(5)

    def dock_space(self) -> Box:
        """Returns the room that the panels leave."""
        self._root, viewport, scale = imgui.get_id("panels"), imgui.get_main_viewport(), self._window.scale
        width, height = viewport.size.x, viewport.size.y - _BARS_HEIGHT * scale
        if height > 0 or not self._sides:  # A minimized window has no size, and must come back as it was.
            if (sides := _sides_for(width / scale, height / scale)) != self._sides:
                self._rearrange(sides)
            self._fit(width, height)
        flags = imgui.DockNodeFlags_.passthru_central_node | imgui.DockNodeFlags_.no_docking_over_central_node
        imgui.dock_space_over_viewport(self._root, viewport, flags)
        centre = imgui.internal.dock_builder_get_central_node(self._root)
        left, top = round(centre.pos.x), round(centre.pos.y)
        return Box(left, top, left + round(centre.size.x), top + round(centre.size.y))

    def _rearrange(self, sides: tuple[str, ...]) -> None:
        builder, size = imgui.internal, imgui.get_main_viewport().work_size
        builder.dock_builder_add_node(self._root, builder.DockNodeFlagsPrivate_.dock_space)  # It replaces the old one.
        builder.dock_builder_set_node_size(self._root, (max(size.x, 1), max(size.y, 1)))
        self._sides, self._docks, self._docked = sides, {}, set()
        for side in self._sides:
            self._dock_at(side)
        for name in [name for name in self._in_front if name in self.shown]:
            self._raise(name)

    def _dock_at(self, side: str) -> int:
        """ImGui deletes a dock when its last panel is dragged out, so it may have to be made again."""
        builder = imgui.internal
        if side not in self._docks or builder.dock_builder_get_node(self._docks[side]) is None:
            centre = builder.dock_builder_get_central_node(self._root) or builder.dock_builder_get_node(self._root)
            direction = imgui.Dir.right if side == "right" else imgui.Dir.down
            self._docks[side] = builder.dock_builder_split_node(centre.id_, direction, _ONLY_DOCK_SHARE).id_at_dir
            builder.dock_builder_finish(self._root)
            self._fitted.pop(side, None)
        return self._docks[side]

    def _fit(self, width: float, height: float) -> None:
        """The docks follow the window's size and scale, until the user drags their dividers."""
        scale = self._window.scale
        right = min(_RIGHT_WIDTH * scale, width * _RIGHT_MOST)
        bottom = min(max(_BOTTOM_HEIGHT * scale, height * _BOTTOM_SHARE), height * _BOTTOM_MOST)
        for side in self._sides:
            axis, room, wanted = (0, width, right) if side == "right" else (1, height, bottom)
            wanted = room * _ONLY_DOCK_SHARE if len(self._sides) == 1 else wanted
            if (node := imgui.internal.dock_builder_get_node(self._docks[side])) is None:
                continue
            if self._fitted.get(side) in (None, node.size_ref[axis]):
                node.size_ref[axis] = self._fitted[side] = max(round(wanted), 1)
            elif node.size_ref[axis] > room * _MOST_DRAGGED:
                node.size_ref[axis] = max(round(room * _MOST_DRAGGED), 1)

    def draw(self) -> None:
        was_visible, self._visible, is_raising = self._visible, [], any(self._to_raise.values())
        for name in list(self.shown):
            panel = self._instances[name]
            if name not in self._docked:
                self._docked.add(name)
                imgui.set_next_window_dock_id(self._dock_at(self._side_of(name)))
            imgui.set_next_window_size((640 * self._window.scale, 400 * self._window.scale), imgui.Cond_.first_use_ever)
            if raises := self._to_raise.get(name):
                self._to_raise[name] -= 1
                if not self._window.popup and not imgui.get_io().want_text_input:
                    imgui.set_next_window_focus()
            visible, kept = imgui.begin(f"{panel.title}###{name}", True, imgui.WindowFlags_.no_focus_on_appearing)
            node = imgui.internal.get_window_dock_node()
            if raises and node and node.tab_bar:  # The focus chooses a tab too, but only in one dock at a time.
                node.tab_bar.next_selected_tab_id = imgui.internal.get_current_window().tab_id
            if visible:
                self._visible.append(name)
                if name not in was_visible and not is_raising:
                    self._note_in_front(name)
                if node and node.tab_bar:
                    self._keep_tab_in_sight(name, node.tab_bar, name not in was_visible)
                self._draw_contents(panel)
            imgui.end()
            if not kept:
                self.set_shown(name, False)

    def _keep_tab_in_sight(self, name: str, bar: imgui.internal.TabBar, is_new: bool) -> None:
        """ImGui does not scroll to a tab that the focus chose, and scrolls over more frames than we would draw."""
        measures = bar.width_all_tabs, bar.bar_rect.get_width()
        if is_new or self._tab_bars.get(name) != measures:
            self._tab_bars[name], bar.next_scroll_to_tab_id = measures, bar.selected_tab_id
            self._window.redraw()
        if bar.scrolling_anim != bar.scrolling_target:
            bar.scrolling_anim = bar.scrolling_target
            self._window.redraw()

    def _draw_contents(self, panel: Panel) -> None:
        def fail(message: str) -> None:
            self.failures[panel.name] = message
            self._window.redraw()

        if panel.name not in self.failures:
            with contained(fail):
                panel.draw()
            return
        text(self.failures[panel.name], self._window.theme.error, wrap=True)
        if imgui.button("Try again"):
            del self.failures[panel.name]
