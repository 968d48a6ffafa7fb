"""trace.json: all of a trace that is no column, and how each column is stored."""

import re
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, TypeVar

from glviewer.core.base.arrays import Array
from glviewer.core.formats.catz import spec
from glviewer.core.formats.catz.extras import extras_of
from glviewer.core.formats.catz.spec import Column, Corrupt
from glviewer.core.model.symbols import Frames, Stacks, Strings
from glviewer.core.model.trace import Counter, Damage, Instants, Lanes, Regions, Rows, Tasks, Trace
from glviewer.core.model.vocabulary import RowKind, State

if TYPE_CHECKING:
    from glviewer.core.model.spans import Spans

Value = TypeVar("Value")


def columns_of(trace: Trace) -> dict[str, Array]:
    """All but those of the spans, by their names in the file."""
    columns = {
        f"{table}/{name}": getattr(getattr(trace, table), name)
        for table, kinds in spec.TABLES.items()
        for name in kinds
    }
    for number, counter in enumerate(trace.counters):
        columns[f"counters/{number}/time"] = counter.time.astype("int64", copy=False)
        columns[f"counters/{number}/value"] = counter.value.astype("int64", copy=False)
    return columns | {f"extras/{name}": column for name, column in extras_of(trace).items()}


def describe(trace: Trace, columns: dict[str, Column]) -> dict[str, Any]:
    def name_of(value: object, names: dict[str, Any]) -> str:
        return {each: name for name, each in names.items()}[value]

    return {
        "format": trace.format,
        "producer": trace.version,
        "start_ns": int(trace.start),
        "end_ns": int(trace.end),
        "wall_origin_ns": trace.wall_origin,
        "states": [
            {
                "name": state.name,
                "category": name_of(state.category, spec.CATEGORIES),
                "activity": name_of(state.activity, spec.ACTIVITIES),
            }
            for state in trace.states
        ],
        "row_kinds": [
            {
                "role": name_of(kind.role, spec.ROLES),
                "noun": kind.noun,
                "title": kind.title,
                "prefix": kind.prefix,
                "numbered": kind.numbered,
            }
            for kind in trace.row_kinds
        ],
        "counters": [{"name": each.name, "plot": each.plot, "unit": each.unit} for each in trace.counters],
        "warnings": [
            {"text": it.text, "start_ns": int(it.start), "end_ns": int(it.end), "harmless": it.is_harmless}
            for it in trace.warnings
        ],
        "facts": {name: int(count) for name, count in trace.facts.items()},
        "extras": list(extras_of(trace)),
        "columns": {name: column._asdict() for name, column in columns.items()},
    }


def _wrong(key: str) -> Corrupt:
    return Corrupt(f"{key!r} in {spec.MANIFEST_MEMBER} is missing or wrong")


def _field(entry: object, key: str, kind: type[Value]) -> Value:
    value = entry.get(key) if isinstance(entry, dict) else None
    if not isinstance(value, kind) or type(value) is not kind:
        raise _wrong(key)
    return value


def _number(entry: object, key: str, least: int = 0, most: int = 2**62) -> int:
    if not least <= (value := _field(entry, key, int)) <= most:
        raise _wrong(key)
    return value


def _choice(entry: object, key: str, choices: Collection[str]) -> Any:
    if (value := _field(entry, key, str)) not in choices:
        raise _wrong(key)
    return choices[value] if isinstance(choices, dict) else value


def _list_of(entry: object, key: str, kind: type[Value]) -> list[Value]:
    values = _field(entry, key, list)
    if any(type(value) is not kind for value in values):
        raise _wrong(key)
    return values


def stored_columns(manifest: dict[str, Any]) -> dict[str, Column]:
    """The columns that a trace is made of. Others are a later release's, and are left alone."""
    wanted: dict[str, Collection[str]] = {
        f"{table}/{name}": [kind] for table, kinds in spec.TABLES.items() for name, kind in kinds.items()
    }
    wanted |= {name: [kind] for name, kind in spec.SPAN_COLUMNS.items()}
    wanted |= dict.fromkeys(spec.SLOT_COLUMNS, ("int32", "int64"))
    for number in range(len(_field(manifest, "counters", list))):
        wanted |= {f"counters/{number}/{name}": ["int64"] for name in ("time", "value")}
    wanted |= {f"extras/{name}": spec.TYPES for name in _list_of(manifest, "extras", str)}
    columns = {}
    for name, kinds in wanted.items():
        entry = _field(_field(manifest, "columns", dict), name, dict)
        length = _number(entry, "length")
        chunk_length = _number(entry, "chunk_length", 1, spec.MAX_CHUNK_LENGTH)
        sizes = _list_of(entry, "chunk_bytes", int)
        if len(sizes) != -(-length // chunk_length) or min(sizes, default=1) < 1:
            raise _wrong("chunk_bytes")
        columns[name] = Column(_choice(entry, "type", kinds), length, chunk_length, sizes)
    return columns


def _state(entry: object) -> State:
    category = _choice(entry, "category", spec.CATEGORIES)
    activity = _choice(entry, "activity", spec.ACTIVITIES)
    return State(_field(entry, "name", str), category, activity)


def _row_kind(entry: object) -> RowKind:
    noun, title, prefix = (_field(entry, key, str) for key in ("noun", "title", "prefix"))
    if not re.fullmatch("[a-z]+", prefix):
        raise _wrong("prefix")
    if not (noun and noun.isprintable() and title and title.isprintable()):
        raise _wrong("row_kinds")
    return RowKind(_choice(entry, "role", spec.ROLES), noun, title, prefix, _field(entry, "numbered", bool))


def _facts(manifest: dict[str, Any]) -> dict[str, int]:
    facts = _field(manifest, "facts", dict)
    if not all(re.fullmatch("[a-z0-9_]+", name) for name in facts):
        raise _wrong("facts")
    return {name: _number(facts, name, -(2**127), 2**127) for name in facts}


def trace_of(manifest: dict[str, Any], columns: dict[str, Array], spans: "Spans") -> Trace:
    """The columns' content is not yet checked."""

    def table(name: str) -> dict[str, Array]:
        return {column: columns[f"{name}/{column}"] for column in spec.TABLES[name]}

    def counter(number: int, entry: object) -> Counter:
        name = _field(entry, "name", str)
        plot = _field(entry, "plot", str)
        unit = _choice(entry, "unit", spec.UNITS)
        return Counter(name, plot, unit, columns[f"counters/{number}/time"], columns[f"counters/{number}/value"])

    def warning(entry: object) -> Damage:
        start = _number(entry, "start_ns")
        is_harmless = isinstance(entry, dict) and entry.get("harmless") is True
        return Damage(_field(entry, "text", str), start, _number(entry, "end_ns", start), is_harmless)

    kinds = tuple(map(_row_kind, _field(manifest, "row_kinds", list)))
    producer = _field(manifest, "producer", str)
    if len(kinds) > 255:
        raise _wrong("row_kinds")
    if not producer.isprintable():
        raise _wrong("producer")
    return Trace(
        format=_field(manifest, "format", str),
        version=producer,
        start=_number(manifest, "start_ns"),
        end=_number(manifest, "end_ns"),
        states=tuple(map(_state, _field(manifest, "states", list))),
        row_kinds=kinds,
        rows=Rows(**table("rows")),
        lanes=Lanes(**table("lanes")),
        spans=spans,
        regions=Regions(**table("regions")),
        tasks=Tasks(**table("tasks")),
        instants=Instants(**table("instants")),
        counters=tuple(counter(*each) for each in enumerate(manifest["counters"])),
        strings=Strings(**table("strings")),
        frames=Frames(**table("frames")),
        stacks=Stacks(**table("stacks")),
        warnings=tuple(map(warning, _field(manifest, "warnings", list))),
        facts=_facts(manifest),
        wall_origin=None if manifest.get("wall_origin_ns") is None else _number(manifest, "wall_origin_ns", 0, 2**63),
    )
