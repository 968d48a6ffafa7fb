from collections import Counter

import numpy as np
import pytest

from glviewer.core import table
from glviewer.core.analysis.explain.contrast import contrast
from glviewer.core.analysis.explain.subjects import instances_named
from glviewer.core.base.errors import TraceError
from glviewer.core.filters import scope_of
from glviewer.core.index.requests import request_at, requests_of, treating_as_requests
from glviewer.core.model.vocabulary import CUT_END, CUT_START
from tests.staging import Stage
from tests.unannotated import TRUTHS, program

SERVE = "net/http.(*conn).serve"
READ = f"net/http.(*connReader).Read {SERVE}"
FINISH = f"net/http.(*response).finishRequest {SERVE}"
HANDLE = f"net/http.HandlerFunc.ServeHTTP net/http.serverHandler.ServeHTTP {SERVE}"


def listed(trace):
    found = requests_of(trace)
    names = map(trace.strings.__getitem__, found.name)
    return list(
        zip(names, *(each.tolist() for each in (found.arrived, found.start, found.end, found.flags)), strict=True)
    )


@pytest.mark.parametrize("name", [name for name, truth in TRUTHS.items() if "requests" in truth])
def test_requests_agree_with_the_programs_own_count_and_median(name):
    found, truth = requests_of(program(name)), TRUTHS[name]
    durations = (found.end - found.start)[found.flags == 0]
    assert len(durations) == truth["requests"]
    assert np.median(durations) == pytest.approx(truth["median_ns"], rel=0.05, abs=100_000)


def test_the_handler_names_a_request_and_not_the_middleware_around_it():
    assert Counter(name for name, *_ in listed(program("accounts"))) == {"main.(*Repo).handleBalance": 224}


def test_requests_on_one_connection_with_and_without_a_read_between_them():
    stage = Stage().at(0, "g1", "sleep", f"main.old {HANDLE}", flags=CUT_START).wake(5, "g1", None)
    stage.at(6, "g1", "syscall", FINISH).at(7, "g1", "running").at(8, "g1", "network", READ).wake(
        20, "g1", None, delay=3
    )
    stage.at(24, "g1", "syscall", READ).at(25, "g1", "running").at(30, "g1", "syscall", FINISH).at(31, "g1", "running")
    stage.at(35, "g1", "sleep", f"main.pipelined {HANDLE}")
    assert listed(stage.trace(50, named=True)) == [
        ("main.old", 0, 0, 6, CUT_START),
        (SERVE, 20, 25, 30, 0),
        ("main.pipelined", 31, 31, 50, CUT_END),
    ]


def test_grpc_requests_have_a_goroutine_each_or_a_turn_of_a_worker():
    server = "google.golang.org/grpc.(*Server)."
    call = f"main.(*kv).Put api._KV_Put_Handler {server}handleStream"
    stage = Stage().at(0, "g1", "running").wake(2, "g2", "g1", delay=1)
    stage.at(4, "g2", "sleep", f"{call} {server}serveStreams.func2.1").wake(8, "g2", None).at(9, "g2", "")
    idle = f"runtime.chanrecv2 {server}serverWorker:7"
    stage.at(0, "g3", "chan receive", idle).wake(10, "g3", "g1", delay=1)
    stage.at(12, "g3", "sleep", f"{call} {server}serverWorker:9").wake(15, "g3", None).at(
        16, "g3", "chan receive", idle
    )
    assert listed(stage.trace(20, named=True)) == [("main.(*kv).Put", 2, 3, 9, 0), ("main.(*kv).Put", 10, 11, 16, 0)]


@pytest.mark.parametrize("name", ["printer", "printer-fixed"])
def test_each_turn_of_a_workers_loop_is_a_request_even_with_a_backlog(name):
    trace = treating_as_requests(program(name), ["main.(*Spooler).work"])
    turns = [end - start for name, _, start, end, _ in listed(trace) if name == "main.(*Spooler).work"]
    assert len(turns) == pytest.approx(252, rel=0.02)
    assert 6_000_000 < np.median(turns) < 8_000_000


def test_each_goroutine_of_a_function_with_no_loop_is_a_request():
    trace = treating_as_requests(program("leases"), ["main.keepAlive"])
    assert Counter(flags for name, *_, flags in listed(trace) if name == "main.keepAlive") == {CUT_END: 210}


def test_a_misspelt_function_gets_the_nearest_names():
    with pytest.raises(TraceError, match=r"nearest names are: main\.keepAlive"):
        treating_as_requests(program("leases"), ["main.keepalive"])


def test_requests_have_what_tasks_have():
    trace, name = program("accounts"), "main.(*Repo).handleBalance"
    found = requests_of(trace)
    assert len(table(trace, "requests")) == 224
    assert len(table(trace, "tasks")) == 0
    assert request_at(trace, int(found.row[5]), int(found.start[5])) == 5
    assert request_at(trace, int(found.row[5]), int(found.end[5])) is None
    assert table(trace, "requests", scope_of(trace, "request = 6")).lines.tolist() == [5]
    slow = table(trace, "requests", scope_of(trace, "request(duration > 30ms)"))
    assert len(slow) == np.count_nonzero(found.end - found.start > 30_000_000)
    compared = contrast(trace, instances_named(trace, name))
    assert "inferred request" in compared.slowest[0].subject.title
    assert compared.differences[0].text.startswith("waiting for a database connection")
