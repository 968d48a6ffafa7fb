"""The strings and stacks that spans refer to by number."""

from dataclasses import dataclass
from typing import NamedTuple

from glviewer.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Strings:
    """Distinct byte strings, end to end. String 0 is empty."""

    data: Array  # uint8
    offsets: Array  # int64, one more than there are strings

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> str:
        """Bytes that are not UTF-8 come out as escapes. Control characters are kept: see `core.text.printable`."""
        return self.data[self.offsets[index] : self.offsets[index + 1]].tobytes().decode(errors="backslashreplace")


class Frame(NamedTuple):
    function: str
    file: str
    line: int


@dataclass(frozen=True, eq=False)
class Frames:
    function: Array  # int32 string
    file: Array  # int32 string
    line: Array  # int32
    address: Array  # int64


@dataclass(frozen=True, eq=False)
class Stacks:
    """Distinct stacks as runs of frame numbers, innermost first. Stack 0 is empty."""

    frames: Array  # int32
    offsets: Array  # int64, one more than there are stacks
    incomplete: Array  # bool: it lost its root to the tracer's depth limit

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> Array:
        return self.frames[self.offsets[index] : self.offsets[index + 1]]
