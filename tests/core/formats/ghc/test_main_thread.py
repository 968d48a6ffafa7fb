"""Which thread runs `main`: right, or unknown."""

import pytest

from glviewer.core import findings, summary
from tests.core.formats.ghc import logs
from tests.core.formats.ghc.logs import FINISHED, FOREIGN, NONE, block, create, event, loaded, log, run, stop
from tests.core.formats.ghc.recorded import recorded
from tests.core.formats.ghc.test_collections import collection

RUNTIME_NAME = 29


def call(thread, start, end, forks=None):
    """A thread that the runtime creates. One that it `forks` stays in a foreign call."""
    events = [create(start, thread), run(start + 1, thread), *([create(start + 2, forks)] if forks else [])]
    events += [stop(end, thread, FINISHED)] if end else []
    return events + ([run(end + 1, forks), stop(end + 2, forks, FOREIGN)] if forks and end else [])


SETUP = call(1, 10, 20, forks=2)


@pytest.mark.parametrize(
    ("runtime", "events", "main"),
    [
        ("rts_thr_l", [*SETUP, *call(3, 30, 900), *call(4, 910, 920)], 3),
        ("rts_thr", [*SETUP, *call(3, 30, 35), *call(4, 40, 900)], 3),
        (None, [*SETUP, *call(3, 30, None)], 3),
        ("rts_l", [*call(1, 10, 20, forks=2), *call(3, 30, 900)], 1),
        (None, call(1, 10, None, forks=2), 1),
        (None, call(1, 10, 900, forks=2), 1),
        ("rts_thr_l", [*SETUP, *call(3, 30, 40), *call(4, 50, 900), *call(5, 910, 920)], None),
        ("rts_l", [*SETUP, *call(3, 30, 900), *call(4, 910, 920)], None),
        ("rts_thr_l", [*SETUP, *call(4, 910, 920)], None),
        (None, [*SETUP, run(900, 3)], None),
    ],
    ids=["threaded", "brief", "killed", "forks", "forks, killed", "old", "library", "WinIO", "lost", "lost, killed"],
)
def test_without_labels(tmp_path, runtime, events, main):
    named = [block(NONE, 1, 1000, event(RUNTIME_NAME, 2, "I", 0, text=f"GHC-9.4.8 {runtime}"))] if runtime else []
    trace = loaded(tmp_path, log(block(0, 1, 1000, *events), *named, sizes=logs.SIZES | {RUNTIME_NAME: None}))
    assert summary(trace).get("main_thread") == main


def test_a_real_log_whose_managers_have_no_labels():
    trace = recorded("unlabelled-main")
    assert summary(trace)["productivity"] == pytest.approx(0.566, abs=0.002)
    assert [trace.row_title(trace.find_row(name)) for name in ("t1", "t2", "t5")] == ["t1", "t2 IOManager", "t5 main"]
    assert findings(trace)[0]["cause"] == "heap-growth" and "foreign call" not in str(findings(trace))


def test_the_exit_is_not_the_programs_time_when_main_calls_it(tmp_path):
    exit = [stop(500, 1, FOREIGN), *call(2, 510, 520), *collection(530, 530, 600, 1)]
    trace = loaded(tmp_path, log(block(0, 1, 1000, *call(1, 10, None), *exit)))
    assert summary(trace)["mutator_elapsed_ns"] == 500
