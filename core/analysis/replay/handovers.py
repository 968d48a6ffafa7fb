"""Accounts for the time in which a unit of a resource was free though somebody waited for it.

    holder   ───────┐                        A real queue takes time to hand over, and lets newcomers jump it.
    unit     ───────┴┄┄lingers┄┄┬───────┐    free     ┌─────
    waiters    ┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┘          ┄┄not ready┘

A simulated queue does neither. So a unit lingers with its last holder while anybody waits, and one who comes while a
unit is free is not ready until that is taken. The simulation then grants each at the recorded time.
"""

from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array


class Handovers(NamedTuple):
    """Times, for each hold."""

    ready: Array  # from `asked` up to `granted`
    given: Array  # from `released` on


def handovers_of(asked: Array, granted: Array, released: Array, size: int) -> Handovers:
    """Units are granted in the order in which they come free."""
    by_release = np.lexsort((granted, released))
    grants = np.sort(granted)
    freed = released[by_release]
    next_grant = np.append(grants[size:], np.full(min(size, len(grants)), np.iinfo(np.int64).max))

    # The queue is empty from each of `emptied` on, as all who have asked by then have been served.
    asks = np.sort(asked)
    emptied = grants[asks.searchsorted(grants, "right") == grants.searchsorted(grants, "right")]
    has_waiters = asks.searchsorted(freed, "right") > grants.searchsorted(freed, "right")
    until = emptied[emptied.searchsorted(freed).clip(max=len(emptied) - 1)]
    available = np.where(has_waiters, np.minimum(until, next_grant).clip(freed), freed)

    given = np.empty_like(released)
    given[by_release] = available
    units_so_far = size + np.maximum.accumulate(available).searchsorted(asked, "right")
    last_taken = np.append(grants, np.iinfo(np.int64).max)[np.minimum(units_so_far - 1, len(grants))]
    return Handovers(last_taken.clip(asked, granted), given)


def others_holding(granted: Array, released: Array) -> Array:
    """For each hold, how many that began earlier still have a unit when it is granted."""
    order = np.lexsort((released, granted))
    lasts = granted < released
    earlier = np.empty(len(order), np.int64)
    earlier[order] = np.cumsum(lasts[order]) - lasts[order]
    return earlier - np.sort(released[lasts]).searchsorted(granted, "right")
