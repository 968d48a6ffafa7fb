import numpy as np
import pytest

from glviewer.core.tables.time_order import in_time_order


@pytest.mark.parametrize("latest", [1, 50, 10**10, 2**62])
@pytest.mark.parametrize("seed", range(5))
def test_it_agrees_with_a_stable_sort(seed, latest):
    random = np.random.default_rng(seed)
    choices = random.integers(0, latest, 300, endpoint=True)
    parts = [(random.choice(choices, size), random.random(size) < 0.8) for size in (700, 0, 1, 333)]
    start, end = np.sort(random.choice(choices, 2)).tolist() if seed else (0, latest)
    times, wanted = map(np.concatenate, zip(*parts, strict=True))
    expected = [at for at in np.argsort(times, kind="stable") if wanted[at] and start <= times[at] <= end]
    assert in_time_order(parts, start, end).tolist() == expected


def test_nothing_to_order():
    assert not len(in_time_order([(np.zeros(0, np.int64), np.zeros(0, bool))], 0, 2**62))
    assert not len(in_time_order([(np.arange(5), np.ones(5, bool))], 3, 2))
