"""Groups in the window, through real input."""

import shutil

import numpy as np
import pytest

from glviewer.core import TraceError
from glviewer.core.draw.picking import span_at
from glviewer.core.index.requests import requests_of
from glviewer.core.model.totals import time_by_activity
from glviewer.core.model.vocabulary import Activity, Category, Role
from glviewer.viewer.features.explain.explainer import Explainer
from glviewer.viewer.timeline.paint import tip_box
from glviewer.viewer.timeline.paint.group_boxes import lane_box_of
from glviewer.viewer.timeline.paint.scatter_boxes import scatter_points
from glviewer.viewer.timeline.state.entries import REQUESTS, InGroup
from glviewer.viewer.timeline.state.entry_names import name_of
from tests.support import DEMO, TRACES

SERVE, READ = "net/http.(*conn).serve", "net/http.(*connReader).backgroundRead"


@pytest.fixture
def driver(drive):
    return drive(DEMO, (1280, 1000), grouped=True)


def group(driver, name, of=None):
    return next(each for each in driver.state["groups"] if each["name"] == name and of in (None, each["of"]))


def names(driver):
    timeline = driver.timeline
    return [name_of(timeline.trace, timeline.rows, entry) for entry in timeline.rows.entries.tolist()]


def rows(driver):
    return [each["id"] for each in driver.state["rows"]]


def placed(driver, name):
    timeline = driver.timeline
    return next(each for each in timeline.viewport.placed if name_of(timeline.trace, timeline.rows, each.entry) == name)


def test_it_opens_on_groups_and_one_row_each_is_a_key_away(driver):
    listed = names(driver)
    assert listed.index("task:checkout") < listed.index(f"g:{SERVE}") == listed.index("g") + 1 < listed.index("idle")
    assert len(listed) < 40 and group(driver, READ)["members"] == 300
    driver.move(600, 500)
    driver.press("u")
    assert len(names(driver)) > 659 and (driver.state["group"], driver.state["groups"]) == (False, [])
    driver.do("group on")
    assert names(driver) == listed


def test_a_band_shows_a_pool_that_waits_for_a_lock(driver):
    driver.do("view 43ms 46ms")
    box, theme = lane_box_of(driver.timeline.viewport, placed(driver, f"g:{SERVE}")), driver.context.theme
    driver.move(box.left + 10, box.top - 200)
    pixels = driver.picture()[int(box.top) : int(box.bottom), int(box.left) : int(box.right)]
    lock = np.frombuffer(theme.categories[Category.LOCK].to_bytes(4, "little"), np.uint8)[:3]
    assert (pixels == lock).all(axis=2).mean() > 0.4


def test_a_click_unfolds_a_group_and_a_packed_member_can_be_selected_and_pinned(driver):
    driver.do("collapse requests", "collapse tasks")
    driver.click(100, group(driver, READ)["y"])
    assert 2 <= group(driver, READ)["lanes"] <= 16
    timeline, trace = driver.timeline, driver.context.trace
    content = timeline.rows.grouping.content(placed(driver, f"g:{READ}").entry)
    start, end = content.groups.extents(content.members)
    longest = (end - start).argmax()
    row, middle = int(content.groups.row[content.members[longest]]), int(start[longest] + end[longest]) // 2
    lane = timeline.viewport.lane_box(row)
    driver.click(timeline.viewport.x_of(middle), lane.top + 8)
    assert driver.state["selection"]["row"] == trace.row_name(row) and "details" in driver.state["panels"]
    driver.do("explain", "explain off", f"pin {trace.row_name(row)}")
    assert trace.row_name(row) in rows(driver)


def test_a_click_on_the_highest_dot_zooms_to_the_slowest_task(driver):
    timeline, tasks, head = driver.timeline, driver.context.trace.tasks, placed(driver, "task:checkout")
    scatter = timeline.rows.grouping.content(head.entry).scatter
    _, x, y = scatter_points(scatter, timeline.viewport, lane_box_of(timeline.viewport, head), 1)
    driver.click(x[y.argmin()], y.min())
    slowest = scatter.members[scatter.duration.argmax()]
    assert driver.state["selection"]["row"] == f"task{tasks.id[slowest]}" and f"task{tasks.id[slowest]}" in rows(driver)
    start, end = driver.view
    assert start < tasks.start[slowest] < tasks.end[slowest] < end < start + 1.2 * scatter.longest


@pytest.mark.parametrize("line", ["task:checkout", "request:main.(*shop).ServeHTTP"])
def test_y_explains_exactly_the_dots_in_a_box(driver, line):
    timeline, head = driver.timeline, placed(driver, line)
    scatter, box = timeline.rows.grouping.content(head.entry).scatter, lane_box_of(timeline.viewport, head)
    points, x, y = scatter_points(scatter, timeline.viewport, box, 1)
    left, right, cut = round(box.left + 100), round(box.left + 700), round(box.top + box.height / 3)
    driver.drag((left, cut), (right, box.top - 4), modifier="shift")
    driver.press("y")
    inside, overview = (left <= x) & (x <= right) & (y <= cut), driver.context.extension(Explainer).overview
    assert 1 < overview.count == inside.sum() < 50
    assert overview.whole == round(scatter.duration[points[inside]].mean()) > 10 * overview.typical
    assert overview.parts[0].cause == "lock-contention"


def test_slow_tasks_stand_out_in_their_lanes(driver):
    driver.do("collapse task:checkout off")
    red = np.frombuffer(driver.context.theme.categories[Category.STOP_THE_WORLD].to_bytes(4, "little"), np.uint8)[:3]
    timeline, trace, picture = driver.timeline, driver.context.trace, driver.picture()
    for name, is_slow in (("task403", True), ("task2", False)):
        row = trace.find_row(name)
        start, end = trace.extent_of(trace.spans_in(trace.lanes_of(row)[0])[0])
        x, y = int(timeline.viewport.x_of((start + end) // 2)), int(timeline.viewport.lane_box(row).bottom - 1)
        assert (picture[y, x] == red).all() == is_slow


@pytest.mark.parametrize("name", ["g42", "g200", "g2", "task7"])
def test_goto_gives_a_member_its_own_row(driver, name):
    assert name not in rows(driver)
    driver.do(f"goto {name}")
    assert name in rows(driver) and driver.state["group"]


def test_a_filter_narrows_the_groups_and_lists_a_few_matches_as_rows(driver):
    driver.do("filter id >= 200 and id < 400")
    passing = group(driver, READ)["members"]
    content = driver.timeline.rows.grouping.content(placed(driver, f"g:{READ}").entry)
    assert 0 < passing == len(content.band) < 300 and f"g:{SERVE}" not in names(driver)
    driver.do('filter function ~ "database"')
    assert not driver.state["groups"] and len([name for name in rows(driver) if name[1:].isdigit()]) == 3
    driver.do("filter-mode highlight", "collapse backgroundRead off")
    assert group(driver, READ)["members"] == 300


def test_groups_and_sections_move_by_dragging_and_are_saved(drive, tmp_path):
    path = shutil.copy(DEMO, tmp_path / "t.trace")
    driver = drive(path, (1280, 1000), grouped=True)
    driver.drag((100, group(driver, READ)["y"]), (100, group(driver, SERVE)["y"] - 10))
    driver.do("move goroutines before processors", "collapse database off", "goto g200")
    listed = names(driver)
    assert listed[:2] == ["g", f"g:{READ}"] and "g200" in listed and driver.context.saved_state()
    driver.do(f"save {tmp_path / 't.catz'}")
    assert names(drive(tmp_path / "t.catz", (1280, 1000), grouped=True)) == listed


def test_sorting_keeps_the_groups_and_orders_their_members(drive):
    driver = drive(size=(1280, 2000), grouped=True)
    plots = [group["name"] for group in driver.state["groups"] if group["of"] != "goroutines"]
    driver.press("ctrl+p")
    driver.type("sort by cpu")
    driver.press("enter")
    driver.do("collapse idle off", "collapse backgroundRead off")
    assert [group["name"] for group in driver.state["groups"] if group["of"] != "goroutines"] == plots
    trace = driver.context.trace
    running = time_by_activity(trace, range(len(trace.rows.id)), trace.start, trace.end)[Activity.RUNNING]
    for function in ("(*conn).serve", "backgroundRead"):
        rows = [row for row in driver.timeline.rows.entries if row >= 0 and trace.row_title(row).endswith(function)]
        assert len(rows) >= 8 and rows != sorted(rows)
        assert running[rows].tolist() == sorted(running[rows], reverse=True)


def test_a_band_says_what_it_counts(driver, monkeypatch):
    tips = []
    monkeypatch.setattr(tip_box, "_draw_box", lambda painter, tip, *place: tips.append(tip))
    driver.move(700, next(group["y"] for group in driver.state["groups"] if group["of"] == "goroutines"))
    assert all("goroutine" in words for _, words in tips[-1].lines[:-1]) and len(tips[-1].lines) > 1
    assert tip_box._mean_count(0.919, "goroutine") == "1 goroutine, 92% of the time"
    assert [tip_box._mean_count(count, "thread") for count in (1, 2.44, 1234.2)] == [
        "1 thread",
        "2.4 threads",
        "1,234 threads",
    ]


def test_moving_a_row_out_of_its_group_ends_the_grouping(drive, driver):
    driver.do("move g200 before g42")
    listed = names(driver)
    assert listed.index("g200") + 1 == listed.index("g42")
    assert not drive(TRACES / "version1-go.catz", grouped=True).state["group"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("collapse nothing", "no group 'nothing'"),
        ("collapse func1", "could be"),
        ("move database before checkout", "under the same header"),
        ("move database", "Usage"),
    ],
)
def test_a_wrong_name_is_refused(driver, line, message):
    with pytest.raises(TraceError, match=message):
        driver.do(line)


@pytest.mark.parametrize("path", [DEMO, TRACES / "workers.eventlog"])
def test_every_line_can_be_hovered_with_the_magnifier_while_jobs_prepare_it(drive, monkeypatch, path):
    monkeypatch.setattr("glviewer.viewer.timeline.state.bands._SPANS_IN_A_FRAME", 0)
    monkeypatch.setattr("glviewer.viewer.timeline.state.group_content._QUICK_MEMBERS", 0)
    driver = drive(path, (900, 800), grouped=True)
    driver.do("collapse processors on" if path == DEMO else "fit", "collapse idle off")
    for each in driver.state["groups"]:
        driver.context.run("collapse", name=placed_head(driver, each))
    driver.do("zoom by 40", "hide-idle", "magnifier on")
    assert any(each["lanes"] for each in driver.state["groups"])
    for y in range(130, 760, 70):
        for x in (100, 500):
            driver.move(x, y)
    assert driver.window.error is None


def placed_head(driver, described):
    entry = driver.timeline.viewport.at(described["y"]).entry
    assert InGroup.of(entry)
    return entry


@pytest.mark.parametrize("at_once", [0, 10**9])
def test_requests_have_a_scatter_plot_and_lanes_too(drive, monkeypatch, at_once):
    monkeypatch.setattr("glviewer.viewer.timeline.state.grouping.SPANS_FOR_REQUESTS_AT_ONCE", at_once)
    driver = drive(DEMO, (1280, 1000), grouped=True)
    if not at_once:  # A large trace that has tasks waits to be asked.
        assert {each["of"] for each in driver.state["groups"]} == {"tasks", "goroutines"}
        driver.click(100, placed(driver, "request").top + 10)
    timeline, requests = driver.timeline, requests_of(driver.context.trace)
    first = next(each for each in driver.state["groups"] if each["of"] == "requests")
    assert first["members"] == np.bincount(requests.name).max() > 100
    driver.do(f"collapse request:{first['name']} off")
    slowest = int((requests.end - requests.start).argmax())
    lane = timeline.viewport.lane_box(timeline.rows.grouping.lane_of(REQUESTS, slowest))
    driver.click(timeline.viewport.x_of(int(requests.start[slowest])) + 20, lane.top + 8)
    selected = driver.state["selection"]
    assert (selected["start_ns"], selected["end_ns"]) == (requests.start[slowest], requests.end[slowest])


def test_linked_windows_scroll_together(driver):
    first = driver.timeline
    driver.do("window new", "group on", "window link rows on", "collapse tasks", "scroll 0.4")
    second = driver.timeline
    assert first is not second and first.scroll.shown[0] == second.scroll.shown[0] and second.scroll.thumb[0] > 0
    shown = first.scroll.shown
    driver.do("window link rows off", "scroll top")
    assert first.scroll.shown == shown


def test_a_threads_row_shows_the_processor_that_it_holds(drive):
    driver = drive()
    trace, time = driver.context.trace, 25_000_000
    driver.do("view 24.99ms 25.01ms")
    for number, processor in enumerate(trace.rows_of(Role.PROCESSOR)):
        held = span_at(trace, trace.lanes_of(processor)[1], time)
        x, y = driver.place_of(trace.row_name(trace.spans.link[held]), time)
        driver.move(x, y + 11)
        assert driver.timeline.hover.span == held
        colour = driver.context.theme.distinct[number].to_bytes(4, "little")[:3]
        assert bytes(driver.picture()[y + 12, x - 1]) == colour


def test_a_groups_menu_lists_its_members_alone(driver):
    driver.click(100, group(driver, SERVE)["y"], button=1)
    assert driver.timeline.group_menu == placed(driver, f"g:{SERVE}").entry
    driver.click(150, group(driver, SERVE)["y"] + 76)
    assert driver.timeline.rows.focus_title == SERVE and len(driver.timeline.rows.entries) == 8
