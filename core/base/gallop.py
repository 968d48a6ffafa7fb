"""A search for kernels that walk forward through sorted values."""

from glviewer.core.base.arrays import Array
from glviewer.core.base.jit import helper


@helper
def count_up_to(values: Array, first: int, stop: int, limit: int) -> int:
    """The first place from `first` to `stop` whose value is above `limit`. Quick if it is near `first`."""
    step = 1
    while first + step <= stop and values[first + step - 1] <= limit:
        first += step
        step *= 2
    while step > 1:
        step >>= 1
        if first + step <= stop and values[first + step - 1] <= limit:
            first += step
    return first
