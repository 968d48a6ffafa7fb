"""Servers in which several requests wait for one thing."""

import pytest

from glviewer import core
from glviewer.core.analysis.contention import most_contended
from glviewer.core.index.requests import treating_as_requests
from tests.staging import Stage
from tests.support import TRACES

MS = 1_000_000
ROUNDS = range(100 * MS, 1100 * MS, 100 * MS)
CALL = "runtime.selectgo net/http.(*Transport).roundTrip main.fetch:5 main.handle:31"
FILL = "runtime.selectgo main.fill:3 main.batch:9"


def served(stage):
    return treating_as_requests(stage.trace(1200 * MS, named=True), ["main.handle"])


def rows(start, count):
    return [f"g{start // MS + number}" for number in range(count)]


def first_cause(trace):
    first = core.findings(trace)[0]
    return first["severity"], first["cause"], first["culprit"]


def after(trace, change):
    answer = core.predict(trace, change)
    return answer["after"]["mean_ns"] / answer["before"]["mean_ns"]


def test_a_batch_that_lingers_is_a_sleep_though_each_entry_wakes_it():
    stage = Stage().at(0, "g2", "select", FILL)
    for start in ROUNDS:
        for number, row in enumerate(rows(start, 8)):
            time = start + 5 * number * MS
            stage.wake(time, row, None).at(time + 2, row, "chan receive", "runtime.chanrecv1 main.handle:31")
            stage.wake(time + 1, "g2", row, "runtime.chansend1 main.handle:30").at(time + 3, "g2", "select", FILL)
        stage.wake(start + 40 * MS, "g2", None, "time.sendTime").at(start + 40 * MS + 9, "g2", "select", FILL)
        for row in rows(start, 8):
            stage.wake(start + 40 * MS + 1, row, "g2", "runtime.closechan main.batch:10")
            stage.at(start + 40 * MS + 2, row, "")
    trace = served(stage)
    assert first_cause(trace) == ("problem", "sleep", "main.fill")
    assert after(trace, "--faster main.fill=2") < 0.65


def test_those_who_share_a_call_gain_when_it_is_quicker():
    stage = Stage().at(0, "g2", "network", "net.(*netFD).Read net/http.(*persistConn).readLoop")
    for start in ROUNDS:
        leader, *others = rows(start, 6)
        reply = start + 60 * MS
        stage.wake(start, leader, None).at(start + 1, leader, "select", CALL)
        stage.wake(reply, "g2", None).at(
            reply + 2, "g2", "network", "net.(*netFD).Read net/http.(*persistConn).readLoop"
        )
        stage.wake(reply + 1, leader, "g2", "runtime.selectgo net/http.(*persistConn).readLoop").at(
            reply + 9, leader, ""
        )
        for row in others:
            stage.wake(start + MS, row, None).at(start + MS + 1, row, "sync", "sync.(*WaitGroup).Wait main.handle:32")
            stage.wake(reply + 3, row, leader, "sync.(*WaitGroup).Done main.handle:33").at(reply + 4, row, "")
    assert after(served(stage), "--faster main.fetch=2") == pytest.approx(0.5, abs=0.02)


def test_writers_gain_when_the_readers_that_keep_them_out_are_quicker():
    """Readers keep an RWMutex while they call main.askRouter. With the call halved, the mean was 0.41 times as long."""
    trace = core.load(TRACES / "faults" / "readers-convoy.trace.zst")
    assert after(trace, "--faster main.askRouter=2") == pytest.approx(0.41, rel=0.25)
    assert most_contended(trace)[0].name == f"lock in {first_cause(trace)[2]}" == "lock in main.(*Fleet).Nearest"


def test_dials_from_many_call_sites_are_one_problem():
    stage = Stage()
    for start in ROUNDS:
        (row,) = rows(start, 1)
        stage.wake(start, row, None)
        for query in range(10):
            stack = f"net.(*netFD).connect net.(*Dialer).DialContext main.query{query} main.handle"
            stage.at(start + 3 * query * MS + 1, row, "network", stack).wake(start + 3 * (query + 1) * MS, row, None)
        stage.at(start + 31 * MS, row, "")
    (only,) = core.findings(served(stage))
    assert (only["severity"], only["cause"], only["count"]) == ("problem", "connection-churn", 100)


@pytest.mark.parametrize(("freezes", "causes"), [(3, ["starved"]), (1, [])])
def test_a_process_that_freezes_now_and_then_is_starved(freezes, causes):
    stage = Stage().at(0, "p0", "").at(0, "p1", "")
    for start in ROUNDS:
        for number, row in enumerate(rows(start, 40)):
            is_frozen = number == 39 and start in ROUNDS[:freezes]
            stage.at(start + number * MS, row, "running", link="p0")
            end = start + number * MS + (35 * MS if is_frozen else MS // 5)
            stage.at(end, row, "runnable", "main.handle").at(end + 1, row, "")
    assert [each["cause"] for each in core.findings(served(stage)) if each["severity"] == "problem"] == causes
