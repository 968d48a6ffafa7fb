"""What a table view shows of its cells, and how wide its columns are."""

from typing import NamedTuple

from glviewer.core.base.arrays import Array
from glviewer.core.base.text import without_package_path
from glviewer.core.base.units import NumberFormat
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Activity, Role
from glviewer.core.tables.columns import Cell, Column, Subject, Unit
from glviewer.core.tables.export import format_cell
from glviewer.viewer.widgets.text import text_width

# The columns that a narrow table leaves out, first to last.
OPTIONAL_OF_SPANS = ("cut", "tags", "site", "processor", "waker")
OPTIONAL_OF_ACTORS = ("start_ns", "lifetime_ns", "syscall_ns", "runnable_ns")
_LONGEST_CELL = 300
_WORDS = {"id": "ID", "gc": "GC", "cpu": "CPU", "mmu": "MMU", "percent": "%"}


class Link(NamedTuple):
    subject: Subject | None  # None for a point in time
    target: int  # an index, a function's string, or nanoseconds


class Shown(NamedTuple):
    value: Cell
    text: str
    width: float


def title_of(name: str) -> str:
    """`gc_idle_ns` becomes `GC idle`."""
    title = " ".join(_WORDS.get(word, word) for word in name.removesuffix("_ns").replace("-", "_").split("_"))
    return title if title[1:].isdigit() else title[:1].upper() + title[1:]


def own_titles(trace: Trace) -> dict[str, str]:
    """Headings in the trace's own words, for the columns that all formats share."""
    kinds = {"processor": trace.kind_with(Role.PROCESSOR), "for": trace.kind_with(Role.ACTOR)}
    titles = {name: kind.noun for name, kind in kinds.items() if kind}
    titles["syscall_ns"] = next((state.name for state in trace.states if state.activity == Activity.SYSCALL), "syscall")
    return {name: title_of(title) for name, title in titles.items()}


def shown_cells(column: Column, lines: Array, style: NumberFormat) -> list[Shown]:
    def shown(value: Cell) -> Shown:
        short = value
        if isinstance(value, str):
            short = (without_package_path(value) if column.link == Subject.FUNCTION else value)[:_LONGEST_CELL]
        text = format_cell(short, column.unit, style)
        return Shown(value, text, text_width(text))

    return [shown(value) for value in column.cells(lines)]


def link_at(column: Column, position: int) -> Link | None:
    if column.unit == Unit.TIME:
        absent = column.missing is not None and column.missing[position]
        return None if absent else Link(None, int(column.values[position]))
    target = column.target_at(position)
    return None if target is None or target < 0 else Link(column.link, target)


def fitted(wanted: list[float], least: list[float], room: float) -> list[float]:
    """Widths between `least` and `wanted` that fit the room if they can. The widest columns give way first."""
    low, high = 0.0, max(wanted, default=0.0)
    for _ in range(14 if sum(wanted) > room else 0):
        cap = (low + high) / 2
        fits = sum(max(floor, min(width, cap)) for width, floor in zip(wanted, least, strict=True)) <= room
        low, high = (cap, high) if fits else (low, cap)
    cap = low if sum(wanted) > room else high
    return [int(max(floor, min(width, cap))) for width, floor in zip(wanted, least, strict=True)]


def needless_columns(trace: Trace) -> tuple[str, ...]:
    """Those that are empty all through a trace without stacks or tasks."""
    return ("tags", "site") * (len(trace.frames.function) == 0) + ("task",) * (len(trace.tasks.id) == 0)
