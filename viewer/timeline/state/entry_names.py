"""Names for entries that hold in another window, and for a later reading of the trace: `g17`, `g`, `g:main.work#3`."""

from collections.abc import Callable
from functools import cache

from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW
from glviewer.viewer.timeline.state.entries import InGroup, group_entry, header_of, section_under
from glviewer.viewer.timeline.state.rows import RowList


def name_of(trace: Trace, rows: RowList, entry: int) -> str:
    if entry >= 0:
        return trace.row_name(entry)
    if not (place := InGroup.of(entry)):
        return section.prefix if (section := rows.sections.get(section_under(entry))) else ""
    name = f"{rows.sections[place.section].prefix}:{rows.grouping.groups[place.section].title(place.group)}"
    return name if place.lane < 0 else f"{name}#{place.lane + 1}"


def finder(trace: Trace, rows: RowList) -> Callable[[str], int | None]:
    """The reverse of `name_of`."""
    sections = {section.prefix: number for number, section in rows.sections.items()}

    @cache
    def numbers(section: int) -> dict[str, int]:
        groups = rows.grouping.groups.get(section)
        return {groups.title(group): group for group in range(len(groups))} if groups else {}

    def find(name: str) -> int | None:
        prefix, colon, title = name.partition(":")
        if prefix not in sections:
            return row if (row := trace.find_row(name)) != NO_ROW else None
        section, (group, _, lane) = sections[prefix], title.rpartition("#")
        if not colon:
            return header_of(section)
        if title in numbers(section):
            return group_entry(section, numbers(section)[title])
        is_lane = group in numbers(section) and lane.isdecimal() and len(lane) < 9
        return group_entry(section, numbers(section)[group], int(lane) - 1) if is_lane else None

    return find
