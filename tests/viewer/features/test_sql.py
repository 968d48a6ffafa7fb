import pytest

from glviewer import core
from glviewer.core.base.errors import Cancelled
from glviewer.core.base.progress import Progress
from glviewer.core.sql import linked
from glviewer.core.tables.columns import Subject
from glviewer.viewer.features.sql.panel import EXAMPLES, SqlPanel
from glviewer.viewer.timeline.opening import document_of
from tests.support import TRACES, cached_load
from tests.viewer.support import middle


def test_a_typed_query_sorts_and_its_lines_lead_to_their_spans(app):
    app.do("sql")
    panel = app.window.panels.get(SqlPanel)
    app.click(*middle(panel.buttons["Query"]))
    app.press("ctrl+a")
    app.type("SELECT row, start_ns, duration_ns FROM spans WHERE state = 'sync.Mutex'")
    app.press("ctrl+enter")
    waits = core.table(app.window.trace, "spans").where('state = "sync.Mutex"').sorted_by("duration", descending=True)
    assert len(panel.view.shown) == len(waits) > 0
    app.click(*panel.view.place_of(-1, "duration"))
    app.click(*panel.view.place_of(0, "duration"))
    assert app.timeline.selection.span == waits.lines[0]


def test_the_examples_run_and_a_refusal_shows_in_the_panel(app, tmp_path):
    for query in EXAMPLES.values():
        app.do(f"sql {query}")
        assert len((panel := app.window.panels.get(SqlPanel)).view.shown) > 3
    app.do("sql SELECT 1 AS a, 2 AS a, NULL, [1], 1e30::hugeint, 'x' AS row, 'inf'::double AS b_ns")
    assert len(next(iter(panel.view.shown))) == 7
    app.do(f"sql COPY tasks TO '{tmp_path / 'out.csv'}'")
    assert "disabled" in panel.error and not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["waits.trace", "workers.eventlog"])
def test_a_line_leads_to_a_span_like_its_own(name):
    spans = core.table(trace := cached_load(TRACES / name), "spans").head(1500)
    for line in spans:
        subject, span = linked.subject_of(trace, line)
        assert (subject, trace.row_name(trace.owner_of(span))) == (Subject.SPAN, line["row"])
        assert trace.extent_of(span) == (line["start_ns"], line["start_ns"] + line["duration_ns"])


def test_a_line_of_tasks_leads_to_its_task_and_a_sum_nowhere(demo):
    assert linked.subject_of(demo, list(core.table(demo, "tasks"))[7]) == (Subject.TASK, 7)
    with pytest.raises(core.TraceError, match="needs the columns"):
        linked.subject_of(demo, {"state": "running", "total_ns": 5})


def test_a_long_result_is_cut_and_a_cancelled_query_stops(demo, monkeypatch):
    monkeypatch.setattr(linked, "MOST_LINES", 1000)
    found = linked.answer(demo, "demo", "FROM range(1e15::bigint)", Progress())
    assert (len(found.table), found.is_whole) == (1000, False)
    (progress := Progress()).cancel()
    with pytest.raises(Cancelled):
        linked.answer(demo, "demo", "SELECT sum(hash(range)) FROM range(1e15::bigint)", progress)


def test_the_query_runs_again_when_the_trace_is_replaced(app):
    app.do("sql SELECT count(*) AS n FROM spans")
    other = cached_load(TRACES / "waits.trace")
    app.window.replace_trace(document_of(app.context.document.path, other))
    app.app.settle()
    assert list(app.window.panels.get(SqlPanel).view.shown) == [{"n": len(core.table(other, "spans"))}]
