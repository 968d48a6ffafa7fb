"""The mean of a step function over a sliding window.

That mean is linear between the positions at which an edge of the window meets a step, so only those need a look.
"""

from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Float64, Int64
from glviewer.core.base.jit import helper, kernel

_STRIDES_IN_A_WINDOW = 128  # A window that moves less than this hardly changes its mean.


class Steps(NamedTuple):
    """`level[i]`, from 0 to 1, holds from `time[i]` to the next. The last time only ends the function."""

    time: Int64  # rising, at least two
    level: Float64
    area: Float64  # the integral up to each time

    @property
    def duration(self) -> int:
        return int(self.time[-1] - self.time[0])


def steps_of(time: Array, level: Array) -> Steps:
    kept = np.concatenate([[True], level[1:-1] != level[:-2], [True]])
    time = time[kept].astype(np.int64)
    level = level[kept].astype(np.float64)
    return Steps(time, level, np.append(0, np.cumsum(level[:-1] * np.diff(time))))


def window_means(steps: Steps, window: int) -> tuple[Array, Array, Array]:
    """The starts, ends and means of the windows that have an edge on a step."""
    start = np.append(steps.time, steps.time - window).clip(steps.time[0], steps.time[-1] - window)
    areas = np.interp(start + window, steps.time, steps.area) - np.interp(start, steps.time, steps.area)
    return start, start + window, areas / window


@helper
def _step_at(steps: Steps, step: int, time: int) -> int:
    """The step that holds `time`, searching forwards from `step`."""
    last = len(steps.time) - 2
    while step + 16 <= last and steps.time[step + 16] <= time:
        step += 16
    while step < last and steps.time[step + 1] <= time:
        step += 1
    return step


@helper
def _area(steps: Steps, left: int, right: int, start: int, end: int) -> float:
    partial = steps.level[right] * (end - steps.time[right]) - steps.level[left] * (start - steps.time[left])
    return steps.area[right] - steps.area[left] + partial


@kernel
def lowest_mean(steps: Steps, window: int, ceiling: float) -> float:
    """The lowest mean of any window, or `ceiling` if that is lower."""
    left = right = 0
    at = steps.time[0]
    last = steps.time[-1] - window
    lowest = ceiling * window
    while True:
        left = _step_at(steps, left, at)
        right = _step_at(steps, right, at + window)
        area = _area(steps, left, right, at, at + window)
        lowest = min(lowest, area)
        if at >= last or lowest <= 0:
            return max(lowest, 0.0) / window
        # The area falls by at most one for each nanosecond, so no window nearer than the difference can be lower.
        at = min(last, max(min(steps.time[left + 1], steps.time[right + 1] - window), at + int(area - lowest)))


@kernel
def add_distribution(steps: Steps, window: int, slopes: Float64) -> None:
    """Adds how long the mean stays in each of `len(slopes) - 2` equal bins, as differences from bin to bin."""
    left = right = before = 0
    at = steps.time[0]
    last = steps.time[-1] - window
    scale = (len(slopes) - 2) / window
    since = at
    while True:
        left = _step_at(steps, left, at)
        right = _step_at(steps, right, at + window)
        now = min(max(int(_area(steps, left, right, at, at + window) * scale + 0.5), 0), len(slopes) - 2)
        low = min(before, now)
        high = max(before, now) + 1
        share = (at - since) / (high - low)
        slopes[low] += share
        slopes[high] -= share
        if at >= last:
            return
        before, since = now, at
        next_step = min(steps.time[left + 1], steps.time[right + 1] - window)
        at = min(last, max(next_step, at + window // _STRIDES_IN_A_WINDOW))
