"""The subcommands that take folders and archives of several traces."""

import json

import duckdb
import pytest

from tests.archiving import fleet_members, written, zipped
from tests.support import TRACES, glviewer


@pytest.fixture
def bundle(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return written(tmp_path / "debug.zip", zipped(fleet_members())).name


def node(number):
    return f"debug.zip/nodes/{number}/trace.out"


def test_findings_are_ranked_and_grouped(bundle):
    status, out, err = glviewer("findings", bundle)
    assert status == 0 and f"warning: {node(6)}: " in err and "log.txt" not in err
    assert out.startswith("3 of 5 traces have a problem.\n") and f"{node(4)} differs from the rest." in out
    first = next(line for line in out.splitlines() if line.startswith("1. "))
    assert first.startswith("1. Contended lock in") and first.endswith(": in 2 of 5")
    listed = out.splitlines()[-5:]
    assert ["Nothing wrong" in line for line in listed] == [False, False, False, True, True]


def test_each_finding_in_json_is_that_of_its_trace_alone(bundle):
    found = json.loads(glviewer("findings", bundle, "--json").out)
    assert found[0]["severity"] == "problem"
    alone = json.loads(glviewer("findings", node(2), "--json").out)
    among = [each for each in found if each["trace"] == node(2)]
    assert "trace" not in alone[0] and (among[0]["traces"], among[0]["differs"]) == (2, None)
    assert [each["evidence"] for each in among] == [each["evidence"] for each in alone]


def test_a_file_that_was_named_must_load(bundle):
    status, out, err = glviewer("findings", node(1), node(2), node(6))
    assert (status, node(6) in err) == (1, True) and out.startswith("1 of 2 traces has a problem.")
    assert glviewer("sql", "FROM traces", node(1), node(6)).status == 1
    assert "No such file" in glviewer("findings", bundle, "missing").err


def test_sql_and_datasets_have_every_member(bundle):
    status, out, err = glviewer("sql", "SELECT trace FROM traces ORDER BY 1", bundle, "--format", "csv")
    assert (status, out.split()[1:], node(6) in err) == (0, list(map(node, range(1, 6))), True)
    for _ in range(2):  # The second time, each replaces itself.
        assert glviewer("convert", bundle, "fleet.parquet").status == 0
        assert duckdb.sql("SELECT trace FROM 'fleet.parquet/traces/*.parquet' ORDER BY 1").fetchall() == [
            (node(number),) for number in range(1, 6)
        ]
    glviewer("convert", f"{bundle}/nodes", "named.parquet", "--name", "monday")
    assert duckdb.sql("SELECT min(trace) FROM 'named.parquet/traces/*.parquet'").fetchall() == [("monday/1/trace.out",)]
    assert "holds 6 traces. Name one" in glviewer("convert", bundle, "one.catz").err


def test_a_folder_of_snapshots_merges(tmp_path):
    whole = TRACES / "generations.trace"
    for name in ("a", "b"):
        written(tmp_path / "snapshots" / name, whole.read_bytes())
    assert glviewer("merge", tmp_path / "snapshots", "-o", tmp_path / "all").status == 0
    assert glviewer("list", tmp_path / "all", "goroutines").out == glviewer("list", whole, "goroutines").out
    assert glviewer("merge", whole, "-o", tmp_path / "all").status == 2
