import csv
import io
import json
import sys

import pytest

from glviewer.core.catalog.named import table, table_makers
from tests.support import DEMO, TRACES, cached_load, glviewer

FILES = ("second.trace", "workers.eventlog")
EVERY_TABLE = pytest.mark.parametrize(
    ("file", "name"), [(file, name) for file in FILES for name in table_makers(cached_load(TRACES / file))]
)


def listed(*arguments):
    outcome = glviewer("list", *arguments, "--format", "json")
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)


@EVERY_TABLE
def test_every_table_in_every_format(file, name, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    expected = list(table(cached_load(TRACES / file), name))
    assert listed(TRACES / file, name) == expected
    assert glviewer("list", TRACES / file, name, "-o", tmp_path / "out.parquet").status == 0
    assert parquet.read_table(tmp_path / "out.parquet").to_pylist() == expected
    assert (
        len(list(csv.reader(io.StringIO(glviewer("list", TRACES / file, name, "--format", "csv").out))))
        == len(expected) + 1
    )
    assert len(glviewer("list", TRACES / file, name).out.splitlines()) == len(expected) + 1


@EVERY_TABLE
def test_every_column_can_be_filtered_and_sorted(file, name):
    lines = listed(TRACES / file, name)
    for column, value in lines[len(lines) // 2].items() if lines else ():
        if value is not None and column != "state":  # A state also matches by the name that the runtime gave it.
            found = listed(TRACES / file, name, "--where", f"`{column}` = {json.dumps(value)}", "--sort", column)
            assert found == [line for line in lines if line[column] == value], column


def test_where_sort_and_limit():
    tasks = [task for task in listed(DEMO, "tasks") if task["name"] == "checkout" and task["duration_ns"] > 5e6]
    options = "--where", 'name = "checkout" and duration > 5ms', "--sort", "duration:desc", "--limit", 3
    assert listed(DEMO, "tasks", *options) == sorted(tasks, key=lambda task: -task["duration_ns"])[:3]


def test_within_limits_what_an_analysis_looks_at():
    assert [(line["function"], line["count"]) for line in listed(DEMO, "functions", "--within", "row = g1")] == [
        ("main.main", 1)
    ]


def test_map_adds_columns_that_stay_text_in_csv():
    options = "--map", "order=id", "--map", "customer=text", "--where", "order in (1, 2)", "--sort", "order"
    lines = csv.DictReader(io.StringIO(glviewer("list", DEMO, "tasks", *options, "--format", "csv").out))
    assert [(line["order"], line["customer"]) for line in lines] == [("1", "李雷"), ("2", "'=1+1")]
    assert "No log has the category 'ordr'" in glviewer("list", DEMO, "tasks", "--map", "ordr=id").err
    assert glviewer("list", DEMO, "tasks", "--map", "order").status == 2


def test_a_bad_filter_is_pointed_at_and_keeps_the_old_output(tmp_path):
    (tmp_path / "out.csv").write_text("old")
    outcome = glviewer("list", DEMO, "tasks", "--where", "id > 1 and nme = a", "-o", tmp_path / "out.csv")
    assert (outcome.status, outcome.err.splitlines()[1:]) == (1, ["  id > 1 and nme = a", "             ^^^"])
    assert (tmp_path / "out.csv").read_text() == "old"


def test_an_empty_result_keeps_its_parquet_schema(tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    for name, source in (("some", "id > 0"), ("none", "id < 0")):
        glviewer("list", DEMO, "tasks", "--where", source, "--format", "parquet", "-o", tmp_path / name)
    assert parquet.read_schema(tmp_path / "none") == parquet.read_schema(tmp_path / "some")
    assert listed(DEMO, "tasks", "--where", "id < 0") == []


def test_parquet_without_pyarrow_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    outcome = glviewer("list", DEMO, "tasks", "-o", tmp_path / "out.parquet")
    assert outcome.status == 1 and "glviewer[parquet]" in outcome.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["tasks"], "has no tasks. Eventlogs never do. Try `regions`."),
        (["task-names", "--where", "count > 1"], "Try `region-names`."),
        (["regions", "--where", "duration > 1000s"], "--where leaves nothing of the 1,"),
        (["regions", "--within", "nobody"], "what --within lets through"),
    ],
)
def test_an_empty_table_says_why_on_standard_error(arguments, words):
    status, out, err = glviewer("list", TRACES / "workers.eventlog", *arguments, "--format", "json")
    assert (status, json.loads(out)) == (0, [])
    assert words in err
