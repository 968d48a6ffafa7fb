from collections import Counter

import numpy as np
import pytest

from glviewer.core import table
from glviewer.core.catalog import analyses
from glviewer.core.model.scope import Scope
from tests.support import TRACES, cached_load

ACTIVITIES = ("running_ns", "runnable_ns", "syscall_ns", "waiting_ns")


def test_functions_add_up_their_goroutines(demo):
    expected = {}
    for line in table(demo, "goroutines"):
        expected.setdefault(line["function"], Counter()).update({"count": 1} | {key: line[key] for key in ACTIVITIES})
    found = {line["function"]: {key: line[key] for key in ("count", *ACTIVITIES)} for line in analyses.functions(demo)}
    assert found == {name: dict(sums) for name, sums in expected.items()}


def test_a_name_that_never_finishes_counts_with_its_time_so_far(demo):
    lines = {line["name"]: line for line in analyses.names("task", demo)}
    assert (lines["serve"]["count"], lines["serve"]["finished"], lines["serve"]["p50_ns"]) == (1, 0, 84_664_384)
    assert lines["checkout"]["min_ns"] < lines["checkout"]["p50_ns"] < lines["checkout"]["max_ns"]


def test_latency_bins_count_their_regions(demo):
    regions, bins = (
        [line for line in table(demo, "regions") if "start" not in (line["cut"] or "")],
        list(analyses.latencies("region", demo)),
    )
    assert sum(line["count"] for line in bins) == len(regions)
    for line in bins:
        durations = [region["duration_ns"] for region in regions if region["name"] == line["name"]]
        assert line["count"] == sum(line["from_ns"] <= duration < line["to_ns"] for duration in durations)


def test_instances_come_longest_first_with_their_links(demo):
    listed, _ = analyses.instance_table(demo, "task", np.arange(5, 50))
    position = listed.lines[0]
    longest = 5 + (demo.tasks.end - demo.tasks.start)[5:50].argmax()
    assert listed.index_at(position) == listed.column("id").target_at(position) == longest


def test_utilization_adds_up_to_the_processors_running_time(demo):
    busy = Counter()
    for line in analyses.processor_use(demo):
        busy[line["row"]] += line["program_ns"] + line["gc_ns"]
    assert busy == {f"p{line['id']}": line["running_ns"] for line in table(demo, "processors")}


@pytest.mark.parametrize("name", analyses.TABLES)
def test_an_empty_scope_gives_an_empty_table(name):
    trace = cached_load(TRACES / "second.trace")
    nothing = Scope(trace.end, trace.end, np.zeros(len(trace.rows.id), bool))
    assert list(analyses.TABLES[name](trace, nothing)) == []


def test_an_eventlogs_utilization_is_what_its_collector_leaves():
    trace = cached_load(TRACES / "workers.eventlog")
    collecting = [line["gc_ns"] for line in table(trace, "capabilities")]
    whole = list(table(trace, "mmu"))[-1]
    assert whole["window_ns"] == trace.duration
    pauses = [line for line in table(trace, "spans") if line["row"] == "gc"]
    stopping = sum(line["duration_ns"] for line in pauses if line["state"] == "stopping for GC")
    stopped, taken = sum(line["duration_ns"] for line in pauses), trace.duration * (1 - whole["minimum_percent"] / 100)
    assert 0 < stopped - stopping < taken < stopped
    assert 0 < sum(line["gc_ns"] for line in table(trace, "utilization")) <= sum(collecting)
