"""What became of each capability's sparks."""

from glviewer.core.analysis.availability import has_sparks, lacking
from glviewer.core.base.progress import Progress
from glviewer.core.tables.columns import Table
from glviewer.viewer.features.sparks.track import SparkPlots
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.toolkit.captions import pending, scope_words
from glviewer.viewer.toolkit.context import Context, Panel
from glviewer.viewer.toolkit.linked_table import LinkedTable
from glviewer.viewer.toolkit.table_marks import cell_swatch
from glviewer.viewer.widgets.controls import option
from glviewer.viewer.widgets.layout import fitted_text
from glviewer.viewer.widgets.text import text

_MEANINGS = (
    "Only a converted spark ran in parallel. A fizzled one was evaluated by another thread first, a collected one was "
    "no longer needed, a dud was evaluated already, and an overflowed one found the pool full. A spark is converted "
    "on the capability that takes it."
)


class SparksPanel(Panel):
    name, title = "sparks", "Sparks"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.found: Background[Table] = context.background("Counting sparks")
        self.table = LinkedTable(context)
        self.table.titles = {"row": "Capability", "peak_pool": "Largest pool"}

    def _swatch(self, place: int, cell: Box) -> float:
        return cell_swatch(self.context, cell, self.context.extension(SparkPlots).colour_of(place))

    def draw(self) -> None:
        context, trace, scope = self.context, self.context.trace, self.context.timeline.scope
        if not has_sparks(trace):
            text(lacking(trace, "sparks"), context.theme.muted, wrap=True)
            return

        def work(_: Progress) -> Table:
            from glviewer.core.catalog.rts import spark_fates

            return spark_fates(trace, scope)

        if option("Plots", context.extension(SparkPlots).is_shown, "Plot the sparks on the timeline.", beside=False):
            context.attempt("spark-plots")
        imgui.same_line(0, 16 * context.scale)
        fitted_text(
            f"Over {scope_words(context, filtered=False)}, as counted after each collection", context.theme.muted
        )
        if (table := self.found.get(scope, work) or self.found.latest) is None:
            pending(context, self.found)
        else:
            self.table.decorators["row"] = self._swatch
            self.table.draw(table, most_lines=8)
            text(_MEANINGS, context.theme.muted, wrap=True)
