"""A generation: about a second of a trace, with its own tables. When it begins, and which timestamps can be true."""

from dataclasses import dataclass, field

import numpy as np

from glviewer.core.base.arrays import Array, offsets_of, record_type
from glviewer.core.formats.go import spec
from glviewer.core.model.trace import Damage

# `ticks` is UNTIMED if it was garbled. `broken_at` and `broken_ticks` are set by whoever meets bad bytes in it.
BATCH = record_type(
    thread="i8", ticks="i8", at="i8", end="i8", kind="i8", is_short="i8", broken_at="i8", broken_ticks="i8"
)
UNTIMED = -1
USUAL_RATE = 15_625_000  # Everywhere but on Windows, the clock counts nanoseconds in units of 64.
_POSSIBLE_RATES = range(10**4, 10**9 + 1)
_SLACK_SECONDS = 0.01  # Threads join a generation at slightly different times.
_LONGEST_CUT_SECONDS = 10  # A generation lasts about one second.
_LATEST = 2**62


@dataclass
class Generation:
    number: int
    batches: Array = field(default_factory=lambda: np.zeros(0, BATCH))
    by_runtime: bool = False
    rate: int = 0  # ticks in a second
    first_tick: int = 0
    known_tick: int = 0  # the last that its batches' headers tell of
    last_tick: int = spec.MAX_TICKS  # Any later timestamp is garbage.
    start: int = 0  # the time of `first_tick`
    end: int = 0  # the time of `known_tick`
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

    @property
    def places(self) -> Array:
        """Where each batch's contents begin if all lie end to end, and where the last stop."""
        return offsets_of(self.batches["end"] - self.batches["at"], np.int64)

    def garbled_batches(self) -> Array:
        """Those in which bad bytes were met. A short one is already among the flaws."""
        return self.batches[(self.batches["broken_at"] > 0) & (self.batches["is_short"] == 0)]

    def time_of(self, ticks: int) -> int:
        return min(max(self.start + (int(ticks) - self.first_tick) * 10**9 // self.rate, 0), _LATEST)


def set_clock(generation: Generation, previous: Generation | None) -> None:
    _set_rate(generation, previous)
    _set_times(generation, previous)


def _set_rate(generation: Generation, previous: Generation | None) -> None:
    is_possible = generation.rate in _POSSIBLE_RATES if generation.by_runtime else 0 < generation.rate < _LATEST
    if previous and (not is_possible or (generation.by_runtime and previous.rate == USUAL_RATE)):
        generation.rate = previous.rate
    elif not is_possible:
        generation.rate = USUAL_RATE
        generation.flaws.append("its clock rate is lost, so times are estimated: exactly, unless it ran on Windows")


def _set_times(generation: Generation, previous: Generation | None) -> None:
    ticks = generation.batches["ticks"]
    first = int(ticks.min())
    last = int(ticks.max())
    if generation.by_runtime:
        first, last, generation.last_tick = _believable_ticks(generation, previous)
        garbled = (ticks < first) | (ticks > generation.last_tick)
        if (garbled & (generation.batches["kind"] == spec.EVENT_BATCH)).any():
            generation.flaws.append("a batch's timestamp is garbled, so its events are placed by guess")
        ticks[garbled] = UNTIMED
    generation.first_tick, generation.known_tick = first, last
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
    batches = generation.batches
    slack = round(_SLACK_SECONDS * generation.rate)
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
