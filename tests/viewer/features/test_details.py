import numpy as np
import pytest

from glviewer.core.base.errors import TraceError
from glviewer.core.model.vocabulary import InstantKind, Role
from glviewer.core.tables.columns import Subject
from glviewer.viewer.features.details.panel import DetailsPanel
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.toolkit.links import follow
from glviewer.viewer.widgets.table_cells import Link
from tests.support import DEMO, TRACES
from tests.viewer.support import middle

EVENTLOG = TRACES / "workers.eventlog"
TABS = ("Statistics", "States", "Spans", "Events", "Regions", "Logs", "Subtasks", "Tasks", "Stack", "Spans in it")
TABS += ("Samples in it", "Goroutines", "Threads", "Processors", "Capabilities")


def page(driver):
    return driver.window.panels.get(DetailsPanel).page


def press(driver, title):
    driver.click(*middle(page(driver).buttons[title]))


def lines(driver, tab):
    press(driver, tab)
    return list(page(driver).views[tab].shown)


@pytest.mark.parametrize("path", [DEMO, EVENTLOG])
def test_every_page_and_tab_draws(drive, path):
    driver = drive(path, (1000, 640))
    window, trace = driver.window, driver.window.trace
    targets = [Link(Subject.ROW, rows[len(rows) // 2]) for rows in trace.rows_by_kind if rows]
    targets += [Link(Subject.SPAN, trace.spans_in(trace.lanes_of(row)[0])[0]) for _, row in targets[:1] + targets[-2:]]
    targets += [Link(Subject.REGION, 0)] * bool(len(trace.regions.row))
    targets += [Link(Subject.INSTANT, int(at)) for at in np.unique(trace.instants.kind, return_index=True)[1]]
    targets += [Link(Subject.FUNCTION, int(name)) for name in (trace.rows.name.max(), *trace.frames.function[:1])]
    for target in [*targets, None]:
        follow(driver.context, target) if target else driver.do("range 1ms 9ms")
        driver.app.settle()
        for tab in [tab for tab in page(driver).buttons if tab in TABS]:
            press(driver, tab)
            assert tab == "Stack" or tab in page(driver).views, (target, tab)
        assert not window.error and not window.panels.failures, target


def test_clicks_open_pages_and_back_returns(drive):
    driver = drive()
    driver.do("pin g42", "view 42.8ms 43.8ms")
    driver.click(*driver.place_of("g42", 43_000_000))
    assert driver.do("details") == {"kind": "span", "title": "chan receive"}
    press(driver, "Next")
    assert page(driver).title == "runnable"
    driver.do("fit")
    driver.click(*driver.place_of("g42", 2_800_000))
    assert page(driver).kind == "Merged spans"
    assert len(lines(driver, "Spans")) == len(driver.timeline.selection.spans)
    press(driver, "Back")
    press(driver, "Back")
    assert page(driver).title == "chan receive"
    assert driver.do("details forward")["title"] == "runnable"
    driver.do("open p0", "open p0")
    assert driver.do("details forward")["kind"] == "processor"
    assert driver.do("details back")["title"] == "runnable"


def test_a_stack_frame_opens(drive):
    driver = drive()
    driver.do("pin g42", "row stacks g42", "view 42.8ms 43.8ms")
    x, y = driver.place_of("g42", 43_300_000)
    for below in range(y, y + 90, 6):
        driver.move(x, below)
        if driver.timeline.hover and driver.timeline.hover.flame is not None:
            break
    driver.click(x, below)
    assert driver.do("details") == {"kind": "stack frame", "title": "http.(*conn).serve"}
    x, _ = driver.place_of("g42", 43_300_000)
    driver.click(x, below)
    first = page(driver).hit.time
    driver.click(x - 50, below)
    assert page(driver).kind == "Stack frame" and page(driver).hit.time < first


def test_a_goroutines_statistics_follow_the_range(drive):
    driver = drive()
    driver.do("range 10ms 30ms", "open g42")
    assert sum(line["total_ns"] for line in lines(driver, "Statistics")) == 20_000_000
    view = page(driver).views["Statistics"]
    state = next(iter(view.shown))["state"]
    driver.click(*view.place_of(0, "total"))
    assert driver.do("details") == {"kind": "span", "title": state}


def test_the_range_splits_an_eventlogs_capabilities(drive):
    driver = drive(EVENTLOG)
    driver.drag(driver.place_of("cap0", 5_000_000), driver.place_of("cap0", 20_000_000), modifier="shift")
    start, end = driver.timeline.range
    for line in lines(driver, "Capabilities"):
        assert line["mutator_ns"] + line["gc_ns"] + line["sync_ns"] + line["flush_ns"] + line["idle_ns"] == end - start
        assert line["mutator_ns"] and line["gc_ns"]
    assert driver.do("open t9", "details") == {"kind": "thread", "title": "t9 worker 4"}


def test_focusing_shows_only_a_tasks_rows(drive):
    driver = drive()
    trace = driver.window.trace
    driver.do("open task2")
    actors = [line["row"] for line in lines(driver, "Goroutines")]
    subtasks = [f"task{line['id']}" for line in lines(driver, "Subtasks")]
    assert {line["category"] for line in lines(driver, "Logs")} == {"order", "customer"}
    press(driver, "Focus")
    assert [row["id"] for row in driver.state["rows"]] == ["gc", "stw", "task2", *subtasks, *actors]
    start, end = trace.tasks.start[1], trace.tasks.end[1]
    assert driver.view[0] < start < end < driver.view[1] < driver.view[0] + 1.2 * (end - start)
    press(driver, "Show all rows")
    assert driver.timeline.rows.focus is None


@pytest.mark.parametrize("line", ["open task2", "open g42", "select g42 43ms", "region"])
def test_pages_lead_to_an_explanation(drive, line):
    driver = drive()
    follow(driver.context, Link(Subject.REGION, 5)) if line == "region" else driver.do(line)
    driver.do("details")
    if "open" in line:
        press(driver, "Flame graph")
        assert "profile" in driver.window.panels.shown
    press(driver, "Explain")
    assert "explanation" in driver.window.panels.shown and not driver.window.error


def test_a_function_lists_its_goroutines(drive):
    driver = drive()
    trace = driver.window.trace
    driver.do("open function http.(*conn).serve")
    actors = trace.rows_of(Role.ACTOR)
    expected = {trace.row_name(row) for row in actors if trace.row_title(row).endswith(" net/http.(*conn).serve")}
    assert {line["row"] for line in lines(driver, "Goroutines")} == expected != set()


@pytest.mark.parametrize(
    "line",
    ["open g99999", "open function none", "focus", "focus g1", "focus 99999", "table none", "details up", "copy"],
)
def test_mistakes_are_refused(drive, line):
    with pytest.raises(TraceError):
        drive().do(line)


def test_a_range_without_an_end_says_so(app):
    with pytest.raises(TraceError, match="needs an end"):
        app.do("range 5ms")


def test_copying_from_the_timeline(drive):
    driver = drive()
    trace = driver.window.trace
    driver.do("select g42 43ms")
    start, end = driver.timeline.selection.extent(trace)
    assert driver.do("copy duration") == str(end - start) == imgui.get_clipboard_text()
    assert driver.do("copy stack").splitlines()[::2][:2] == ["runtime.chanrecv1", "main.(*shop).ServeHTTP"]
    driver.press("ctrl+c")
    assert "Reason: chan receive" in imgui.get_clipboard_text()
    log = int(np.flatnonzero(trace.instants.kind == InstantKind.LOG)[0])
    follow(driver.context, Link(Subject.INSTANT, log))
    assert driver.do("copy label") == trace.strings[trace.instants.text[log]]
