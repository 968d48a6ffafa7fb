import dataclasses
import random

import numpy as np
import pytest

from glviewer.core.model.invariants import first_violation
from glviewer.core.model.repacking import PlainSpans, Unpackable
from glviewer.core.model.trace import Damage
from glviewer.core.model.vocabulary import GAP, LaneKind, Role
from tests.support import DEMO, TRACES, cached_load, plain_spans, with_spans

TABLES = ("rows", "lanes", "regions", "tasks", "instants", "strings", "frames", "stacks")
# Any value of these is harmless.
FREE = {"instants.value", "strings.data", "frames.line", "frames.address", "rows.id"}
COLUMNS = [(name, field.name) for name in TABLES for field in dataclasses.fields(getattr(cached_load(DEMO), name))]
SPAN_COLUMNS = [("spans", name) for name in PlainSpans._fields]


def with_column(trace, table, column, values):
    if table == "spans":
        return with_spans(trace, **{column: values})
    return dataclasses.replace(trace, **{table: dataclasses.replace(getattr(trace, table), **{column: values})})


def values_of(trace, table, column):
    return getattr(plain_spans(trace.spans) if table == "spans" else getattr(trace, table), column)


def violation_with(trace, table, column, index, value):
    values = values_of(trace, table, column).copy()
    (values.view(np.uint8) if values.dtype == bool else values)[index] = value
    try:
        return first_violation(with_column(trace, table, column, values))
    except Unpackable as claim:
        return str(claim)


@pytest.mark.parametrize(
    "path", [DEMO, *sorted(TRACES.glob("*.trace")), *TRACES.glob("*.eventlog")], ids=lambda path: path.name
)
def test_real_traces_pass(path):
    assert first_violation(cached_load(path)) is None


@pytest.mark.parametrize(("table", "column"), COLUMNS)
def test_a_column_of_the_wrong_shape_or_type_is_caught(demo, table, column):
    values = getattr(getattr(demo, table), column)
    for wrong in (values[:-1], values[:0], values.astype(np.float32), values.reshape(-1, 1), values.tolist()):
        assert first_violation(with_column(demo, table, column, wrong))


@pytest.mark.parametrize(("table", "column"), [pair for pair in COLUMNS + SPAN_COLUMNS if ".".join(pair) not in FREE])
def test_a_wild_value_anywhere_is_caught(demo, table, column):
    values = values_of(demo, table, column)
    wild = [255] if values.itemsize == 1 else [-2, np.iinfo(values.dtype).min, np.iinfo(values.dtype).max]
    for index in (0, len(values) - 1, *random.Random(0).choices(range(len(values)), k=4)):
        for value in wild:
            assert violation_with(demo, table, column, index, value), (index, value)


def test_plausible_values_in_the_wrong_place_are_caught(demo):
    lanes, actor = demo.lanes, demo.rows_of(Role.ACTOR)[0]
    region_span = lanes.first[lanes.kind == LaneKind.REGIONS][0]
    gap = int(np.flatnonzero(demo.spans.state[:] == GAP)[0])
    cases = [
        ("hosted", "spans", "hosted", 0, region_span),
        ("hosted", "spans", "hosted", 0, gap),
        ("hosted", "spans", "hosted", 5, demo.spans.in_slot[len(demo.spans)]),
        ("link", "spans", "link", region_span, len(demo.regions.row) - 1),
        ("link", "spans", "link", gap, len(demo.rows.id)),
        ("in order", "spans", "start", demo.rows.first_span[actor], demo.end),
        ("tile", "spans", "state", lanes.stop[demo.lanes_of(actor)[0]], 1),
        ("main", "lanes", "kind", 0, LaneKind.REGIONS),
        ("ancestor", "rows", "parent", actor, actor),
        ("distinct", "rows", "id", actor + 1, demo.rows.id[actor]),
        ("have lanes", "regions", "depth", 0, 500),
        ("has a row", "tasks", "id", 0, 0),
        ("are empty", "strings", "offsets", 1, 1),
    ]
    for claim, *change in cases:
        assert claim in violation_with(demo, *change)


def test_what_is_not_a_column_is_checked_too(demo):
    counter, replace = demo.counters[0], dataclasses.replace
    cases = [
        {"end": 2**62},
        {"start": 0.0},
        {"states": ()},
        {"states": (*demo.states[:-1], replace(demo.states[-1], category=99))},
        {"row_kinds": (*demo.row_kinds, demo.row_kinds[0])},
        {"row_kinds": tuple(replace(kind, numbered=False) for kind in demo.row_kinds)},
        {"counters": (replace(counter, time=counter.time[::-1]),)},
        {"counters": (replace(counter, value=counter.value[1:]),)},
        {"counters": (replace(counter, unit="furlongs"),)},
        {"warnings": (Damage("backwards", 5, 1),)},
        {"facts": {"gc_cycles": "many"}},
    ]
    for change in cases:
        assert first_violation(replace(demo, **change)), change
