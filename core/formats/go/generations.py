"""Groups batches into generations, and works out when each begins and which of its timestamps can be true."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from glviewer.core.base.arrays import Array, record_type
from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import format_duration
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.batches import Batch, clock_rate
from glviewer.core.formats.go.flaws import Flaw, too_many_batches
from glviewer.core.model.trace import Damage

# `ticks` is UNTIMED if it was garbled. `broken_at` and `broken_ticks` are set by whoever meets bad bytes in it.
BATCH = record_type(
    thread="i8", ticks="i8", at="i8", end="i8", kind="i8", is_short="i8", broken_at="i8", broken_ticks="i8"
)
UNTIMED = -1
USUAL_RATE = 15_625_000  # Everywhere but on Windows, the clock counts nanoseconds in units of 64.
_POSSIBLE_RATES = range(10**4, 10**9 + 1)
_SLACK_SECONDS = 0.01
_LONGEST_CUT_SECONDS = 10  # A generation lasts about one second.
_MOST_SMALL_BATCHES = 50_000  # in a generation: the runtime fills every batch but each thread's last
_LATEST = 2**62

Item = TypeVar("Item")


@dataclass
class Generation:
    number: int
    batches: Array = field(default_factory=lambda: np.zeros(0, BATCH))
    by_runtime: bool = False
    rate: int = 0  # ticks in a second
    first_tick: int = 0
    last_tick: int = spec.MAX_TICKS  # Any later timestamp is garbage.
    start: int = 0  # the time of `first_tick`
    end: int = 0  # as far as the batches' headers tell
    has_tables: bool = True
    follows_gap: Damage | None = None
    flaws: list[str] = field(default_factory=list)

    @property
    def size(self) -> int:
        return int(self.batches["end"][-1] - self.batches["at"][0])

    @property
    def has_events(self) -> bool:
        batches = self.batches
        return bool(((batches["kind"] == spec.EVENT_BATCH) & (batches["end"] > batches["at"])).any())

    @property
    def is_stub(self) -> bool:
        """A trace that was never stopped ends with the mere opening of a generation."""
        return self.by_runtime and not self.has_events

    def garbled_batches(self) -> Array:
        """Those in which bad bytes were met. A short one is already among the flaws."""
        return self.batches[(self.batches["broken_at"] > 0) & (self.batches["is_short"] == 0)]

    def time_of(self, ticks: int) -> int:
        return min(max(self.start + (int(ticks) - self.first_tick) * 10**9 // self.rate, 0), _LATEST)


def find_generations(
    scanned: Iterable[tuple[Batch, memoryview] | Flaw], warnings: list[Damage], keep: Callable[[memoryview], object]
) -> Iterator[Generation]:
    """`keep` gets each batch's bytes, after the generations before that batch have been yielded."""
    previous: Generation | None = None
    for generation in _grouped(scanned, warnings, keep):
        _set_rate(generation, previous)
        _set_times(generation, previous)
        if previous and generation.number != previous.number + 1 and generation.has_events:
            text = f"Generation {generation.number} follows generation {previous.number}; what lay between is lost."
            generation.follows_gap = Damage(text, min(previous.end, generation.start), generation.start)
        yield generation
        previous = previous if previous and generation.is_stub else generation


def covering(
    generations: Iterable[tuple[Generation, Item]], start: int | None, end: int | None
) -> Iterator[tuple[Generation, Item]]:
    """The generations that cover a range. It holds back one at most, and reads no further than it must."""
    held = None
    for generation, item in generations:
        if start and generation.start <= start:
            held = held if held and generation.is_stub else (generation, item)
            continue
        if held:
            yield held
            held = None
        if end is not None and generation.start >= end:
            return
        yield generation, item
    if held and start:
        last = held[0]
        if start > (last.end if last.has_tables and last.by_runtime else last.time_of(last.last_tick)):
            raise TraceError(f"The range starts after the trace's end, which is at {format_duration(last.end)}.")
        yield held


def _grouped(
    scanned: Iterable[tuple[Batch, memoryview] | Flaw], warnings: list[Damage], keep: Callable[[memoryview], object]
) -> Iterator[Generation]:
    current, fields = None, array("q")
    flaws: list[Flaw] = []
    for item in scanned:
        if isinstance(item, Flaw):
            if item.is_harmless:
                warnings.append(Damage(item.text, is_harmless=item.is_text))
            else:
                flaws.append(item)
            continue
        batch, raw = item
        if not current or batch.generation != current.number:
            if current:
                yield _closed(current, fields, flaws)
            current, fields = Generation(batch.generation, by_runtime=batch.by_runtime), array("q")
        current.flaws += (flaw.text for flaw in flaws)
        flaws.clear()
        fields.extend((batch.thread, batch.ticks, batch.at, batch.end, batch.kind, batch.is_short, 0, 0))
        if len(fields) * fields.itemsize // BATCH.itemsize > _MOST_SMALL_BATCHES + (batch.end - fields[2]) // 1000:
            raise too_many_batches(batch.end)
        if batch.kind in (spec.FREQUENCY, spec.SYNC):
            current.rate = current.rate or clock_rate(raw[len(raw) - (batch.end - batch.at) :])
        keep(raw)
    if current:
        _closed(current, fields, flaws)
    warnings += (Damage(f"After the last whole generation, {flaw.text}.") for flaw in flaws)
    if current:
        yield current


def _closed(generation: Generation, fields: "array[int]", flaws: list[Flaw]) -> Generation:
    """Takes over those of the `flaws` after its last batch that seem to have cost it something."""
    generation.batches = np.frombuffer(fields, BATCH)
    kinds = generation.batches["kind"]
    if generation.by_runtime and not ((kinds == spec.STACKS).any() and (kinds == spec.STRINGS).any()):
        generation.has_tables = False
        generation.flaws += (flaw.text for flaw in flaws if flaw.generation is None)
        flaws[:] = (flaw for flaw in flaws if flaw.generation is not None)
        if generation.has_events:
            generation.flaws.append("its end is missing, and with it the last events of its threads")
    return generation


def _set_rate(generation: Generation, previous: Generation | None) -> None:
    is_possible = generation.rate in _POSSIBLE_RATES if generation.by_runtime else 0 < generation.rate < _LATEST
    if previous and (not is_possible or (generation.by_runtime and previous.rate == USUAL_RATE)):
        generation.rate = previous.rate
    elif not is_possible:
        generation.rate = USUAL_RATE
        generation.flaws.append("its clock rate is lost, so times are estimated: exactly, unless it ran on Windows")


def _set_times(generation: Generation, previous: Generation | None) -> None:
    ticks = generation.batches["ticks"]
    first, last = int(ticks.min()), int(ticks.max())
    if generation.by_runtime:
        first, last, generation.last_tick = _believable_ticks(generation, previous)
        garbled = (ticks < first) | (ticks > generation.last_tick)
        if (garbled & (generation.batches["kind"] == spec.EVENT_BATCH)).any():
            generation.flaws.append("a batch's timestamp is garbled, so its events are placed by guess")
        ticks[garbled] = UNTIMED
    generation.first_tick = first
    generation.start = max(previous.time_of(first), previous.start) if previous else 0
    is_next = previous and generation.number == previous.number + 1
    if previous and is_next and generation.start > previous.time_of(previous.last_tick):
        generation.start = previous.end
        generation.flaws.append("its time does not follow on from the generation before, so it was moved")
    generation.end = generation.time_of(last)


def _believable_ticks(generation: Generation, previous: Generation | None) -> tuple[int, int, int]:
    """Its first tick, its last known one and its last possible one.

    The runtime opens several batches as a generation begins and several as it ends, the stacks last of all. So a
    timestamp that lies far from all others is garbled.
    """
    batches, slack = generation.batches, round(_SLACK_SECONDS * generation.rate)
    longest = _LONGEST_CUT_SECONDS * generation.rate
    ticks: list[int] = np.sort(batches["ticks"]).tolist()
    if previous and not generation.has_tables:
        if following_on := [tick for tick in ticks if previous.first_tick <= tick <= previous.last_tick + longest]:
            ticks = following_on
        elif len(ticks) <= 3:  # Too few to vouch for each other, so it begins where the one before ends.
            ticks = [previous.first_tick + (previous.end - previous.start) * previous.rate // 10**9]
    low, high = (ticks[1], ticks[-2]) if len(ticks) > 3 else (ticks[(len(ticks) - 1) // 2],) * 2
    closing = int(batches["ticks"][batches["kind"] == spec.STACKS].min(initial=spec.MAX_TICKS))
    is_closed = high <= closing + slack and closing <= high + longest
    if is_closed:
        high = max(high, closing)
    elif ticks[-1] <= high + longest or (generation.has_tables and closing == ticks[-1]):
        high = ticks[-1]
    first = ticks[0] if low - ticks[0] <= max(high - low, 10 * slack) else low
    margin = (high - first) // 8 + slack if is_closed else max(high - first, longest)
    return first, high, min(high + margin, spec.MAX_TICKS)
