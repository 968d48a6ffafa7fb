import threading
import time
import tomllib

import numpy as np
import pytest

from glviewer.core import TraceError
from glviewer.core.filters import fields, scope_of
from glviewer.core.filters.values import text_test
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.features.filters.bar import FilterBar
from glviewer.viewer.features.filters.filtering import Filtering
from glviewer.viewer.features.metadata.mappings import LogMetadata
from glviewer.viewer.platform.folders import config_folder
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.timeline.state.hit import Hit
from tests.support import TRACES
from tests.viewer.support import listed, middle


def report(driver):
    return driver.window.run("filter-state")


def test_typing_a_filter_hides_rows_and_keys_stay_in_the_field(drive):
    driver = drive()
    everything, settings = listed(driver), driver.window.settings
    driver.type("/")
    driver.press("f")
    driver.type('unction = "main.main"')
    assert listed(driver) == everything
    driver.press("enter")
    assert listed(driver) == ["g1"] and report(driver)["matches"] == "1 goroutine"
    assert driver.window.settings == settings
    driver.press("n")
    assert driver.state["selection"]["row"] == "g1"
    driver.click(*middle(driver.context.extension(FilterBar).buttons["filter"]))
    assert report(driver)["filter"] == "" and driver.timeline.scope.rows is None and len(listed(driver)) > 5


def test_completion_by_tab_arrows_and_mouse(drive):
    driver = drive()
    field = driver.context.extension(FilterBar).field
    driver.click(*middle(field.box))
    driver.type("log = 李雷 and sta")
    driver.press("tab")
    assert field.text == "log = 李雷 and state "
    for key in ("down_arrow", "down_arrow", "enter"):
        driver.press(key)
    assert field.text == "log = 李雷 and state ~ "
    driver.type("runn")
    driver.click(*middle(next(box for suggestion, box in field.lines if suggestion.text == '"running"')))
    driver.type("and id > 0")
    driver.press("enter")
    assert report(driver)["filter"] == 'log = 李雷 and state ~ "running" and id > 0'
    assert not field.is_editing and not field.lines


def test_a_mistake_is_marked_and_escape_restores_the_filter(drive):
    driver = drive()
    field = driver.context.extension(FilterBar).field
    driver.do("filter row = g1", "filter-edit")
    driver.type(" and durtion > 1ms")
    assert field.text[field.problem.start : field.problem.end] == "durtion"
    driver.press("enter")
    assert field.is_editing and "Did you mean `duration`" in field.problem.problem and listed(driver) == ["g1"]
    driver.press("escape")
    assert (field.text, field.is_editing, field.problem) == ("row = g1", False, None)
    with pytest.raises(TraceError, match="at character 6: Expected a number"):
        driver.do("filter id = x")
    assert report(driver)["filter"] == "row = g1"


def test_dimming_keeps_the_rows_and_analyses_see_the_masks(drive):
    driver = drive()
    everything, plain = listed(driver), driver.picture()
    driver.do("filter category = lock")
    assert listed(driver) != everything
    driver.click(*middle(driver.context.extension(FilterBar).buttons["filter-mode highlight"]))
    driver.do("goto p0")
    assert "p0" in listed(driver) and not np.array_equal(driver.picture(), plain)
    assert np.array_equal(driver.timeline.scope.spans, scope_of(driver.window.trace, "category = lock").spans)


def test_stepping_through_matches(drive):
    driver = drive()
    with pytest.raises(TraceError, match="no filter"):
        driver.do("match next")
    driver.do('filter state = "sync.Once"')
    trace = driver.window.trace
    expected = sorted(np.flatnonzero(driver.timeline.scope.spans), key=lambda span: trace.spans.start[span])
    for keys, span in (("n", expected[0]), ("n", expected[1]), ("shift+n", expected[0]), ("shift+n", expected[-1])):
        driver.press(keys)
        assert driver.timeline.selection.span == span
        assert driver.view[0] <= trace.spans.start[span] <= driver.view[1]
        assert trace.row_name(trace.owner_of(span)) in listed(driver)
    driver.do("filter state = running and duration < 2us", "match next")
    assert driver.view[1] - driver.view[0] < 100_000
    driver.do("filter row in (g1, g2)", "match next", "match next", "match next")
    assert trace.row_name(driver.timeline.selection.row) == "g1"
    driver.do("filter id < 0", "match next")
    assert driver.state["error"] == "Nothing matches the filter."


def test_the_context_menu_builds_a_filter(drive, monkeypatch):
    driver, places, real = drive(), {}, imgui.menu_item

    def noting(draw):
        def noted(title, *arguments):
            place, outcome = imgui.get_cursor_screen_pos(), draw(title, *arguments)
            places[title.partition("##")[0]] = place.x + 20, place.y + 6
            return outcome

        return noted

    monkeypatch.setattr(imgui, "menu_item", noting(real))
    monkeypatch.setattr(imgui, "begin_menu", noting(imgui.begin_menu))
    driver.do("filter row = g1 or row = g2")
    driver.click(*driver.place_of("g2", 40_000_000), button=1)
    driver.click(*places["Filter out"])
    driver.click(*places["Spans in this state"])
    assert report(driver)["filter"] == '(row = g1 or row = g2) and not state = "parked"'
    assert [row for row in listed(driver) if row.startswith("g")] == ["g1"]


def test_named_filters_last_and_a_deletion_can_be_undone(drive):
    first = drive()
    first.do("filter row = g1")
    first.click(*middle(first.context.extension(FilterBar).buttons["filter-list"]))
    first.type("main ##1")
    first.press("enter")
    assert tomllib.loads((config_folder() / "filters.toml").read_text()) == {"filters": {"main ##1": "row = g1"}}
    second = drive()
    second.do("filter-list")
    for saved in ({}, {"main ##1": "row = g1"}):
        second.click(*middle(second.window.popups.dialog.buttons["filter-delete main ##1"]))
        assert report(second)["saved"] == saved
    second.click(*middle(second.window.popups.dialog.buttons["filter-load main ##1"]))
    assert listed(second) == ["g1"]
    with pytest.raises(TraceError, match="Choose from: main ##1"):
        second.do("filter-load other")


def test_a_broken_file_is_reported_and_left_alone(drive):
    path = config_folder() / "filters.toml"
    path.write_text("[filters\nmine = 'id = 1'")
    driver = drive()
    assert "filters.toml is broken" in driver.state["error"]
    with pytest.raises(TraceError, match="is broken"):
        driver.do("filter row = g1", "filter-save x")
    assert path.read_text() == "[filters\nmine = 'id = 1'" and listed(driver) == ["g1"]


def test_metadata_from_the_dialog_reaches_tooltips_filters_and_the_next_window(drive):
    driver = drive()
    trace = driver.window.trace
    driver.do("map")
    driver.click(*middle(driver.window.popups.dialog.buttons["map order=id"]))
    driver.press("escape")
    driver.do("filter order = 7 and kind = task and name = checkout")
    (row,) = listed(driver)
    assert driver.context.extension(LogMetadata).tooltip(Hit(trace.find_row(row))) == [("order", "7")]
    assert driver.context.extension(LogMetadata).tooltip(Hit(trace.rows_of(Role.ACTOR)[0])) == []

    later = drive()
    assert report(later)["metadata"] == {"order": "id"}
    assert later.context.extension(LogMetadata).saved_state() == []  # Opening a trace is no work to save.
    assert report(drive(TRACES / "second.trace"))["metadata"] == {}
    driver.do("unmap order")
    assert "no field `order`" in driver.state["error"] and driver.timeline.scope.rows is None
    with pytest.raises(TraceError, match="Choose from: "):
        driver.do("map ordr=id")


def test_the_filter_travels_with_the_saved_work(drive):
    first = drive()
    first.do("map order=number", "filter order < 3", "filter-mode highlight", "filter-save early")
    state = first.context.saved_state()
    (config_folder() / "filters.toml").unlink()
    second = drive()
    second.context.restore_state(state)
    second.app.settle()
    assert report(second) == report(first) and report(second)["saved"] == {"early": "order < 3"}
    assert second.context.extension(Filtering).saved_state() == state["filter"]
    assert not (config_folder() / "filters.toml").exists()


def test_a_stored_filter_that_re2_refuses_stays_stored_and_says_how_to_rewrite_it(drive, tmp_path):
    source, stored = 'function ~ "main(?!.serve)"', config_folder() / "filters.toml"
    stored.parent.mkdir(parents=True, exist_ok=True)
    stored.write_text(f"[filters]\nold = '{source}'\n")
    work = {"source": source, "hides": True, "named": {"theirs": source}}
    driver = drive()
    driver.context.restore_state({"filter": work})
    driver.app.settle()
    assert "Exclude with a second test" in driver.window.error
    driver.do(f"save {tmp_path / 'work.catz'}")

    driver = drive(tmp_path / "work.catz")
    assert "Exclude with a second test" in driver.window.error
    assert driver.context.extension(Filtering).saved_state() == work
    for name in ("old", "theirs"):
        with pytest.raises(TraceError, match="Exclude with a second test"):
            driver.do(f"filter-load {name}")
    driver.do("filter id = 1", "filter-save new")
    assert report(driver)["saved"] == {"theirs": source, "old": source, "new": "id = 1"}


def test_an_eventlog_in_a_narrow_window(drive):
    driver = drive(TRACES / "workers.eventlog", (800, 500))
    driver.do("filter capability = 1 and duration > 100us", "match next")
    span = driver.timeline.selection.span
    assert driver.window.trace.row_name(driver.window.trace.spans.link[span]) == "cap1"
    assert all(box.right <= 800 for box in driver.context.extension(FilterBar).buttons.values())


@pytest.mark.parametrize("focusing", ["explain task 403", "focus 403"])
def test_a_filter_ends_a_focused_list_but_clearing_or_a_mistake_does_not(drive, focusing):
    driver = drive()
    driver.do(focusing, "filter")
    with pytest.raises(TraceError):
        driver.do("filter id = x")
    assert "task403" in listed(driver)
    driver.type("/")
    driver.type('function = "main.main"')
    driver.press("enter")
    assert listed(driver) == ["g1"]
    driver.do("filter-mode highlight", focusing)
    driver.click(*middle(driver.context.extension(FilterBar).buttons["filter-mode hide"]))
    assert listed(driver) == ["g1"]


@pytest.mark.parametrize(("view", "zooms_out"), [("10ms 20ms", False), ("10ms 11ms", True)])
def test_a_match_is_shown_whole(drive, view, zooms_out):
    driver = drive()
    driver.do('filter state = "sleep" and region = "reserve"', f"view {view}")
    before = driver.view[1] - driver.view[0]
    for _ in range(6):
        driver.press("n")
        match = driver.state["selection"]
        assert driver.view[0] <= match["start_ns"] < match["end_ns"] <= driver.view[1]
    assert (driver.view[1] - driver.view[0] > before + 2) == zooms_out


@pytest.mark.parametrize("size", [(1280, 720), (640, 420)])
def test_letters_right_after_the_slash_are_no_shortcuts(drive, size):
    driver = drive(size=size)
    settings, io = driver.window.settings, driver.window.surface.io
    for key, character in ((imgui.Key.slash, "/"), (imgui.Key.c, "c"), (imgui.Key.o, "o"), (imgui.Key.t, "t")):
        io.add_key_event(key, True)
        io.add_input_characters_utf8(character)
        io.add_key_event(key, False)
    driver.type("")
    assert (driver.context.extension(FilterBar).field.text, driver.window.settings) == ("cot", settings)


def test_escape_stops_a_slow_filter_and_keeps_the_one_before(app, monkeypatch):
    app.do("filter g1")
    before, begun, tried = listed(app), threading.Event(), []
    filtering = app.context.extension(Filtering)

    def slow(text):
        begun.set()
        tried.append(text)
        time.sleep(0.1 if "slow" in filtering.source else 0)

    monkeypatch.setattr(fields, "text_test", lambda node: slow if node.value.text == "slow" else text_test(node))
    app.window.run('filter stack ~ "slow"')
    assert begun.wait(60)
    app.press("escape")
    assert (filtering.source, listed(app)) == ("g1", before)
    assert len(tried) < len(set(app.context.trace.frames.function.tolist()))
