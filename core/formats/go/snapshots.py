"""Joins traces of one process, such as a flight recorder's snapshots, holding one generation of each at a time.

A trace does not name its process. Those of different ones give themselves away by generations that overlap or count
backwards, by clocks that disagree, by having no thread in common, or by the events on either side of a gap.
"""

import heapq
from collections.abc import Iterator, Sequence
from typing import BinaryIO

from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import format_duration
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.flaws import NO_EVENTS, condensed, joined
from glviewer.core.formats.go.header import read_header
from glviewer.core.formats.go.identity import contradiction
from glviewer.core.formats.go.joining import Collector, Placed, RawGeneration
from glviewer.core.formats.go.reader import open_reader
from glviewer.core.formats.go.splitting import split_stream
from glviewer.core.formats.reading import Request, read_all
from glviewer.core.formats.source import Source
from glviewer.core.formats.streams import errors_named
from glviewer.core.model.trace import Damage

_MOST_CLOCK_DISAGREEMENT = 60 * 10**9  # between the ticks, whose rate is only estimated, and the wall clock
_MOST_CLOCK_STEP = 10**9  # A clock that is kept in time is slewed, which moves the monotonic one too.
_MAX_GAPS_NAMED = 8  # what fits in a line or two


class _Snapshot:
    def __init__(self, name: str, source: Source) -> None:
        self.name, self._source = name, source
        with errors_named(name):
            self.header = read_header(source.head)
            if self.header.is_legacy:
                raise TraceError("Only traces from Go 1.22 on have generations to merge. Try `glviewer compare`.")
        self.opening = source.head[self.header.begin : self.header.end]
        self.warnings = [*source.warnings, *self.header.warnings]
        self.threads: set[int] = set()

    def generations(self) -> Iterator[tuple[RawGeneration, int, "_Snapshot"]]:
        """Each whole one, with the least that its own number can have been: an earlier merge may have raised it."""
        least = None
        for generation in self._split():
            if not generation.has_tables:
                self.warnings.append(f"Generation {generation.number} is cut short, and was left out.")
                continue
            if generation.flaws:
                self.warnings.append(f"Generation {generation.number}: {joined(generation.flaws)}.")
            least = generation.number if least is None else least + 1
            self.threads.update(batch.thread for batch in generation.batches if batch.thread != spec.NO_ID)
            yield generation, least, self
        if least is None:
            raise TraceError(f"{self.name}: {self.warnings[-1] if self.warnings else NO_EVENTS}")

    def _split(self) -> Iterator[RawGeneration]:
        warnings = list[Damage]()
        yield from Collector().generations_in(split_stream(self._source.stream(), self.header.end, warnings))
        self.warnings += (warning.text for warning in condensed(warnings))


def merge(inputs: Sequence[tuple[str, Source]], out: BinaryIO, by_wall_clock: bool = True) -> list[str]:
    """Returns warnings."""
    if not by_wall_clock:
        raise TraceError("Go traces of one process share its clock, so --align start is only for eventlogs.")
    first, *others = snapshots = [_Snapshot(*each) for each in inputs]
    for other in others:
        if other.header.minor != first.header.minor:
            raise _different(first, other, f"their formats are Go 1.{first.header.minor} and 1.{other.header.minor}")
    out.write(first.opening)
    gaps, origin, previous = [], None, None
    recent: list[Placed] = []  # A trace's last generation is often only a moment, so the one before it is kept too.
    before = first
    for placed, snapshot in _joined(snapshots):
        out.writelines(placed.pieces(first.header.minor))
        origin = placed.first_tick if origin is None else origin
        if previous and placed.number > previous.number + 1:
            edges = (placed.generation.nanoseconds(tick - origin) for tick in (previous.last_tick, placed.first_tick))
            gaps.append("from {} to {}".format(*map(format_duration, edges)))
            if snapshot is not before and (reason := _contradiction(first, recent, [placed])):
                raise _different(before, snapshot, reason)
            recent = []
        previous, before, recent = placed, snapshot, [*recent[-1:], placed]
    _require_common_threads(snapshots)
    warnings = [f"{snapshot.name}: {text}" for snapshot in snapshots for text in snapshot.warnings]
    if gaps:
        more = f", and {len(gaps) - _MAX_GAPS_NAMED:,} more" if len(gaps) > _MAX_GAPS_NAMED else ""
        warnings.append(
            f"There is a gap {', '.join(gaps[:_MAX_GAPS_NAMED])}{more}, which none of the traces covers. "
            "glviewer marks it; `go tool trace` refuses a trace with a gap."
        )
    return warnings


def _joined(snapshots: list[_Snapshot]) -> Iterator[tuple[Placed, _Snapshot]]:
    """Each generation once, with a snapshot that holds it. Its first tick tells it from all others."""
    in_order = heapq.merge(*(each.generations() for each in snapshots), key=lambda item: item[0].first_tick)
    generation, least_before, before = next(in_order)
    placed = Placed(generation, generation.number, 0)
    for generation, least, snapshot in in_order:
        if generation.first_tick == placed.first_tick:
            if generation.size > placed.generation.size:  # The other copy is damaged.
                placed = placed._replace(generation=generation)
            least_before = max(least_before, least)
            continue
        if snapshot is not before and (reason := _conflict(placed.generation, least_before, generation)):
            raise _different(before, snapshot, reason)
        yield placed, before
        placed = placed.then(generation, 0)
        least_before = least
        before = snapshot
    yield placed, before


def _conflict(earlier: RawGeneration, least_number: int, later: RawGeneration) -> str:
    """Why one process cannot have written both, if it cannot."""
    if later.number == least_number:
        return f"each has its own generation {later.number}"
    if later.number < least_number:
        return f"generation {later.number} of one begins after generation {earlier.number} of the other"
    if later.last_tick <= earlier.last_tick:
        return "they hold different events for the same time"
    if earlier.wall_start is not None and later.wall_start is not None:
        ticked = earlier.nanoseconds(later.first_tick - earlier.first_tick)
        has_drifted = abs(later.wall_start - earlier.wall_start - ticked) > _MOST_CLOCK_DISAGREEMENT + ticked // 1000
        if has_drifted or abs(later.booted - earlier.booted) > _MOST_CLOCK_STEP:
            return "their clocks disagree, as those of two machines do"
    return ""


def _contradiction(like: _Snapshot, *sides: list[Placed]) -> str:
    """Between the generations before a gap and those after it. Damaged ones prove nothing."""
    traces = []
    for side in sides:
        pieces = (piece for placed in side for piece in placed.pieces(like.header.minor))
        try:
            traces.append(read_all(open_reader(like.opening, Request()), (like.opening, *pieces)))
        except TraceError:
            return ""
    is_damaged = any(warning.text not in like.header.warnings for trace in traces for warning in trace.warnings)
    return "" if is_damaged else contradiction(*traces)


def _require_common_threads(snapshots: list[_Snapshot]) -> None:
    known = set(snapshots[0].threads)
    rest = snapshots[1:]
    while related := [each for each in rest if each.threads & known]:
        known.update(*(each.threads for each in related))
        rest = [each for each in rest if each not in related]
    if rest:
        raise _different(snapshots[0], rest[0], "they have no thread in common")


def _different(one: _Snapshot, other: _Snapshot, reason: str) -> TraceError:
    return TraceError(
        f"{one.name} and {other.name} are traces of different processes: {reason}. Only those of one process can be "
        "merged. Open both and link their windows, or use `glviewer compare`."
    )
