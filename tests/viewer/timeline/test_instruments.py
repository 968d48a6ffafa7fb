"""The magnifier, flame lanes, rows, the selector, the palette and further windows."""

import numpy as np
import pytest

from glviewer.core.model.vocabulary import Role
from glviewer.viewer.shell.help import key_sections
from glviewer.viewer.timeline.paint.layout import Layout
from tests.support import DEMO, TRACES


def names(driver):
    return [row["id"] for row in driver.state["rows"]]


def y_of(driver, name):
    return driver.place_of(name, 0)[1]


def first_named(trace, ending):
    return next(trace.row_name(row) for row in trace.rows_of(Role.ACTOR) if trace.row_title(row).endswith(ending))


def test_holding_m_peeks_and_tapping_latches(drive):
    driver = drive()
    now = [0.0]
    driver.app.session.clock = lambda: now[0]
    driver.move(700, 400)
    driver.hold("m")
    assert driver.state["magnifier"]
    now[0] += 1
    driver.hold("m", False)
    assert not driver.state["magnifier"]
    driver.press("m")
    assert driver.state["magnifier"]
    driver.press("m")
    assert not driver.state["magnifier"]


def test_the_magnifier_resolves_merged_spans_while_the_view_stays(drive):
    driver = drive(TRACES / "swarm.trace")
    trace = driver.window.trace
    name = first_named(trace, "main.serve")
    driver.do(f"goto {name}")
    spans = trace.spans_in(trace.lanes_of(trace.find_row(name))[0])
    x, y = driver.place_of(name, trace.extent_of(spans[len(spans) // 2])[0])
    driver.move(x, y)
    merged, view, rows = driver.state["hover"], driver.view, driver.state["rows"]
    driver.press("m")
    driver.wheel(8)
    assert driver.state["magnifier_power"] == pytest.approx(256)
    assert (driver.view, driver.state["rows"]) == (view, rows)
    assert merged["spans"] > 1 and driver.state["hover"]["spans"] == 1
    assert merged["start_ns"] <= driver.state["hover"]["start_ns"] <= merged["end_ns"]
    lens = driver.timeline.magnifier.viewport
    driver.click(x + 30, y)
    assert (
        driver.state["selection"]["start_ns"] <= lens.time_at(x + 32)
        and lens.time_at(x + 28) <= driver.state["selection"]["end_ns"]
    )


@pytest.mark.parametrize("key", ["f", "c"])
def test_a_toggle_keeps_the_row_under_the_pointer(drive, key):
    driver = drive()
    name = first_named(driver.window.trace, "(*conn).serve")
    driver.do("view 20ms 22ms", f"goto {name}")
    y, before = y_of(driver, name), names(driver)
    driver.move(700, y)
    driver.press(key)
    assert driver.state["hover"]["row"] == name and abs(y_of(driver, name) - y) <= 4
    assert names(driver) != before
    driver.press(key)
    assert (y_of(driver, name), names(driver)) == (y, before)


@pytest.mark.parametrize("moves_away", [False, True])
def test_a_toggle_keeps_the_match_that_was_stepped_to(drive, moves_away):
    driver = drive()
    driver.do('filter state = "sleep" and region = "reserve"', "filter-mode highlight", "view 10ms 20ms")
    driver.move(400, driver.timeline.areas.rows.top + 5)
    driver.press("n")
    if moves_away:
        driver.move(400, driver.timeline.areas.rows.top + 9)
        driver.move(1200, 600)
    name = driver.state["selection"]["row"]
    y = y_of(driver, name)
    driver.press("f")
    assert abs(y_of(driver, name) - y) <= 4
    driver.press("n")
    assert driver.state["selection"]["row"] in names(driver)


def test_flame_lanes_are_only_as_tall_as_the_view_needs(drive):
    driver = drive()
    trace = driver.window.trace
    span = int(
        np.flatnonzero(
            trace.stacks.incomplete[trace.spans.stack[:]] & (trace.category_of_state[trace.spans.state[:]] == 11)
        )[0]
    )
    row, (start, end) = trace.owner_of(span), trace.extent_of(span)

    def shape_of(row):
        return Layout(driver.window.timeline.painter, driver.timeline.areas.whole).shape_of(row)

    plain = shape_of(row).height
    driver.do(f"row stacks {trace.row_name(row)} on", f"view {start} {end}", f"goto {trace.row_name(row)}")
    deep = shape_of(row).height
    assert shape_of(row + 1).flames is None
    driver.do(f"view {start - 3_000_000} {start - 2_000_000}")
    assert plain <= shape_of(row).height < deep / 4


def test_gc_overlays_tint_the_rows(drive):
    driver = drive()
    trace = driver.window.trace
    start, end = trace.extent_of(trace.spans_in(trace.lanes_of(trace.find_row("gc"))[0])[-1])
    x, y = driver.place_of("g2", (start + end) // 2)
    before = driver.picture()[y, x].tolist()
    driver.press("o")
    assert driver.picture()[y, x].tolist() != before


def test_pinned_rows_stay_on_top(drive):
    driver = drive()
    driver.do("pin g40", "pin p1", "scroll bottom")
    assert names(driver)[:4] == ["gc", "stw", "g40", "p1"]
    driver.do("unpin")
    assert "g40" not in names(driver)


def test_dragging_a_name_reorders(drive):
    driver = drive()
    driver.drag((60, y_of(driver, "p0")), (60, y_of(driver, "p2") + 6))
    assert names(driver)[2:6] == ["p1", "p2", "p0", "p3"]


def test_clicking_a_header_collapses_its_group(drive):
    driver = drive()
    driver.click(60, y_of(driver, "p0") - 22)
    assert "p0" not in names(driver)
    driver.do("goto p2")
    assert "p0" in names(driver)


def test_idle_rows_hide_and_follow_the_view(drive):
    driver = drive()
    driver.do("view 20ms 20.1ms", "hide-idle on")
    few = len(driver.timeline.rows.entries)
    assert "g2" not in names(driver) and few < 60
    driver.do("fit")
    assert len(driver.timeline.rows.entries) > 600


def test_sorting(drive):
    driver = drive()
    driver.do("collapse processors on", "collapse threads on", "sort cpu")
    from glviewer.core import table

    busiest = table(driver.window.trace, "goroutines").sorted_by("running", descending=True).head(5)
    assert names(driver)[2:7] == [f"g{line['id']}" for line in busiest]


def test_focusing_and_coming_back_keeps_the_place(drive):
    driver = drive()
    driver.do("goto g300")
    before, trace = driver.state["rows"], driver.window.trace
    driver.timeline.rows.show_only([trace.find_row("g9"), trace.find_row("p0")], "two")
    driver.do("state")
    assert names(driver) == ["gc", "stw", "g9", "p0"]
    driver.do("rows all")
    assert driver.state["rows"] == before


def test_typing_in_the_selector_fires_no_shortcut(drive):
    driver = drive()
    driver.press("g")
    for key in "gcf":
        driver.press(key)
    state = driver.state
    assert (state["popup"], state["typed"], state["compact"], state["stacks"]) == ("goto", "gcf", False, False)
    driver.press("ctrl+a")
    driver.type("g31")
    driver.press("down_arrow")
    driver.press("enter")
    assert driver.state["popup"] is None
    assert driver.state["selection"]["row"] == "g310" and "g310" in names(driver)


def test_the_palette_runs_actions_and_commands(drive):
    driver = drive()
    for typed in ("compact rows", "view 1ms 2ms"):
        driver.press("ctrl+p")
        driver.type(typed)
        driver.press("enter")
    assert driver.state["compact"] and driver.view == (1_000_000, 2_000_000)


def test_help_lists_every_key_and_no_key_is_taken_twice(drive):
    driver = drive()
    driver.type("?")
    assert driver.state["popup"] == "help"
    commands = driver.app.session.commands
    keys = [key for action in commands.actions for key in action.keys]
    listed = [line for lines in key_sections(commands.actions).values() for line, _ in lines]
    assert sorted(key for line in listed for key in line.split("  or  ")) == sorted(set(keys))
    assert all(commands.find(action.line) for action in commands.actions)
    driver.press("escape")
    assert driver.state["popup"] is None


def test_windows_share_the_trace_but_not_the_view(drive):
    driver = drive()
    first = driver.window
    driver.press("ctrl+n")
    driver.do("view 1ms 2ms", "compact on")
    assert driver.window is not first and driver.window.trace is first.trace
    assert (first.run("state")["compact"], first.run("state")["view"]["start_ns"]) == (False, 0)
    first.run("window close")
    driver.do("pan 1")
    assert driver.do("windows") == [{"id": 2, "file": str(DEMO)}]
    assert len(np.unique(driver.picture())) > 50


def test_linked_windows_mirror_relative_moves_across_traces(drive):
    driver = drive()
    first = driver.window
    driver.do(
        "view 10ms 20ms",
        f"file open {TRACES / 'swarm.trace'}",
        "view 1ms 2ms",
        "window link on",
        "pan 0.5",
        "zoom by 2",
    )
    assert driver.view == (1_750_000, 2_250_000)
    assert first.run("state")["view"] == {"start_ns": 17_500_000, "end_ns": 22_500_000}


def test_the_saved_arrangement_comes_back(drive):
    driver, other = drive(), drive()
    driver.do("sort cpu", "move p3 before p0", "pin g1", "zero 3ms", "view 5ms 6ms", "goto g200", "collapse threads on")
    other.context.restore_state(driver.context.saved_state())
    other.do("state")
    assert (other.state["rows"], other.view, other.timeline.zero) == (driver.state["rows"], driver.view, 3_000_000)
    assert (other.timeline.rows.order == driver.timeline.rows.order).all()


def test_a_name_dragged_to_the_edge_scrolls_to_the_end_and_stops(drive):
    driver = drive(TRACES / "procs.trace", size=(900, 503))
    driver.do("goto g1")
    driver.drag((60, y_of(driver, "g1")), (60, driver.timeline.areas.rows.bottom - 3))
    trace = driver.window.trace
    assert trace.find_row("g1") in driver.timeline.rows.order[trace.rows_of(Role.ACTOR)][-2:]


def test_scrolling_an_empty_list_comes_to_rest(drive):
    driver = drive()
    driver.timeline.rows.show_only([driver.window.trace.find_row("g1")], "one")
    driver.do("pin g1")
    driver.timeline.scroll.by(100, animate=True)
    for _ in range(10):
        driver.window.frame(paint=False)
    assert not len(driver.timeline.rows.entries) and not driver.window.wants_frame
    driver.do("sort cpu", "scroll bottom", "unpin")
    assert names(driver) == ["gc", "stw", "g1"]
