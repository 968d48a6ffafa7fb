"""Turns replays into figures: the recorded ones are scaled as one replay is to another."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.replay.replaying import Outcome
from glviewer.core.base.arrays import Array


class Figures(NamedTuple):
    """None where one does not apply."""

    mean_ns: int | None = None
    p50_ns: int | None = None
    p99_ns: int | None = None
    wall_ns: int | None = None
    per_second: float | None = None


def figures_of(latencies: Array, wall: int | None, rate: float) -> Figures:
    if not len(latencies):
        return Figures(wall_ns=wall)
    p50, p99 = map(int, np.percentile(latencies, (50, 99), method="inverted_cdf"))
    return Figures(round(latencies.mean()), p50, p99, wall, round(rate, 3))


def scaled(
    before: Figures, latencies: Array, new: list[list[Outcome]], old: list[list[Outcome]] | None
) -> tuple[Figures, Array]:
    """The figures, and each of the latencies. With no `old`, the outcomes are set against the recording.

    The first outcomes are those of the pieces of work, if there are any, and the last those of the run.
    """
    if len(latencies):
        latencies = _mapped(latencies, new[0], old[0] if old else None)
    wall = before.wall_ns and round(before.wall_ns * _ratio(_total, new[-1], old[-1] if old else None))
    rate = (before.per_second or 0) / _ratio(_extent, new[0], old[0] if old else None)
    return figures_of(latencies, wall, rate), latencies


def _times(outcome: Outcome, as_recorded: bool) -> tuple[Array, Array]:
    """When each of the measured began and ended. A closed loop's last round has ever fewer others beside it."""
    script = outcome.script
    kept = np.argsort(script.began)
    kept = kept[: -script.clients if 0 < 4 * script.clients < len(kept) else None]
    kept = kept[~outcome.is_lost[kept]]
    if as_recorded:
        return script.began[kept], script.ended[kept]
    return outcome.reached[script.first[kept]], outcome.reached[script.last[kept]]


def _latencies(outcomes: list[Outcome], as_recorded: bool) -> Array:
    return np.sort(np.concatenate([end - start for start, end in (_times(each, as_recorded) for each in outcomes)]))


def _total(outcomes: list[Outcome], as_recorded: bool) -> float:
    return sum(float(_times(each, as_recorded)[1].mean()) for each in outcomes)


def _extent(outcomes: list[Outcome], as_recorded: bool) -> float:
    """The time in which the middle four fifths ended. The first and last are not in a steady state."""
    return sum(float(np.ptp(np.percentile(_times(each, as_recorded)[1], (10, 90)))) for each in outcomes)


def _ratio(figure: Callable[[list[Outcome], bool], float], new: list[Outcome], old: list[Outcome] | None) -> float:
    return max(figure(new, False), 1) / max(figure(old or new, old is None), 1)


def _mapped(latencies: Array, new: list[Outcome], old: list[Outcome] | None) -> Array:
    """Each latency changes as the replayed one of the same length does, rank for rank."""
    recorded = _latencies(new, True).clip(1)
    after = _latencies(new, False)
    before = _latencies(old, False) if old else recorded
    before = before[np.arange(len(after)) * len(before) // len(after)].clip(1)
    return np.rint(latencies * np.interp(latencies, recorded, after / before)).astype(np.int64)
