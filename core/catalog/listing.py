"""The table that scripts get: it knows its trace, and the protocols of notebooks and data frames."""

import io
from dataclasses import dataclass, field
from html import escape
from typing import Self

from glviewer.core.model.trace import Trace
from glviewer.core.tables.columns import Table, Unit

_LINES_SHOWN = 20


@dataclass(frozen=True, eq=False, repr=False)
class Listing(Table):
    """It has a length, and yields a dict for each line, as in `glviewer list --format json`."""

    trace: Trace = field(kw_only=True)

    @staticmethod
    def from_table(trace: Trace, table: Table) -> "Listing":
        return Listing(table.columns, table.lines, table.subject, table.indices, trace=trace)

    def where(self, expression: str) -> Self:
        """The lines that match a filter, such as `name = "checkout" and duration > 5ms`."""
        from glviewer.core.filters import where

        return where(self.trace, self, expression)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        from glviewer.core.tables.arrow import arrow_reader

        return arrow_reader(self).__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        from glviewer.core.tables.export import write_text

        write_text(self.head(_LINES_SHOWN), text := io.StringIO())
        return text.getvalue() + self._extent()

    def _repr_html_(self) -> str:
        from glviewer.core.tables.export import format_cell

        def line(tag: str, texts: list[str]) -> str:
            sides = ("left" if column.unit == Unit.TEXT else "right" for column in self.columns)
            cell = f'<{tag} style="text-align:{{}}">{{}}</{tag}>'.format
            return f"<tr>{''.join(map(cell, sides, map(escape, texts)))}</tr>"

        head = line("th", [column.name for column in self.columns])
        lines = ([format_cell(each[c.name], c.unit) for c in self.columns] for each in self.head(_LINES_SHOWN))
        body = "".join(line("td", texts) for texts in lines)
        # The class keeps a notebook from typesetting what stands between two dollar signs.
        table = f'<table class="tex2jax_ignore mathjax_ignore"><thead>{head}</thead><tbody>{body}</tbody></table>'
        return f"{table}<p>{self._extent()}</p>"

    def _extent(self) -> str:
        shown = f"{_LINES_SHOWN} of " if len(self) > _LINES_SHOWN else ""
        return f"{shown}{len(self):,} line{'' if len(self) == 1 else 's'}"
