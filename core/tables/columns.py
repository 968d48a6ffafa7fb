"""Tables as `glviewer list` and the panels see them: named numpy columns, never an object for each line."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from glviewer.core.arrays import Array
from glviewer.core.errors import TraceError

Cell = int | float | str | None


class Unit(Enum):
    ID = auto()
    COUNT = auto()
    BYTES = auto()
    DURATION = auto()
    TIME = auto()
    TEXT = auto()


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    unit: Unit
    values: Array
    text: Callable[[int], str] | None = None  # For TEXT: what each value stands for.
    missing: Array | None = None  # bool: lines that have no value

    def cells(self, lines: Array) -> list[Cell]:
        cells = self.values[lines].tolist()
        if self.text is not None:
            texts = {value: self.text(value) for value in set(cells)}
            cells = [texts[value] for value in cells]
        if self.missing is not None:
            cells = [None if absent else cell for cell, absent in zip(cells, self.missing[lines], strict=True)]
        return cells

    def sort_keys(self, lines: Array) -> Array:
        if self.text is None:
            return self.values[lines]
        distinct, which = np.unique(self.values[lines], return_inverse=True)
        return np.unique(np.array(list(map(self.text, distinct.tolist())), object), return_inverse=True)[1][which]


@dataclass(frozen=True, eq=False)
class Table:
    """`lines` are the positions in the columns that the table shows, in order. Iterating gives a dict for each."""

    columns: tuple[Column, ...]
    lines: Array

    @staticmethod
    def of(*columns: Column) -> "Table":
        return Table(columns, np.arange(len(columns[0].values), dtype=np.int32))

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

    def sorted_by(self, name: str, descending: bool = False) -> "Table":
        keys = self.column(name).sort_keys(self.lines)
        order = (
            len(keys) - 1 - np.argsort(keys[::-1], kind="stable")[::-1] if descending else keys.argsort(kind="stable")
        )
        return replace(self, lines=self.lines[order])

    def head(self, count: int) -> "Table":
        return replace(self, lines=self.lines[:count])
