from collections import Counter

import numpy as np
import pytest

from glviewer.core.catalog.named import table
from glviewer.core.filters import scope_of, where
from glviewer.core.index import scoping
from glviewer.core.model.scope import Scope
from glviewer.core.model.vocabulary import CUT_END, CUT_START, Role
from glviewer.core.tables.columns import Subject

RANGE = Scope(20_000_000, 30_000_000)


@pytest.mark.parametrize("name", ["tasks", "regions", "spans"])
def test_a_range_keeps_what_overlaps_it(demo, name, monkeypatch):
    monkeypatch.setattr(scoping, "CHUNK", 999)
    lines = list(table(demo, name))
    inside = [x for x in lines if x["start_ns"] < RANGE.end and x["start_ns"] + x["duration_ns"] > RANGE.start]
    assert list(table(demo, name, RANGE)) == inside and 0 < len(inside) < len(lines)


@pytest.mark.parametrize("name", ["logs", "events"])
def test_a_range_keeps_the_moments_in_it(demo, name):
    inside = [line for line in table(demo, name) if RANGE.start <= line["time_ns"] <= RANGE.end]
    assert list(table(demo, name, RANGE)) == inside != []


def test_a_range_limits_the_times_of_rows(demo):
    running = sum(
        min(span["start_ns"] + span["duration_ns"], RANGE.end) - max(span["start_ns"], RANGE.start)
        for span in where(demo, table(demo, "spans", RANGE), "activity = running")
    )
    assert sum(line["running_ns"] for line in table(demo, "goroutines", RANGE)) == running
    assert len(table(demo, "goroutines", RANGE)) < len(table(demo, "goroutines"))


@pytest.mark.parametrize("name", ["regions", "logs", "spans"])
def test_a_row_filter_keeps_what_its_rows_own(demo, name):
    names = {f"g{line['id']}" for line in table(demo, "goroutines") if line["function"].endswith(".serve")}
    listed = list(table(demo, name, scope_of(demo, 'function ~ "[.]serve$"')))
    assert listed == [line for line in table(demo, name) if line["row"] in names] != []


def test_a_span_filter_keeps_the_regions_that_hold_a_match(demo):
    assert {line["name"] for line in table(demo, "regions", scope_of(demo, "name = reserve"))} == {"reserve"}
    assert {line["name"] for line in table(demo, "regions", scope_of(demo, "region = sign"))} == {"sign", "render"}


def test_lines_and_cells_lead_back_to_the_model(demo):
    goroutines = table(demo, "goroutines").sorted_by("running", descending=True)
    position, line = goroutines.lines[0], next(iter(goroutines))
    assert goroutines.subject == Subject.ROW
    assert demo.row_name(goroutines.index_at(position)) == f"g{line['id']}"
    assert demo.strings[goroutines.column("function").target_at(position)] == line["function"]
    logs = table(demo, "logs")
    position, line = logs.lines[5], list(logs)[5]
    assert demo.instants.time[logs.index_at(position)] == line["time_ns"]
    assert demo.tasks.id[logs.column("task").target_at(position)] == line["task"]
    assert table(demo, "tasks").column("parent").target_at(0) is None


def test_spans_agree_with_the_model(demo):
    spans = table(demo, "spans")
    assert np.array_equal(spans.lines, np.flatnonzero(demo.spans.state[:]))
    for span, line in list(zip(spans.lines, spans, strict=True))[::7]:
        assert (line["row"], line["state"]) == (demo.row_name(demo.owner_of(span)), demo.state_of(span).name)
        assert (line["start_ns"], line["start_ns"] + line["duration_ns"]) == demo.extent_of(span)


def test_rows_sort_by_number(demo):
    numbers = [int(line["row"][1:]) for line in table(demo, "regions").sorted_by("row", descending=True)]
    assert numbers == sorted(numbers, reverse=True)


def test_events_are_in_order_and_complete(demo):
    events = list(table(demo, "events"))
    assert [event["time_ns"] for event in events] == sorted(event["time_ns"] for event in events)
    counts = Counter(event["event"] for event in events)
    assert counts["log"] == len(table(demo, "logs"))
    for noun, flags in (("task", demo.tasks.flags), ("region", demo.regions.flags)):
        assert counts[f"{noun} begin"] == (flags & CUT_START == 0).sum()
        assert counts[f"{noun} end"] == (flags & CUT_END == 0).sum()
    row = demo.rows_of(Role.ACTOR)[-1]
    own = [event["name"] for event in events if event["row"] == demo.row_name(row) and event["event"] == "state"]
    assert own == [demo.state_of(span).name for span in demo.spans_in(demo.rows.first_lane[row])]


def test_spans_can_be_chosen_by_thread(demo):
    threads, total = table(demo, "threads"), 0
    for thread in threads:
        spans = list(where(demo, table(demo, "spans"), f"thread = m{thread['id']} and activity = running"))
        assert sum(span["duration_ns"] for span in spans) == thread["running_ns"]
        assert {span["thread"] for span in spans} <= {f"m{thread['id']}"}
        total += len(spans)
    assert total == len(where(demo, table(demo, "spans"), "activity = running")) > 1000
