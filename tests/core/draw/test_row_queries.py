from glviewer.core.draw.category_index import build_category_index
from glviewer.core.draw.picking import extent_of_row
from glviewer.core.draw.row_order import SORT_KEYS, busy_rows, sorted_rows
from glviewer.core.index.row_search import RowSearch
from glviewer.core.index.wakeups import woken_by
from glviewer.core.model.vocabulary import NO_ROW, WOKEN, Activity, Category, Role
from tests.support import TRACES, cached_load


def actors_by(trace, key):
    return [row for row in sorted_rows(trace, key).tolist() if row in trace.rows_of(Role.ACTOR)]


def main_spans(trace, row):
    return [(trace.state_of(span), *trace.extent_of(span)) for span in trace.spans_in(trace.lanes_of(row)[0])]


def test_every_order_keeps_every_row_in_its_group(demo):
    for key in SORT_KEYS:
        order = sorted_rows(demo, key)
        assert sorted(order) == list(range(len(order)))
        assert (demo.rows.kind[order] == demo.rows.kind).all()


def test_creation_and_cpu_orders(demo):
    starts = [extent_of_row(demo, row)[0] for row in actors_by(demo, "creation")]
    assert starts == sorted(starts)
    spans = (main_spans(demo, row) for row in actors_by(demo, "cpu"))
    running = [sum(end - start for state, start, end in each if state.activity == Activity.RUNNING) for each in spans]
    assert running == sorted(running, reverse=True)


def test_family_order_is_depth_first(demo):
    def family(parent):
        for row in demo.rows_of(Role.ACTOR):
            if demo.rows.parent[row] == parent:
                yield row
                yield from family(row)

    assert actors_by(demo, "family") == list(family(NO_ROW))


def test_goroutines_that_wake_each_other_stand_together():
    trace = cached_load(TRACES / "swarm.trace")
    order = actors_by(trace, "relatedness")
    servers = [row for row in order if trace.row_title(row).endswith("main.serve")]
    assert [abs(order.index(row) - order.index(trace.rows.parent[row])) for row in servers] == [1, 1, 1]


def test_busy_rows(demo):
    start, end = demo.duration // 3, demo.duration // 3 + 400_000

    def busy(state, since, until):
        works = state.activity != Activity.WAITING and state.category not in (Category.NONE, Category.IDLE)
        return works and since < end and until > start

    expected = [any(busy(*span) for span in main_spans(demo, row)) for row in range(len(demo.rows.id))]
    assert busy_rows(demo, build_category_index(demo), start, end).tolist() == expected


def test_woken_by(demo):
    row, spans = demo.find_row("g1"), demo.spans
    expected = [span for span in range(len(spans.link[:])) if spans.flags[span] & WOKEN and spans.link[span] == row]
    assert woken_by(demo, row).tolist() == sorted(expected, key=spans.start.__getitem__) != []


def test_search(demo):
    def names(query, limit=1000):
        return [demo.row_title(row) for row in RowSearch(demo).find(query, limit)[0]]

    assert names("g1")[0] == "g1 main.main"
    assert all(name.startswith("g12") for name in names("g12"))
    assert [name.split()[0] for name in names("proc", 4)] == ["p0", "p1", "p2", "p3"]
    assert names("stw")[0] == "stw"
    assert {name.split()[1] for name in names("database")} == {"main.(*shop).database"}
    assert {name.split()[1] for name in names("shopdtbs")} == {"main.(*shop).database"}
    assert len(names("task checkout")) == 300
    assert names("[(*\\") == names("zzzz") == []
