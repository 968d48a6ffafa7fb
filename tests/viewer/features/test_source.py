import json
import shutil
import sys

import pytest

from glviewer.core.analysis.findings.ranking import findings
from glviewer.core.base.errors import TraceError
from glviewer.core.model.symbols import Frame
from glviewer.viewer.features.source.panel import SourcePanel
from glviewer.viewer.platform.editor import editor_command
from glviewer.viewer.toolkit import source_links
from glviewer.viewer.widgets.layout import item_box
from glviewer.viewer.widgets.text import ellipsized_path, text_width
from tests.support import ROOT, TRACES
from tests.viewer.support import middle

WORKLOAD = ROOT / "tests" / "workloads" / "planted" / "convoy.go"


@pytest.fixture
def alone(drive, tmp_path, monkeypatch):
    """A trace whose source is nowhere near."""
    monkeypatch.chdir(tmp_path)
    return drive(shutil.copy(TRACES / "planted" / "convoy.trace", tmp_path))


@pytest.fixture
def beside(alone, tmp_path):
    shutil.copy(WORKLOAD, tmp_path)
    return alone


def pane(app):
    return app.window.panels.get(SourcePanel)


def line_shown(app):
    return WORKLOAD.read_text().split("\n")[app.state["source"]["line"] - 1].strip()


def longest_wait(app, state):
    trace = app.context.trace
    spans = [at for at in range(len(trace.spans.state[:]) - 1) if trace.state_of(at).name == state]
    return max(spans, key=lambda at: trace.spans.start[at + 1] - trace.spans.start[at])


def click_span(app, span):
    trace = app.context.trace
    row, (start, end) = trace.row_name(trace.owner_of(span)), trace.extent_of(span)
    app.do(f"goto {row}", f"view {start - (end - start)} {end + (end - start)}")
    app.click(*app.place_of(row, (start + end) // 2))


def test_the_pane_opens_at_the_selection_and_then_follows_it(beside, tmp_path):
    click_span(beside, longest_wait(beside, "sync.Mutex"))
    assert beside.state["source"] is None
    beside.press("ctrl+u")
    assert beside.state["source"]["file"] == str(tmp_path / "convoy.go") and line_shown(beside).endswith(".Lock()")
    assert beside.state["source"]["line"] in pane(beside).listing.boxes
    click_span(beside, longest_wait(beside, "sleep"))
    assert line_shown(beside).startswith("time.Sleep(")
    beside.do("source function main.main", "maximise source")
    assert beside.state["source"]["line"] in pane(beside).listing.boxes
    beside.do("panel source off")
    assert beside.state["source"] is None


@pytest.fixture
def links(monkeypatch):
    """The boxes of the links to source, in the order in which they were first drawn."""
    boxes = []
    monkeypatch.setattr(source_links, "item_box", lambda: boxes.append(item_box()) or boxes[-1])
    return boxes


def click_first_link(app, links):
    links.clear()
    app.window.frame()
    app.click(*middle(links[0]))


def test_a_finding_and_a_cause_lead_to_their_lines(beside, links):
    beside.do("findings")
    click_first_link(beside, links)
    finding = beside.state["source"]
    assert finding["line"] == findings(beside.context.trace)[0].site.line
    assert beside.state["panels"] == ["findings", "source"]
    beside.do("source function main.record", "panel source off", "findings 1", "source")
    assert beside.state["source"] == finding
    trace, span = beside.context.trace, longest_wait(beside, "sync.Mutex")
    beside.do("panel findings off", f"select {trace.row_name(trace.owner_of(span))} {trace.extent_of(span)[0] + 1}")
    beside.do("panel details off", "explain span")
    assert line_shown(beside).startswith("time.Sleep(")
    click_first_link(beside, links)
    assert line_shown(beside).endswith(".Lock()")


def test_a_frame_of_a_stack_leads_to_its_line(beside, links):
    click_span(beside, longest_wait(beside, "sync.Mutex"))
    click_first_link(beside, links)
    assert pane(beside).frame.function.endswith("Mutex).Lock") and "source" in beside.state["panels"]


def test_the_margin_follows_the_range(beside):
    span = longest_wait(beside, "sync.Mutex")
    click_span(beside, span)
    beside.do("source")
    line, start = beside.state["source"]["line"], beside.context.trace.extent_of(span)[0]
    whole = pane(beside).times.latest[1][line].blocked
    beside.do(f"range {start} {start + 1000}")
    assert 1000 <= pane(beside).times.latest[1][line].blocked < whole / 100


def test_a_missing_file_says_where_it_looked_and_is_located_once(alone, drive, tmp_path):
    click_span(alone, longest_wait(alone, "sync.Mutex"))
    alone.do("source")
    assert alone.state["source"] is None and f"{tmp_path / 'convoy.go'} (nearby)" in pane(alone).look_up().places
    with pytest.raises(TraceError, match=r"neither convoy\.go nor"):
        alone.do(f"source locate {tmp_path}")
    alone.do(f"source locate {WORKLOAD}")
    assert alone.state["source"]["file"] == str(WORKLOAD)
    later = drive(tmp_path / "convoy.trace")
    later.do("source function main.record")
    assert later.state["source"]["file"] == str(WORKLOAD.with_name("record.go"))


def test_odd_text_and_a_changed_file_still_draw(alone, tmp_path):
    (tmp_path / "odd.go").write_bytes(b"\0##\x1b[2J\xff\t" + b"x" * 100_000 + "\n日本\n".encode())
    alone.window.run("source", frame=Frame("main.odd", "./odd.go", 90))
    alone.app.settle()
    assert pane(alone).shown.mismatch == "The file has no line 90" and not alone.window.panels.failures


@pytest.mark.skipif(sys.platform == "win32", reason="Such a name is refused there.")
def test_the_editor_gets_the_path_as_one_argument(alone, tmp_path, monkeypatch):
    path = shutil.copy(WORKLOAD, tmp_path / "a b;$(touch made).go")
    alone.window.run("source", frame=Frame("", str(path), 7))
    alone.app.settle()
    for name in ("VISUAL", "EDITOR"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(TraceError, match="No editor is chosen"):
        alone.do("source edit")
    (tmp_path / "e.py").write_text("import json, sys; json.dump(sys.argv[1:], open('told', 'w'))")
    monkeypatch.setenv("EDITOR", "absent-editor")
    alone.do("source edit")
    assert alone.window.error == "The editor 'absent-editor' was not found."
    alone.do(f"set editor '{sys.executable}' e.py -L{{line}} {{file}}", "source edit")
    assert json.loads((tmp_path / "told").read_text()) == ["-L7", str(path)] and not (tmp_path / "made").exists()


def test_known_editors_are_told_the_line(tmp_path, monkeypatch):
    path = tmp_path / "{line}.go"
    monkeypatch.setenv("VISUAL", "code -n")
    monkeypatch.setenv("EDITOR", "vim")
    assert editor_command("", path, 5) == ["code", "-n", "--goto", f"{path}:5"]
    assert editor_command("/usr/bin/nvim", path, 5) == ["/usr/bin/nvim", "+5", str(path)]
    assert editor_command("other", path, 5) == ["other", str(path)]
    with pytest.raises(TraceError, match="no closing quotation"):
        editor_command("'code", path, 5)


def test_a_long_path_keeps_its_line_number(alone, monkeypatch):
    cut = []
    path = "/a/very/long/path/" * 20 + "file.go:1234"

    def measure(_):
        cut[:] = [(text_width(each := ellipsized_path(path, room)), each) for room in (5, 150)]

    monkeypatch.setattr(SourcePanel, "draw", measure)
    alone.do("source")
    assert cut[0][1] == "…:1234" and cut[1][1].endswith("/file.go:1234") and 130 < cut[1][0] <= 150
