import re

import duckdb
import pyarrow.dataset
import pytest

from glviewer import core
from tests.support import DEMO, ROOT, TRACES, cached_load, glviewer

GO, LOG = TRACES / "waits.trace", TRACES / "workers.eventlog"


def test_traces_add_up_and_one_name_replaces_itself(tmp_path):
    folder = tmp_path / "fleet.parquet"
    for path, name in ((GO, "a/trace.out"), (DEMO, "b/trace.out"), (DEMO, "a/trace.out"), (GO, "../_c")):
        assert glviewer("convert", path, folder, "--name", name) == (0, "", "")
    query = f"SELECT trace, count(*), sum(duration_ns) FROM '{folder}/spans/*.parquet' GROUP BY 1 ORDER BY 1"
    spans = [core.table(cached_load(path), "spans") for path in (GO, DEMO, DEMO)]
    assert duckdb.sql(query).fetchall() == [
        (name, len(table), sum(each["duration_ns"] for each in table))
        for name, table in zip(("../_c", "a/trace.out", "b/trace.out"), spans, strict=True)
    ]
    assert pyarrow.dataset.dataset(folder / "traces").count_rows() == 3
    refused = glviewer("convert", LOG, folder)
    assert refused.status == 1 and "another format" in refused.err and not (folder / "capabilities").exists()


@pytest.mark.parametrize("path", [GO, LOG], ids=["go", "ghc"])
def test_the_manual_has_every_column_and_the_types_are_plain(path, tmp_path):
    assert glviewer("convert", path, tmp_path / "d.parquet").status == 0
    manual = (ROOT / "docs" / "sql.md").read_text().splitlines()
    for folder in (tmp_path / "d.parquet").iterdir():
        schema = pyarrow.dataset.dataset(folder).schema
        assert {str(each.type) for each in schema} <= {"int64", "double", "string"}
        lines = (line.split("|")[2] for line in manual if line.startswith(f"| `{folder.name}`"))
        assert schema.names in [[*re.findall(r"`(\w+)`", line), "trace"] for line in lines], folder.name


def test_a_file_in_the_way_is_left_alone(tmp_path):
    (taken := tmp_path / "tasks.parquet").write_text("mine")
    outcome = glviewer("convert", GO, taken)
    assert (outcome.status, taken.read_text()) == (1, "mine") and "folder" in outcome.err
