"""Lists the trace's warnings, and counts them in the status bar."""

from glviewer.core.base.units import counted, format_time
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.document import Document
from glviewer.viewer.toolkit.context import Extension, Panel
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.text import text


class WarningsPanel(Panel):
    name, title, side = "warnings", "Warnings", "right"

    def draw(self) -> None:
        context = self.context
        if not context.trace.warnings:
            text("The trace is whole: nothing was lost or repaired.", context.theme.muted, wrap=True)
        for number, damage in enumerate(context.trace.warnings):
            text(icons.WARNING, context.theme.warning)
            imgui.same_line()
            imgui.begin_group()
            text(damage.text, wrap=True)
            hatched = f"Hatched: {format_time(damage.start, 1000)} to {format_time(damage.end, 1000)}##{number}"
            if damage.end > damage.start and imgui.text_link(hatched):
                context.timeline.show_range(damage.start, damage.end)
            imgui.end_group()
            imgui.spacing()


class Warnings(Extension):
    def opened(self) -> None:
        if self.context.trace.warnings:
            self.context.panels.show(WarningsPanel)

    def trace_changed(self, earlier: Document) -> None:
        if earlier.loaded < 1 and not (earlier.trace.warnings or self.context.document.is_stopped):
            self.opened()

    def status_bar(self) -> None:
        if warnings := self.context.trace.warnings:
            imgui.push_style_color(imgui.Col_.text, self.context.theme.warning)
            if imgui.small_button(f"{icons.WARNING} {counted(len(warnings), 'warning')}"):
                self.context.panels.show(WarningsPanel)
            imgui.pop_style_color()
            imgui.same_line(0, 16 * self.context.scale)
