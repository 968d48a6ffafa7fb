import numpy as np
import pytest
import zstandard

from glviewer.core.formats.catz import chunks
from tests.core.formats.catz.archives import frame_of, plain_chunk


def samples(kind):
    chance, limits = np.random.default_rng(7), np.iinfo(kind)
    yield np.array([limits.min], kind)
    yield np.full(50, limits.max, kind)
    yield np.array([limits.min, limits.max, 0, limits.max, limits.min, 1], kind)
    yield np.array([0, limits.min, 0], kind)
    yield chance.integers(limits.min, limits.max, 300, kind)
    for bits in range(1, 8 * np.dtype(kind).itemsize - 1, 5):
        yield (chance.integers(0, 2**bits, 200).cumsum() << int(chance.integers(7))).astype(kind)


def interleaved(count, runs=20):
    chance = np.random.default_rng(1)
    run, places, values = chance.integers(runs, size=count), chance.integers(2**30, size=runs), []
    for each in run:
        places[each] += 3
        values.append(places[each])
    return np.array(values, np.int32)


@pytest.mark.parametrize("method", range(3))
@pytest.mark.parametrize("kind", [np.uint8, np.int32, np.int64, np.uint64])
def test_values_come_back_and_follow_the_specification(kind, method):
    for values in samples(kind):
        frame, out = chunks.encode(values, method), np.zeros_like(values)
        assert chunks.decode(frame, out)
        assert out.tolist() == values.tolist()
        assert plain_chunk(frame, len(values), 8 * values.itemsize)[1] == values.view(f"u{values.itemsize}").tolist()


def test_a_value_last_seen_too_long_ago_is_not_referred_to():
    values = np.concatenate([[2**30], np.arange(70_000), [2**30 + 1]]).astype(np.int32)
    out = np.zeros_like(values)
    assert chunks.decode(chunks.encode(values, 2), out)
    assert np.array_equal(out, values)


def test_each_kind_of_column_gets_the_method_that_suits_it():
    chance = np.random.default_rng(2)
    assert chunks.best_method(chance.integers(200, size=5000)) == 0
    assert chunks.best_method(chance.integers(200, size=5000).cumsum()) == 1
    assert chunks.best_method(interleaved(5000)) == 2


def test_a_coarse_clock_costs_nothing():
    times = np.random.default_rng(3).integers(200, size=5000).cumsum()
    assert len(chunks.encode(times * 64, 1)) < len(chunks.encode(times, 1)) + 8


@pytest.mark.parametrize(
    "frame",
    [
        frame_of(3, 1, 0, 0, bytes(4)),
        frame_of(0, 9, 0, 0, bytes(36)),
        frame_of(0, 1, 64, 0, bytes(4)),
        frame_of(0, 2, 0, 0, bytes(7)),
        frame_of(2, 1, 0, 0, bytes(4)),
        frame_of(2, 0, 0, 0, bytes([0, 1, 3, 1, 0, 0, 0, 0])),
        frame_of(0, 1, 0, 0, bytes(10**7)),
        frame_of(0, 1, 0, 0, bytes(4))[:-1] + b"?",
        zstandard.compress(b"\0\1" + bytes(18)),
        b"",
    ],
    ids=["method", "width", "shift", "short", "no distances", "distance", "bomb", "checksum", "no checksum", "empty"],
)
def test_a_wrong_chunk_is_refused(frame):
    assert not chunks.decode(frame, np.zeros(4, np.int32))
