"""A mix is time by colour category: a scratch array, and a number with a bit for each category that is `present`."""

import numpy as np

from glviewer.core.base.arrays import Int64
from glviewer.core.base.jit import helper
from glviewer.core.model.vocabulary import Category

CATEGORIES = len(Category)
BANDS = 4  # The most categories that a pixel column or a packed mix shows.
_WHOLE = 4095  # A packed share has 12 bits, above the 4 of its category.
_DE_BRUIJN = 0x09AF  # Each of its 16 shifts has other top bits, which so tell the shift.
_SHIFT_OF = np.argsort([(_DE_BRUIJN << shift & 0xFFFF) >> 12 for shift in range(16)]).astype(np.uint8)


def new_mix() -> Int64:
    return np.zeros(CATEGORIES, np.int64)


@helper
def lowest_category(present: int) -> int:
    return _SHIFT_OF[np.uint64(((present & -present) * _DE_BRUIJN & 0xFFFF) >> 12)] + 0


@helper
def add_time(mix: Int64, present: int, category: int, time: int) -> int:
    mix[np.uint64(category)] += time
    return present | (time > 0) << category


@helper
def keep_largest(mix: Int64, present: int, total: int) -> tuple[int, int, float]:
    """Drop the gaps, and beyond BANDS categories the smallest.

    Returns which are left, how many, and the factor that makes their times shares of `total` that stand for all.
    """
    rest = present = present & ~1
    mix[0] = count = busy = 0
    while rest:
        count, busy, rest = count + 1, busy + mix[np.uint64(lowest_category(rest))], rest & rest - 1
    if count <= BANDS:
        return present, count, 1 / max(total, busy, 1)
    kept = busy
    for _ in range(count - BANDS):
        smallest = lowest_category(present)
        for category in range(smallest + 1, CATEGORIES):
            if 0 < mix[category] < mix[smallest]:
                smallest = category
        kept, present, mix[smallest] = kept - mix[smallest], present ^ 1 << smallest, 0
    return present, BANDS, busy / (max(total, busy) * float(kept))


@helper
def packed(mix: Int64, present: int, total: int) -> int:
    """The shares of `total` in 64 bits, none rounded to nothing. Clears `mix`."""
    present, _, scale = keep_largest(mix, present, total)
    word = 0
    while present:
        category, present = lowest_category(present), present & present - 1
        word = word << 16 | max(1, int(mix[category] * scale * _WHOLE + 0.5)) << 4 | category
        mix[category] = 0
    return word


@helper
def add_packed(mix: Int64, present: int, word: int, total: int) -> int:
    unit, least = total * (1 / _WHOLE), min(total, 1)
    for band in range(BANDS):
        part = word >> 16 * band & 0xFFFF
        present = add_time(mix, present, part & 15, max(int((part >> 4) * unit + 0.5), least))
    return present
