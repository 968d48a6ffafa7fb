"""A trace that is read in parts on many cores equals the one that is read in order."""

import random
import threading

import pytest

from glviewer.core import TraceError, load
from glviewer.core.base.errors import Cancelled
from glviewer.core.base.progress import READING, Progress
from glviewer.core.formats import previews
from glviewer.core.formats.go import builder, parts
from glviewer.core.formats.loading import load_showing
from glviewer.core.model import draft
from glviewer.core.model.invariants import first_violation
from tests.support import TRACES, contents

SHOP = TRACES / "seams" / "shop.trace"


@pytest.fixture
def joined(monkeypatch):
    """The parts that were joined. Even a small trace has some."""
    seen, join = [], parts._Part.join
    monkeypatch.setattr(parts, "SMALLEST_PART", 1)
    monkeypatch.setattr(parts._Part, "join", lambda part, *others: (seen.append(part), join(part, *others)))
    return seen


@pytest.fixture
def read_on(monkeypatch):
    def read(threads, path, **range):
        monkeypatch.setenv("GLVIEWER_THREADS", str(threads))
        try:
            return contents(load(path, **range))
        except TraceError as error:
            return str(error)

    return read


@pytest.mark.parametrize("path", sorted(SHOP.parent.iterdir()), ids=lambda path: path.stem)
@pytest.mark.parametrize("threads", [4, 7, 64])
def test_the_parts_add_up_to_the_whole(path, threads, joined, read_on):
    assert read_on(threads, path) == read_on(1, path)
    assert 1 <= len(joined) < threads // 2


def test_thinned_counters_and_many_stretches_do_not_show_the_seams(joined, read_on, monkeypatch):
    exact = read_on(1, SHOP)
    for name, value in (("_EXACT_COUNTER_BYTES", 0), ("_COUNTER_BUCKETS", 50)):
        monkeypatch.setattr(builder, name, value)
    for name, words in (("_WORDS_PER_STRETCH", 100), ("_STRETCH_WORDS_PER_ROW", 0)):
        monkeypatch.setattr(draft, name, words)
    monkeypatch.setattr("glviewer.core.formats.go.merge.CHUNK_EVENTS", 200)
    assert read_on(8, SHOP) == read_on(1, SHOP) != exact
    assert len(joined) == 3


def test_a_range_is_read_in_parts_and_into_files(joined, read_on, request):
    start = load(SHOP).end // 4
    expected = read_on(1, SHOP, start=start)
    request.getfixturevalue("on_disk")
    joined.clear()
    assert read_on(6, SHOP, start=start) == expected
    assert len(joined) == 2


def test_damage_anywhere_gives_what_one_core_gives(joined, read_on, tmp_path):
    chance, path, outcomes = random.Random(1), tmp_path / "garbled.trace", set()
    for _ in range(60):
        data = bytearray(SHOP.read_bytes())
        data[chance.randrange(16, len(data))] ^= 1 << chance.randrange(8)
        path.write_bytes(data)
        joined.clear()
        assert read_on(8, path) == read_on(1, path)
        outcomes.add(bool(joined))
    assert outcomes == {True, False}


def test_the_first_part_is_shown_while_the_others_are_read(joined, read_on, monkeypatch):
    expected, shown = read_on(1, SHOP), []
    monkeypatch.setattr(previews, "FIRST_BYTES", 2000)
    monkeypatch.setenv("GLVIEWER_THREADS", "4")
    assert contents(load_showing(SHOP, None, None, Progress(), shown.append)) == expected
    assert joined and shown and not any(first_violation(each.trace) for each in shown)


def test_cancelling_stops_every_part(joined, monkeypatch):
    class Impatient(Progress):
        def report(self, fraction, stage=None):
            self.cancelled = stage == READING
            super().report(fraction, stage)

    monkeypatch.setenv("GLVIEWER_THREADS", "8")
    before = set(threading.enumerate())
    with pytest.raises(Cancelled):
        load(SHOP, progress=Impatient())
    assert set(threading.enumerate()) <= before and not joined
