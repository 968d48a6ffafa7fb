import pytest

from glviewer.core import TraceError, load, summary, table
from glviewer.core.model.invariants import first_violation
from glviewer.core.model.scope import Scope
from glviewer.core.model.vocabulary import CUT_END, CUT_START, WOKEN, Category, InstantKind
from tests.core.formats.ghc import logs
from tests.core.formats.ghc.logs import NONE, WORKERS, block, create, event, lane, loaded, log, run, say, stop, wake
from tests.support import cached_load, glviewer


def lines(trace, name, *columns, scope=None):
    return [tuple(line[column] for column in columns) for line in table(trace, name, scope)]


def test_a_recorded_log():
    trace = cached_load(WORKERS)
    blocks, events = logs.walk(WORKERS.read_bytes())
    figures = summary(trace)
    assert first_violation(trace) is None
    assert (figures["format"], figures["version"], figures["warnings"]) == ("ghc", "GHC 9.0.2", [])
    assert (figures["blocks"], figures["events"]) == (len(blocks), len(events))
    assert figures["gc_cycles"] == sum(kind == 53 for _, _, kind, _ in events)
    assert figures["regions"]["step"]["finished"] == 1200
    assert sum(figures[f"{part}_ns"] for part in ("mutator", "gc", "sync", "flush", "idle")) == 2 * trace.duration
    assert {(f"worker {n}", "t5") for n in range(1, 5)} <= set(lines(trace, "threads", "label", "parent"))
    assert lines(trace, "logs", "category", "message") == [("marker", "workers"), ("marker", "sparks")]
    assert {counter.plot for counter in trace.counters} >= {"Heap", "Live data", "Sparks"}
    assert lines(trace, "events", "time_ns") == sorted((time,) for time, *_ in events)


@pytest.mark.parametrize("name", ["capabilities", "threads", "blocks", "events"])
def test_tables_on_the_command_line(name):
    outcome = glviewer("list", WORKERS, name, "--limit", 2, "--format", "csv")
    assert (outcome.status, len(outcome.out.splitlines()), outcome.err) == (0, 3, "")


def test_events_outlive_the_file(tmp_path):
    path = tmp_path / "rerun.eventlog"
    path.write_bytes(WORKERS.read_bytes())
    trace = load(path)
    path.write_bytes(b"")
    assert len(table(trace, "events")) == trace.facts["events"]


def test_a_flush_pause_lies_between_two_blocks(tmp_path):
    trace = loaded(
        tmp_path,
        log(
            block(0, 1, 100, run(10, 1)),
            block(NONE, 1, 120),
            block(0, 130, 300, stop(200, 1, logs.FINISHED), event(9, 250)),
            block(0, 340, 400, event(10, 350)),
            block(0, 405, 500),
            block(NONE, 450, 500),
        ),
    )
    assert lane(trace, "cap0") == [
        (10, 100, "running", "t1"),
        (100, 130, "log flush while running", "t1"),
        (130, 200, "running", "t1"),
        (250, 300, "GC", None),
        (300, 340, "log flush during GC", None),
        (340, 350, "GC", None),
        (400, 405, "log flush", None),
    ]
    assert [span[:3] for span in lane(trace, "t1")][1] == (100, 130, "held by a log flush")
    assert lines(trace, "capabilities", "running_ns", "gc_ns", "flush_ns", "mutator_ns") == [(190, 100, 75, 160)]
    assert [trace.facts[f"{part}_ns"] for part in ("mutator", "gc", "flush", "idle")] == [160, 60, 75, 205]
    assert lines(trace, "blocks", "capability", "flush_ns", "events")[:3] == [(0, 30, 1), (None, None, 0), (0, 40, 2)]
    assert lines(trace, "capabilities", "flush_ns", "idle_ns", scope=Scope(120, 220)) == [(10, 20)]


@pytest.mark.parametrize("seed", range(3))
def test_capability_times_agree_with_a_plain_count(tmp_path, seed):
    data = logs.busy_log(seed)
    blocks, events = logs.walk(data)
    expected = []
    for capability in range(3):
        own = [(time, kind) for time, owner, kind, _ in events if owner == capability]
        runs, collections = (
            list(zip(*([time for time, kind in own if kind == edge] for edge in edges), strict=True))
            for edges in ((1, 2), (9, 10))
        )
        flushes = [(a, b) for owner, a, b in logs.pauses(blocks) if owner == capability]
        running, gc, flush = (sum(b - a for a, b in spans) for spans in (runs, collections, flushes))
        overlap = sum(max(0, min(b, d) - max(a, c)) for a, b in runs for c, d in flushes)
        expected.append((running, gc, flush, running - overlap))
    assert lines(loaded(tmp_path, data), "capabilities", "running_ns", "gc_ns", "flush_ns", "mutator_ns") == expected


def test_block_reasons_and_wakers(tmp_path):
    first = [run(10, 1), create(20, 2), wake(60, 2, 1), wake(88, 2, 1), stop(100, 1, logs.FOREIGN)]
    # The second wake-up from afar is logged before the stop that it answers.
    second = [run(30, 2), stop(40, 2, logs.MVAR), wake(65, 2, 1), run(70, 2), stop(90, 2, 18), wake(95, 2, 1)]
    trace = loaded(tmp_path, log(block(0, 1, 110, *first), block(1, 1, 110, *second)))
    assert lane(trace, "t2") == [
        (20, 30, "runnable", "t1"),
        (30, 40, "running", "cap1"),
        (40, 60, "MVar", None),
        (60, 70, "runnable", "t1"),
        (70, 90, "running", "cap1"),
        (90, 95, "throwTo", None),
        (95, 110, "runnable", "t1"),
    ]
    first_span = trace.rows.first_span[trace.find_row("t2")]
    assert trace.wakeup_of(first_span + 2) == first_span + 3
    assert trace.spans.flags[first_span + 6] == WOKEN | CUT_END
    assert lane(trace, "t1")[-1] == (100, 110, "foreign call", None)


def test_the_statuses_of_ghc_7_8_2(tmp_path):
    sizes = {kind: size for kind, size in logs.SIZES.items() if kind < 59}
    trace = loaded(tmp_path, log(block(0, 1, 30, run(10, 1), stop(20, 1, 13)), sizes=sizes))
    assert lane(trace, "t1")[1][2] == "STM retry"
    assert lines(trace, "events", "details")[1] == ('thread=1 status="STM retry"',)


def test_a_tie_between_capabilities_and_a_run_with_no_stop(tmp_path):
    trace = loaded(tmp_path, log(block(0, 1, 50, run(20, 1), run(30, 2)), block(1, 1, 50, run(10, 1), stop(20, 1))))
    assert lane(trace, "t1") == [(10, 20, "running", "cap1"), (20, 30, "running", "cap0"), (30, 50, "unknown", None)]
    assert lane(trace, "cap0") == [(20, 30, "running", "t1"), (30, 50, "running", "t2")]


def test_a_collection_with_its_generation_and_statistics(tmp_path):
    # The end is written after the statistics, with an earlier time.
    leader = [event(12, 5), event(9, 12), event(21, 15), event(20, 30), event(22, 35), logs.statistics(48, 1, 4096)]
    other = [event(9, 10), event(21, 16), event(20, 20), event(22, 35), event(10, 45)]
    trace = loaded(tmp_path, log(block(0, 1, 60, *leader, event(10, 40)), block(1, 1, 60, *other)))
    assert lane(trace, "gc") == [(5, 12, "stopping for GC", None), (12, 40, "major GC (gen 1)", None)]
    assert [span[2] for span in lane(trace, "cap0")] == ["GC handshake", "GC", "GC work", "GC idle", "GC"]
    assert [span[:3] for span in lane(trace, "cap1")] == [(10, 16, "GC idle"), (16, 20, "GC work"), (20, 45, "GC idle")]
    found = trace.instants
    details = {trace.strings[found.name[at]]: found.value[at] for at in trace.instants_of(trace.find_row("gc"))}
    assert (details["generation"], details["bytes copied"]) == (1, 4096)
    assert (set(found.time), set(found.kind)) == ({40}, {InstantKind.DETAIL})
    assert trace.find_row("nonmoving") == trace.find_row("rts") == -1


def test_the_concurrent_collector_and_messages_of_no_capability(tmp_path):
    phases = [event(200, 10), event(201, 20, "I", 1), event(202, 30), event(200, 31), event(201, 32, "I", 1)]
    trace = loaded(
        tmp_path, log(block(NONE, 1, 70, *phases, event(203, 40), event(204, 50), event(205, 60), say(65, "hi")))
    )
    assert [span[2] for span in lane(trace, "nonmoving")] == ["concurrent mark", "post-mark sync", "concurrent sweep"]
    assert lines(trace, "logs", "row", "message") == [("rts", "hi")]


def test_regions(tmp_path):
    one = ["STOP early", "START a", "START a", "STOP a", "START b", "STOP a", "STOP b", "START handed", "START open"]
    events = [run(1, 1), *(say(10 * at, text) for at, text in enumerate(one, 1)), stop(100, 1, logs.FINISHED)]
    events += [run(110, 2), say(120, "STOP handed"), say(130, "STARTLED"), say(140, b"\xff")]
    trace = loaded(tmp_path, log(block(0, 1, 200, *events)))
    assert lines(trace, "regions", "row", "name", "start_ns", "duration_ns", "cut") == [
        ("t1", "early", 0, 10, "start"),
        ("t1", "a", 20, 40, ""),
        ("t1", "a", 30, 10, ""),
        ("t1", "b", 50, 20, ""),
        ("t1", "handed", 80, 40, ""),
        ("t1", "open", 90, 10, "end"),
    ]
    assert lines(trace, "logs", "row", "message") == [("t2", "STARTLED"), ("t2", "\\xff")]


@pytest.mark.parametrize("window", [{}, {"start": 15, "end": 50}])
def test_time_samples_have_stacks(tmp_path, window):
    shared = [
        event(168, 2, "Q", 500),
        logs.cost_centre(3, 1, "main", "Main.hs:(7,1)-(9,20)"),
        logs.sample(20, 0, 2, 1, 9),
    ]
    trace = loaded(
        tmp_path,
        log(block(0, 1, 99, run(10, 4)), block(NONE, 1, 99, *shared, logs.cost_centre(90, 2, "fib"))),
        **window,
    )
    assert (trace.row_name(trace.instants.row[0]), trace.instants.value[0]) == ("t4", 500)
    stack = [("Main.fib", "Main.hs", 4), ("Main.main", "Main.hs", 7), ("cost centre 9", "", 0)]
    assert trace.stack(trace.instants.stack[0]) == stack


def test_samples_without_scheduler_events_go_on_their_capability(tmp_path):
    trace = loaded(tmp_path, log(block(0, 1, 99), block(NONE, 1, 99, logs.sample(20, 0, 1), logs.sample(30, 0, 1))))
    assert lane(trace, "cap0") == [(0, 20, "not logged", None), (20, 99, "sampled", None)]
    assert (len(trace.instants_of(trace.find_row("cap0"))), summary(trace)["mutator_ns"]) == (2, None)


def test_the_event_managers_recede():
    trace = cached_load(WORKERS)
    for name, title in (("t2", "t2 IOManager on cap 0"), ("t4", "t4 TimerManager")):
        assert trace.row_title(trace.find_row(name)) == title
        assert {span[2] for span in lane(trace, name)} & {"foreign call", "waiting for I/O or a timer"} == {
            "waiting for I/O or a timer"
        }


@pytest.mark.parametrize(
    ("label", "state", "category"),
    [
        ("TimerManager", "threadDelay", Category.SLEEP),
        ("IOManager on cap 1", "I/O wait", Category.NETWORK),
        ("IOManager", "I/O wait or threadDelay", Category.NETWORK),
        ("worker", "MVar", Category.LOCK),
    ],
)
def test_who_fills_an_mvar_tells_what_the_wait_was(tmp_path, label, state, category):
    waiter = [run(10, 1), stop(20, 1, logs.MVAR), wake(45, 1), run(50, 1), stop(60, 1, logs.MVAR), wake(65, 1)]
    waiter += [run(70, 1), stop(80, 1, logs.MVAR)]
    # Its second wake-up comes before the stop, and its label after both.
    waker = [run(30, 2), wake(40, 1), wake(55, 1), stop(58, 2, logs.FOREIGN), logs.label(90, 2, label)]
    trace = loaded(tmp_path, log(block(0, 1, 100, *waiter), block(1, 1, 100, *waker)))
    waits = [span[:3] for span in lane(trace, "t1") if not span[2].startswith("runn")]
    assert waits == [(20, 40, state), (60, 65, state), (80, 100, "MVar")]
    assert trace.state_of(trace.rows.first_span[trace.find_row("t1")] + 1).category == category
    assert lines(trace, "threads", "waiting_ns")[0] == (45,)


def test_plots_add_up_capabilities_and_censuses(tmp_path):
    def sparks(time, created):
        return event(34, time, "7Q", created, 0, 0, 0, 0, 1, 0)

    census = [event(162, 40, "Q", 0), *(event(164, 41, "BQ", 0, size, text="T\0") for size in (100, 20))]
    first = block(0, 1, 50, sparks(10, 5), sparks(30, 7), event(50, 35, "IQ", 0, 4096))
    trace = loaded(tmp_path, log(first, block(1, 1, 50, sparks(20, 100)), block(NONE, 1, 50, *census)))
    plots = {counter.name: (counter.time.tolist(), counter.value.tolist()) for counter in trace.counters}
    assert (plots.pop("capabilities"), plots.pop("sparks dud")[1]) == (([0], [2]), [0, 0, 0])
    assert plots.pop("sparks fizzled") == ([10, 20, 30], [1, 2, 2])
    assert plots == {"size": ([35], [4096]), "created": ([10, 20, 30], [5, 105, 107]), "heap profile": ([40], [120])}


def test_the_header_decides_sizes(tmp_path):
    sizes = logs.SIZES | {1: 6, 2: 6, 8: 2}
    events = [
        event(1, 10, "IH", 1, 0xABCD),
        event(900, 11, "3s", b"abc"),
        event(901, 12, text="z"),
        event(8, 13, "H", 1),
    ]
    trace = loaded(tmp_path, log(event(17, 1, "H", 1), block(0, 2, 30, *events, event(2, 20, "IH", 1, 5)), sizes=sizes))
    assert (lane(trace, "t1"), trace.warnings) == ([(10, 20, "running", "cap0")], ())
    assert lines(trace, "events", "capability", "thread", "event", "details") == [
        (None, None, "startup", "capabilities=1"),
        (0, 1, "run thread", "thread=1 unknown=abcd"),
        (0, None, "type 900", "unknown=616263"),
        (0, None, "type 901", "unknown=7a"),
        (0, None, "wake thread", "unknown=0001"),
        (0, 1, "stop thread", 'thread=1 status="finished"'),
    ]


def test_a_scope_narrows_the_events():
    trace = cached_load(WORKERS)
    start, end, rows = trace.end // 4, trace.end // 2, trace.rows.id < 0
    rows[trace.find_row("cap1")] = True
    expected = [(time,) for time, owner, *_ in logs.walk(WORKERS.read_bytes())[1] if owner == 1 and start <= time < end]
    assert lines(trace, "events", "time_ns", scope=Scope(start, end, rows)) == sorted(expected) != []


@pytest.mark.parametrize("seed", range(4))
def test_loading_a_range_gives_that_part_of_the_whole(tmp_path, seed):
    data, start, end = logs.busy_log(seed), 3001 + 977 * seed, 15_000
    whole, part = loaded(tmp_path, data), loaded(tmp_path, data, start=start, end=end)
    assert (part.start, part.end) == (start, end)
    for name in ("cap0", "cap2", "t11"):
        clipped = [(max(a, start), min(b, end), state) for a, b, state, _ in lane(whole, name)]
        assert [span[:3] for span in lane(part, name) if span[0] < span[1]] == [c for c in clipped if c[0] < c[1]]
    assert part.spans.flags[part.rows.first_span[part.find_row("t11")]] & CUT_START
    assert part.row_title(part.find_row("t11")) == "t11 first on 1"
    assert part.facts["events"] < whole.facts["events"] / 2
    with pytest.raises(TraceError, match="starts after the eventlog ends"):
        loaded(tmp_path, data, start=10**9)
