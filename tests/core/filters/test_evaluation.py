import functools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glviewer.core.base.errors import Cancelled
from glviewer.core.base.progress import Progress
from glviewer.core.catalog.named import table
from glviewer.core.filters import fields, matches, scope_of, where
from glviewer.core.index.scoping import instants_in
from glviewer.core.model.scope import Scope
from glviewer.core.model.vocabulary import Activity, InstantKind
from tests.core.filters.reference import COMPARED, RELATED, Reference, filters, filters_on, source_of
from tests.support import TRACES, cached_load

FILES = ["generations.trace", "second.trace", "waits.trace", "workers.eventlog"]


@functools.cache
def reference_of(name):
    return Reference(cached_load(TRACES / name))


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(fields, "CHUNK", 1000)
    monkeypatch.setattr(matches, "CHUNK", 1000)


def indices(things):
    return sorted(thing.index for thing in things)


def assert_agrees(reference, domain, tree):
    trace, source, expected = reference.trace, source_of(tree), reference.matching(domain, tree)
    if domain == "rows":
        scope = scope_of(trace, source)
        assert scope.spans is None
        assert np.flatnonzero(scope.rows).tolist() == indices(expected), source
        return
    assert sorted(where(trace, table(trace, domain), source).lines.tolist()) == indices(expected), source
    if domain == "spans":
        scope = scope_of(trace, source)
        assert np.flatnonzero(scope.spans).tolist() == indices(expected), source
        assert np.flatnonzero(scope.rows).tolist() == indices(reference.rows_showing(expected)), source


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("domain", COMPARED)
@settings(max_examples=settings().max_examples // 20)
@given(st.data())
def test_each_field_agrees_with_the_reference(name, domain, data):
    reference = reference_of(name)
    for field in (*COMPARED[domain], *RELATED[domain]):
        assert_agrees(reference, domain, data.draw(filters_on(reference, domain, field, 1)))


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("domain", COMPARED)
@settings(max_examples=settings().max_examples // 6)
@given(st.data())
def test_combined_filters_agree_with_the_reference(name, domain, data):
    reference = reference_of(name)
    assert_agrees(reference, domain, data.draw(filters(reference, domain, 3)))


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("during gc", 'during(row = "gc")'),
        ("during = stw", 'during(kind = "stop-the-world")'),
        ("task = checkout", 'task(name = "checkout")'),
        ("task 20", "task(id = 20)"),
        ('region ~ "db"', 'region(name ~ "db")'),
        ('log = "order"', 'log(category = "order" or message = "order")'),
        ("wakes g1", 'wakes(kind = "goroutine" and id = 1)'),
        ("woken_by 1", "woken_by(row = g1)"),
        ('interacts_with ~ "database"', 'interacts_with(function ~ "database")'),
        ("goroutine = 1", "row = g1"),
        ("processor = 2", "processor(row = p2)"),
        ("processor > 1", "processor in (p2, p3)"),
        ("state != running", "not state == running"),
        ("id not in (1, 2)", "id != 1 AND NOT id = 2"),
        ("duration_ns > 1.5 ms", "duration > 1500000"),
        ("span(state = select)", "has state = select"),
        ("has span(state = select and duration > 1ms)", "has (state = select and duration > 1ms)"),
        ("id = 1 or id = 2 and kind = task", "id = 1 or (id = 2 and kind = task)"),
    ],
)
def test_short_forms(demo, short, long):
    first, second = scope_of(demo, short), scope_of(demo, long)
    assert first.rows.any() and not (first.rows if first.spans is None else first.spans).all()
    assert np.array_equal(first.rows, second.rows) and np.array_equal(first.spans, second.spans)


def test_a_blank_filter_keeps_everything_and_an_absent_row_nothing(demo):
    assert vars(scope_of(demo, "  ")) == vars(Scope.whole(demo))
    assert not scope_of(demo, "row = g99999999999999999999999 or wakes g123456").rows.any()


def test_fields_of_spans_in_a_table_of_rows_ask_for_one_span(demo):
    def ids(source):
        return [line["id"] for line in where(demo, table(demo, "goroutines"), source)]

    together = ids("state = running and id > 0 and duration > 1ms")
    assert together == ids("has (state = running and duration > 1ms)")
    assert 0 < len(together) < len(ids("has state = running and has duration > 1ms"))


def test_a_task_holds_the_spans_of_its_regions_and_of_its_goroutine(demo):
    listed = list(where(demo, table(demo, "tasks"), 'name = checkout and has state = "sync.Once"'))
    waits = list(where(demo, table(demo, "spans"), 'state = "sync.Once"'))
    assert sorted(task["row"] for task in listed) == sorted(wait["row"] for wait in waits) != []


def test_cancelling_stops_the_work(demo):
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        scope_of(demo, "state = running", progress=progress)


@pytest.mark.parametrize("forward", [True, False])
def test_stepping_visits_each_match_in_time_order_and_wraps(demo, forward):
    mask = scope_of(demo, "duration > 20ms or cut = start").spans
    expected = sorted(
        np.flatnonzero(mask).tolist(), key=lambda span: (demo.spans.start[span], span), reverse=not forward
    )
    span, visited = expected[-1], []
    for _ in expected:
        span = matches.next_span(demo, mask, int(demo.spans.start[span]), span, forward)
        visited.append(span)
    assert visited == expected
    assert matches.next_span(demo, np.zeros_like(mask), 0, -1, forward) is None


def test_stepping_through_rows():
    mask = np.array([0, 1, 0, 1, 0], bool)
    assert [matches.next_row(mask, row, True) for row in range(-1, 5)] == [1, 1, 3, 3, 1, 1]
    assert [matches.next_row(mask, row, False) for row in range(5)] == [3, 3, 1, 1, 3]


def test_matches_are_counted_in_their_own_noun(demo):
    assert matches.describe(demo, scope_of(demo, "row in (g1, g2)")) == "2 goroutines"
    assert matches.describe(demo, scope_of(demo, "row in (g1, p2)")) == "2 rows"
    assert matches.describe(demo, scope_of(demo, 'name = "never ends"')) == "1 span"


@pytest.mark.parametrize(
    ("source", "meaning"),
    [
        ('label ~ "worker"', 'function ~ "worker"'),
        ("foreign > 0", "syscall > 0"),
        ("TIMERMAN", 'function ~ "Timer"'),
        ("WORKER", 'function ~ "worker" or log ~ "worker"'),
        ('"on cap" or t1', 'function ~ "on cap" or row = t1'),
        ("not (manager) and state = running", 'function !~ "Manager" and state = running'),
        ("wakes(worker)", 'wakes ~ "worker"'),
    ],
)
def test_labels_and_bare_words(source, meaning):
    trace = cached_load(TRACES / "workers.eventlog")
    found, expected = scope_of(trace, source), scope_of(trace, meaning)
    assert 0 < found.rows.sum() < len(found.rows)
    assert np.array_equal(found.rows, expected.rows)
    assert np.array_equal(found.spans, expected.spans)


@pytest.mark.parametrize(
    ("name", "source", "meaning"),
    [
        ("regions", "db.", 'name = "db.query"'),
        ("logs", "zoë", 'message = "Zoë"'),
        ("goroutines", '"(*shop)"', 'function ~ "shop"'),
        ("functions", 'label ~ "database"', 'function ~ "database"'),
    ],
)
def test_a_bare_word_is_plain_text_in_a_tables_own_names(demo, name, source, meaning):
    found = list(where(demo, table(demo, name), source))
    assert found == list(where(demo, table(demo, name), meaning)) != []


def test_a_log_is_not_in_the_wait_that_begins_at_its_time_stamp(demo):
    log = int(np.flatnonzero(demo.instants.kind == InstantKind.LOG)[0])
    lane = demo.spans_in(demo.lanes_of(demo.instants.row[log])[0])
    waits = (span for span in lane if demo.state_of(span).activity == Activity.WAITING)
    wait = next(span for span in waits if demo.state_of(span - 1).name == "running" and span > lane.start)
    times = demo.instants.time.copy()
    times[log] = demo.spans.start[wait]
    trace = replace(demo, instants=replace(demo.instants, time=times))
    assert not instants_in(trace, scope_of(trace, "activity = waiting"))[log]
    assert instants_in(trace, scope_of(trace, "state = running"))[log]
