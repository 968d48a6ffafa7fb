import numpy as np
import pytest

from glviewer.core.index.coverage import Coverage


@pytest.mark.parametrize("share", [0, 0.001, 0.05, 1])
def test_overlaps_agree_with_a_plain_loop(demo, share):
    random, times = np.random.default_rng(1), demo.spans.start[:]
    short = (demo.spans.state[:] != 0) & (np.diff(times, append=demo.end) < 20_000)
    spans = np.flatnonzero(short & (random.random(len(times)) < share))
    opens, closes = times[spans], np.maximum(times[spans + 1], times[spans] + 1)
    start = np.append(random.choice(times, 2000) + random.integers(-1, 2, 2000), [-(10**9), demo.end + 10**9])
    end = start + random.choice([0, 1, 500, 50_000], len(start))
    expected = [((opens < max(b, a + 1)) & (closes > a)).any() for a, b in zip(start, end, strict=True)]
    found = Coverage(demo, np.isin(np.arange(len(times)), spans)).overlaps(start, end)
    assert found.tolist() == expected and found.any() == (share > 0)
