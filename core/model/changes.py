"""A draft's state changes, packed into 16-bit words: about 9 bytes for each, half of what the span will take.

A change is a head word, its row, its time, and whichever of a stack, a link and a host it has. Each number takes one
word, or two from 2**15 on. The time counts from the change before, unless that is not a number of 31 bits.
"""

import numpy as np

from glviewer.core.base.arrays import UInt16
from glviewer.core.base.jit import helper

STATE_SHIFT = 4  # in the head, above the flags
HAS_STACK, HAS_LINK, HAS_HOST, WHOLE_TIME = (1 << bit for bit in range(12, 16))
NUMBER_BITS = 31
MOST_WORDS = 13  # of one change


@helper
def put_number(words: UInt16, at: int, number: int) -> int:
    """Returns the position after it."""
    if number < 0x8000:
        words[np.uint64(at)] = number  # An unsigned index skips the check for negative ones.
        return at + 1
    words[np.uint64(at)], words[np.uint64(at + 1)] = number & 0x7FFF | 0x8000, number >> 15
    return at + 2


@helper
def take_number(words: UInt16, at: int) -> tuple[int, int]:
    """It, and the position after it."""
    low = words[np.uint64(at)] + 0
    if low < 0x8000:
        return low, at + 1
    return low & 0x7FFF | (words[np.uint64(at + 1)] + 0) << 15, at + 2
