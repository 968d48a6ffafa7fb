"""What was lost or repaired in a damaged trace."""

from glviewer.core.base.units import format_time
from glviewer.viewer.commands.registry import action
from glviewer.viewer.extensions import Feature, Panel
from glviewer.viewer.gui import imgui
from glviewer.viewer.ui import icons
from glviewer.viewer.ui.widgets import text


class WarningsPanel(Panel):
    name, title, side = "warnings", "Warnings", "right"

    def draw(self) -> None:
        window = self.window
        if not window.trace.warnings:
            text("The trace is whole: nothing was lost or repaired.", window.theme.muted, wrap=True)
        for number, damage in enumerate(window.trace.warnings):
            text(icons.WARNING, window.theme.warning)
            imgui.same_line()
            imgui.begin_group()
            text(damage.text, wrap=True)
            hatched = f"Hatched: {format_time(damage.start, 1000)} to {format_time(damage.end, 1000)}##{number}"
            if damage.end > damage.start and imgui.text_link(hatched):
                window.timeline.show_range(damage.start, damage.end)
            imgui.end_group()
            imgui.spacing()


class WarnOnOpening(Feature):
    def opened(self) -> None:
        if self.window.trace.warnings:
            self.window.panels.show(WarningsPanel)


action("Warnings", "panel warnings", "Help", 20)
