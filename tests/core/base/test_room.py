import os
import shutil

import numpy as np
import psutil
import pytest

from glviewer.core.base import room
from glviewer.core.base.arrays import grown, joined_parts
from glviewer.core.base.room import LARGE, keep_within, large_zeros


@pytest.fixture
def files(on_disk, monkeypatch):
    """Gives the number of arrays that are files now."""
    monkeypatch.setattr(room, "_in_memory", {})
    on_disk.mkdir(parents=True, exist_ok=True)
    return lambda: sum(each.path.startswith(str(on_disk)) for each in psutil.Process().memory_maps(grouped=False))


def test_large_arrays_past_the_budget_are_files_until_they_are_freed(on_disk, files):
    keep_within((3 * LARGE, on_disk))
    within, small = large_zeros(LARGE, np.int16), large_zeros(1000, np.int64)
    assert not files()
    over, longer = large_zeros((LARGE, 2), np.int16), grown(small + 1, LARGE)
    assert files() == 2 and not os.listdir(on_disk)
    assert over.shape == (LARGE, 2) and not over.any() and not within.any() and longer.sum() == 1000
    del over, longer
    assert not files()


def test_memory_counts_for_as_long_as_any_part_of_it_is_used(on_disk, files):
    keep_within((LARGE, on_disk))
    part = large_zeros(LARGE, np.uint8)[:10]
    other = large_zeros(LARGE, np.uint8)
    assert files() == 1
    del part, other
    again = large_zeros(LARGE, np.uint8)
    assert not files() and len(again) == LARGE


def test_parts_are_joined_within_the_budget(on_disk, files):
    keep_within((0, on_disk))
    whole = joined_parts((np.arange(first, first + 100_000) for first in range(0, 3 * 10**6, 100_000)), np.int32)
    assert files() == 1 and np.array_equal(whole, np.arange(3 * 10**6)) and whole.dtype == np.int32


def test_without_its_folder_it_takes_memory_and_without_room_it_says_so(on_disk, files):
    keep_within((0, on_disk))
    with pytest.raises(MemoryError):
        large_zeros(1 << 60, np.uint8)
    shutil.rmtree(on_disk)
    assert not large_zeros(LARGE, np.uint8).any()
