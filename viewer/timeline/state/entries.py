"""An entry of the list of rows is one integer: a row, or below 0 a section's header, a group or a packed lane."""

from typing import Any, NamedTuple

# A section is a kind of row, or one of these.
REQUESTS, IDLE, OTHER_REQUESTS, OTHER_TASKS = range(100, 104)
RESTS = IDLE, OTHER_REQUESTS, OTHER_TASKS  # Each ends another section, and holds its lesser groups.
FOCUS_HEADER = -1000  # Never listed, since it stays above the rows.
_BITS = 28
_MASK = (1 << _BITS) - 1


def header_of(section: int) -> int:
    return -1 - section


def section_under(header: int) -> int:
    return -1 - header


def is_header(entry: int) -> bool:
    return FOCUS_HEADER <= entry < 0


def group_entry(section: int, group: Any, lane: Any = -1) -> Any:
    """Of a group's own line, or of one of its lanes. `group` or `lane` may be an int64 array."""
    return -(section + 1 << 2 * _BITS | group << _BITS | lane + 1)


def parts_of(entry: Any) -> tuple[Any, Any, Any]:
    """The reverse of `group_entry`, also for an array. The section of any other entry is below 0."""
    return (-entry >> 2 * _BITS) - 1, -entry >> _BITS & _MASK, (-entry & _MASK) - 1


class InGroup(NamedTuple):
    section: int
    group: int
    lane: int  # -1 for the group's own line

    @staticmethod
    def of(entry: int) -> "InGroup | None":
        return InGroup(*parts_of(entry)) if -entry >> 2 * _BITS > 0 else None

    @property
    def head(self) -> int:
        return group_entry(self.section, self.group)
