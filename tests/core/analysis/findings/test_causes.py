import pytest

from glviewer.core.analysis.findings.finding import KINDS
from glviewer.core.analysis.findings.ranking import findings
from glviewer.core.formats.catz.writer import save
from glviewer.core.formats.loading import load
from tests.staging import Stage
from tests.support import TRACES, cached_load
from tests.unannotated import FAULTY, HEALTHY, TRUTHS, program

MS = 1_000_000


def problems(trace):
    return [finding for finding in findings(trace) if finding.is_problem]


@pytest.mark.parametrize("name", FAULTY)
def test_the_first_finding_has_the_cause_and_the_function_and_a_fix_removes_it(name):
    first, truth = findings(program(name))[0], TRUTHS[name]
    assert (first.severity, first.cause) == ("problem", truth["kind"])
    assert first.culprit in truth["culprit"]
    assert first.site.function == first.culprit
    assert first.site.file.endswith(f"{name}.go") and first.site.line and first.advice and first.kind in KINDS
    assert truth["kind"] not in [finding.cause for finding in problems(program(f"{name}-fixed"))]


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_program_has_no_problem(name):
    assert problems(program(name)) == []


def test_a_pool_is_told_with_its_size_and_queue_and_leads_to_a_request_that_waited():
    first = findings(program("printer"))[0]
    assert first.title == "Work queues for 3 workers of main.(*Spooler).work"
    assert first.evidence[0].startswith("18 goroutines waited 249 times in main.(*Spooler).Submit")
    assert 0.7 < first.share < 0.9
    assert "inferred request" in first.subject.title


def piling_up(state, stack, also=lambda stage, number: None):
    stage = Stage().at(0, "g1", "running")
    for number in range(10, 40):
        stage.wake(2 * number * MS, f"g{number}", "g1").at(2 * number * MS + 1, f"g{number}", state, stack)
        also(stage, number)
    return stage.trace(100 * MS, named=True)


def test_goroutines_that_pile_up_leak_unless_they_belong_to_open_connections_or_take_work():
    def connection(stage, number):
        stage.wake(2 * number * MS, f"g{100 + number}", "g1")
        stage.at(2 * number * MS + 1, f"g{100 + number}", "network", "main.reader")

    def jobs(stage, number):
        for turn in (2, 4):
            stage.wake(2 * number * MS + turn, f"g{number}", "g1")
            stage.at(2 * number * MS + turn + 1, f"g{number}", "select", "main.loop")

    assert [each.cause for each in problems(piling_up("select", "main.loop"))] == ["goroutine-leak"]
    assert problems(piling_up("select", "net/http.(*persistConn).writeLoop")) == []
    assert problems(piling_up("select", "main.loop", connection)) == []
    assert problems(piling_up("select", "main.loop", jobs)) == []


def test_long_waits_beside_idle_processors_mean_starvation_from_outside():
    stage = Stage().at(0, "p0", "").at(0, "p1", "")
    for start in range(0, 100 * MS, 10 * MS):
        stage.at(start, "g1", "runnable").at(start + 8 * MS, "g1", "running", link="p0")
        stage.at(start + 8 * MS + 1, "g1", "sleep", "time.Sleep main.main")
    assert [each.cause for each in problems(stage.trace(100 * MS, named=True))] == ["starved"]


def test_a_saved_trace_has_the_same_findings(tmp_path):
    save(tmp_path / "saved.catz", program("accounts"), {})
    again, first = findings(load(tmp_path / "saved.catz")), findings(program("accounts"))
    assert [(each.title, each.evidence) for each in again] == [(each.title, each.evidence) for each in first]


def test_goroutines_started_through_pprof_do_are_the_programs_own():
    first = findings(cached_load(TRACES / "faults" / "started-in-pprof-do.trace"))[0]
    assert (first.kind, first.culprit, first.severity) == ("long-syscall", "main.work", "problem")


def test_idle_workers_behind_a_paced_producer_are_no_queue():
    stage, receive, send = Stage().at(0, "g1", "running"), "runtime.chanrecv2 main.work", "runtime.chansend1 main.main"
    for worker in range(2, 10):
        stage.at(0, f"g{worker}", "chan receive", receive)
    for job in range(100):
        time, worker = 3 * MS * (job + 1), f"g{2 + job % 8}"
        stage.at(time - 3 * MS + 10, "g1", "sleep", "time.Sleep main.main").wake(time, "g1", None)
        stage.wake(time + 1, worker, "g1", send).at(time + 5000, worker, "chan receive", receive)
    stage.at(300 * MS + 10, "g1", "sync", "sync.(*WaitGroup).Wait main.main").wake(300 * MS + 4000, "g1", "g5")
    assert problems(stage.trace(301 * MS, named=True)) == []


def test_response_bodies_that_nobody_closes_are_a_leak_of_the_caller():
    def request(stage, number):
        stage.at(2 * number * MS + 5, "g1", "select", "net/http.(*persistConn).roundTrip main.fetch:7")
        stage.wake(2 * number * MS + 9, "g1", None)

    (leak,) = problems(piling_up("select", "net/http.(*persistConn).readLoop", request))
    assert (leak.culprit, leak.advice) == ("main.fetch", "Close the body of every response.")
