import os
import sys
from pathlib import Path

import numpy as np
import pytest

from glviewer.core.base.parallel import thread_pool
from glviewer.core.base.spilling import LARGE, spill_above

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Other systems swap.")


def spilled(folder):
    return Path("/proc/self/maps").read_text().count(str(folder))


def test_large_arrays_past_the_budget_are_files_until_they_are_freed(on_disk):
    spill_above(0, on_disk)
    small, large = np.ones(1000), np.zeros(LARGE, np.int16)
    with thread_pool(1) as pool:
        counted = pool.submit(np.arange, LARGE).result()
    assert spilled(on_disk) == 2 and not os.listdir(on_disk)
    assert not large.any() and counted.sum() == LARGE * (LARGE - 1) // 2
    small.resize(LARGE, refcheck=False)
    assert spilled(on_disk) == 3 and small.sum() == 1000
    with pytest.raises(ZeroDivisionError):
        [np.ones(LARGE), 1 // 0]  # It is freed while the exception is under way.
    del small, large, counted
    assert spilled(on_disk) == 0
    with pytest.raises(MemoryError):
        np.empty(1 << 60, np.uint8)


def test_memory_that_is_freed_counts_no_longer(on_disk):
    spill_above(1 << 40, on_disk)
    for _ in range(300):
        assert np.empty(1 << 32, np.uint8).size and not spilled(on_disk)
