"""Go's variable-length integers."""

import numpy as np

from glviewer.core.base.arrays import Record, UInt8
from glviewer.core.base.jit import helper


@helper
def read_varint(data: UInt8, at: int, end: int) -> tuple[int, int]:
    """The value, wrapped to a signed word, and the position after it.

    A varint that is cut or too long gives a position past `end`. Further reads keep it there, so a caller may read
    several and check once.
    """
    if at < end and data[np.uint64(at)] < 0x80:
        return data[np.uint64(at)] + 0, at + 1
    value = shift = 0
    while at < end and shift < 70:
        byte = np.int64(data[np.uint64(at)])  # An unsigned index skips the check for negative ones.
        at += 1
        value |= int(byte & 0x7F) << shift
        if byte < 0x80:
            return value, at
        shift += 7
    return 0, end + 1


@helper
def read_up_to_four(data: UInt8, at: int, end: int, count: int, cursor: Record) -> int:
    """Read `count` varints into the cursor's `a` to `d`. Returns the position after them, as `read_varint` does."""
    if count > 0:
        cursor["a"], at = read_varint(data, at, end)
    if count > 1:
        cursor["b"], at = read_varint(data, at, end)
    if count > 2:
        cursor["c"], at = read_varint(data, at, end)
    if count > 3:
        cursor["d"], at = read_varint(data, at, end)
    return at
