"""Finds the lanes in the background, and adds the holder and the queue to a wait's details."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from glviewer.core.base.progress import Progress
from glviewer.core.base.units import counted, format_time
from glviewer.core.graph.edges import waiting_states
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.features.locks.track import LockTrack, NoteTrack
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.timeline.paint.tracks import Track
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit import values
from glviewer.viewer.toolkit.context import Context, Extension
from glviewer.viewer.toolkit.menus import command_item
from glviewer.viewer.widgets.cards import figure, section
from glviewer.viewer.widgets.text import text

if TYPE_CHECKING:
    from glviewer.core.analysis.contention import Contended
    from glviewer.core.graph.resources import Resource

_MOST_LISTED = 30
_FIGURE_WIDTH = 62


class LockLanes(Extension):
    of_the_trace = ("only",)
    state_key = "locks"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.is_shown = False
        self.only: Resource | None = None  # the one that a finding is about
        self._found: Background[list[LockTrack]] = context.background("Finding the locks")

    def _tracks(self) -> list[LockTrack] | None:
        trace, only, attempt = self.context.trace, self.only, self.context.attempt

        def work(_: Progress) -> list[LockTrack]:
            from glviewer.core.analysis.contention import contended, most_contended

            found = [contended(trace, only)] if only else trace.derived(most_contended)
            return [LockTrack(each, attempt) for each in found]

        return self._found.get(only, work)

    def tracks(self) -> Sequence[Track]:
        if not self.is_shown:
            return []
        found = self._tracks()
        for track in found or ():
            track.box = None
        note = (
            self._found.error or "Finding the locks…"
            if found is None
            else "No lock, pool or worker queue is contended."
        )
        return found or [NoteTrack(note)]

    def report(self) -> dict[str, Any]:
        shown = self._found.latest or () if self.is_shown else ()
        return {"locks": [{"name": each.contended.name, "y": each.queue_y} for each in shown if each.box]}

    def saved_state(self) -> bool:
        return self.is_shown

    def fingerprint(self) -> object:
        """Looking at a lane is no work that closing would lose."""
        return None

    def restore_state(self, state: Any) -> None:
        self.is_shown = state is True

    def _waited_for(self, hit: Hit) -> "tuple[Contended, int] | None":
        """What a wait is for, and the time within it that the user pointed at."""
        trace = self.context.trace
        if hit.span is None or not (
            waiting_states(trace)[trace.spans.state[hit.span]] or hit.row in trace.rows_of(Role.TASK)
        ):
            return None
        for track in self._tracks() or ():
            start, end = trace.extent_of(hit.span)
            lane, time = track.contended.lane, min(max(hit.time, start), max(end - 1, start))
            for moment in time, start:  # The end of a job's wait is no longer in the queue.
                if hit.span in lane.resource.waits["span"][lane.queued_at(moment)]:
                    return track.contended, moment
        return None

    def context_menu(self, hit: Hit) -> None:
        if (found := self._waited_for(hit)) and found[0].change:
            command_item(self.context, "What if…", f"whatif {found[0].change.text}")

    def details(self, hit: Hit) -> None:
        if not (found := self._waited_for(hit)):
            return
        context, (contended, time) = self.context, found
        holders, waits = contended.lane.holders_at(time), contended.lane.resource.waits[contended.lane.queued_at(time)]
        section(context.style, f"The {contended.name}, at {format_time(time, 1000)}")
        text("Held by" if len(holders) else "The trace does not show who held it.", context.theme.muted)
        for row in holders[:_MOST_LISTED].tolist():
            values.row(context, row)
        text(f"{len(waits):,} in the queue, the longest waiting first", context.theme.muted)
        for start, span, row in waits[["start", "span", "row"]][:_MOST_LISTED].tolist():
            figure(context.style, context.style.duration(time - start), _FIGURE_WIDTH, bold=span == hit.span)
            values.row(context, row)
        if more := len(waits[_MOST_LISTED:]):
            text(f"and {counted(more, 'other')}", context.theme.muted)
        if contended.change and imgui.button("What if…"):
            context.attempt(f"whatif {contended.change.text}")
