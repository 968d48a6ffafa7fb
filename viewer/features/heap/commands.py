"""The commands that show a heap profile."""

from glviewer.core.analysis.availability import has_heap_profile, has_rts_figures, lacking
from glviewer.core.base.errors import TraceError
from glviewer.viewer.features.heap.panel import HeapPanel
from glviewer.viewer.features.heap.track import HeapBands
from glviewer.viewer.session.arguments import switch
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.toolkit.context import Context

commands = CommandTable()


@commands.add("heap [BAND]")
def show_heap(context: Context, label: str = "") -> None:
    """List the bands of the heap profile by growth, and pick one out."""
    bands = context.extension(HeapBands)
    if label:
        from glviewer.core.analysis.rts.census import heap_profile

        if not has_heap_profile(context.trace):
            raise TraceError(lacking(context.trace, "heap profile"))
        bands.choose(next((band for band in heap_profile(context.trace).bands if band.label == label), None))
        if bands.chosen is None:
            raise TraceError(f"The heap profile has no band {label!r}. The table `bands` lists those that exist.")
    bands.is_shown = True
    context.panels.show(HeapPanel)


@commands.add("heap-bands [on|off]")
def show_bands(context: Context, word: str = "") -> None:
    """Show or hide the heap profile on the timeline."""
    bands = context.extension(HeapBands)
    bands.is_shown = switch(word, bands.is_shown)


commands.action("Heap profile", "heap", "Analyze", 44, needs=has_rts_figures)
commands.action(
    "Heap profile on the timeline",
    "heap-bands",
    needs=has_heap_profile,
    checked=lambda it: it.extension(HeapBands).is_shown,
)
