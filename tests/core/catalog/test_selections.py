import statistics as plain

import numpy as np
import pytest

from glviewer.core.analysis.latency.task_family import family_of
from glviewer.core.catalog import selections, statistics
from glviewer.core.catalog.named import table
from glviewer.core.model.scope import Scope
from glviewer.core.model.vocabulary import NO_ROW, WOKEN, Role
from tests.staging import Stage
from tests.support import TRACES, cached_load


def test_state_statistics_count_only_what_is_in_the_range(demo):
    row, scope, durations = demo.find_row("g42"), Scope(10_000_000, 40_000_000), {}
    for span in demo.spans_in(demo.lanes_of(row)[0]):
        start, end = demo.extent_of(span)
        if demo.spans.state[span] and (inside := min(end, scope.end) - max(start, scope.start)) > 0:
            durations.setdefault(demo.state_of(span).name, []).append(inside)
    found = statistics.state_statistics(demo, selections.spans_of_row(demo, row, scope), scope.start, scope.end)
    names = ("count", "total_ns", "min_ns", "median_ns", "max_ns")
    assert {line["state"]: [line[name] for name in names] for line in found} == {
        state: [len(own), sum(own), min(own), int(plain.median(own)), max(own)] for state, own in durations.items()
    }
    assert [demo.state_of(found.index_at(at)).name for at in found.lines] == [line["state"] for line in found]


def test_nothing_in_the_range_gives_empty_tables(demo):
    row, scope = demo.find_row("g42"), Scope(0, 1)
    assert not len(statistics.state_statistics(demo, selections.spans_of_row(demo, row, scope), 0, 1))
    assert not len(selections.events_of_row(demo, row, scope))
    assert not len(selections.actor_table(demo, np.zeros(0, np.int32), scope))


@pytest.mark.parametrize("times", [None, (5_000_000, 20_000_000)])
def test_processor_time_agrees_with_an_eventlogs_own_table(times):
    trace = cached_load(TRACES / "workers.eventlog")
    scope = Scope(*times) if times else Scope.whole(trace)
    for ours, theirs in zip(statistics.processor_time(trace, scope), table(trace, "capabilities", scope), strict=True):
        assert ours.pop("row") == f"cap{theirs['id']}"
        assert ours == {name: theirs[name] for name in ("mutator_ns", "gc_ns", "sync_ns", "flush_ns", "idle_ns")}


def test_processor_time_in_go_is_the_goroutines_running_time(demo):
    lines = list(statistics.processor_time(demo, Scope.whole(demo)))
    assert list(lines[0]) == ["row", "mutator_ns", "gc_ns", "idle_ns"]
    running = sum(line["running_ns"] for line in table(demo, "goroutines"))
    assert sum(line["mutator_ns"] + line["gc_ns"] for line in lines) == running


def test_a_rows_events(demo):
    row = demo.find_row("g42")
    events = list(selections.events_of_row(demo, row, Scope.whole(demo)))
    assert [event["time_ns"] for event in events] == sorted(event["time_ns"] for event in events)
    created = {demo.row_name(child) for child in demo.rows_of(Role.ACTOR) if demo.rows.parent[child] == row}
    assert {event["row"] for event in events if event["event"] == "created"} == created != set()
    logs = [f"{log['category']}: {log['message']}" for log in table(demo, "logs") if log["row"] == "g42"]
    assert [event["text"] for event in events if event["event"] == "log"] == logs != []


def test_spans_through_a_function(demo):
    name = "main.(*shop).ServeHTTP"
    function = next(index for index in range(len(demo.strings)) if demo.strings[index] == name)
    stacks = {stack for stack in range(len(demo.stacks)) if any(each.function == name for each in demo.stack(stack))}
    expected = [
        span
        for span, stack in enumerate(demo.spans.stack[:])
        if stack in stacks and demo.state_of(span).activity and not demo.spans.flags[span] & WOKEN
    ]
    assert selections.spans_through(demo, function, Scope.whole(demo)).tolist() == expected != []


def test_a_tasks_family(demo):
    tasks, regions = demo.tasks, demo.regions
    for task in range(0, len(tasks.id), 23):
        members = {task}
        for other, parent in enumerate(tasks.parent):
            members |= {other} if parent in members else set()
        family = family_of(demo, task)
        own = [region for region, owner in enumerate(regions.task) if owner in members]
        logs = [log for log, owner in enumerate(demo.instants.task) if owner in members]
        rows = {*regions.row[own], *demo.instants.row[logs], *tasks.row[list(members)], *tasks.end_row[list(members)]}
        assert family.tasks[0] == task and set(family.tasks) == members
        assert sorted(family.regions) == own and sorted(family.logs) == logs
        assert sorted(family.actors) == sorted(rows - {NO_ROW})
        assert family.start <= tasks.start[task] and family.end >= tasks.end[task]


def test_a_processors_lost_time_is_not_idle():
    trace = Stage().at(0, "p0", "held by a thread").at(10, "p0", "unknown").at(40, "p0", "").trace(100)
    (line,) = statistics.processor_time(trace, Scope.whole(trace))
    assert (line["unknown_ns"], line["idle_ns"]) == (30, 70)
