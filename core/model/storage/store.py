"""All that readers and indexes know of where a trace's columns live."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from glviewer.core.base.arrays import Array

Columns = dict[str, Array]


class Store:
    """This one is memory. `disk.DiskStore` moves to files above the budget."""

    is_on_disk = False

    def expect(self, size: int, cure: str = "") -> None:
        """A reader tells how many bytes its model will take, before it builds it. Raises if they fit nowhere."""

    def zeros(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
        """For a large column that is to stay."""
        return np.zeros(shape, dtype)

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
