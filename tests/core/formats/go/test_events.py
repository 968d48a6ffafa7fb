"""What each event of Go 1.22 and later becomes in the model."""

import pytest

from glviewer.core import summary
from glviewer.core.formats.go import spec as go
from glviewer.core.formats.go.states import MAX_NAMED_STATES
from glviewer.core.model.vocabulary import CUT_END, CUT_START, WOKEN, Activity, Category, InstantKind
from tests.core.formats.go.builder import (
    Generation,
    counter,
    functions,
    guests,
    links,
    loaded,
    modern,
    regions,
    running,
    spans_of,
    status,
    timeline,
    varints,
)

END = (100, go.HEAP_ALLOC, 1)


@pytest.fixture
def run(tmp_path):
    """Load what goroutine 1 does on processor 0 and thread 7, until time 100."""

    def run(*events):
        trace = loaded(tmp_path, modern(Generation().thread(7, *running(0, 0, 1, 7), *events, END)))
        assert not trace.warnings
        return trace

    return run


def test_a_goroutines_life(run):
    trace = run(
        (10, go.GO_CREATE, 2, ["main.worker"], ["main.spawn", "main.main"]),
        (20, go.GO_BLOCK, "chan receive", ["main.wait", "main.main"]),
        (25, go.GO_START, 2, 1),
        (30, go.GO_STOP, "preempted", 0),
        (35, go.GO_START, 2, 2),
        (40, go.GO_UNBLOCK, 1, 1, ["main.send", "main.worker"]),
        (50, go.GO_DESTROY),
        (60, go.GO_START, 1, 2),
    )
    assert timeline(trace, "g1") == [
        ("running", 0, 20),
        ("chan receive", 20, 40),
        ("runnable", 40, 60),
        ("running", 60, 100),
    ]
    assert timeline(trace, "g2") == [
        ("runnable", 10, 25),
        ("running", 25, 30),
        ("preempted", 30, 35),
        ("running", 35, 50),
    ]
    first, wait, woken, last = spans_of(trace, "g1")
    assert trace.spans.flags[[first, wait, woken, last]].tolist() == [CUT_START, 0, WOKEN, CUT_END]
    assert trace.wakeup_of(wait) == trace.wakeup_of(last) == woken
    assert links(trace, "g1") == ["p0", None, "g2", "p0"]
    assert functions(trace, trace.spans.stack[woken]) == ["main.send", "main.worker"]
    child = trace.find_row("g2")
    assert [trace.row_title(child), trace.row_title(trace.rows.parent[child])] == ["g2 main.worker", "g1 main.main"]
    assert functions(trace, trace.rows.stack[child]) == ["main.spawn", "main.main"]
    assert (
        guests(trace, "p0") == guests(trace, "m7") == [("g1", 0, 20), ("g2", 25, 30), ("g2", 35, 50), ("g1", 60, 100)]
    )
    assert counter(trace, "alive") == [(0, 1), (10, 2), (50, 1)]
    assert counter(trace, "runnable") == [(0, 0), (10, 1), (25, 0), (30, 1), (35, 0), (40, 1), (60, 0)]


def test_a_syscall_stays_on_its_thread_but_not_on_its_processor(run):
    trace = run((10, go.SYSCALL_BEGIN, 1, ["main.call"]), (30, go.SYSCALL_END))
    assert timeline(trace, "m7") == [("running", 0, 10), ("syscall", 10, 30), ("running", 30, 100)]
    assert guests(trace, "p0") == [("g1", 0, 10), ("g1", 30, 100)]
    assert links(trace, "g1") == ["p0", "m7", "p0"]


def test_a_processor_shows_which_thread_held_it(run):
    trace = run((10, go.GO_BLOCK, 0, 0), (20, go.PROC_STOP), (70, go.PROC_START, 0, 1))
    assert timeline(trace, "p0", lane=1) == [("held by a thread", 0, 20), ("held by a thread", 70, 100)]
    assert links(trace, "p0", lane=1) == ["m7", "m7"]


def test_a_goroutine_first_mentioned_late_was_there_from_the_start(run):
    trace = run((90, go.GO_STATUS_STACK, 5, -1, go.WAITING, ["main.idle"]), status(95, 6, go.RUNNABLE))
    assert (timeline(trace, "g5"), timeline(trace, "g6")) == ([("waiting", 0, 100)], [("runnable", 0, 100)])
    assert trace.spans.flags[spans_of(trace, "g5")].tolist() == [CUT_START | CUT_END]
    assert trace.row_title(trace.find_row("g5")) == "g5 main.idle"
    assert (counter(trace, "alive"), counter(trace, "runnable")) == ([(0, 3)], [(0, 1)])


def test_coroutines_switch_at_once(run):
    trace = run((10, go.GO_CREATE_BLOCKED, 2, 0, 0), (20, go.GO_SWITCH, 2, 1), (30, go.GO_SWITCH_DESTROY, 1, 1))
    assert timeline(trace, "g2") == [("coroutine", 10, 20), ("runnable", 20, 20), ("running", 20, 30)]
    assert guests(trace, "p0") == [("g1", 0, 20), ("g2", 20, 30), ("g1", 30, 100)]


def test_an_unknown_reason_is_a_plain_wait_with_its_text(run):
    trace = run((10, go.GO_BLOCK, "quantum foam", 0))
    state = trace.state_of(spans_of(trace, "g1")[1])
    assert (state.name, state.category, state.activity) == ("quantum foam", Category.WAIT, Activity.WAITING)


def test_reasons_beyond_the_limit_are_plain_waits(tmp_path):
    events = []
    for turn in range(300):
        events += [(turn, go.GO_BLOCK, f"reason {turn}", 0), (turn, go.GO_UNBLOCK, 1, 2 * turn + 1, 0)]
        events += [(turn, go.GO_START, 1, 2 * turn + 2)]
    trace = loaded(tmp_path, modern(Generation().thread(7, *running(0, 0, 1, 7), *events)))
    waits = [name for name, _, _ in timeline(trace, "g1")[1::3]]
    assert waits == [f"reason {turn}" if turn < MAX_NAMED_STATES else "waiting" for turn in range(300)]


def test_the_collector(run):
    trace = run(
        (10, go.GC_BEGIN, 1, ["main.allocate"]),
        (11, go.STW_BEGIN, "GC sweep termination", 0),
        (15, go.STW_END),
        (20, go.ASSIST_BEGIN, ["main.allocate"]),
        (25, go.GO_STOP, "preempted", 0),
        (30, go.GO_START, 1, 1),
        (35, go.ASSIST_END),
        (40, go.GO_LABEL, "GC (idle)"),
        (50, go.GO_STOP, "preempted", 0),
        (55, go.GO_START, 1, 2),
        (60, go.GC_END, 2),
        (70, go.SWEEP_BEGIN, 0),
        (80, go.SWEEP_END, 8192, 512),
    )
    assert (timeline(trace, "gc"), timeline(trace, "stw")) == (
        [("GC mark", 10, 60)],
        [("GC sweep termination", 11, 15)],
    )
    assert [name for name, _, _ in timeline(trace, "g1")] == [
        *("running", "GC assist", "preempted", "GC assist", "running", "GC (idle)", "preempted", "running"),
        *("GC sweep", "running"),
    ]
    details = zip(trace.instants.name, trace.instants.value.tolist(), strict=True)
    assert {trace.strings[name]: value for name, value in details} == {"bytes swept": 8192, "bytes reclaimed": 512}
    assert summary(trace)["gc_cycles"] == 1


def test_a_collection_can_be_cut_by_both_edges(run):
    trace = run(
        *[(5, go.GC_ACTIVE, 3), (5, go.ASSIST_ACTIVE, 1), (5, go.SWEEP_ACTIVE, 0)],
        *[(15, go.ASSIST_END), (20, go.GC_END, 4), (90, go.GC_BEGIN, 5, 0)],
    )
    assert timeline(trace, "gc") == [("GC mark", 0, 20), ("GC mark", 90, 100)]
    assert trace.spans.flags[spans_of(trace, "gc")].tolist() == [CUT_START, CUT_END]
    assert timeline(trace, "g1")[-1] == ("running", 15, 100)


def test_counters(run):
    trace = run(
        (5, go.PROCS_CHANGE, 8, 0), (10, go.HEAP_ALLOC, 4096), (20, go.HEAP_GOAL, 1 << 40), (30, go.HEAP_GOAL, -1)
    )
    assert counter(trace, "GOMAXPROCS") == [(5, 8)]
    assert counter(trace, "in use") == [(10, 4096), (100, 1)]
    assert counter(trace, "goal") == [(20, 1 << 40), (30, 0)]


def test_regions_nest_and_can_be_cut(run):
    trace = run(
        *[(5, go.REGION_END, 0, "early inner", 0), (8, go.REGION_END, 0, "early outer", 0)],
        *[(10, go.REGION_BEGIN, 0, "outer", 0), (20, go.REGION_BEGIN, 0, "inner", 0)],
        *[(30, go.REGION_END, 0, "inner", 0), (40, go.REGION_END, 0, "outer", 0), (50, go.REGION_BEGIN, 0, "late", 0)],
    )
    assert regions(trace) == [
        *[("early outer", 0, 8, 0, CUT_START), ("early inner", 0, 5, 1, CUT_START)],
        *[("outer", 10, 40, 0, 0), ("inner", 20, 30, 1, 0), ("late", 50, 100, 0, CUT_END)],
    ]
    assert timeline(trace, "g1", lane=2) == [("region", 0, 5), ("region", 20, 30)]


def test_regions_ended_out_of_turn_keep_their_own_ends(run):
    trace = run(
        *[(10, go.REGION_BEGIN, 0, "a", 0), (20, go.REGION_BEGIN, 0, "b", 0)],
        *[(30, go.REGION_END, 0, "a", 0), (40, go.REGION_END, 0, "b", 0)],
    )
    assert regions(trace) == [("a", 10, 30, 0, 0), ("b", 20, 40, 1, 0)]


def test_a_region_left_open_ends_with_its_goroutine(run):
    assert regions(run((10, go.REGION_BEGIN, 0, "open", 0), (20, go.GO_DESTROY))) == [("open", 10, 20, 0, CUT_END)]


def test_tasks_and_logs(run):
    trace = run(
        (10, go.TASK_BEGIN, 8, 3, "child", ["main.handle"]),
        (20, go.LOG, 8, "user", "zoë", 0),
        (30, go.TASK_END, 8, 0),
        (40, go.TASK_END, 3, 0),
        (50, go.TASK_BEGIN, 9, 0, "open", 0),
    )
    tasks, log = trace.tasks, trace.instants
    assert (tasks.id.tolist(), tasks.start.tolist(), tasks.end.tolist()) == ([3, 8, 9], [0, 10, 50], [40, 30, 100])
    assert (tasks.flags.tolist(), tasks.parent.tolist()) == ([CUT_START, 0, CUT_END], [-1, 0, -1])
    assert (trace.strings[log.name[0]], trace.strings[log.text[0]], log.task[0], log.time[0]) == ("user", "zoë", 1, 20)
    assert summary(trace)["tasks"] == {"child": {"finished": 1, "total_ns": 20}}


def test_samples_go_to_their_goroutine_or_else_their_thread(tmp_path):
    stack = ["main.hot", "main.main", "runtime.main", "runtime.goexit"]
    generation = Generation().thread(7, *running(0, 0, 1, 7), END).samples((60, 7, 0, 1, stack), (20, 9, -1, 0, 0))
    trace = loaded(tmp_path, modern(generation))
    samples = trace.instants
    assert [(trace.row_name(row), time) for row, time in zip(samples.row, samples.time, strict=True)] == [
        ("m9", 20),
        ("g1", 60),
    ]
    assert set(samples.kind) == {InstantKind.SAMPLE}
    assert functions(trace, samples.stack[1]) == ["main.hot", "main.main"]


def test_a_deep_stack_is_incomplete_unless_it_ends_in_a_known_root(run):
    trace = run(
        (10, go.LOG, 0, 0, 0, ["main.main"]),
        (20, go.LOG, 0, 0, 0, ["main.recurse"] * 100 + ["main.main"]),
        (30, go.GO_BLOCK, 0, ["main.recurse"] * 128),
    )
    stacks = [*trace.instants.stack, trace.spans.stack[spans_of(trace, "g1")[1]]]
    assert trace.stacks.incomplete[stacks].tolist() == [False, False, True]
    assert trace.strings[trace.rows.name[trace.find_row("g1")]] != "main.recurse"


def test_experiments_are_stepped_over(tmp_path):
    generation = Generation().thread(7, *running(0, 0, 1, 7), (10, 128, 1, 2, 3), (20, 133, 1), (30, go.GO_DESTROY))
    generation.batches.append(varints(go.EXPERIMENTAL_BATCH, 1) + generation.batch(7, 0, b"\xff\xfe")[1:])
    trace = loaded(tmp_path, modern(generation))
    assert (timeline(trace, "g1"), trace.warnings) == ([("running", 0, 30)], ())
