import pytest

from glviewer import core
from glviewer.core.catalog.named import table_makers
from tests.cycles import assert_freed, no_collector, watch
from tests.support import DEMO, TRACES

FILTERS = ["has span(state = running) and wakes(id > 1) or during gc", "task(log = a) or region(has log(time > 1))"]


def analyse(trace):
    for analysis in (core.summary, core.findings, core.explain, core.profile, core.predict):
        analysis(trace)
    core.compare(trace, trace)
    for name in table_makers(trace):
        list(core.table(trace, name).head(3))
    for source in FILTERS:
        core.table(trace, "spans").where(source)
        core.profile(trace, where=source)


@pytest.mark.parametrize("path", [DEMO, TRACES / "workers.eventlog"], ids=lambda path: path.name)
def test_a_trace_that_was_analysed_is_freed_without_the_collector(path):
    analyse(core.load(path))  # A first import or compilation leaves cycles of its own.
    with no_collector():
        analyse(trace := core.load(path))
        references = watch(trace)
        del trace
        assert_freed(references)
