"""`glviewer mcp`, through the client of the protocol's own package."""

import asyncio
import base64
import io
import os
import re
import sys

import pytest
from mcp import Client, StdioServerParameters
from PIL import Image

from glviewer.viewer.cli.mcp import answers, shelf
from glviewer.viewer.cli.mcp.server import make_server
from tests.archiving import fleet_members, written, zipped
from tests.support import DEMO, TRACES, glviewer

CONVOY, HEALTHY = (str(TRACES / f"planted/{name}.trace") for name in ("convoy", "healthy"))
SOURCE = re.compile(r"\S+\.go:\d+ in \S+")


@pytest.fixture
def ask():
    """`ask(tool, **arguments)` gives the text of one server's answer, with "ERROR " before that of a failure."""
    server = make_server()

    async def call(tool, arguments):
        async with Client(server) as client:
            result = await client.call_tool(tool, arguments)
        return "ERROR " * result.is_error + result.content[-1].text

    return lambda tool, path=DEMO, **arguments: asyncio.run(call(tool, {"path": str(path), **arguments}))


@pytest.fixture
def loads(monkeypatch):
    names, load = [], shelf.load
    monkeypatch.setattr(shelf, "load", lambda place, **how: names.append(place.name) or load(place, **how))
    return names


@pytest.fixture
def bundle(tmp_path):
    members = fleet_members() | {"dd.trace": (TRACES / "faults/span-ids-a.trace").read_bytes()}
    return written(tmp_path / "debug.zip", zipped(members))


def suggested_calls(text):
    calls = re.findall(r"""(\w+)\((path=(?:"[^"]*"|[^")])*)\)""", text.splitlines()[-1])
    return [(tool, eval(f"dict({arguments})")) for tool, arguments in calls]


def test_a_session_over_standard_input_and_output_leaves_no_file(tmp_path):
    home = tmp_path / "home"
    environment = os.environ | {"GLVIEWER_HOME": str(home), "TMPDIR": str(tmp_path)}
    program = StdioServerParameters(
        command=sys.executable, args=["-m", "glviewer.viewer", "mcp"], env=environment, cwd=tmp_path
    )

    async def session():
        async with Client(program) as client:
            calls = [("findings", {}), ("sql", {"query": "SELECT 1"}), ("picture", {"finding": 1})]
            results = (client.call_tool(tool, {"path": CONVOY, **arguments}) for tool, arguments in calls)
            return (await client.list_tools()).tools, *await asyncio.gather(*results)

    tools, findings, _, picture = asyncio.run(session())
    assert {tool.name for tool in tools} >= {"findings", "explain", "predict", "compare", "sql", "picture", "show"}
    assert all("path" in tool.input_schema["required"] and tool.description for tool in tools)
    assert findings.content[0].text.startswith("Contended lock")
    image = Image.open(io.BytesIO(base64.b64decode(picture.content[0].data)))
    assert image.size == (1280, 720) and len(image.getcolors(1 << 20)) > 100 and SOURCE.search(picture.content[1].text)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("findings", {"limit": 1}),
        ("explain", {}),
        ("explain", {"slowest": "checkout"}),
        ("explain", {"name": "checkout", "percentile": 99}),
        ("compare", {"path": CONVOY, "baseline": HEALTHY}),
    ],
)
def test_an_answer_is_short_has_source_lines_and_suggests_calls_that_work(ask, tool, arguments):
    text = ask(tool, **arguments)
    assert len(text) < 4000 and SOURCE.search(text) and "Left out: " in text and suggested_calls(text)
    for following, its_arguments in suggested_calls(text):
        assert not ask(following, **its_arguments).startswith("ERROR")


def test_a_prediction_is_the_command_lines_with_the_lines_concerned(ask):
    change = next(call["changes"] for tool, call in suggested_calls(ask("findings", CONVOY)) if tool == "predict")
    text, printed = ask("predict", CONVOY, changes=change), glviewer("predict", CONVOY, *change[0].split()).out
    assert text.startswith(printed) and "predicted" in printed and SOURCE.search(text)
    assert "is no change" in ask("predict", changes=["--quicker"])


def test_a_bundle_is_ranked_searched_and_queried(ask, bundle):
    text = ask("findings", bundle, limit=2)
    assert "in 2 of 6" in text and "Left out: 4 better traces" in text and "nodes/6" in text and SOURCE.search(text)
    assert not [tool for tool, arguments in suggested_calls(text) if ask(tool, **arguments).startswith("ERROR")]
    assert ask("explain", bundle, span_id="0x2a").startswith(f"In {bundle}/dd.trace\nweb.request (task 6)")
    assert "\n6,true\n" in ask(
        "sql", bundle, query="SELECT count(DISTINCT trace), (sum(duration_ns) > 0)::TEXT FROM spans"
    )
    assert "holds 7 traces" in ask("explain", bundle)


def test_a_trace_is_loaded_once_until_its_file_changes(ask, loads, tmp_path):
    path = written(tmp_path / "trace.out", DEMO.read_bytes())
    first = ask("findings", path)
    for tool, arguments in (("explain", {}), ("sql", {"query": "FROM tasks"}), ("picture", {"task": 2})):
        assert not ask(tool, path, **arguments).startswith("ERROR")
    assert ask("findings", path) == first and len(loads) == 1
    written(path, (TRACES / "planted/healthy.trace").read_bytes())
    assert ask("findings", path) != first and len(loads) == 2


def test_over_the_budget_only_the_last_trace_stays(ask, loads, monkeypatch):
    monkeypatch.setattr(shelf, "_memory_in_use", lambda: 10**15)
    for path in (CONVOY, CONVOY, HEALTHY, CONVOY):
        ask("findings", path)
    assert loads == [CONVOY, HEALTHY, CONVOY]


@pytest.mark.parametrize("several", [False, True])
def test_sql_is_sealed(ask, several, bundle, tmp_path):
    secret, copy = written(tmp_path / "secret.csv", b"word\nhunter2\n"), tmp_path / "copy.csv"
    for query in (
        f"FROM '{secret}'",
        f"FROM read_text('{secret}')",
        f"COPY (FROM traces) TO '{copy}'",
        f"ATTACH '{copy}'",
        f"SET enable_external_access = true; FROM '{secret}'",
        "SET memory_limit = '1TB'",
    ):
        text = ask("sql", bundle if several else DEMO, query=query)
        assert text.startswith("ERROR") and "hunter2" not in text and not copy.exists(), query


def test_sql_is_bounded_in_lines_length_and_time(ask, monkeypatch):
    lines = ask("sql", query="FROM range(100000)", limit=3).splitlines()
    assert lines[:4] == ["range", "0", "1", "2"] and "after the first 3" in lines[-2]
    assert "Left out" not in ask("sql", query="FROM range(3)", limit=3) + ask("sql", query="FROM range(0)")
    text = ask("sql", query="SELECT repeat('x', 10000) || chr(27) FROM range(100)", limit=100)
    assert len(text) < 8200 and "Left out for length" in text and text.splitlines()[-1].startswith("Next")
    assert "\x1b" not in ask("sql", query="SELECT chr(27)")
    monkeypatch.setattr(answers, "SQL_SECONDS", 0.2)
    assert "was stopped" in ask("sql", query="SELECT sum(a.range * b.range) FROM range(10000000) a, range(10000000) b")


def test_a_mistake_gets_its_cause_and_the_server_goes_on(ask, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for cause, tool, arguments in (
        ("No such file", "findings", {"path": tmp_path / "missing"}),
        ("not a pipe", "findings", {"path": tmp_path / "pipe"}),
        ("not a pipe", "findings", {"path": "-"}),
        ("nearest names are: checkout", "explain", {"name": "chekout"}),
        ("go with a row", "explain", {"start": "1ms"}),
        ("both start and end", "picture", {"start": "1ms"}),
        ("g999999", "picture", {"row": "g999999"}),
        ("The tables are", "sql", {"query": "FROM nothing"}),
        ("no window open", "show", {}),
    ):
        assert re.match(f"ERROR .*{cause}", ask(tool, **arguments), re.DOTALL), cause
    assert ask("findings", CONVOY).startswith("Contended lock")
