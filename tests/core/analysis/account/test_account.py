import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glviewer import core
from glviewer.core.analysis.account import paths
from glviewer.core.analysis.account.diagnosis import diagnose, diagnosis_of
from glviewer.core.analysis.account.limits import QUEUES, Limit
from glviewer.core.analysis.account.workload import run_of
from glviewer.core.analysis.findings.ranking import findings
from glviewer.core.analysis.findings.verdict import verdict_of
from glviewer.core.index.intervals import actor_rows
from glviewer.core.index.requests import treating_as_requests
from glviewer.core.model.vocabulary import WOKEN
from tests.queueing import MS, PREPARE, RELEASES, USE, WAITS, Server
from tests.staging import REASONS, Stage
from tests.support import TRACES, cached_load, glviewer

FAULTS = TRACES / "faults"
ROWS = [f"g{number}" for number in range(1, 6)]
STACKS = ["", PREPARE, USE, *RELEASES.values(), *(stack for _, stack in WAITS.values()), "time.sendTime"]
servers = st.builds(
    Server,
    kind=st.sampled_from(["lock", "workers"]),
    clients=st.sampled_from([0, 3, 8]),
    count=st.integers(20, 60),
    seed=st.integers(0, 1000),
)
changes = st.tuples(
    st.integers(0, 99),
    st.sampled_from(ROWS),
    st.sampled_from([*REASONS, "running", "syscall", "runnable", "runnable", "runnable", ""]),
    st.sampled_from(STACKS),
    st.sampled_from([*ROWS, ""]),
)


def time_of(diagnosis, *limits):
    return sum(bound.time for bound in diagnosis.bounds if bound.limit in limits)


@settings(max_examples=12)
@given(servers)
def test_the_account_has_each_requests_time_in_the_queue_and_adds_up(server):
    diagnosis = diagnosis_of(server.trace())
    queued = sum(granted - asked for _, asked, granted, _, _ in server.requests())
    assert sum(bound.time for bound in diagnosis.bounds) == diagnosis.total == sum(server.latencies())
    assert time_of(diagnosis, *QUEUES) == pytest.approx(queued, rel=0.01)
    assert time_of(diagnosis, Limit.UNKNOWN) == 0


@settings(max_examples=40)
@given(st.lists(changes, min_size=5, max_size=60))
def test_any_events_at_all_add_up_and_can_be_judged_and_replayed(events):
    """Nothing here need make sense: a waker may be asleep, dead, or waiting for the one it wakes."""
    stage = Stage().at(0, "g1", "running")
    for time, row, state, stack, waker in sorted(events, key=lambda each: each[0]):
        is_woken = state == "runnable"
        stage.at(time * MS, row, state, stack, waker if is_woken and waker > row else None, WOKEN * is_woken)
    trace = stage.trace(100 * MS, named=True)
    diagnosis = diagnose(trace, run_of(trace, actor_rows(trace)))
    assert sum(bound.time for bound in diagnosis.bounds) == diagnosis.total
    assert verdict_of(trace, findings(trace)).headline
    answer = core.predict(trace, "--processors 2")
    assert (answer["after"] is None) == bool(answer["reason"])


def test_paths_that_stand_for_others_keep_the_sum_and_the_tail(monkeypatch):
    server = Server("lock", count=600, load=0.97)
    monkeypatch.setattr(paths, "_MOST_STEPS", 4000)
    diagnosis = diagnosis_of(server.trace())
    assert len(np.unique(diagnosis.entries["interval"])) < 100
    assert sum(bound.time for bound in diagnosis.bounds) == sum(server.latencies())
    queued = sum(granted - asked for _, asked, granted, _, _ in server.requests())
    assert time_of(diagnosis, Limit.LOCK) == pytest.approx(queued, rel=0.03)


def one_in_a_row(waits, end):
    """A request for each (state, stack, time). Those without a time never finish."""
    stage = Stage()
    for number, (state, stack, time) in enumerate(waits, 10):
        stage.wake(number * MS, f"g{number}", None).at(number * MS + 1, f"g{number}", state, stack)
        if time:
            stage.wake(number * MS + time, f"g{number}", None).at(number * MS + time + 1, f"g{number}", "")
    return treating_as_requests(stage.trace(end, named=True), ["main.handle"])


QUICK = "sleep", PREPARE, MS // 2
CALL = "network", "net.(*netFD).Read main.ask:5 main.handle:31"


def test_a_few_that_hang_are_the_finding_and_count_in_every_percentile():
    hung, cured = (
        one_in_a_row([(*CALL, time) if not at % 30 else QUICK for at in range(120)], 900 * MS) for time in (0, MS)
    )
    first, tail = core.findings(hung)[0], core.explain(hung, percentile=99)
    assert (first["cause"], first["culprit"], first["percentile"]) == ("slow-dependency", "main.ask", 99)
    assert (tail["count"], tail["unfinished"], tail["causes"][0]["culprit"]) == (2, 2, "main.ask")
    assert sum(cause["duration_ns"] for cause in tail["causes"]) + tail["unexplained_ns"] == tail["whole_ns"]
    assert [core.compare(*pair)["verdict"] for pair in ((hung, cured), (cured, hung), (cured, cured))] == [
        "faster",
        "slower",
        "same",
    ]
    assert "had not finished" in core.predict(hung, "--faster main.ask=2")["reason"]


def test_time_that_nothing_explains_is_said_and_is_never_all_well():
    trace = one_in_a_row([("sync", "main.await main.handle", 30 * MS)] * 20 + [QUICK], 100 * MS)
    verdict = verdict_of(trace, findings(trace))
    assert (verdict.state, verdict.headline) == ("unknown", "100% of the latency could not be attributed.")
    assert "--request" in verdict.detail and core.explain(trace)["unexplained_ns"] > 28 * MS


def test_the_flame_graph_of_critical_paths_has_the_waiter_above_the_holder():
    trace = Server("lock", clients=8).trace()
    total = {line["function"]: line["total_ns"] for line in core.profile(trace, "critical")}
    queued = sum(granted - asked for _, asked, granted, _, _ in Server("lock", clients=8).requests())
    assert total["main.handle"] == pytest.approx(sum(Server("lock", clients=8).latencies()), rel=0.001)
    assert total["sync.(*Mutex).Lock"] == pytest.approx(queued, rel=0.001) and total["main.use"] > queued


@pytest.mark.parametrize(
    ("name", "cause", "culprit"),
    [
        ("deadlock", "deadlock", None),
        ("few-requests", "slow-dependency", "main.askStock"),
        ("streams", "lock-contention", "main.slow"),
        ("new-std-package", "cpu-hotspot", "main.makeIDs"),
    ],
)
def test_the_first_finding_of_a_real_trace(name, cause, culprit):
    first = core.findings(cached_load(FAULTS / f"{name}.trace"))[0]
    assert (first["severity"], first["cause"]) == ("problem", cause) and culprit in (None, first["culprit"])


@pytest.mark.parametrize("name", ["routes-echo", "routes-timeout-handler"])
def test_requests_are_named_for_the_users_handler_behind_a_router_and_that_name_is_accepted(name):
    trace = cached_load(FAULTS / f"{name}.trace")
    requests = list(core.table(trace, "requests"))
    slowest = max(requests, key=lambda line: line["latency_ns"])
    assert slowest["name"].startswith("main.") and "main.main" not in slowest["name"]
    assert all(line["latency_ns"] == line["queued_ns"] + line["duration_ns"] for line in requests)
    assert core.explain(trace, name=slowest["name"], percentile=100)["whole_ns"] == slowest["latency_ns"]


def test_no_gate_passes_tasks_that_are_stuck_or_a_trace_that_is_cut_short(tmp_path):
    assert glviewer("check", FAULTS / "stuck-tasks.trace", "--rule", "max(checkout) < 20ms").status == 3
    (tmp_path / "cut.trace").write_bytes((FAULTS / "slow-at-the-end.trace").read_bytes()[:62_000])
    assert glviewer("check", FAULTS / "slow-at-the-end.trace", "--rule", "max(checkout) < 20ms").status == 3
    cut = glviewer("check", tmp_path / "cut.trace", "--rule", "max(checkout) < 20ms", "--json")
    assert cut.status == 1 and '"warnings": ["' in cut.out
    assert glviewer("check", TRACES / "workers.eventlog", "--rule", "no goroutine-leak").status == 1


def test_a_request_that_sleeps_through_the_trace_beside_others_is_meant_to():
    stage = Stage().wake(1, "g2", None).at(2, "g2", "sleep", "time.Sleep main.profile")
    for number in range(10, 40):
        stage.wake(number * MS, f"g{number}", None).at(number * MS + 1, f"g{number}", *QUICK[:2])
        stage.wake(number * MS + QUICK[2], f"g{number}", None).at(number * MS + QUICK[2] + 1, f"g{number}", "")
    trace = treating_as_requests(stage.trace(100 * MS, named=True), ["main.handle", "main.profile"])
    assert verdict_of(trace, findings(trace)).headline.startswith("All is well: 30 requests")


@pytest.mark.parametrize(
    ("stack", "cause", "culprit"),
    [
        ("main.logIn main.driver.Connect database/sql.(*DB).conn main.find", "connection-churn", "main.logIn"),
        ("net/http.(*Transport).roundTrip main.ask-range1 main.all main.ask", "slow-dependency", "main.ask"),
    ],
)
def test_a_login_is_churn_and_a_loops_body_is_its_function(stack, cause, culprit):
    first = core.findings(one_in_a_row([("network", f"net.(*netFD).Read {stack} main.handle", 30 * MS)] * 20, 99 * MS))[
        0
    ]
    assert (first["cause"], first["culprit"]) == (cause, culprit)
