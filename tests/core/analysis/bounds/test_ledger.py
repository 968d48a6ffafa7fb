from collections import Counter

import numpy as np
import pytest

from glviewer.core.analysis.bounds import ledger
from glviewer.core.analysis.bounds.diagnosis import diagnosis_of
from glviewer.core.index import intervals
from glviewer.core.model.vocabulary import WOKEN, Activity, Role
from tests.unannotated import TRUTHS, program


def test_the_ledger_agrees_with_a_plain_sum_when_it_has_to_grow(demo, monkeypatch):
    monkeypatch.setattr(ledger, "_FIRST_ROOM", 16)
    random, spans = np.random.default_rng(1), demo.spans
    rows = random.choice(intervals.actor_rows(demo), 300)
    start, end = np.sort(random.integers(demo.start, demo.end, (2, len(rows))), axis=0)
    expected = Counter()
    for row, since, until in zip(rows, start, end, strict=True):
        for span in demo.spans_in(demo.rows.first_lane[row]):
            woken = demo.state_of(span).activity == Activity.WAITING and spans.flags[span + 1] & WOKEN
            by_actor = woken and int(spans.link[span + 1]) in demo.rows_of(Role.ACTOR)
            waker = demo.rows.name[spans.link[span + 1]] if by_actor else ledger.NOBODY
            key = demo.rows.name[row], spans.state[span], 0 if spans.flags[span] & WOKEN else spans.stack[span], waker
            expected[key] += max(min(spans.start[span + 1], until) - max(spans.start[span], since), 0) * bool(key[1])
    found = Counter()
    for entry in ledger.ledger_of(demo, demo.rows.name, intervals.Intervals(rows, start, end, rows)):
        found[entry["party"], entry["state"], entry["stack"], entry["waker"]] += entry["time"]
    assert +found == +expected


@pytest.mark.parametrize("name", TRUTHS)
def test_the_shares_of_the_bounds_add_up(name):
    assert sum(bound.share for bound in program(name).derived(diagnosis_of).bounds) == pytest.approx(1, abs=0.02)
