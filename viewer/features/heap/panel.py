"""The bands of a heap profile, sorted by how much they grew."""

from functools import partial

from glviewer.core.analysis.availability import has_heap_profile, lacking
from glviewer.core.base.progress import Progress
from glviewer.core.base.units import counted
from glviewer.core.tables.columns import Table
from glviewer.viewer.features.heap.track import HeapBands, Stack
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.toolkit.captions import pending, scope_words
from glviewer.viewer.toolkit.context import Context, Panel
from glviewer.viewer.toolkit.linked_table import LinkedTable
from glviewer.viewer.toolkit.table_marks import cell_swatch
from glviewer.viewer.widgets.layout import fitted_text
from glviewer.viewer.widgets.text import text


class HeapPanel(Panel):
    name, title = "heap", "Heap profile"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.found: Background[Table] = context.background("Measuring the bands")
        self.table = LinkedTable(context, sort="growth_bytes")
        self.table.titles = {f"{name}_bytes": name.capitalize() for name in ("growth", "first", "last", "peak")}
        self.table.titles |= {"label": "Band", "details": "Type and binding"}
        self.table.optional = ("first_bytes", "details", "last_bytes")

    def draw(self) -> None:
        context, trace, scope = self.context, self.context.trace, self.context.timeline.scope
        if not has_heap_profile(trace):
            text(lacking(trace, "heap profile"), context.theme.muted, wrap=True)
            return

        def work(_: Progress) -> Table:
            from glviewer.core.catalog.rts import bands

            return bands(trace, scope)

        bands = context.extension(HeapBands)
        table, stack = self.found.get(scope, work) or self.found.latest, bands.stack()
        if table is None or stack is None or bands.stacks.error:
            pending(context, bands.stacks if bands.stacks.error else self.found)
            return
        profile = stack.profile
        censuses = counted(len(profile.censuses_between(scope.start, scope.end)), "census")
        caption = f"{counted(len(table), 'band')} in {censuses}, over {scope_words(context, filtered=False)}."
        fitted_text(f"{caption} Growth is the rise of the straight line that fits best.", context.theme.muted)
        self.table.hidden = profile.empty_fields
        self.table.selected = profile.bands.index(bands.chosen) if bands.chosen in profile.bands else None
        self.table.decorators["label"] = partial(self._swatch, stack)
        self.table.draw(table, partial(self._choose, stack), empty="No census was taken in this range.")

    def _choose(self, stack: Stack, band: int) -> None:
        bands, named = self.context.extension(HeapBands), stack.profile.bands[band]
        opens_source = named.site and imgui.is_mouse_double_clicked(0)
        bands.choose(None if bands.chosen == named and not opens_source else named)
        if opens_source:
            self.context.attempt("source", frame=named.site)

    def _swatch(self, stack: Stack, band: int, cell: Box) -> float:
        return cell_swatch(self.context, cell, self.context.extension(HeapBands).colour_of(stack, band))
