import gzip

import pytest

from glviewer.core import load
from glviewer.core.base.progress import Progress
from glviewer.core.formats import previews
from glviewer.core.formats.loading import load_showing
from glviewer.core.model.invariants import first_violation
from glviewer.core.model.vocabulary import Role
from tests.core.formats.ghc.logs import busy_log
from tests.support import TRACES, contents


@pytest.fixture
def in_small_steps(monkeypatch):
    monkeypatch.setattr(previews, "FIRST_BYTES", 2000)
    monkeypatch.setattr("glviewer.core.formats.go.merge.CHUNK_EVENTS", 200)
    monkeypatch.setattr("glviewer.core.formats.ghc.index._RUNS_PER_STEP", 1)


def starts_of(trace, name):
    return trace.spans.start[trace.spans_in(trace.lanes_of(trace.find_row(name))[0])].tolist()


@pytest.mark.parametrize("name", ["swarm.trace", "generations.trace", "shop-go1.21.trace", "busy.eventlog"])
@pytest.mark.parametrize("slow_to_copy", [0, 1 << 40])
def test_previews_are_sound_beginnings_and_change_nothing(name, slow_to_copy, monkeypatch, request, tmp_path):
    (tmp_path / "busy.eventlog").write_bytes(busy_log(1, steps=3000))
    path = TRACES / name if name.endswith(".trace") else tmp_path / name
    expected, shown = load(path), []
    request.getfixturevalue("in_small_steps")
    monkeypatch.setattr("glviewer.core.formats.ghc.reader.SLOW_TO_COPY", slow_to_copy)
    assert contents(load_showing(path, None, None, Progress(), shown.append)) == contents(expected)
    assert shown
    assert [each.loaded for each in shown] == sorted({each.loaded for each in shown})
    for trace, loaded, end in shown:
        assert first_violation(trace) is None
        assert 0 < loaded < 1 and trace.start == expected.start and trace.end <= expected.end
        assert expected.format == "ghc" or end == pytest.approx(expected.end, rel=0.1)
    for row in map(trace.row_name, trace.rows_of(Role.ACTOR)):
        starts = [start for start in starts_of(trace, row) if start < trace.end]
        assert starts == starts_of(expected, row)[: len(starts)]


def test_a_small_file_has_no_previews_and_a_large_one_few():
    assert previews.due_sizes(10**7) == []
    due = previews.due_sizes(10**10)
    assert due[0] < 10**7 and sum(due) < 10**10 / 2


def test_a_compressed_trace_has_previews_too(in_small_steps, tmp_path):
    (tmp_path / "t.gz").write_bytes(gzip.compress((TRACES / "swarm.trace").read_bytes()))
    shown = []
    trace = load_showing(tmp_path / "t.gz", None, None, Progress(), shown.append)
    assert shown and all(0 < each.loaded < 1 and each.trace.end < trace.end for each in shown)
