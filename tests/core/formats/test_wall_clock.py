from glviewer.core import load, summary
from glviewer.core.base.time_of_day import rfc3339
from tests.core.formats.ghc import logs
from tests.support import TRACES, glviewer

GENERATIONS = TRACES / "generations.trace"


def test_go_agrees_with_its_own_reader():
    # `go tool trace -d=parsed` has the first reading at 12:24:23.657414562, 100,608 ns into the trace.
    assert summary(load(GENERATIONS))["wall_start"] == "2026-12-25T12:24:23.657313954Z"


def test_a_part_starts_later_on_the_same_clock():
    whole, part = load(GENERATIONS), load(GENERATIONS, start=20_000_000)
    assert part.start > 0 and abs(part.wall_origin - whole.wall_origin) < 1000
    assert summary(part)["wall_start"] == rfc3339(part.wall_origin + part.start) > summary(whole)["wall_start"]


def test_an_eventlog_counts_back_from_its_reading(tmp_path):
    events = logs.block(0, 0, 900, logs.run(10, 1), logs.stop(800, 1))
    trace = logs.loaded(tmp_path, logs.log(events, logs.block(logs.NONE, 0, 900, logs.clock(500, 86_400, 700))))
    assert summary(trace)["wall_start"] == "1970-01-02T00:00:00.000000200Z"
    absurd = logs.loaded(tmp_path, logs.log(events, logs.block(logs.NONE, 0, 900, logs.clock(500, 2**63))))
    assert summary(absurd)["wall_start"] is None


def test_it_survives_catz_and_may_be_absent(tmp_path):
    for source in (GENERATIONS, logs.WORKERS, TRACES / "shop-go1.21.trace"):
        assert glviewer("convert", source, tmp_path / "t.catz").status == 0
        assert load(tmp_path / "t.catz").wall_origin == load(source).wall_origin
    assert summary(load(tmp_path / "t.catz"))["wall_start"] is None
