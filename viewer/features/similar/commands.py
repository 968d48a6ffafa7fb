"""Commands for similar spans."""

from glviewer.core.base.errors import TraceError
from glviewer.core.index.span_kinds import similar_spans
from glviewer.viewer.features.similar.listing import Similar
from glviewer.viewer.session.arguments import check_choice
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.toolkit.context import Context

commands = CommandTable()


@commands.add("similar [show|next|previous]")
def similar(context: Context, what: str = "") -> dict[str, int] | None:
    """List the spans with the selected one's state and stack, or step through them. Alone, it also counts them."""
    check_choice("step", what, ("", "show", "next", "previous"))
    listing, hit, is_step = context.extension(Similar), context.timeline.subject, what in ("next", "previous")
    if not is_step or listing.span is None:
        if hit is None or hit.span is None:
            raise TraceError("Select one span to list those like it. Zoom in if it is merged with others.")
        context.timeline.select(hit, announce=False)
        listing.list_like(hit.span)
    if is_step:
        listing.step(1 if what == "next" else -1)
    # Keys and menus leave the counting to a job.
    return None if what or listing.span is None else {"count": len(similar_spans(context.trace, listing.span))}


commands.action("Similar spans", "similar show", "Analyze", 23, "=")
commands.action("Next similar span", "similar next", "Go", 42, "J", repeats=True)
commands.action("Previous similar span", "similar previous", "Go", 43, "Shift+J", repeats=True)
