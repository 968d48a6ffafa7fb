"""Go's variable-length integers."""

import numpy as np

from glviewer.core.arrays import Array
from glviewer.core.jit import helper


@helper
def read_varint(data: Array, at: int, end: int) -> tuple[int, int]:
    """The value, wrapped to a signed word, and the position after it.

    A varint that is cut or too long gives a position past `end`. Further reads keep it there, so a caller may read
    several and check once.
    """
    value = shift = 0
    while at < end and shift < 70:
        byte = np.int64(data[np.uint64(at)])  # An unsigned index skips the check for negative ones.
        at += 1
        value |= int(byte & 0x7F) << shift
        if byte < 0x80:
            return value, at
        shift += 7
    return 0, end + 1
