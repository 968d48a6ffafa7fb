"""Go 1.11 to 1.21."""

import numpy as np
import pytest

from glviewer.core import TraceError, load, summary, table
from glviewer.core.formats.go.legacy import spec as go
from glviewer.core.model.vocabulary import CUT_END, CUT_START, Role
from tests.core.formats.go.builder import (
    EPOCH,
    Legacy,
    counter,
    functions,
    guests,
    hatched,
    links,
    loaded,
    preamble,
    regions,
    spans_of,
    timeline,
    warnings,
)
from tests.support import TRACES, cached_load

END = (100, go.HEAP_ALLOC, 1)
MS = 10**6
SHOP = TRACES / "shop-go1.21.trace"


@pytest.fixture
def whole(tmp_path):
    def whole(data):
        trace = loaded(tmp_path, data)
        assert not trace.warnings
        return trace

    return whole


def test_goroutines_older_than_the_trace(whole):
    events = [(0, go.GO_CREATE, 3, ["main.ready"], 0), (0, go.GO_CREATE, 4, 0, 0), (0, go.GO_IN_SYSCALL, 4)]
    trace = whole(Legacy().processor(0, *events, *preamble(2), END))
    states = [timeline(trace, f"g{number}") for number in (1, 2, 3, 4)]
    assert states == [[(name, 0, 100)] for name in ("running", "waiting", "runnable", "syscall")]
    assert trace.spans.flags[spans_of(trace, "g2")].tolist() == [CUT_START | CUT_END]
    assert (trace.row_title(trace.find_row("g3")), trace.rows.parent.max()) == ("g3 main.ready", -1)
    assert guests(trace, "p0") == guests(trace, "m7") == [("g1", 0, 100)]


@pytest.mark.parametrize(("kind", "reason"), (go.BLOCK_REASONS | go.STOP_REASONS).items())
def test_each_way_to_stop(whole, kind, reason):
    trace = whole(Legacy().processor(0, *preamble(2), (10, kind, ["main.here"]), END))
    assert timeline(trace, "g1") == [("running", 0, 10), (reason or "waiting", 10, 100)]
    assert functions(trace, trace.spans.stack[spans_of(trace, "g1")[1]]) == ["main.here"]


def test_wakeups_creation_and_threads(whole):
    data = Legacy().processor(0, *preamble(2), (10, go.GO_UNBLOCK, 2, 2, ["main.wake"]), END)
    data.processor(
        1,
        *[(15, go.PROC_START, 9), (20, go.GO_START, 2, 3), (30, go.GO_CREATE, 5, ["main.child"], ["main.old"])],
        *[(40, go.GO_END), (50, go.GO_START_LABEL, 5, 1, "GC (idle)"), (60, go.GO_BLOCK, 0), (70, go.PROC_STOP)],
    )
    trace = whole(data)
    assert timeline(trace, "g2") == [("waiting", 0, 10), ("runnable", 10, 20), ("running", 20, 40)]
    assert links(trace, "g2") == [None, "g1", "p1"]
    assert timeline(trace, "g5")[2] == ("GC (idle)", 50, 60)
    assert trace.row_name(trace.rows.parent[trace.find_row("g5")]) == "g2"
    assert (timeline(trace, "p1", lane=1), links(trace, "p1", lane=1)) == ([("held by a thread", 15, 70)], ["m9"])


def test_a_syscall_that_does_not_block_lasts_a_nanosecond(whole):
    trace = whole(Legacy().processor(0, *preamble(2), (10, go.SYSCALL, 0), END))
    assert timeline(trace, "g1") == [("running", 0, 10), ("syscall", 10, 11), ("running", 11, 100)]


def test_a_blocking_syscall_ends_at_its_real_time_and_frees_its_thread(whole):
    data = Legacy().processor(0, *preamble(2), (5, go.GO_UNBLOCK_LOCAL, 2, 0), (10, go.SYSCALL, 0))
    data.processor(0, (20, go.SYSCALL_BLOCK), (20, go.PROC_STOP))
    data.processor(
        1,
        *[(40, go.PROC_START, 7), (45, go.GO_START, 2, 3), (50, go.GO_END)],
        *[(60, go.SYSCALL_EXIT, 1, 2, EPOCH + 30), (60, go.GO_START_LOCAL, 1), END],
    )
    trace = whole(data)
    assert timeline(trace, "g1") == [
        ("running", 0, 10),
        ("syscall", 10, 30),
        ("runnable", 30, 60),
        ("running", 60, 100),
    ]
    assert guests(trace, "m7") == [("g1", 0, 10), ("g1", 10, 30), ("g2", 45, 50), ("g1", 60, 100)]


def test_a_thread_can_take_its_processor_back_unannounced(whole):
    events = [
        *[(5, go.GO_UNBLOCK_LOCAL, 2, 0), (10, go.SYSCALL, 0), (11, go.SYSCALL_BLOCK), (12, go.PROC_STOP)],
        *[(20, go.PROC_START, 8), (21, go.GO_START_LOCAL, 2), (30, go.SYSCALL, 0), (40, go.SYSCALL_BLOCK)],
        *[(40, go.SYSCALL_EXIT, 1, 2, 0), (41, go.GO_START_LOCAL, 1)],
    ]
    trace = whole(Legacy().processor(0, *preamble(2), *events, END))
    assert guests(trace, "m7")[-1] == ("g1", 41, 100)
    assert timeline(trace, "g2")[-1] == ("syscall", 30, 100)
    assert links(trace, "p0", lane=1) == ["m7", "m8", "m7"]


def test_a_first_cgo_callback_starts_without_a_syscall_exit(whole):
    data = Legacy().processor(0, *preamble(2), (10, go.GO_CREATE, 5, 0, 0), (10, go.GO_IN_SYSCALL, 5), END)
    trace = whole(data.processor(1, (20, go.PROC_START, 9), (30, go.GO_START, 5, 2)))
    assert timeline(trace, "g5")[1:] == [("syscall", 10, 30), ("running", 30, 100)]
    assert timeline(trace, "g1") == [("running", 0, 100)]


@pytest.mark.parametrize(("minor", "reason"), [(11, "GC sweep termination"), (21, "GC mark termination")])
def test_the_collector(whole, minor, reason):
    events = [
        *[(5, go.GOMAXPROCS, 4, 0), (6, go.HEAP_GOAL, 99), (10, go.GC_START, 0, 0), (11, go.STW_START, 1)],
        *[(15, go.STW_DONE), (20, go.ASSIST_START, 0), (30, go.ASSIST_DONE), (40, go.GC_DONE)],
        *[(50, go.SWEEP_START, 0), (55, go.FUTILE_WAKEUP), (60, go.SWEEP_DONE, 10, 5)],
    ]
    trace = whole(Legacy(minor).processor(0, *preamble(2), *events, END))
    assert (timeline(trace, "gc"), timeline(trace, "stw")) == ([("GC mark", 10, 40)], [(reason, 11, 15)])
    assert timeline(trace, "g1")[1::2] == [("GC assist", 20, 30), ("GC sweep", 50, 60)]
    assert (counter(trace, "GOMAXPROCS"), counter(trace, "goal")) == ([(5, 4)], [(6, 99)])


def test_annotations_and_samples(whole):
    events = [
        *[(10, go.TASK_CREATE, 4, 0, "job", 0), (20, go.REGION, 4, 0, "step", 0), (25, go.LOG, 4, "key", 0, b"\xff!")],
        *[(30, go.REGION, 4, 1, "step", 0), (40, go.TASK_END, 4, 0)],
    ]
    data = Legacy().processor(0, *preamble(2), *events, END)
    trace = whole(data.processor(0, (99, go.CPU_SAMPLE, EPOCH + 22, 0, 1, ["main.hot"])))
    assert (summary(trace)["tasks"], regions(trace)) == (
        {"job": {"finished": 1, "total_ns": 30}},
        [("step", 20, 30, 0, 0)],
    )
    marks = trace.instants
    assert (marks.time.tolist(), functions(trace, marks.stack[0])) == ([22, 25], ["main.hot"])
    assert (trace.strings[marks.name[1]], trace.strings[marks.text[1]]) == ("key", "\\xff!")


def test_time_stamps_out_of_order_are_repaired(tmp_path):
    data = Legacy().processor(0, *preamble(2), (50, go.GO_UNBLOCK, 2, 2, 0), END)
    trace = loaded(tmp_path, data.processor(1, (-20, go.PROC_START, 9), (20, go.GO_START, 2, 3), (70, go.GO_END)))
    assert timeline(trace, "g2") == [("waiting", 0, 50), ("runnable", 50, 50), ("running", 50, 70)]
    assert "Time stamps out of order" in warnings(trace)
    assert "30 ns" in warnings(trace)
    assert hatched(trace) == [(0, 51)]


def test_time_may_step_back_within_a_batch(tmp_path):
    trace = loaded(
        tmp_path, Legacy(11).processor(0, *preamble(2), (50, go.GO_SCHED, 0), (40, go.GO_START_LOCAL, 1), END)
    )
    assert timeline(trace, "g1") == [("running", 0, 50), ("runtime.Gosched", 50, 50), ("running", 50, 100)]
    assert "out of order" in warnings(trace)


def test_a_garbled_time_does_not_stretch_the_trace(tmp_path):
    data = Legacy().processor(0, *preamble(2), END)
    data.processor(1, (10, go.PROC_START, 9), (1 << 50, go.HEAP_ALLOC, 5), ((1 << 50) + 7, go.PROC_STOP))
    data.end = 100
    trace = loaded(tmp_path, data)
    assert (trace.duration, timeline(trace, "p1")) == (100, [("held by a thread", 10, 17)])
    assert "far outside" in warnings(trace)


@pytest.mark.parametrize("late_batches", [0, 5])
def test_a_trace_that_is_quiet_for_hours_is_whole(whole, late_batches):
    end = 5 * 3600 * 10**9
    data = Legacy().processor(0, *preamble(2), (end, go.HEAP_ALLOC, 1))
    for processor in range(late_batches):
        data.processor(1 + processor, (end, go.PROC_START, 9 + processor))
    assert timeline(whole(data), "g1") == [("running", 0, end)]


def test_garbage_costs_the_rest_of_one_batch(tmp_path):
    data = Legacy().processor(0, *preamble(2), (10, go.HEAP_ALLOC, 1), b"\0" * 30, (20, go.GO_UNBLOCK, 2, 2, 0))
    data.processor(1, (25, go.PROC_START, 9), (30, go.GO_START, 2, 3), (40, go.GO_END))
    trace = loaded(tmp_path, data.processor(0, (9 * MS, go.HEAP_ALLOC, 2)))
    assert timeline(trace, "g2") == [("waiting", 0, 30), ("running", 30, 40)]
    assert "events of processor 0 are lost" in warnings(trace)
    assert hatched(trace) == [(10, 9 * MS)]


@pytest.mark.parametrize("text", [b"PASS\n", b"All done, ok\n", b"listening on :80\n", "größe ✓\n".encode()])
@pytest.mark.parametrize("place", [0, 1, 2, 3])
def test_a_programs_own_text_is_skipped(tmp_path, text, place):
    data = Legacy().processor(0, *preamble(2), (10, go.GO_UNBLOCK, 2, 2, 0), END)
    data.processor(1, (15, go.PROC_START, 9), (20, go.GO_START, 2, 3), (40, go.GO_END))
    parts = [bytes(data)[:16], *data.batches, data.footer() + bytes([go.TIMER_GOROUTINE, 0])]
    parts.insert(place + 1, text)
    trace = loaded(tmp_path, b"".join(parts))
    assert (timeline(trace, "g1"), timeline(trace, "g2")[-1]) == ([("running", 0, 100)], ("running", 20, 40))
    assert (len(trace.warnings), hatched(trace)) == (1, [])
    assert text.decode().strip() in warnings(trace)


def test_a_cut_trace_has_an_estimated_scale_and_unknown_names(tmp_path):
    data = SHOP.read_bytes()
    trace, intact = loaded(tmp_path, data[: len(data) // 2]), cached_load(SHOP)
    assert "estimated" in warnings(trace)
    assert hatched(trace)[-1][1] == trace.end
    assert len(trace.rows_of(Role.ACTOR)) > len(intact.rows_of(Role.ACTOR)) // 3
    assert {trace.strings[trace.rows.name[row]] for row in trace.rows_of(Role.ACTOR)} <= {"unknown", ""}


def test_the_shop():
    trace = cached_load(SHOP)
    figures = summary(trace)
    assert (figures["version"], figures["warnings"], figures["tasks"]["checkout"]["finished"]) == ("Go 1.21", [], 100)
    totals = [int(np.sum(table(trace, name).column("running_ns").values[:])) for name in ("goroutines", "processors")]
    assert totals[0] == totals[1] > 0
    assert "net/http.(*conn).serve" in {trace.strings[name] for name in trace.rows.name}


@pytest.mark.parametrize("name", ["callbacks-go1.21", "callbacks"])
def test_cgo_callbacks(name):
    trace = cached_load(TRACES / f"{name}.trace")
    assert (trace.warnings, summary(trace)["regions"]["callback"]["finished"]) == ((), 18)
    assert "unknown" not in {trace.states[state].name for state in trace.spans.state[:]}


def test_a_part_has_the_states_of_the_whole():
    intact = cached_load(SHOP)
    start, end = intact.end // 3, intact.end // 2
    part = load(SHOP, start=start, end=end)
    assert (part.start, part.end, part.warnings) == (start, end, ())

    def activities(trace, name):
        spans = ((trace.state_of(span).activity, *trace.extent_of(span)) for span in spans_of(trace, name))
        return [(activity, max(a, start), min(b, end)) for activity, a, b in spans if a < end and b > start]

    names = [intact.row_name(row) for row in intact.rows_of(Role.ACTOR)]
    expected = {name: activities(intact, name) for name in names if activities(intact, name)}
    assert {name: activities(part, name) for name in expected} == expected
    assert counter(part, "GOMAXPROCS")[0] == (start, 4)
    with pytest.raises(TraceError, match="after the trace's end"):
        load(SHOP, start=10**12)
