import pytest

from glviewer.core import summary, table
from glviewer.core.model.vocabulary import CUT_END, CUT_START
from tests.core.formats.ghc import logs
from tests.core.formats.ghc.logs import HEAP_OVERFLOW, NONE, WORKERS, block, event, lane, loaded, log, run, stop
from tests.support import cached_load, glviewer

START, END, ASK_ALONE, ASK_ALL = 9, 10, 11, 12


def collection(asked, start, end, generation=0, request=ASK_ALL):
    return [event(request, asked), event(START, start), logs.statistics(end + 1, generation, 1), event(END, end)]


def states(trace, name):
    return [span[:3] for span in lane(trace, name)]


def two_collections():
    """The helper wakes from the first only after the leader has asked for the second."""
    leader = [run(2, 1), stop(10, 1, HEAP_OVERFLOW), *collection(12, 30, 50), run(55, 1), stop(60, 1, HEAP_OVERFLOW)]
    leader += [*collection(62, 80, 90, 1), run(95, 1)]
    helper = [run(2, 2), stop(20, 2), event(START, 22), event(END, 70), event(START, 72), event(END, 93), run(97, 2)]
    return log(block(0, 1, 100, *leader), block(1, 1, 100, *helper))


def test_a_collection_is_its_leaders_and_the_wait_for_the_others_comes_before(tmp_path):
    trace = loaded(tmp_path, two_collections())
    assert lane(trace, "gc") == [
        (12, 30, "stopping for GC", "t2"),
        (30, 50, "minor GC (gen 0)", "t1"),
        (62, 80, "stopping for GC", None),
        (80, 90, "major GC (gen 1)", "t1"),
    ]
    assert [trace.facts[name] for name in ("gc_cycles", "gc_elapsed_ns", "gc_sync_ns", "gc_ns")] == [2, 30, 36, 99]


def test_an_interrupted_thread_is_stopped_for_as_long_as_its_capability(tmp_path):
    trace = loaded(tmp_path, two_collections())
    assert states(trace, "t1")[1:4] == [(10, 12, "nursery full"), (12, 50, "stopped for GC"), (50, 55, "runnable")]
    assert states(trace, "t2")[1:3] == [(20, 93, "stopped for GC"), (93, 97, "runnable")]
    assert [line["gc_ns"] for line in table(trace, "threads")] == [38 + 28, 73]


def test_a_sequential_collection_also_stops_the_capabilities_that_do_not_log_it(tmp_path):
    leader = [run(2, 1), stop(10, 1, logs.FOREIGN), *collection(12, 30, 50, request=ASK_ALONE)]
    trace = loaded(tmp_path, log(block(0, 1, 60, *leader), block(1, 1, 60, run(2, 2), stop(20, 2), run(55, 2))))
    assert states(trace, "t2")[1:3] == [(20, 50, "stopped for GC"), (50, 55, "runnable")]
    assert lane(trace, "gc") == [(12, 30, "stopping for GC", "t2"), (30, 50, "minor GC (gen 0)", None)]


def test_a_thread_is_not_released_by_a_capability_that_it_has_left(tmp_path):
    leader = [run(8, 1), stop(10, 1, HEAP_OVERFLOW), *collection(12, 30, 50)]
    trace = loaded(tmp_path, log(block(0, 1, 60, *leader), block(1, 1, 60, run(2, 1), stop(4, 1))))
    assert (12, 50, "stopped for GC") in states(trace, "t1")


def test_the_runtime_without_threads_asks_nobody(tmp_path):
    events = [run(2, 1), stop(10, 1, HEAP_OVERFLOW), *collection(0, 12, 30)[1:], run(35, 1)]
    trace = loaded(tmp_path, log(block(0, 1, 60, *events)))
    assert lane(trace, "gc") == [(12, 30, "minor GC (gen 0)", "t1")]
    assert states(trace, "t1")[2] == (12, 30, "stopped for GC")


def test_only_the_oldest_generation_is_major(tmp_path):
    three = block(NONE, 1, 60, event(52, 2, "IH4Q", 0, 3, 0, 0, 0, 0))
    trace = loaded(tmp_path, log(block(0, 1, 60, *collection(10, 10, 20, 1), *collection(30, 30, 40, 2)), three))
    assert [span[2] for span in lane(trace, "gc")] == ["minor GC (gen 1)", "major GC (gen 2)"]


@pytest.mark.parametrize(
    ("start", "end", "expected", "cycles"),
    [
        (15, 25, [(15, 25, "stopping for GC")], 0),
        (15, 40, [(15, 30, "stopping for GC"), (30, 40, "GC")], 1),
        (35, 40, [(35, 40, "GC")], 1),
    ],
)
def test_a_range_cuts_a_collection(tmp_path, start, end, expected, cycles):
    trace = loaded(tmp_path, two_collections(), start=start, end=end)
    flags = trace.spans.flags[trace.spans_in(0)]
    assert (states(trace, "gc"), trace.facts["gc_cycles"]) == (expected, cycles)
    assert flags[0] & CUT_START and flags[-1] & CUT_END


def test_the_elapsed_time_is_that_of_the_capabilities_that_write_the_statistics():
    started, elapsed, leading = {}, 0, set()
    for time, capability, kind, _ in logs.walk(WORKERS.read_bytes())[1]:
        if kind == START:
            started[capability] = time
        elif kind == 53:
            leading.add(capability)
        elif kind == END and capability in leading:
            leading.remove(capability)
            elapsed += time - started[capability]
    assert summary(cached_load(WORKERS))["gc_elapsed_ns"] == elapsed > 0


def test_the_summary_says_which_times_are_sums():
    by_the_clock, summed = glviewer("summary", WORKERS).out.split("summed over all capabilities")
    assert "GC elapsed" in by_the_clock and "mutator" not in by_the_clock and "mutator" in summed
