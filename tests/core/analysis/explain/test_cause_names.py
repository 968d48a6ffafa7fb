from glviewer.core.analysis.explain.explanation import explain
from glviewer.core.analysis.explain.subjects import of_row
from glviewer.core.model.vocabulary import InstantKind
from tests.staging import Stage
from tests.unannotated import program


def causes_of(trace, row):
    return explain(trace, of_row(trace, row)).causes


def test_running_time_goes_to_the_sampled_function_and_not_to_the_next_wait():
    trace = program("dedupe")
    rows = trace.instants.row[trace.instants.kind == InstantKind.SAMPLE]
    running = [cause for cause in causes_of(trace, int(rows[len(rows) // 2])) if cause.text.startswith("running")]
    assert running[0].culprit == "main.alreadySeen"


def test_a_small_helper_gives_way_to_its_caller():
    stage = Stage().at(0, "g1", "sleep", "time.Sleep main.pause:3 main.charge:20 main.main:40").wake(90, "g1", None)
    stage.at(91, "g1", "sleep", "time.Sleep main.pause:3 main.greet:10 main.main:41")
    trace = stage.trace(100, named=True)
    assert [cause.culprit for cause in causes_of(trace, trace.find_row("g1"))[:2]] == ["main.charge", "main.greet"]


def test_many_small_causes_are_grouped_until_they_say_something():
    stage = Stage()
    for number in range(200):
        package = "parse" if number % 4 else f"misc{number}"
        stage.at(10 * number, "g1", "sleep", f"time.Sleep example.org/{package}.f{number} main.main")
    trace = stage.trace(2000, named=True)
    assert [(cause.text, cause.time) for cause in causes_of(trace, trace.find_row("g1"))] == [
        ("asleep in other functions of package parse", 1500),
        ("asleep in many other places", 500),
    ]
