from dataclasses import replace

import numpy as np

from glviewer.core.model.processors import usual_count
from glviewer.core.model.trace import Counter


def test_a_number_that_a_program_sets_as_it_starts_is_the_usual_one(demo):
    changed = Counter("GOMAXPROCS", "", "count", demo.start + np.array([10, 1000]), np.array([16, 2]))
    assert usual_count(replace(demo, counters=(changed,))) == 2
