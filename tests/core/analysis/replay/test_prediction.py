import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glviewer import core
from glviewer.core import TraceError
from glviewer.core.analysis.replay import prediction
from glviewer.core.analysis.replay.arrivals import closed_loops
from glviewer.core.analysis.replay.changes import Change, changes_in
from glviewer.core.analysis.replay.handovers import handovers_of
from glviewer.core.analysis.replay.simulation import Do, simulate
from glviewer.core.index.requests import treating_as_requests
from tests.core.formats.ghc.recorded import PROGRAMS, recorded
from tests.queueing import MS, Server
from tests.staging import Stage
from tests.support import DEMO, TRACES, cached_load, glviewer
from tests.unannotated import FAULTY, HEALTHY, program

LOCK, POOL, WORKERS = Server("lock"), Server("pool", 2, clients=10), Server("workers", 2, clients=10)


def ratio(trace, *changes, metric="mean_ns"):
    answer = core.predict(trace, *changes)
    assert answer["low"][metric] <= answer["after"][metric] <= answer["high"][metric]
    return answer["after"][metric] / answer["before"][metric]


@pytest.mark.parametrize(
    ("server", "change", "changed"),
    [
        (LOCK, "--unlocked main.guarded", {"size": 999}),
        (LOCK, "--faster main.use=1.5", {"speed": 1.5}),
        (replace(LOCK, clients=6), "--faster main.use=3", {"speed": 3}),
        (POOL, "--slots main.guarded=4", {"size": 4}),
        (POOL, "--slots main.guarded=1", {"size": 1}),
        (replace(POOL, clients=0, load=1.8), "--slots main.guarded=3", {"size": 3}),
        (WORKERS, "--workers main.work=5", {"size": 5}),
        (WORKERS, "--workers main.work=4 --faster main.use=2", {"size": 4, "speed": 2}),
        (Server("workers"), "--workers main.work=2", {"size": 2}),
    ],
)
def test_a_prediction_is_what_a_plain_simulation_of_the_changed_server_gives(server, change, changed, monkeypatch):
    monkeypatch.setattr("glviewer.core.analysis.replay.targets._TIMER_SLACK", 0)  # These sleeps are never late.
    expected = np.mean(replace(server, **changed).latencies()) / np.mean(server.latencies())
    assert ratio(server.trace(), change) == pytest.approx(expected, rel=0.05)
    assert abs(expected - 1) > 0.2


def test_a_closed_loop_gains_throughput_and_an_open_one_does_not():
    assert ratio(POOL.trace(), "--slots main.guarded=4", metric="per_second") == pytest.approx(2, rel=0.05)
    assert ratio(LOCK.trace(), "--unlocked main.guarded", metric="per_second") == pytest.approx(1, rel=0.05)
    assert "10 clients" in core.predict(POOL.trace())["assumptions"][0]


def test_work_beside_a_saturated_queue_saves_nothing_and_the_queue_leads_next():
    answer = core.predict(POOL.trace(), "--faster main.prepare=10")
    assert answer["after"]["mean_ns"] == pytest.approx(answer["before"]["mean_ns"], rel=0.02)
    assert (answer["next"]["cause"], answer["next"]["culprit"]) == ("pool-limit", "main.guarded")


@pytest.mark.parametrize("name", [*FAULTY, *HEALTHY, *(each.name for each in PROGRAMS if "events" not in each.name)])
def test_a_replay_with_no_change_gives_back_a_real_recording(name):
    answer = core.predict(program(name) if name in (*FAULTY, *HEALTHY) else recorded(name))
    for metric, recorded_figure in answer["before"].items():
        assert recorded_figure is None or answer["replayed"][metric] == pytest.approx(recorded_figure, rel=0.02)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("accounts", "--slots Balance=32"),
        ("printer", "--workers main.(*Spooler).work=64"),
        ("prices", "--unlocked main.(*PriceBook).reload"),
    ],
)
def test_a_real_fix_is_foreseen(name, change):
    measured = (
        core.predict(program(f"{name}-fixed"))["before"]["mean_ns"] / core.predict(program(name))["before"]["mean_ns"]
    )
    assert ratio(program(name), change) == pytest.approx(measured, abs=0.02)


def fan_out(is_a_request):
    """Main waits once, for the slowest of three children."""
    stage = Stage().wake(MS, "g1", None).at(2 * MS, "g1", "sync", "sync.(*WaitGroup).Wait main.main")
    for row, function, time in ("g2", "main.slow", 80), ("g3", "main.quicker", 60), ("g4", "main.quicker", 10):
        stage.wake(MS + 1, row, "g1", "main.main:9").at(MS + 2, row, "sleep", f"time.Sleep {function} main.child")
        stage.wake(time * MS, row, None).at(time * MS + 2, row, "")
    stage.wake(80 * MS + 1, "g1", "g2", "sync.(*WaitGroup).Done main.child").at(81 * MS, "g1", "")
    trace = stage.trace(90 * MS, named=True)
    return treating_as_requests(trace, ["main.main"]) if is_a_request else trace


@pytest.mark.parametrize("metric", ["mean_ns", "wall_ns"])
def test_a_join_still_waits_for_the_second_slowest(metric):
    trace = fan_out(metric == "mean_ns")
    assert ratio(trace, "--faster main.slow=8", metric=metric) == pytest.approx(60 / 80, abs=0.02)
    assert ratio(trace, "--faster main.quicker=8", metric=metric) == pytest.approx(1)


def test_a_limit_on_children_is_a_pool():
    stage, wait = Stage().at(0, "g1", "running"), "runtime.chansend1 main.spawn:5 main.main"
    for number in range(40):
        born, row = number // 2 * 10 * MS + number % 2 * 1000 + 1000, f"g{number + 2}"
        if number >= 2:
            stage.at(born - (500 if number % 2 else 10 * MS - 2000), "g1", "chan send", wait)
            stage.wake(born - 100, "g1", f"g{number}", "runtime.chanrecv1 main.job:9")
        stage.wake(born, row, "g1", "main.spawn:6 main.main").at(born + 10, row, "sleep", "time.Sleep main.job:8")
        stage.wake(born + 10 * MS - 200, row, None).at(born + 10 * MS - 50, row, "")
    stage.at(190 * MS + 9000, "g1", "sync", "sync.(*WaitGroup).Wait main.main")
    stage.wake(200 * MS + 1900, "g1", "g41", "sync.(*WaitGroup).Done main.job:10").at(200 * MS + 5000, "g1", "")
    trace = stage.trace(201 * MS, named=True)
    for change in "--slots main.spawn=8", "--workers main.job=8":
        assert ratio(trace, change, metric="wall_ns") == pytest.approx(0.25, abs=0.01)


def batch(begins_within):
    """Two workers take 300 jobs each from a queue that is already full, while main waits for them."""
    stage, end = Stage().at(0, "g1", "running"), 300 * MS
    for row in ("g2", "g3"):
        if not begins_within:
            stage.wake(100, row, "g1", "main.main")
        for job in range(300):
            stage.at(job * MS + 200, row, "sleep", "time.Sleep main.work:8").wake((job + 1) * MS - 200, row, None)
            stage.at((job + 1) * MS - 100, row, "running")
        stage.at(end + 200, row, "")
    stage.at(1000, "g1", "sync", "sync.(*WaitGroup).Wait main.main")
    stage.wake(end + 100, "g1", "g3", "sync.(*WaitGroup).Done main.work:10").at(end + 500, "g1", "")
    return stage.trace(end + 1000, named=True)


@pytest.mark.parametrize("most_spans", [10**6, 400])
@pytest.mark.parametrize("begins_within", [False, True])
def test_a_batch_job_gains_from_workers_also_where_only_a_part_of_it_shows(monkeypatch, most_spans, begins_within):
    monkeypatch.setattr(prediction, "_MOST_SPANS", most_spans)
    trace = batch(begins_within)
    assert ratio(trace, "--workers main.work=4", metric="wall_ns") == pytest.approx(0.5, abs=0.05)
    assert ratio(trace, "--faster main.work=4", metric="wall_ns") == pytest.approx(0.25, abs=0.02)


def test_processors_and_the_collector_in_real_traces():
    starved, pressed = (cached_load(TRACES / "planted" / f"{name}.trace") for name in ("starvation", "pressure"))
    assert ratio(starved, "--processors 16", metric="p99_ns") < 0.1 < 0.9 < ratio(starved, "--no-gc", metric="p99_ns")
    assert ratio(pressed, "--no-gc", metric="p99_ns") < 0.2
    assert ratio(recorded("tables-par"), "--no-gc", metric="wall_ns") < 0.6
    assert ratio(recorded("straggler"), "--faster chunk-4=2", metric="wall_ns") < 0.7
    assert ratio(recorded("sleep-in-lock"), "--unlocked client-*", metric="wall_ns") < 0.5


def test_parts_of_a_large_trace_stand_for_all_of_it(monkeypatch):
    server = replace(POOL, count=3000)
    whole = ratio(server.trace(), "--slots main.guarded=4")
    monkeypatch.setattr(prediction, "_MOST_SPANS", 6000)
    assert ratio(trace := server.trace(), "--slots main.guarded=4") == pytest.approx(whole, rel=0.1)
    assert "3 parts" in core.predict(trace)["assumptions"][-1]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            "--unlocked main.prepare",
            "nobody waiting for a lock in main.prepare. It shows waits for one in main.guarded",
        ),
        ("--slots main.guarded=4", "nobody waiting for a semaphore or pool"),
        ("--workers main.prepare=4", "No goroutine of this trace starts in main.prepare"),
        ("--workers main.handle=4", "share no queue"),
    ],
)
def test_where_the_trace_cannot_tell_it_says_why(change, words):
    answer = core.predict(LOCK.trace(), change)
    assert (answer["after"], answer["low"], answer["next"]) == (None, None, None) and words in answer["reason"]
    assert answer["before"]["mean_ns"] == round(np.mean(LOCK.latencies()))


def test_running_time_is_not_guessed_without_samples():
    answer = core.predict(cached_load(TRACES / "planted" / "pressure.trace"), "--no-gc --faster main.render=4")
    assert answer["after"] is None and "CPU profile" in answer["reason"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("--faster main.guardd=2", "nearest names are: main.guarded"),
        ("--faster main.use", "Write --faster FUNCTION=N"),
        ("--faster main.use=0", "factor from"),
        ("--workers main.use=2.5", "whole number"),
        ("--processors nan", "whole number"),
        ("--no-gc 4", "Write --no-gc"),
        ("--quicker", "is no change"),
    ],
)
def test_a_wrong_change_is_refused(change, words):
    with pytest.raises(TraceError, match=words):
        core.predict(LOCK.trace(), change)


def test_changes_are_read_as_they_are_written():
    line = "--faster main.(*T[a=b]).f=1.5 --unlocked worker 2 --processors 4 --no-gc"
    assert " ".join(each.text for each in changes_in(line)) == line
    assert changes_in(line)[:2] == [Change("faster", "main.(*T[a=b]).f", 1.5), Change("unlocked", "worker 2")]


def test_the_command_prints_a_table_or_what_scripts_get():
    arguments = "predict", DEMO, "--unlocked", "reserve", "--processors", 8, "--name", "checkout"
    printed = json.loads(glviewer(*arguments, "--json").out)
    assert printed == core.predict(cached_load(DEMO), "--unlocked reserve", "--processors 8", name="checkout")
    assert printed["after"]["p99_ns"] < 0.6 * printed["before"]["p99_ns"]
    lines = glviewer(*arguments).out.splitlines()
    assert lines[0] == "No lock in reserve, and 8 processors, for 300 tasks" and lines[5].split()[:3] == [
        "p99",
        "13.0",
        "ms",
    ]


def test_a_finding_says_what_its_fix_saves_and_gives_no_futile_advice():
    first = core.findings(POOL.trace())[0]
    assert (first["saves"]["change"], first["saves"]["metric"]) == ("--slots main.guarded=8", "mean")
    assert first["saves"]["ratio"] == pytest.approx(ratio(POOL.trace(), first["saves"]["change"]), abs=0.001)
    stacked = core.findings(cached_load(TRACES / "faults" / "stacked-limits.trace.zst"))[0]
    assert stacked["advice"].startswith("12 slots in main.(*Office).saveDraft would not help")
    assert (
        stacked["saves"]["change"].endswith("--unlocked main.(*Office).assignNumber")
        and stacked["saves"]["ratio"] < 0.5
    )


@settings(max_examples=30)
@given(st.integers(1, 3), st.lists(st.tuples(*[st.integers(0, 9)] * 4), min_size=1, max_size=25))
def test_any_order_of_turns_comes_back_from_the_simulation(size, turns):
    """Each has a gap before it and a length, and asked some time before it was granted."""
    free, holds = [0] * size, []
    for unit, gap, length, waited in turns:
        granted = free[unit % size] + 10 * gap + 1000 * (not free[unit % size]) + unit % size + 1
        free[unit % size] = granted + 10 * length + 7
        holds.append((granted - 30 * waited, granted, free[unit % size]))
    asked, granted, released = np.array(holds).T
    ready, given = handovers_of(asked, granted, released, size)
    do = np.tile(np.array([Do.UNTIL, Do.TAKE, Do.DELAY, Do.GIVE, Do.STOP], np.uint8), len(holds))
    time = np.column_stack([ready, granted - ready, released - granted, given - released, 0 * ready]).ravel()
    reached = simulate(do, np.ones(len(do), np.int32), time, 0 * time, np.array([1, size]), np.zeros(2, bool))
    assert reached[2::5].tolist() == granted.tolist()


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("clients", [0, 1, 7])
def test_closed_loops_are_told_from_open_ones(clients, seed):
    start, _, _, end, _ = np.array(Server("pool", 2, clients, load=1.5, seed=seed).requests()).T
    assert sum(each.size for each in closed_loops(start, end, 0 * start, np.arange(len(start)))) == clients
