"""Every reader gives the same trace however its bytes are split, and a live one the same as a file's."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glviewer.core import TraceError
from tests.core.formats.ghc.logs import busy_log
from tests.pushing import pushed
from tests.support import TRACES, contents

NAMES = ("generations.trace", "second.trace", "regions.trace", "callbacks-go1.21.trace", "version1-go.catz")
FILES = [*((TRACES / name).read_bytes() for name in NAMES), busy_log(1, steps=300)]
# What may be found in place of some bytes: nothing, the program's own text, garbage, or another trace.
INSERTS = st.sampled_from([b"", b"panic: oh no\n" * 3, bytes(70_000), FILES[1]]) | st.binary(max_size=30)


def outcome(*arguments):
    try:
        return contents(pushed(*arguments))
    except TraceError as error:
        return str(error)


@st.composite
def damaged(draw):
    data = draw(st.sampled_from(FILES))
    for _ in range(draw(st.integers(0, 2))):
        at = draw(st.integers(16, len(data)))
        data = data[:at] + draw(INSERTS) + data[at + draw(st.sampled_from([0, 1, 50, 10**6])) :]
    return data


@given(damaged(), st.data())
def test_any_split_gives_what_one_piece_does(data, choices):
    cuts = choices.draw(st.lists(st.integers(0, len(data)), max_size=8))
    step = choices.draw(st.sampled_from([97, 4096, 10**9]))
    assert outcome(data, [*cuts, *range(0, len(data), step)]) == outcome(data, [])


@pytest.mark.parametrize("data", FILES[1:3], ids=NAMES[1:3])
def test_a_byte_at_a_time(data):
    assert outcome(data, range(len(data))) == outcome(data, [])


@settings(max_examples=settings().max_examples // 4)
@given(st.lists(st.integers(0, len(FILES[0])), max_size=8), st.integers(0, 3 * 10**9), st.integers(1, 3 * 10**9))
def test_so_does_a_range(cuts, start, length):
    assert outcome(FILES[0], cuts, start, start + length) == outcome(FILES[0], [], start, start + length)


def test_a_generation_is_read_once_the_next_has_begun(monkeypatch):
    expected = contents(pushed(FILES[0], []))
    monkeypatch.setattr("glviewer.core.formats.go.reader._LOOK_AHEAD_BYTES", 1)
    assert contents(pushed(FILES[0], [])) == expected


def test_counters_are_thinned_as_if_the_length_had_been_known(monkeypatch):
    exact = pushed(FILES[0], [])
    monkeypatch.setattr("glviewer.core.formats.go.builder._EXACT_COUNTER_BYTES", len(FILES[0]) // 2)
    monkeypatch.setattr("glviewer.core.formats.go.builder._COUNTER_BUCKETS", 50)
    thinned, step = pushed(FILES[0], []), 1 << (exact.duration // 50).bit_length()
    for before, after in zip(exact.counters, thinned.counters, strict=True):
        assert np.bincount(after.time[1:] // step).max(initial=0) <= 2
        assert (after.value.max(), after.value[-1]) == (before.value.max(), before.value[-1])
