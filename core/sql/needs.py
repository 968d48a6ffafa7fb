"""Which tables and columns a query can read. Where its syntax tree leaves any doubt, it is taken to read them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from glviewer.core.tables.columns import Table

_TAKING_ANY_COLUMN = {"STAR", "POSITIONAL_REFERENCE", "NATURAL", "PIVOT", "TABLE_FUNCTION"}
_CATALOG = re.compile(r"information_schema|\b(duckdb_|pg_|sqlite_|pragma|export\s+database)", re.IGNORECASE)


@dataclass(frozen=True)
class Needs:
    tables: frozenset[str] | None  # Names in lower case, of which some may be no table. None stands for all.
    columns: frozenset[str] | None

    def includes(self, name: str) -> bool:
        return self.tables is None or not self.tables.isdisjoint(spellings(name))

    def narrowed(self, table: Table) -> Table:
        """A query that only counts lines still needs one column."""
        kept = tuple(column for column in table.columns if self.columns is None or column.name in self.columns)
        return replace(table, columns=kept or table.columns[-1:])


def spellings(name: str) -> set[str]:
    """SQL takes a hyphen only in quotes, so `task_names` stands for "task-names" too."""
    return {name, name.replace("-", "_")}


def needs_of(connection: Any, query: str) -> Needs:
    if _CATALOG.search(query):
        return Needs(None, None)
    words = frozenset(re.findall(r"\w+", query.lower()) + re.findall(r"[\w-]+", query.lower()))
    # Passed as a parameter, the text would make DuckDB import pandas.
    serialized = connection.sql(f"SELECT json_serialize_sql({quoted(query)}, skip_empty := true)").fetchall()[0][0]
    if (tree := json.loads(serialized))["error"]:  # Only SELECT has a tree.
        return Needs(None if "show" in words else words, None)
    nodes = list(_nodes(tree))
    if any(node.get("type") == "SHOW_REF" and not node.get("query") for node in nodes):
        return Needs(None, None)
    kinds = {kind for node in nodes for key in ("type", "ref_type") if isinstance(kind := node.get(key), str)}
    sources = [node for node in nodes if node.get("type") == "BASE_TABLE"]
    tables = frozenset(source["table_name"].lower() for source in sources)
    whole_lines = tables | {source.get("alias", "").lower() for source in sources}
    takes_any = (
        kinds & _TAKING_ANY_COLUMN
        or any(source.get("column_name_alias") for source in sources)
        or not whole_lines.isdisjoint(name.lower() for name in _mentions(tree))
    )
    return Needs(words if "TABLE_FUNCTION" in kinds else tables, None if takes_any else words)


def _mentions(tree: Any) -> Iterator[str]:
    """Every name and text, except where it brings a table in, names a result or qualifies a column.

    Anywhere else, as in `r.to_json()`, a table's name may stand for its whole line.
    """
    pending = [tree]
    while pending:
        if isinstance(each := pending.pop(), list):
            pending += each
        elif isinstance(each, str):
            yield from [each] if each else []
        elif isinstance(each, dict) and each.get("type") == "COLUMN_REF":
            yield each["column_names"][-1]
        elif isinstance(each, dict) and each.get("type") != "BASE_TABLE":
            pending += (value for key, value in each.items() if key != "alias")


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    pending = [tree]
    while pending:
        if isinstance(each := pending.pop(), dict):
            yield each
            pending += each.values()
        elif isinstance(each, list):
            pending += each
