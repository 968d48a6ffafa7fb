import gc
import json
import os
import shutil
import signal
import subprocess
import sys
import time
import weakref
from collections import Counter

import duckdb
import pyarrow.parquet
import pytest

from glviewer import core
from glviewer.core.catalog import relations
from glviewer.core.catalog.named import table_makers
from glviewer.core.sql.needs import needs_of
from glviewer.viewer.cli import inputs
from tests.support import DEMO, TRACES, cached_load, glviewer

GO, LOG = TRACES / "waits.trace", TRACES / "workers.eventlog"


def asked(query, *files):
    outcome = glviewer("sql", query, *files or [DEMO], "--format", "json")
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)


@pytest.mark.parametrize("path", [GO, LOG], ids=["go", "ghc"])
def test_each_table_of_list_is_a_view_with_its_columns(path):
    trace = cached_load(path)
    names = sorted(table_makers(trace))
    lists = ", ".join(f'(SELECT list(t) FROM (FROM "{name}" LIMIT 300) t) AS "{name}"' for name in names)
    (found,) = asked(f"SELECT {lists}", path)
    for name in names:
        listed = [line | {"trace": str(path)} for line in core.table(trace, name).head(300)]
        added = {"stack", "waker_stack", "thread"} - listed[0].keys() if name == "spans" else ()
        assert [{key: line[key] for key in line if key not in added} for line in found[name] or ()] == listed, name


def test_a_fleet_of_both_formats_has_exact_integer_sums(tmp_path):
    shutil.copy(GO, odd := tmp_path / "it's a=b [1].trace")
    query = "SELECT trace, state, sum(duration_ns) AS total FROM spans GROUP BY ALL"
    found = {(each["trace"], each["state"]): each["total"] for each in asked(query, odd, LOG)}
    expected = Counter()
    for path, original in ((odd, GO), (LOG, LOG)):
        for span in core.table(cached_load(original), "spans"):
            expected[str(path), span["state"]] += span["duration_ns"]
    assert found == expected and {type(total) for total in found.values()} == {int}
    assert asked("SELECT DISTINCT trace FROM goroutines", GO, LOG) == [{"trace": str(GO)}]
    assert asked("SELECT DISTINCT trace FROM threads WHERE label IS NOT NULL", GO, LOG) == [{"trace": str(LOG)}]


def test_a_fleet_is_loaded_one_at_a_time_and_only_for_the_named_tables(monkeypatch):
    loaded, load = [], inputs.load

    def watched(*arguments, **options):
        assert not any(each() for each in loaded)
        loaded.append(weakref.ref(trace := load(*arguments, **options)))
        return trace

    monkeypatch.setattr(inputs, "load", watched)
    monkeypatch.setitem(relations._FOR_JOINING, "spans", None)
    gc.disable()
    try:
        query = "SELECT count(*) AS spans FROM task_names JOIN findings USING (trace) WHERE rank = 1"
        assert asked(query, DEMO, DEMO) == [{"spans": 12}]
    finally:
        gc.enable()
    assert len(loaded) == 2


def test_stacks_join_their_frames(demo):
    query = """SELECT sum(duration_ns) AS total FROM spans
        WHERE state = 'sync.Mutex' AND stack IN (SELECT stack FROM frames WHERE function = 'main.(*shop).reserve')"""
    waits = core.table(demo, "spans").where('state = "sync.Mutex" and stack ~ "reserve"')
    assert asked(query) == [{"total": sum(each["duration_ns"] for each in waits)}] and len(waits)
    frames = asked("SELECT function, file, line FROM frames WHERE stack = 5 ORDER BY depth")
    assert frames == [frame._asdict() for frame in demo.stack(5)] != []


@pytest.mark.parametrize(
    ("query", "columns"),
    [
        ('SELECT count(*), max("Name") FROM Tasks', {"name"}),
        ("SELECT 1 FROM tasks JOIN regions USING (row)", {"row"}),
        ("SELECT count(*) FROM tasks NATURAL JOIN regions", None),
        ("SELECT t FROM tasks t", None),
        ("SELECT t.to_json() FROM tasks t", None),
        ('SELECT 1 FROM Tasks WHERE main."TASKS".to_json() LIKE name', None),
        ("SELECT (SELECT t.hash()) FROM tasks t", None),
        ("SELECT t.name AS tasks FROM tasks t", {"name"}),
        ("SELECT #2 FROM tasks", None),
        ("SELECT a FROM tasks t(a)", None),
        ("SELECT max(COLUMNS('_ns')) FROM tasks", None),
        ("PIVOT tasks ON name", None),
        ("SELECT id FROM query_table('tasks')", None),
    ],
)
def test_columns_are_left_out_only_where_that_is_safe(demo, query, columns):
    needs, tasks = needs_of(duckdb.connect(), query), core.table(demo, "tasks")
    assert needs.includes("tasks") and not needs.includes("spans")
    assert {each.name for each in needs.narrowed(tasks).columns} == (columns or {each.name for each in tasks.columns})


def test_each_format_keeps_types_and_keeps_text_as_text(tmp_path):
    query = "SELECT sum(id) AS n, 1.5 AS x, 2000000 AS a_ns, '=1' || chr(27) AS t, [1] AS l, NULL AS z FROM tasks"
    total = sum(each["id"] for each in core.table(cached_load(DEMO), "tasks"))
    line = {"n": total, "x": 1.5, "a_ns": 2000000, "t": "=1\x1b", "l": [1], "z": None}
    assert asked(query) == [line]
    assert glviewer("sql", query, DEMO).out.splitlines()[1].split() == [
        f"{total:,}",
        "1.5",
        "2.00",
        "ms",
        "=1\\x1b",
        "[1]",
    ]
    for name in ("out.csv", "out.parquet"):
        assert glviewer("sql", query, DEMO, "-o", tmp_path / name) == (0, "", "")
    assert (tmp_path / "out.csv").read_text() == f"n,x,a_ns,t,l,z\n{total},1.5,2000000,'=1\\x1b,[1],\n"
    written = pyarrow.parquet.read_table(tmp_path / "out.parquet")
    assert written.to_pylist() == [line] and written.schema.field("n").type == pyarrow.int64()


def test_a_result_may_be_empty_or_of_many_batches():
    assert asked("FROM tasks WHERE false") == []
    assert [each["n"] for each in asked("FROM range(70000) t(n)")] == list(range(70000))


@pytest.mark.parametrize(
    ("query", "file", "words"),
    [
        ("SELEC 1", "absent.trace", "syntax error"),
        (" -- nothing", DEMO, "The query is empty"),
        ("FROM span", DEMO, "samples, spans, task_latencies"),
        ("SELECT duration FROM tasks", DEMO, "tasks has: id, name, parent, start_ns, duration_ns"),
        ("SELECT name::int FROM tasks", DEMO, "Conversion Error"),
        ("SELECT if(n > 200000, error('late'), n) FROM range(300000) t(n)", DEMO, "late"),
        ("FROM tasks", "absent.trace", "absent.trace"),
    ],
)
def test_a_refusal_says_why_and_writes_nothing(query, file, words, tmp_path):
    outcome = glviewer("sql", query, file, "-o", tmp_path / "out.csv")
    assert (outcome.status, list(tmp_path.iterdir())) == (1, []) and words in outcome.err


@pytest.mark.parametrize("library", ["duckdb", "pyarrow"])
def test_a_missing_extra_names_the_line_that_installs_it(library, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    outcome = glviewer("sql", "FROM tasks", DEMO)
    assert outcome.status == 1 and "pip install 'glviewer[sql]'" in outcome.err


def test_a_method_on_a_line_sees_all_of_it():
    assert asked("SELECT r.to_json() AS j FROM tasks r LIMIT 1") == asked("SELECT to_json(r) AS j FROM tasks r LIMIT 1")


@pytest.mark.parametrize(
    "query", ["FROM pg_views", "FROM sqlite_master", "PRAGMA show_tables", "SET threads = 1; SHOW"]
)
def test_every_way_to_list_the_tables_has_them(query):
    assert "task_names" in str(asked(query.replace("SHOW", "SHOW TABLES")))


def test_nanosecond_timestamps_need_no_pandas():
    query = "SELECT make_timestamp_ns(1234567891) AS t, [t] AS l, {'a': t} AS s, map {1: t} AS m"
    program = "import sys; sys.modules['pandas'] = None; from glviewer.viewer.cli import run; run()"
    done = subprocess.run([sys.executable, "-c", program, "sql", query, DEMO, "--format", "json"], capture_output=True)
    text = "1970-01-01 00:00:01.234567891"
    assert json.loads(done.stdout or "[]") == [{"t": text, "l": [text], "s": {"a": text}, "m": [[1, text]]}], (
        done.stderr
    )


def test_a_value_that_python_lacks_is_refused():
    assert "Cannot show the column d" in glviewer("sql", "SELECT 'infinity'::DATE AS d", DEMO).err


def test_a_query_stays_within_the_memory_budget(monkeypatch):
    monkeypatch.setenv("GLVIEWER_MEMORY_MB", "100")
    assert asked("SELECT current_setting('memory_limit') AS m") == [{"m": "95.3 MiB"}]
    assert "GLVIEWER_MEMORY_MB" in glviewer("sql", "SELECT len(list(n)) FROM range(50000000) t(n)", DEMO).err


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interrupted_query_ends_quietly_and_leaves_nothing(tmp_path, name):
    (temporary := tmp_path / "temporary").mkdir()
    query = f"COPY (SELECT 1) TO '{tmp_path / 'begun'}'; SELECT sum(hash(n)) FROM range(10000000000000) t(n)"
    command = [sys.executable, "-m", "glviewer.viewer", "sql", query, DEMO, DEMO, "-o", temporary / "out.csv"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=os.environ | {"TMPDIR": str(temporary)}) as process:
        while process.poll() is None and not (tmp_path / "begun").exists():
            time.sleep(0.02)
        process.send_signal(getattr(signal, name))
        assert (process.stderr.read(), process.wait(), list(temporary.iterdir())) == (b"", 130, [])
