"""Areas, keys that move the selection, and what stays put when a panel opens."""

import numpy as np
import pytest

from glviewer.core.draw.flame_extents import flame_extent
from glviewer.core.draw.flames import TRACED, stack_flames
from glviewer.core.model.vocabulary import Activity
from glviewer.viewer.features.details.panel import DetailsPanel
from glviewer.viewer.features.profiles.panel import ProfilePanel
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.timeline.paint import labels, tip_box
from glviewer.viewer.timeline.paint.tracks import Track
from glviewer.viewer.timeline.state.camera import View
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit.context import Extension
from tests.support import DEMO
from tests.viewer.support import listed, middle

MS = 10**6


@pytest.fixture
def driver(drive):
    driver = drive(size=(1600, 900))
    driver.do("view 20ms 50ms", "goto g42")
    return driver


def tab(driver, title):
    page = driver.window.panels.get(DetailsPanel).page
    driver.click(*middle(page.buttons[title]))
    return list(page.views[title].shown)


def drag_area(driver):
    driver.drag(driver.place_of("g38", 25 * MS), driver.place_of("g42", 33 * MS), modifier="shift")
    return driver.state["area"]


def test_a_drag_selects_the_rows_that_it_crosses_and_details_sums_them(driver):
    area = drag_area(driver)
    assert area["rows"] == ["g38", "g39", "g40", "g41", "g42"]
    assert (area["start_ns"], area["end_ns"]) == pytest.approx((25 * MS, 33 * MS), abs=30_000)
    alive = 3 * (area["end_ns"] - area["start_ns"])  # g40 and g41 had ended.
    for title in ("States", "Stacks", "Rows"):
        assert sum(line["total_ns"] for line in tab(driver, title)) == alive
    assert {line["row"] for line in tab(driver, "Rows")} == {"g38", "g39", "g42"}
    driver.do("profile wall")
    assert driver.window.panels.get(ProfilePanel).found.latest.profile.total == alive
    driver.press("escape")
    assert (driver.state["area"], driver.timeline.scope.rows) == (None, None)


def test_each_edge_of_an_area_can_be_dragged(driver):
    area = drag_area(driver)
    driver.drag(driver.place_of("g39", area["start_ns"]), driver.place_of("g39", 22 * MS))
    driver.drag(driver.place_of("g39", area["end_ns"]), driver.place_of("g39", 30 * MS))
    x, y = driver.place_of("g38", 26 * MS)
    driver.drag((x, y - 9), driver.place_of("g36", 26 * MS))
    driver.drag((x, driver.place_of("g43", 0)[1] - 9), driver.place_of("g39", 26 * MS))
    area = driver.state["area"]
    assert area["rows"] == ["g36", "g37", "g38", "g39"]
    assert (area["start_ns"], area["end_ns"]) == pytest.approx((22 * MS, 30 * MS), abs=30_000)


def test_a_drag_on_the_axis_selects_all_rows(driver):
    y = middle(driver.timeline.areas.axis)[1]
    driver.drag((400, y), (600, y))
    assert driver.state["range"] and not driver.state["area"]


def test_a_group_stands_for_its_members_and_a_processor_for_what_it_ran(drive):
    driver = drive(size=(1600, 900), grouped=True)
    y = next(group["y"] for group in driver.state["groups"] if group["name"] == "net/http.(*conn).serve")
    driver.drag((400, y), (800, y + 3), modifier="shift")
    assert len(driver.state["area"]["rows"]) == 8
    driver.do("area 10ms 30ms p1 p2", "profile wall")
    ran = sum(line["mutator_ns"] + line["gc_ns"] for line in tab(driver, "Processors"))
    assert sum(line["total_ns"] for line in tab(driver, "States")) == ran
    assert driver.window.panels.get(ProfilePanel).found.latest.profile.total == ran


def test_an_area_and_a_filter_both_hold(driver):
    driver.do("area 20ms 50ms g42 g43", "filter category = lock")
    assert {line["state"] for line in tab(driver, "States")} <= {"sync.Mutex", "sync.Cond"}
    driver.do("filter")
    assert driver.timeline.scope.rows.sum() == 2


def test_keys_move_the_selection_and_details_follows(driver):
    driver.do("panel details")
    driver.click(*driver.place_of("g42", 32 * MS))
    first, view, rows = driver.state["selection"], driver.view, driver.state["rows"]
    driver.press("shift+right_arrow")
    assert driver.state["selection"]["start_ns"] == first["end_ns"]
    assert driver.state["details"] == driver.state["selection"]
    driver.press("shift+left_arrow")
    assert driver.state["selection"] == first
    driver.press("shift+down_arrow")
    below = driver.state["selection"]
    assert below["row"] == "g43" and below["start_ns"] < first["end_ns"] and below["end_ns"] > first["start_ns"]
    driver.press("shift+up_arrow")
    assert driver.state["details"] == first
    assert (driver.view, driver.state["rows"]) == (view, rows)
    driver.type("[")
    assert (driver.state["details"]["row"], driver.state["details"]["state"]) == ("g89", "running")
    driver.type("]")
    assert (driver.state["details"]["row"], driver.state["details"]["start_ns"]) == ("g42", first["end_ns"])
    driver.do("follow waker")
    assert driver.state["details"]["row"] == "g89"


def test_the_view_follows_only_as_far_as_it_must(driver):
    driver.do("view 31ms 33ms", "select g42 32ms", "panel details off")
    driver.press("shift+right_arrow")
    (start, end), selection = driver.view, driver.state["selection"]
    assert end - start == 2 * MS
    assert start + 0.8 * (end - start) < selection["start_ns"] < end
    last = listed(driver)[-1]
    driver.do(f"select {last}")
    for _ in range(2):
        driver.press("shift+down_arrow")
    assert driver.state["selection"]["row"] == listed(driver)[-1] != last


def test_steps_stay_in_the_lanes_of_an_unfolded_group(drive):
    driver = drive(grouped=True)
    driver.do("collapse checkout off", "select task2", "panel details off")
    driver.press("shift+right_arrow")
    driver.press("shift+down_arrow")
    assert driver.context.trace.row_title(driver.timeline.selection.row).endswith("checkout")
    assert driver.state["selection"]["row"] != "task2"
    assert not driver.timeline.rows.grouping.singled_out


def test_the_selection_the_area_and_the_docks_are_saved(drive, driver, tmp_path):
    drag_area(driver)
    driver.click(*driver.place_of("g42", 32 * MS))
    divider = driver.timeline.areas.whole.right + 1
    driver.drag((divider, 500), (divider - 150, 500))
    assert driver.timeline.areas.whole.right < divider - 100
    driver.do(f"save {tmp_path / 'work.catz'}")
    before, after = driver.state, drive(tmp_path / "work.catz", (1600, 900)).state
    for key in ("selection", "details", "range", "area", "canvas", "view"):
        assert after[key] == before[key] is not None


@pytest.mark.parametrize("has_lens", [False, True])
def test_opening_a_panel_moves_no_time_under_the_pointer(driver, has_lens):
    x, y = driver.place_of("g42", 32 * MS)
    driver.move(x, y)
    if has_lens:
        driver.do("magnifier on")
    view, time = driver.view, driver.timeline.hover.time
    driver.click(x, y)
    assert driver.state["panels"] == ["details"]
    assert driver.timeline.hover.time == pytest.approx(time, abs=2)
    driver.do("panel details off")
    assert driver.view == pytest.approx(view, abs=2)


def test_a_click_that_the_panel_would_cover_stays_in_sight_at_the_same_scale(driver):
    per_pixel = driver.timeline.camera.view.span / driver.timeline.areas.canvas_width
    driver.click(*driver.place_of("g42", 47 * MS))
    assert driver.view[0] < 47 * MS < driver.view[1]
    assert driver.timeline.camera.view.span / driver.timeline.areas.canvas_width == pytest.approx(per_pixel)


def test_a_view_that_comes_with_a_panel_shows_whole(driver):
    driver.move(*driver.place_of("g42", 32 * MS))
    driver.press("y")
    assert "explanation" in driver.state["panels"]
    assert driver.view[0] < 30_700_000 and driver.view[1] > 33_500_000


def test_a_latched_lens_stays_while_the_pointer_nears_the_side(driver):
    left, y = driver.timeline.areas.rows.left, driver.place_of("g42", 0)[1]
    driver.move(left + 80, y)
    driver.do("magnifier on")
    view = driver.timeline.magnifier.viewport.view
    for x in (60, 30, 28, 5, 1, 200):
        driver.move(left + x, y)
        assert driver.timeline.magnifier.viewport.view == view


def test_a_held_lens_passes_every_span_in_a_slow_move_and_keeps_up_with_a_quick_one(driver):
    driver.do("magnifier power 90")
    x, y = driver.place_of("g42", 40 * MS)
    driver.move(x, y)
    driver.hold("m")
    lens, times = driver.timeline.magnifier, []
    for step in range(12):
        driver.move(x + step, y)
        times.append(driver.timeline.hover.time)
    assert np.diff(times) == pytest.approx(lens.viewport.view.span / lens.viewport.box.width, abs=1.5)
    driver.move(x - 100, y)
    assert driver.timeline.hover.time == pytest.approx(driver.timeline.viewport.time_at(x - 99.5), abs=2)


def test_at_rest_every_span_with_room_is_labelled_also_where_frames_are_slow(driver, monkeypatch):
    monkeypatch.setattr(labels, "_MOST_LABELS", 5)
    full = driver.picture()
    driver.window.canvas._pace.is_quick = False
    driver.press("d")
    driver.press("a")
    assert np.array_equal(driver.picture(), full)


def test_a_frame_of_a_stack_lane_gives_its_duration(driver, monkeypatch):
    tips = []
    monkeypatch.setattr(tip_box, "_draw_box", lambda painter, tip, *place: tips.append(tip))
    wait = driver.do("select g42 32ms", "state")["selection"]
    driver.do("row stacks g42", "view 31.9ms 32.1ms")
    _, top, shape = next(each for each in driver.timeline.viewport.placed if each.shape.flames is not None)
    driver.click(500, top + shape.height - 12)
    assert ("Duration", "2.94 ms") in tips[-1].lines
    assert driver.do("details")["kind"] == "stack frame"
    assert driver.state["details"]["start_ns"] == wait["start_ns"]


@pytest.mark.parametrize("width", [20, 2000, 200_000])
def test_a_frames_extent_reaches_beyond_any_view(demo, width):
    row = demo.find_row("g42")
    waits = [span for span in demo.spans_in(demo.lanes_of(row)[0]) if demo.state_of(span).activity == Activity.WAITING]
    for span in [span for span in waits[:-1] if np.diff(demo.extent_of(span)) > MS]:
        start = demo.extent_of(span)[0]
        columns = View.of(start + MS // 2, start + MS // 2 + width).columns(1000)
        flames = stack_flames(demo, row, columns)
        innermost = flames[flames["depth"].argmax()]
        assert innermost["kind"] == TRACED
        # A goroutine that is runnable still stands where it stopped.
        assert flame_extent(demo, row, innermost, columns) == pytest.approx(
            (start, demo.extent_of(span + 1)[1]), abs=width / 50
        )


def test_a_span_in_a_features_track_acts_as_on_its_row(drive):
    class Lane(Extension, Track):
        height, clicks, explained = 30, 0, None

        def tracks(self):
            return [self]

        def draw(self, painter, box):
            return []

        def hit_at(self, painter, box, x, y):
            return Hit.of_span(painter.trace, span) if x < 500 else None

        def click(self, painter, box, x, y):
            self.clicks += 1

        def details(self, hit):
            self.explained = hit.span

    driver = drive(DEMO)
    span = int(driver.context.trace.rows.first_span[driver.context.trace.find_row("g42")]) + 1
    driver.context.extensions.append(lane := Lane(driver.context))
    driver.context.having.cache_clear()
    driver.move(0, 0)
    y = middle(driver.timeline.areas.tracks[0])[1]
    driver.click(400, y)
    assert (driver.timeline.selection.span, lane.explained, lane.clicks) == (span, span, 0)
    driver.click(600, y)
    assert (driver.timeline.selection.span, lane.clicks) == (span, 1)


def test_a_click_copies_a_value_that_is_no_link(driver):
    driver.do("select g42 32ms")
    box = driver.window.panels.get(DetailsPanel).page.buttons["Zoom to"]
    driver.click(box.left + 100, box.bottom + 18)
    assert imgui.get_clipboard_text() == "2.94 ms"
    assert "Copied" in driver.window.popups.confirmation[0]
