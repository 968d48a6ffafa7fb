"""The strings and stacks that spans refer to by number."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from glviewer.core.base.arrays import Array, Bools, Int32, Int64, UInt8


@dataclass(frozen=True, eq=False)
class Strings:
    """Distinct byte strings, end to end. String 0 is empty."""

    data: UInt8
    offsets: Int64  # one more than there are strings

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> str:
        """Bytes that are not UTF-8 come out as escapes. Control characters are kept: see `base.text.printable`."""
        return self.data[self.offsets[index] : self.offsets[index + 1]].tobytes().decode(errors="backslashreplace")


class Frame(NamedTuple):
    function: str
    file: str
    line: int


@dataclass(frozen=True, eq=False)
class Frames:
    function: Int32  # string
    file: Int32  # string
    line: Int32
    address: Int64


@dataclass(frozen=True, eq=False)
class Stacks:
    """Distinct stacks as runs of frame numbers, innermost first. Stack 0 is empty."""

    frames: Int32
    offsets: Int64  # one more than there are stacks
    incomplete: Bools  # it lost its root to the tracer's depth limit

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> Array:
        return self.frames[self.offsets[index] : self.offsets[index + 1]]


class StackLabels(NamedTuple):
    """What a reader made of each stack, and of the states that stacks refined."""

    tag_sets: Sequence[Sequence[str]]
    tag_set_of_stack: Int32
    depth_of_user_frame: Int32  # for each stack, counted from its innermost frame
    reported_state: UInt8  # for each state, the one that it refines
