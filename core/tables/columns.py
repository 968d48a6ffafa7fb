"""Tables as `glviewer list` and the panels see them: named numpy columns, never an object for each line."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache
from typing import Any, Self, cast

import numpy as np
from numpy.typing import DTypeLike

from glviewer.core.base.arrays import Array, Bools, index_type, joined_parts, offsets_of
from glviewer.core.base.errors import TraceError
from glviewer.core.base.parallel import on_every_core, slices
from glviewer.core.tables.sorting import LINES_AT_ONCE, Order, first_lines, of_each_part, sorted_lines

Cell = int | float | str | None
_PARTS_KEPT = 8  # Slices seldom end where parts do, and several threads take them in turn.


class Unit(Enum):
    ID = auto()
    COUNT = auto()
    BYTES = auto()
    DURATION = auto()
    TIME = auto()
    TEXT = auto()


class Subject(Enum):
    """What a line or a cell stands for, by its index in the trace."""

    ROW = auto()
    TASK = auto()
    REGION = auto()
    REQUEST = auto()
    INSTANT = auto()
    SPAN = auto()
    FUNCTION = auto()  # the string that names it


class _Computed:
    def __init__(self, length: int, compute: Callable[[Array], Array]) -> None:
        self._length, self._compute = length, compute
        self.dtype = compute(np.zeros(0, np.int32)).dtype

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return self._compute(np.arange(*at.indices(self._length), dtype=index_type(self._length)))
        at = np.asarray(at)
        return self._compute(at) if at.ndim else self._compute(np.array([at], index_type(self._length)))[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)


def computed(length: int, compute: Callable[[Array], Array]) -> Array:
    """A column's values that take no memory: they are worked out for the positions that are asked for."""
    return cast(Array, _Computed(length, compute))


class _InParts:
    def __init__(self, parts: int, list_part: Callable[[int], Array], dtype: DTypeLike) -> None:
        sizes = np.zeros(parts, np.int64)
        on_every_core(lambda part: sizes.put(part, len(list_part(part))), range(parts))
        self._offsets, self._part, self.dtype = offsets_of(sizes, np.int64), lru_cache(_PARTS_KEPT)(list_part), dtype

    def __len__(self) -> int:
        return int(self._offsets[-1])

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, int | np.integer):
            place = range(len(self))[at]
            return self[place : place + 1][0]
        if not isinstance(at, slice) or at.step not in (None, 1):
            return self[:][at]
        first, stop, _ = at.indices(len(self))
        offsets = self._offsets
        parts = range(offsets.searchsorted(first, "right") - 1, offsets.searchsorted(stop))
        held = (each for each in parts if offsets[each] < offsets[each + 1])
        pieces = (self._part(each)[max(first - offsets[each], 0) : stop - offsets[each]] for each in held)
        return joined_parts(pieces, self.dtype)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)


def listed_in_parts(parts: int, list_part: Callable[[int], Array], dtype: DTypeLike) -> Array:
    """Lines that take no memory: each numbered part is listed again when a slice of it is asked for."""
    return cast(Array, _InParts(parts, list_part, dtype))


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    unit: Unit
    values: Array
    text: Callable[[int], str] | None = None  # For TEXT: what each value stands for.
    missing: Bools | None = None  # lines that have no value
    link: Subject | None = None  # What a cell leads to. The index is in `targets`, or else in `values`.
    targets: Array | None = None
    for_scripts: bool = False  # It repeats another column under a released name, so people are not shown it.

    @property
    def linked(self) -> Array:
        """The indices that the cells link to."""
        return self.values if self.targets is None else self.targets

    def target_at(self, position: int) -> int | None:
        """The row, task or function that a cell links to."""
        if self.link is None or (self.missing is not None and self.missing[position]):
            return None
        target = int(self.linked[position])
        return None if self.link == Subject.FUNCTION and not target else target

    def taken(self, positions: Array) -> "Column":
        """For a table that has a line for each of `positions`."""
        missing, targets = (None if each is None else each[positions] for each in (self.missing, self.targets))
        return replace(self, values=self.values[positions], missing=missing, targets=targets)

    def cells(self, lines: Array) -> list[Cell]:
        cells = self.values[lines].tolist()
        if self.text is not None:
            texts = {value: self.text(value) for value in set(cells)}
            cells = [texts[value] for value in cells]
        if self.missing is not None:
            for absent in np.flatnonzero(self.missing[lines]).tolist():
                cells[absent] = None
        return cells

    def distinct(self, lines: Array) -> Array:
        """Its values, in ascending order."""
        of_parts = of_each_part(lambda part: _distinct(self.values[part]), lines)
        return _distinct(joined_parts(of_parts, self.values.dtype))

    def sort_keys(self, lines: Array) -> Callable[[Array], Array]:
        """Gives those of any of these lines."""
        if self.text is None or (self.link == Subject.ROW and self.targets is None):  # Rows are in order: g2, g10.
            return self.values.__getitem__
        distinct = self.distinct(lines)
        rank = np.unique(np.array(list(map(self.text, distinct.tolist())), object), return_inverse=True)[1]
        return lambda some: rank[distinct.searchsorted(self.values[some])]


def _distinct(values: Array) -> Array:
    values = np.sort(values)
    return values[np.append(len(values) > 0, values[1:] != values[:-1])[: len(values)]]


@dataclass(frozen=True, eq=False)
class Table:
    """`lines` are the positions in the columns that the table shows, in order. Iterating gives a dict for each.

    Index a column's arrays with positions and do nothing else with them: some are `computed`. Take `lines`
    a slice at a time: they may be `listed_in_parts`.
    """

    columns: tuple[Column, ...]
    lines: Array
    subject: Subject | None = None  # What a line stands for. The index is in `indices`, or else the position itself.
    indices: Array | None = None

    @staticmethod
    def of(*columns: Column) -> "Table":
        count = len(columns[0].values)
        return Table(columns, np.arange(count, dtype=index_type(count)))

    def __len__(self) -> int:
        return len(self.lines)

    def __iter__(self) -> Iterator[dict[str, Cell]]:
        names = [column.name for column in self.columns]
        for at in range(0, len(self), 4096):
            for cells in zip(*(column.cells(self.lines[at : at + 4096]) for column in self.columns), strict=True):
                yield dict(zip(names, cells, strict=True))

    def column(self, name: str) -> Column:
        """By its name, with or without the `_ns`."""
        for column in self.columns:
            if column.name in (name, f"{name}_ns"):
                return column
        raise TraceError(f"There is no column {name!r}. Choose from: {', '.join(c.name for c in self.columns)}.")

    def sorted_by(self, name: str, descending: bool = False, limit: int | None = None) -> Self:
        """Stable. Lines with no value come last. A `limit` selects so many, which is much quicker than sorting all."""
        column = self.column(name)
        order = Order(column.sort_keys(self.lines), descending, column.missing)
        lines = sorted_lines(self.lines, order) if limit is None else first_lines(self.lines, order, limit)
        return replace(self, lines=lines)

    def about(self, subject: Subject, indices: Array | None = None) -> "Table":
        return replace(self, subject=subject, indices=indices)

    def index_at(self, position: int) -> int:
        """The row, task, region, instant or span that a line stands for."""
        return int(position if self.indices is None else self.indices[position])

    def keeping(self, wanted: Array) -> Self:
        """Only the lines whose position is true in `wanted`."""
        parts = (self.lines[part] for part in slices(len(self), LINES_AT_ONCE))
        return replace(self, lines=joined_parts((part[wanted[part]] for part in parts), self.lines.dtype))

    def with_columns(self, *columns: Column) -> "Table":
        return replace(self, columns=self.columns + columns)

    def head(self, count: int) -> Self:
        return replace(self, lines=self.lines[:count])
