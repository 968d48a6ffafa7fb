import numpy as np
import pytest

from glviewer.core import table
from glviewer.core.model.vocabulary import GAP, Activity, Role
from tests.core.formats.ghc import logs
from tests.core.formats.ghc.logs import MVAR, WORKERS, block, create, lane, loaded, log, migrate, run, say, stop, wake
from tests.support import cached_load

GARBAGE = b"\xee" * 60
SECOND = 10**9


def killed(*blocks):
    return log(*blocks)[:-2]


def hatches(trace):
    return [(warning.text, warning.start, warning.end) for warning in trace.warnings[1:]]


def regions(trace):
    found = table(trace, "regions")
    return [(line["name"], line["start_ns"], line["start_ns"] + line["duration_ns"], line["cut"]) for line in found]


def test_capabilities_with_no_block_are_named_and_hatched(tmp_path):
    events = [run(10, 1), wake(20, 2, 2), logs.event(53, 30, "IHQQQIQQQ", 0, 0, 0, 0, 0, 2, 0, 0, 0)]
    trace = loaded(tmp_path, killed(block(0, 1, 100, *events)))
    [(text, *extent)] = hatches(trace)
    assert "capabilities 1 and 2 are missing" in text and extent == [0, 100]
    assert lane(trace, "cap2") == [(0, 100, "unknown", None)]
    assert [trace.facts[f"{part}_ns"] for part in ("mutator", "idle", "unknown")] == [90, 10, 200]
    assert [(line["idle_ns"], line["unknown_ns"]) for line in table(trace, "capabilities")][:2] == [(10, 0), (0, 100)]


def test_a_thread_is_unknown_while_it_belongs_to_a_lost_capability(tmp_path):
    events = [run(10, 1), say(11, "START a"), say(12, "START b"), say(13, "STOP b"), stop(20, 1), migrate(25, 1, 1)]
    events += [run(30, 2), wake(35, 1, 1), stop(40, 2, MVAR), run(60, 1), say(65, "STOP a")]
    events += [say(70, "START a"), say(75, "STOP a"), stop(80, 1, logs.FINISHED), run(85, 3), say(90, "STOP a")]
    trace = loaded(tmp_path, killed(block(0, 1, 100, *events)))
    assert [span[:3] for span in lane(trace, "t1")][1:] == [
        (20, 25, "yielded"),
        (25, 60, "unknown"),
        (60, 80, "running"),
    ]
    assert lane(trace, "t2")[-1][:3] == (40, 100, "MVar")
    whole, cut = [("b", 12, 13, ""), ("a", 70, 75, "")], [("a", 11, 25, "end"), ("a", 60, 65, "start")]
    assert sorted(regions(trace)) == sorted([*whole, *cut, ("a", 85, 90, "start")])


def test_a_capability_takes_its_threads_along_from_the_end_of_its_last_block(tmp_path):
    early = [run(10, 1), create(11, 2), create(12, 3), stop(20, 1, MVAR), migrate(21, 3, 1), run(30, 4)]
    trace = loaded(tmp_path, killed(block(0, 1, 50, *early), block(1, 1, SECOND, run(900, 3))))
    assert [lane(trace, name)[-1][:3] for name in ("t1", "t2", "t4", "cap0")] == [(51, SECOND, "unknown")] * 4
    assert [span[2] for span in lane(trace, "t3")] == ["runnable", "running"]
    assert [hatch[1:] for hatch in hatches(trace)] == [(50, SECOND)]


def test_a_kill_after_all_capabilities_were_flushed_leaves_the_waits_alone(tmp_path):
    trace = loaded(tmp_path, killed(block(0, 1, 90, run(10, 1), stop(20, 1, MVAR)), block(1, 1, 100)))
    assert (lane(trace, "t1")[-1][:3], hatches(trace)) == ((20, 100, "MVar"), [])


@pytest.mark.parametrize(("lost", "hole"), [(0, (0, 400)), (1, (300, 700)), (2, (600, 1000))])
def test_any_destroyed_block_leaves_a_hole(tmp_path, lost, hole):
    blocks = [block(0, opened, opened + 200, *(say(opened + 10, "x"),) * 4) for opened in (100, 400, 700)]
    blocks[lost] = GARBAGE
    trace = loaded(tmp_path, log(*blocks, block(1, 1, 1000, *(say(time, "y") for time in (5, 6, 7, 990)))))
    assert [hatch[1:] for hatch in hatches(trace)] == [hole]
    assert [span[1:3] for span in lane(trace, "cap0") if span[2] == "unknown"] == [(hole[1], "unknown")]


def test_every_hole_is_hatched_however_many_there_are(tmp_path):
    blocks = [block(number, 1, 100 + number) for number in range(12)]
    trace = loaded(tmp_path, killed(*blocks, block(12, 1, SECOND, run(500, 1))))
    assert len(hatches(trace)) == 9
    assert "capabilities 8, 9, 10 and 11" in hatches(trace)[-1][0] and hatches(trace)[-1][1:] == (108, SECOND)


def activity_at(trace, name, times):
    spans = np.asarray(trace.spans_in(trace.lanes_of(trace.find_row(name))[0]))
    at = np.searchsorted(trace.spans.start[np.append(spans, spans[-1] + 1)], times, "right") - 1
    return trace.activity_of_state[np.where(at < 0, GAP, trace.spans.state[spans[0] + at])]


@pytest.mark.parametrize("share", [0.2, 0.4, 0.6, 0.8, 0.95])
def test_a_cut_log_claims_nothing_that_the_whole_one_denies(tmp_path, share):
    data, whole = WORKERS.read_bytes(), cached_load(WORKERS)
    part = loaded(tmp_path, data[: int(share * len(data))])
    assert {region for region in regions(part) if not region[3]} <= set(regions(whole))
    times = np.linspace(0, part.end, 5000, endpoint=False).astype(np.int64)
    trusted = times < min(since for _, since, _ in hatches(part))
    for name in map(part.row_name, part.rows_of(Role.ACTOR)):
        claimed, true = activity_at(part, name, times), activity_at(whole, name, times)
        assert (claimed == true)[trusted].all()
        # A wake-up or a collection on a lost capability reaches the others a little later.
        late = np.isin(claimed, (Activity.WAITING, Activity.RUNNABLE)) & np.isin(
            true, (Activity.WAITING, Activity.RUNNABLE)
        )
        assert ((claimed == true) | (claimed == Activity.NONE) | late).all()
