"""Finds garbage inside a batch without building anything. It stops where the decoder would."""

from glviewer.core.base.arrays import UInt8
from glviewer.core.base.jit import kernel
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.varint import read_varint


@kernel
def sound_events(contents: UInt8, ticks_left: int) -> int:
    """How many bytes of an event batch are whole events, whose deltas add up to no more than `ticks_left`."""
    at = 0
    end = len(contents)
    while at < end:
        count = spec.ARGUMENT_COUNT[contents[at]]
        delta, after = read_varint(contents, at + 1, end)
        for _ in range(count):
            after = read_varint(contents, after, end)[1]
        if count < 0 or after > end or not 0 <= delta <= ticks_left:
            break
        at = after
        ticks_left -= delta
    return at


@kernel
def sound_entries(contents: UInt8) -> int:
    """How many bytes of a batch of strings, stacks or CPU samples are whole entries."""
    entry = contents[0] + 1
    at = 1
    end = len(contents)
    while at < end and contents[at] == entry:
        after = read_varint(contents, at + 1, end)[1]
        length, after = read_varint(contents, after, end)  # In a sample this is the thread, and three more follow.
        if entry != spec.CPU_SAMPLE and not 0 <= length <= end - after:
            break
        if entry == spec.STRING:
            after += length
        else:
            for _ in range(4 * length if entry == spec.STACK else 3):
                after = read_varint(contents, after, end)[1]
        if after > end:
            break
        at = after
    return at
