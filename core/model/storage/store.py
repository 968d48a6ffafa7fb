"""All that readers and indexes know of where a trace's columns live."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from glviewer.core.base.arrays import Array
from glviewer.core.base.room import large_zeros

Columns = dict[str, Array]


class Store:
    """This one is memory. `disk.DiskStore` moves to files above the budget."""

    is_on_disk = False

    def expect(self, size: int, cure: str = "") -> None:
        """A reader tells the most bytes that its model may take, before it builds it. Raises if they fit nowhere."""

    def zeros(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
        """For a large column that is to stay."""
        return large_zeros(shape, dtype)

    def room(self, size: int) -> Array:
        """Bytes to pack a stretch into, and then to `put`."""
        return np.empty(size, np.uint8)

    def put(self, data: Array) -> Array:
        """For the finished bytes of a stretch. Use the result in their place."""
        return data

    def kept(self, name: str, make: Callable[[], Columns], *inputs: Array) -> Columns:
        """`make()`, or what it gave when this file was last open. It may depend only on the trace and `inputs`."""
        return make()

    def kept_in_parts(self, name: str, make: Callable[[], Array]) -> tuple[Array, Array | None]:
        """As `kept`, for a column too large to check at once. Check its CHECKED parts, if any, before reading them."""
        return make(), None


IN_MEMORY = Store()
