import numpy as np
import pytest

from glviewer.core.filters import scope_of
from glviewer.core.filters.building import narrowed, offers_for
from glviewer.core.tables.metadata import Mapping
from glviewer.core.tables.trace_columns import log_instants
from tests.support import DEMO, TRACES, cached_load

MAPPINGS = (Mapping("order", "id"), Mapping("customer", "text"), Mapping("bytes", "text"))


@pytest.mark.parametrize(
    "path", [DEMO, TRACES / "second.trace", TRACES / "workers.eventlog"], ids=lambda path: path.name
)
def test_each_offer_matches_what_was_clicked_and_its_opposite_does_not(path):
    trace = cached_load(path)
    spans = np.unique(trace.spans.state[:], return_index=True)[1][1:].tolist()
    spans += np.flatnonzero(trace.spans.state[:])[-3:].tolist()
    clicks = [(trace.owner_of(span), span, None) for span in spans]
    clicks += [(int(trace.instants.row[log]), None, int(log)) for log in log_instants(trace)[:4]]
    checked = 0
    for row, span, instant in clicks:
        for title, source in (offer for group in offers_for(trace, row, span, instant, MAPPINGS) for offer in group):
            scope, opposite = (scope_of(trace, prefix + source, MAPPINGS) for prefix in ("", "not "))
            if source.startswith(("wakes", "woken_by")) or title.startswith("Rows that ran on"):
                continue
            assert scope.rows[row], source
            if span is not None:
                assert scope.spans is None or scope.spans[span], source
                assert not (opposite.rows[row] if opposite.spans is None else opposite.spans[span]), source
            checked += 1
    assert checked > 30


def test_narrowing_keeps_the_meaning():
    assert narrowed("", "id = 1") == "id = 1"
    assert narrowed("id = 1 and id = 2", "not id = 3") == "id = 1 and id = 2 and not id = 3"
    assert narrowed("id = 1 or id = 2", "id = 3 or id = 4") == "(id = 1 or id = 2) and (id = 3 or id = 4)"
