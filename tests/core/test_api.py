"""`glviewer.core` as a script or a notebook uses it."""

import dataclasses
import json
import sys

import duckdb
import pandas
import polars
import pyarrow
import pytest

from glviewer import core
from glviewer.core.catalog.named import table_makers
from glviewer.core.tables import arrow
from glviewer.core.tables.columns import Column, Unit
from tests.support import DEMO, TRACES, cached_load, glviewer


def printed(*arguments):
    return json.loads(glviewer(*arguments, "--json").out)


def test_the_analyses_give_what_their_subcommands_print(demo):
    other = TRACES / "waits.trace"
    assert core.findings(demo) == printed("findings", DEMO) != []
    assert core.explain(demo, slowest="checkout") == printed("explain", DEMO, "--slowest", "checkout")
    assert core.explain(demo) == printed("explain", DEMO)
    assert core.explain(demo, task=403) == printed("explain", DEMO, "--task", 403)
    assert core.explain(demo, row="g1", start=10**6) == printed("explain", DEMO, "--row", "g1", "--from", "1ms")
    assert core.compare(demo, cached_load(other)) == printed("compare", DEMO, other)


def test_a_profile_is_a_table_of_functions(demo):
    regions = core.table(demo, "regions").where("name = reserve")
    profile = core.profile(demo, "wall", region="reserve")
    assert sum(line["self_ns"] for line in profile) == sum(line["duration_ns"] for line in regions)
    assert [line["function"] for line in profile.where('function ~ "Mutex..Lock"')] == ["sync.(*Mutex).Lock"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda trace: core.explain(trace, task=403, row="g1"), "only one"),
        (lambda trace: core.explain(trace, row="g0x"), "no row"),
        (lambda trace: core.profile(trace, "heap"), "Choose from"),
        (lambda trace: core.table(trace, "tasks").where("duraton > 1"), "duration"),
    ],
)
def test_a_mistake_is_a_trace_error(demo, call, words):
    with pytest.raises(core.TraceError, match=words):
        call(demo)


def test_where_chains_with_sorting_in_any_order(demo):
    tasks = core.table(demo, "tasks")
    slow = [each for each in tasks if each["name"] == "checkout" and each["duration_ns"] > 5_000_000]
    assert list(tasks.where("name = checkout").where("duration > 5ms")) == slow != []
    longest = tasks.sorted_by("duration", descending=True).head(3).where("name = checkout")
    assert list(longest) == sorted(slow, key=lambda each: -each["duration_ns"])[:2]


@pytest.mark.parametrize("path", [TRACES / "waits.trace", TRACES / "workers.eventlog"], ids=["go", "ghc"])
def test_every_table_is_the_same_through_arrow(path, monkeypatch):
    monkeypatch.setattr(arrow, "_LINES_IN_A_BATCH", 700)
    for name in table_makers(trace := cached_load(path)):
        table = core.table(trace, name).head(2000)
        (converted := pyarrow.table(table)).validate(full=True)
        assert converted.to_pylist() == list(table), name


def test_data_frames_take_a_table_as_it_is(demo):
    tasks = core.table(demo, "tasks").sorted_by("duration")
    assert polars.DataFrame(tasks).to_dicts() == list(tasks)
    for frame in (pandas.DataFrame.from_arrow(tasks), pandas.DataFrame(tasks)):
        assert frame["id"].tolist() == [each["id"] for each in tasks]
    assert duckdb.sql("SELECT count(*) FROM tasks a JOIN tasks b ON a.parent = b.id").fetchall() == [
        (sum(each["parent"] is not None for each in tasks),)
    ]


def test_arrow_without_pyarrow_says_what_to_install(demo, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(core.TraceError, match=r"pip install 'glviewer\[parquet\]'"):
        core.table(demo, "tasks").__arrow_c_stream__()


def test_a_notebook_shows_the_first_lines_and_text_stays_text(demo):
    tasks = core.table(demo, "tasks")
    hostile = Column("note", Unit.TEXT, demo.tasks.name, lambda _: "<script>\x1b[2J")
    tasks = dataclasses.replace(tasks, columns=(*tasks.columns, hostile))
    page, text = tasks._repr_html_(), repr(tasks)
    assert page.count("<tr>") == 21 and "20 of 601 lines" in page and "&lt;script&gt;" in page and "<script" not in page
    assert len(text.splitlines()) == 22 and "checkout" in text and "\x1b" not in text
