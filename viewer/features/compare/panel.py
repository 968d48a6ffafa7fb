"""The comparison panel: which traces it is of, and its tabs."""

from pathlib import Path

from glviewer.core.base.text import printable
from glviewer.core.base.units import format_duration
from glviewer.viewer.features.compare.comparing import Comparing
from glviewer.viewer.features.compare.tabs import Tabs
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.document import Document
from glviewer.viewer.toolkit.context import Context, Panel
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.layout import button_width, flow, folded, folded_width
from glviewer.viewer.widgets.text import ellipsized, heading, text, text_width
from glviewer.viewer.widgets.tooltips import hint

_BUTTONS = {"Swap": "compare swap", f"{icons.LINK} Show both": "compare both", "Other trace…": "compare"}


def _telling_apart(before: Document, after: Document) -> list[str]:
    """Their names or, if those are the same, their paths from where they differ."""
    if before.name != after.name or before.path == after.path:
        return [before.name, after.name]
    shared = len(set(before.path.parents) & set(after.path.parents) - {Path()})
    return ["/".join(each.path.parts[shared:]) for each in (before, after)]


class ComparisonPanel(Panel):
    name, title, side = "comparison", "Comparison", "bottom"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.tabs = Tabs(context)

    def trace_changing(self) -> None:
        self.tabs = Tabs(self.context)

    def draw(self) -> None:
        context, muted, comparing = self.context, self.context.theme.muted, self.context.extension(Comparing)
        if comparing.documents is None or comparing.comparison is None:
            text(
                "Comparing…" if comparing.job else "See what changed between an earlier trace and this one.",
                muted,
                True,
            )
            if not comparing.job and imgui.button("Choose the earlier trace…"):
                context.attempt("compare")
            return
        room = max(imgui.get_content_region_avail().x / 2 - 240 * context.scale, 150 * context.scale)  # for each name
        names = _telling_apart(*comparing.documents)
        for side, document, whole in zip(("Before", "After"), comparing.documents, names, strict=True):
            name, length = ellipsized(printable(whole), room), format_duration(document.trace.duration)
            if side == "After":
                flow(text_width(side + name + length) + 24 * context.scale, 20 * context.scale)
            imgui.align_text_to_frame_padding()
            text(side, muted)
            imgui.same_line()
            heading(context.style, name)
            hint(str(document.path))
            imgui.same_line()
            text(length, muted)
        flow(folded_width("More"), 20 * context.scale)
        folded("More", sum(button_width(title) + 8 * context.scale for title in _BUTTONS), self._draw_buttons)
        self.tabs.draw(comparing.comparison, comparing.documents)

    def _draw_buttons(self, listed: bool) -> None:
        for number, (title, line) in enumerate(_BUTTONS.items()):
            if number and not listed:
                imgui.same_line()
            if imgui.menu_item_simple(title) if listed else imgui.button(title):
                self.context.attempt(line)
