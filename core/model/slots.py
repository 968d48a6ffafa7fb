"""How a kernel finds the span in a lane's slot. See `Lanes`."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.jit import helper


@helper
def span_in_slot(times: Array, hosted: Array, slot: int) -> int:
    """`times` is `Spans.start`, and `hosted` is `Lanes.hosted`."""
    return slot if slot < len(times) else hosted[np.uint64(slot - len(times))]  # Unsigned skips the check for below 0.
