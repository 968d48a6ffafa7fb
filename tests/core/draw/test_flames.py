from itertools import pairwise

import numpy as np

from glviewer.core.draw.detail import Columns
from glviewer.core.draw.flames import MISSING_ROOT, SAMPLED, TRACED, stack_flames
from glviewer.core.model.vocabulary import Activity, InstantKind, Role


def around(trace, span, pixels=200):
    start, end = trace.extent_of(span)
    return Columns(start - 2 * (end - start), 0.0, (end - start) / pixels, 5 * pixels)


def column(trace, flames, x):
    found = np.sort(flames[(flames["left"] <= x) & (x < flames["right"])], order="depth")
    assert found["depth"].tolist() == list(range(len(found)))
    return found


def waits(trace, incomplete):
    spans = trace.spans
    waiting = (trace.activity_of_state[spans.state[:]] == Activity.WAITING) & (spans.stack[:] > 0)
    found = np.flatnonzero(waiting & (trace.stacks.incomplete[spans.stack[:]] == incomplete))
    return found[spans.start[found + 1] - spans.start[found] > 1000]


def test_a_wait_shows_its_stack_root_first(demo):
    for span in np.random.default_rng(1).choice(waits(demo, False), 80):
        found = column(demo, stack_flames(demo, demo.owner_of(span), around(demo, span)), 500)
        expected = [frame.function for frame in reversed(demo.stack(demo.spans.stack[span]))]
        assert [demo.frame(frame).function for frame in found["frame"]] == expected


def test_equal_neighbours_are_joined_and_none_overlap(demo):
    row = next(row for row in demo.rows_of(Role.ACTOR) if demo.row_title(row).endswith("(*conn).serve"))
    flames = stack_flames(demo, row, Columns(0, 0.0, demo.duration / 1500, 1500))
    roots = flames[(flames["depth"] == 0) & (flames["kind"] == TRACED)]
    assert 0 < len(roots) < 8 < len(demo.spans_in(demo.lanes_of(row)[0])) // 20
    for depth in np.unique(flames["depth"]):
        lane = np.sort(flames[flames["depth"] == depth], order="left")
        assert all(before["right"] <= after["left"] for before, after in pairwise(lane))


def test_a_stack_without_its_root_is_flagged_and_joins_nothing(demo):
    span = waits(demo, True)[0]
    found = column(demo, stack_flames(demo, demo.owner_of(span), around(demo, span)), 500)
    assert found["kind"][0] == MISSING_ROOT
    assert len(found) == len(demo.stacks[demo.spans.stack[span]]) + 1
    assert (found["left"] >= 395).all()


def test_samples_are_marked_as_sampled(demo):
    shown = 0
    for sample in np.flatnonzero(demo.instants.kind == InstantKind.SAMPLE):
        row, time = int(demo.instants.row[sample]), int(demo.instants.time[sample])
        if row in demo.rows_of(Role.ACTOR):
            found = column(demo, stack_flames(demo, row, Columns(time - 500, 0.0, 1.0, 1000)), 500)
            if len(found) and found["kind"][-1] == SAMPLED:
                assert found["frame"].tolist() == demo.stacks[demo.instants.stack[sample]][::-1].tolist()
                shown += 1
    assert shown
