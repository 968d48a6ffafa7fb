"""A window's panels, docked around the timeline. They take room only while they are shown."""

from typing import TYPE_CHECKING, TypeVar, cast

from glviewer.core.errors import TraceError
from glviewer.viewer.extensions import PANELS, Panel
from glviewer.viewer.gui import imgui
from glviewer.viewer.ui.widgets import Box, contained, text

if TYPE_CHECKING:
    from glviewer.viewer.window import Window

Kind = TypeVar("Kind", bound=Panel)
_RIGHT_WIDTH, _RIGHT_MOST = 470, 0.45
_BOTTOM_HEIGHT, _BOTTOM_SHARE, _BOTTOM_MOST = 260, 0.38, 0.5  # It takes its share, or more to reach the height.


class Panels:
    def __init__(self, window: "Window") -> None:
        self.shown: list[str] = []
        self.failures: dict[str, str] = {}
        self._window = window
        self._instances: dict[str, Panel] = {}
        self._docks: dict[str, int] = {}
        self._to_raise: dict[str, int] = {}
        self._fitted: dict[str, int] = {}  # The size that each dock was last given.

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
        self._to_raise = {name: frames for name, frames in self._to_raise.items() if PANELS[name].side != kind.side}
        self._to_raise[kind.name] = 2  # It has to be docked before its tab can be chosen.
        self._window.redraw(4)
        return panel

    def set_shown(self, name: str, shown: bool) -> None:
        if name not in PANELS:
            raise TraceError(f"There is no panel {name!r}. Choose from: {', '.join(sorted(PANELS))}.")
        if shown:
            self.show(PANELS[name])
        elif name in self.shown:
            self.shown.remove(name)
            self._window.redraw()

    def dock_space(self) -> Box:
        """Returns the room that the panels leave."""
        root, viewport = imgui.get_id("panels"), imgui.get_main_viewport()
        if not self._docks:
            self._split(root, viewport.work_size.x, viewport.work_size.y)
        self._fit(viewport.size.x, viewport.size.y)
        flags = imgui.DockNodeFlags_.passthru_central_node | imgui.DockNodeFlags_.no_docking_over_central_node
        imgui.dock_space_over_viewport(root, viewport, flags)
        centre = imgui.internal.dock_builder_get_central_node(root)
        left, top = round(centre.pos.x), round(centre.pos.y)
        return Box(left, top, left + round(centre.size.x), top + round(centre.size.y))

    def _split(self, root: int, width: float, height: float) -> None:
        builder = imgui.internal
        builder.dock_builder_add_node(root, builder.DockNodeFlagsPrivate_.dock_space)
        builder.dock_builder_set_node_size(root, (max(width, 1), max(height, 1)))
        right = builder.dock_builder_split_node(root, imgui.Dir.right, _RIGHT_MOST)
        bottom = builder.dock_builder_split_node(right.id_at_opposite_dir, imgui.Dir.down, _BOTTOM_SHARE)
        builder.dock_builder_finish(root)
        self._docks = {"right": right.id_at_dir, "bottom": bottom.id_at_dir}

    def _fit(self, width: float, height: float) -> None:
        """The docks follow the window's size and scale, until the user drags their dividers."""
        scale = self._window.scale
        room = height - 2 * imgui.get_frame_height_with_spacing()  # less the menu and status bars
        right = min(_RIGHT_WIDTH * scale, width * _RIGHT_MOST)
        bottom = min(max(_BOTTOM_HEIGHT * scale, room * _BOTTOM_SHARE), room * _BOTTOM_MOST)
        for side, axis, wanted in (("right", 0, right), ("bottom", 1, bottom)):
            node = imgui.internal.dock_builder_get_node(self._docks[side])
            if node is not None and self._fitted.get(side) in (None, node.size_ref[axis]):
                node.size_ref[axis] = self._fitted[side] = max(round(wanted), 1)

    def draw(self) -> None:
        for name in list(self.shown):
            panel = self._instances[name]
            imgui.set_next_window_dock_id(self._docks[panel.side], imgui.Cond_.first_use_ever)
            imgui.set_next_window_size((640 * self._window.scale, 400 * self._window.scale), imgui.Cond_.first_use_ever)
            if self._to_raise.get(name):
                self._to_raise[name] -= 1
                if not self._window.popup and not imgui.get_io().want_text_input:
                    imgui.set_next_window_focus()
            visible, kept = imgui.begin(f"{panel.title}###{name}", True, imgui.WindowFlags_.no_focus_on_appearing)
            if visible:
                self._draw_contents(panel)
            imgui.end()
            if not kept:
                self.set_shown(name, False)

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
