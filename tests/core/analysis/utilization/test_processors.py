import numpy as np
import pytest

from glviewer.core.analysis.utilization.processors import utilization
from glviewer.core.model.scope import Scope
from glviewer.core.model.vocabulary import Activity, Category


@pytest.mark.parametrize("filtered", [False, True])
def test_bins_against_a_plain_loop(demo, filtered):
    rows = np.random.default_rng(0).random(len(demo.rows.id)) < 0.5 if filtered else None
    found = utilization(demo, Scope(demo.end // 7, demo.end - 999, rows), 13)
    expected = np.zeros((2, len(found.rows), 13), np.int64)
    for number, row in enumerate(found.rows):
        for span in demo.spans_in(demo.lanes_of(row).start):
            state = demo.state_of(span)
            if state.activity == Activity.RUNNING and (rows is None or rows[demo.owner_of(span)]):
                expected[int(state.category == Category.GC), number] += np.diff(found.edges.clip(*demo.extent_of(span)))
    assert expected[1].any()
    assert np.array_equal([found.program, found.collector], expected)
    assert found.share(found.busy).max() <= 1


@pytest.mark.parametrize("length", [0, 3])
def test_no_bin_is_shorter_than_a_nanosecond(demo, length):
    found = utilization(demo, Scope(10**6, 10**6 + length), 50)
    assert found.share(found.busy).shape == (4, length)
