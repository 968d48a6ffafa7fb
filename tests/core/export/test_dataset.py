import hashlib
import re
import shutil

import duckdb
import pyarrow.dataset
import pytest

from glviewer import core
from tests.support import DEMO, ROOT, TRACES, cached_load, glviewer

GO, LOG = TRACES / "waits.trace", TRACES / "workers.eventlog"


def test_traces_add_up_and_one_replaces_itself(tmp_path):
    folder = tmp_path / "fleet.parquet"
    for path, name in ((DEMO, "a/trace.out"), (DEMO, "b/trace.out"), (DEMO, "a/trace.out"), (GO, "../_c")):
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
    manual = (ROOT / "docs" / "tables.md").read_text().splitlines()
    for folder in (tmp_path / "d.parquet").iterdir():
        schema = pyarrow.dataset.dataset(folder).schema
        assert {str(each.type) for each in schema} <= {"int64", "double", "string"}
        lines = (line.split("|")[2] for line in manual if line.startswith(f"| `{folder.name}`"))
        assert schema.names in [[*re.findall(r"`(\w+)`", line), "trace"] for line in lines], folder.name


def test_a_file_in_the_way_is_left_alone(tmp_path):
    (taken := tmp_path / "tasks.parquet").write_text("mine")
    outcome = glviewer("convert", GO, taken)
    assert (outcome.status, taken.read_text()) == (1, "mine") and "folder" in outcome.err


def names_in(folder):
    return sorted(name for (name,) in duckdb.sql(f"SELECT DISTINCT trace FROM '{folder}/spans/*.parquet'").fetchall())


@pytest.mark.parametrize("options", [(), ("--name", "trace.out")])
def test_another_trace_of_one_name_is_kept_apart(tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    for path in (GO, DEMO, DEMO, GO):
        shutil.copy(path, "trace.out")
        status, _, said = glviewer("convert", "trace.out", "fleet.parquet", *options)
        assert status == 0 and ("trace.out#" in said) == (path == DEMO)
    first, second = names_in("fleet.parquet")
    assert first == "trace.out" == second.partition("#")[0] and len(list(tmp_path.glob("*/spans/*"))) == 2


def test_a_trace_that_has_moved_still_replaces_itself(tmp_path):
    for path in (GO, shutil.copy(GO, tmp_path / "moved")):
        glviewer("convert", path, tmp_path / "fleet.parquet")
    assert names_in(tmp_path / "fleet.parquet") == [str(tmp_path / "moved")]


@pytest.mark.parametrize(("path", "count"), [(GO, 1), (DEMO, 2)])
def test_adding_to_what_the_first_release_wrote(tmp_path, path, count):
    glviewer("convert", GO, folder := tmp_path / "fleet.parquet", "--name", "x")
    for file in list(folder.glob("*/*")):
        file.unlink() if file.suffix == ".name" else file.rename(
            file.with_stem(f"x-{hashlib.sha256(b'x').hexdigest()[:12]}")
        )
    glviewer("convert", path, folder, "--name", "x")
    assert len(names_in(folder)) == pyarrow.dataset.dataset(folder / "traces").count_rows() == count
