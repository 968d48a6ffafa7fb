import numpy as np
import pytest

from glviewer.core import TraceError
from glviewer.core.catalog.named import table
from glviewer.core.filters import FilterError, scope_of, where
from glviewer.core.filters.language import Language
from glviewer.core.tables.columns import Subject, Table
from glviewer.core.tables.metadata import Mapping, metadata_of, with_metadata
from tests.support import TRACES, cached_load

MAPPINGS = [Mapping.parse(text) for text in ("id=id", "request id=id", "rows=number", "took=duration")]


@pytest.fixture
def jobs():
    return cached_load(TRACES / "waits.trace")


def column(trace, name, field, mappings=MAPPINGS, source=""):
    return [line[field] for line in where(trace, with_metadata(trace, table(trace, name), mappings), source, mappings)]


def test_each_type_is_read(jobs):
    assert column(jobs, "tasks", "log_id") == [100, 101, 102, 103]
    assert column(jobs, "tasks", "request id") == ["a-0", "a-1", "a-2", "a-3"]
    assert column(jobs, "tasks", "took_ns") == [1_500_000, 90 * 10**9, 250, None]
    assert column(jobs, "tasks", "took", [Mapping("took", "text")]) == ["1.5ms", "1m30s", "250", "soon"]
    assert column(jobs, "tasks", "took", [Mapping("took", "number")]) == [None, None, 250, None]
    assert column(jobs, "tasks", "absent", [Mapping("absent", "number")]) == [None] * 4


def test_the_last_log_wins(jobs):
    assert column(jobs, "tasks", "rows") == [0, 0.5, 1, 1.5]


def test_a_log_belongs_to_its_innermost_region(jobs):
    assert column(jobs, "regions", "name", source="took > 0") == ["inner"] * 3
    assert column(jobs, "regions", "name", source="rows >= 0") == ["outer"] * 4
    assert column(jobs, "regions", "log_id") == [None] * 8
    assert column(jobs, "regions", "name", source="task(`request id` = a-2)") == ["outer", "inner"]


def test_the_window_filters_on_metadata(jobs):
    by_metadata, by_log = scope_of(jobs, "took > 1s", MAPPINGS), scope_of(jobs, 'task(log = "1m30s")')
    assert by_metadata.spans.any() and np.array_equal(by_metadata.spans, by_log.spans)
    with pytest.raises(FilterError, match="is not a time"):
        scope_of(jobs, "took > soon", MAPPINGS)


def test_values_for_tooltips(jobs):
    assert metadata_of(jobs, Subject.TASK, 0, MAPPINGS[::3]) == [("log_id", "100"), ("took", "1.50 ms")]
    assert metadata_of(jobs, Subject.TASK, 3, MAPPINGS[3:]) == []


def test_a_table_of_some_tasks_and_sorting_without_values(jobs):
    some = Table.of(table(jobs, "tasks").column("name")).about(Subject.TASK, np.array([3, 2, 1, 0]))
    listed = with_metadata(jobs, some, MAPPINGS).sorted_by("took")
    assert [line["log_id"] for line in listed] == [102, 100, 101, 103]


def test_no_category_hides_a_field(demo):
    language = Language(demo)
    for domain in (language.spans(), language.tasks(), language.regions(), language.logs()):
        assert all(
            Mapping(name, "text").field == f"log_{name}" for name in set(domain.all_fields()) - {"request", "sample"}
        )


@pytest.mark.parametrize("text", ["order", "order=colour", "=", ""])
def test_bad_mappings(text):
    with pytest.raises(TraceError, match="CATEGORY=TYPE"):
        Mapping.parse(text)


def test_a_mapped_category_named_request_keeps_its_meaning(demo):
    mapped = Language(demo, [Mapping("request", "id")])
    assert mapped.spans().fields["request"].help == "the id logged in its task or region"
    assert scope_of(demo, "has request = 5").rows.any()
    assert not scope_of(demo, "has request = 5", [Mapping("request", "id")]).rows.any()
