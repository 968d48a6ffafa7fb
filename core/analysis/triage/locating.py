"""Finds which of many traces holds a span ID."""

from collections.abc import Iterable, Iterator, Sequence

from glviewer.core.analysis.explain.span_ids import holder_of, spellings_of
from glviewer.core.analysis.triage.sweep import Outcome, sweep
from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import Progress
from glviewer.core.base.units import counted
from glviewer.core.formats.streams import Place
from glviewer.core.model.trace import Trace

Rank = tuple[bool, bool, bool, int]


def looking_for(places: Sequence[Place], span_id: str, progress: Progress) -> Iterator[Outcome[Rank]]:
    """An outcome has a result if its trace holds the ID."""

    def rank_in(trace: Trace) -> Rank | None:
        holder = holder_of(trace, span_id)
        return holder.rank if holder else None

    spellings_of(span_id)  # An empty one is refused before anything is loaded.
    return sweep(places, rank_in, progress)


def best_holder(outcomes: Iterable[Outcome[Rank]], span_id: str) -> Place:
    """A flight recorder's snapshots overlap, so several may have it. The one that shows most of it is best."""
    listed = list(outcomes)
    if not (holding := [each for each in listed if each.result]):
        errors = [each.error for each in listed if each.error]
        unread = f" {counted(len(errors), 'trace')} could not be read. {errors[0]}" if errors else ""
        raise TraceError(f"No log in these {len(listed):,} traces has the ID {span_id!r}.{unread}")
    return max(holding, key=lambda each: (each.result, each.place.name)).place
