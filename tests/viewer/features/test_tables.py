import pytest

from glviewer.core.catalog.named import table, table_makers
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.features.tables.lists import ActorsPanel, LogsPanel, TablePanel
from glviewer.viewer.features.tables.trees import CreationPanel, TasksPanel
from glviewer.viewer.platform.gui import imgui
from tests.support import DEMO, TRACES
from tests.viewer.support import middle

EVENTLOG = TRACES / "workers.eventlog"


@pytest.mark.parametrize(("path", "title"), [(DEMO, "Goroutines"), (EVENTLOG, "Threads")])
def test_every_table_shows_what_list_prints(drive, path, title):
    driver = drive(path)
    trace, panels = driver.window.trace, driver.window.panels
    driver.do("list actors", "range 5ms 20ms", "list actors")
    assert panels.get(ActorsPanel).title == title
    assert len(panels.get(ActorsPanel).view.shown) == len(table(trace, title.lower(), driver.timeline.scope))
    for name in table_makers(trace):
        driver.do(f"table {name}")
        panel = panels.get(TablePanel)
        assert not panel.error and len(panel.view.shown) == len(table(trace, name, driver.timeline.scope)), name


def test_typing_searches_the_logs(drive):
    driver = drive()
    driver.press("l")
    panel = driver.window.panels.get(LogsPanel)
    driver.click(*middle(panel.buttons["Search"]))
    driver.type("zoë")
    assert {line["message"] for line in panel.view.shown} == {"Zoë"}
    driver.do("list logs time > soon")
    assert "soon" in panel.error
    driver.do("list logs")
    assert not panel.error and len(panel.view.shown) == len(table(driver.window.trace, "logs"))


def test_the_task_tree_folds_sorts_and_focuses(drive):
    driver = drive()
    driver.do("list tasks")
    panel, tasks = driver.window.panels.get(TasksPanel), driver.window.trace.tasks
    view = panel.view
    assert [line["name"] for line in view.shown.head(3)] == ["serve", "checkout", "pricing"]
    driver.click(*view.place_of(1, "name"))  # The arrow.
    assert len(view.shown) == len(tasks.id) - 1
    driver.click(*middle(panel.buttons["Fold all"]))
    driver.click(*view.place_of(-1, "duration"))
    durations = [line["duration_ns"] for line in view.shown]
    assert durations == sorted((tasks.end - tasks.start)[tasks.parent < 0], reverse=True)
    driver.click(*view.place_of(1, "duration"))
    imgui.get_io().mouse_single_click_delay = 2000.0
    driver.click(*view.place_of(1, "duration"), double=True)
    assert driver.timeline.rows.focus_title == f"task{list(view.shown)[1]['id']} checkout"


def test_tables_follow_the_filter_and_gain_metadata(drive):
    driver = drive()
    driver.do("map order=id", "list tasks order = 7")
    assert [(line["name"], line["order"]) for line in driver.window.panels.get(TasksPanel).view.shown] == [
        ("checkout", 7)
    ]
    driver.do('filter function ~ "database"', "list actors")
    assert {line["function"] for line in driver.window.panels.get(ActorsPanel).view.shown} == {"main.(*shop).database"}


def test_a_search_in_the_creation_tree_keeps_the_ancestors(drive):
    driver = drive()
    trace = driver.window.trace
    row = next(row for row in reversed(trace.rows_of(Role.ACTOR)) if trace.rows.parent[trace.rows.parent[row]] >= 0)
    driver.do(f"list creation {trace.row_name(row)}")
    chain = []
    while row >= 0:
        chain.insert(0, trace.row_name(row))
        row = trace.rows.parent[row]
    assert [line["row"] for line in driver.window.panels.get(CreationPanel).view.shown] == chain


def test_a_tree_says_when_it_cannot_be_sorted(drive, monkeypatch):
    monkeypatch.setattr("glviewer.viewer.toolkit.linked_table._MOST_TEXTS_SORTED", 1)
    driver = drive()
    driver.do("list tasks")
    view = driver.window.panels.get(TasksPanel).view
    driver.click(*view.place_of(-1, "name"))
    assert "too many different texts" in driver.window.error and not view.sort
