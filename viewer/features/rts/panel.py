"""The runtime's own figures, and the table of collections."""

from typing import TYPE_CHECKING, NamedTuple

from glviewer.core.analysis.availability import has_rts_figures, lacking, not_logged
from glviewer.core.base.progress import Progress
from glviewer.core.tables.columns import Table
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.toolkit.captions import pending, scope_words
from glviewer.viewer.toolkit.context import Context, Panel
from glviewer.viewer.toolkit.linked_table import LinkedTable
from glviewer.viewer.toolkit.values import copyable
from glviewer.viewer.widgets.layout import fitted_text, two_panes
from glviewer.viewer.widgets.text import text, text_width

if TYPE_CHECKING:
    from glviewer.core.analysis.rts.wording import Line


class Found(NamedTuple):
    lines: "list[Line]"
    collections: Table


class RtsPanel(Panel):
    name, title = "rts", "Runtime figures"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.found: Background[Found] = context.background("Adding up the runtime's figures")
        self.table = LinkedTable(context, sort="duration")
        self.table.titles = {f"{name}_bytes": name.capitalize() for name in ("copied", "live", "heap")}
        self.table.titles |= {"generation": "Gen"}
        self.table.optional = ("threads", "heap_bytes", "started_by", "live_bytes", "last_to_stop")

    def draw(self) -> None:
        context, trace, scope = self.context, self.context.trace, self.context.timeline.scope
        if not has_rts_figures(trace):
            text("Only a GHC eventlog has these figures, once it has loaded.", context.theme.muted, wrap=True)
            return

        def work(_: Progress) -> Found:
            from glviewer.core.analysis.rts.figures import rts_figures
            from glviewer.core.analysis.rts.wording import rts_lines
            from glviewer.core.catalog.rts import collections

            return Found(list(rts_lines(rts_figures(trace, scope.start, scope.end))), collections(trace, scope))

        if (found := self.found.get(scope, work) or self.found.latest) is None:
            pending(context, self.found)
        else:
            two_panes(0.5, lambda: self._draw_figures(found), lambda: self._draw_collections(found))

    def _draw_collections(self, found: Found) -> None:
        self.table.draw(found.collections, empty="The log shows no collection here.")

    def _draw_figures(self, found: Found) -> None:
        context, gap = self.context, 14 * self.context.scale
        fitted_text(f"As +RTS -s counts them, over {scope_words(context, filtered=False)}", context.theme.muted)
        left = imgui.get_cursor_pos_x() + max((text_width(line.label) for line in found.lines), default=0) + gap
        right = left + max((text_width(line.figure) for line in found.lines), default=0)
        for label, figure, note in found.lines:
            text(label[0].upper() + label[1:], context.theme.muted)
            imgui.same_line(right - text_width(figure) + gap)
            copyable(context, figure)
            if note:
                imgui.same_line(right + 2 * gap)
                text(note, context.theme.muted, wrap=True)
        for events in not_logged(context.trace):
            text(lacking(context.trace, events), context.theme.warning, wrap=True)
