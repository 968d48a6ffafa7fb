"""Menus, docks and panels where room is short."""

import pytest

from glviewer.viewer.features.filters.bar import FilterBar
from glviewer.viewer.features.latency.panel import RegionLatencyPanel, TaskLatencyPanel
from glviewer.viewer.features.mmu.panel import MmuPanel
from glviewer.viewer.platform.gui import imgui
from tests.support import DEMO, TRACES
from tests.viewer.support import listed, middle

SMALL = 900, 560


def open_menus():
    return imgui.get_current_context().open_popup_stack.size()


def box_of(name):
    found = imgui.internal.find_window_by_name(name)
    return found.pos.x, found.pos.y, found.size.x, found.size.y


@pytest.mark.parametrize(("place", "button"), [((25, 14), 0), ((400, 262), 1)])
def test_escape_closes_a_menu_and_keeps_the_selection(drive, place, button):
    app = drive(DEMO, SMALL)
    app.do("range 10ms 20ms")
    app.click(*place, button=button)
    assert open_menus() == 1
    app.press("escape")
    assert (open_menus(), bool(app.state["range"])) == (0, True)
    app.press("c")
    assert app.state["compact"]


def test_docks_follow_the_scale_until_they_are_dragged(drive):
    app = drive(DEMO, (1900, 900))
    app.do("findings")
    width = box_of("###findings")[2]
    app.do("set scale 1.5")
    left, _, wider, _ = box_of("###findings")
    assert wider == pytest.approx(1.5 * width, abs=2)
    app.drag((left - 1, 400), (left + 99, 400))
    app.do("set scale 1")
    assert box_of("###findings")[2] == pytest.approx(wider - 100, abs=2)


@pytest.mark.parametrize(("size", "scale"), [((1600, 900), 2), ((900, 600), 1), ((600, 900), 1), ((1280, 720), 1)])
def test_the_timeline_and_both_panels_keep_a_usable_size(drive, size, scale):
    app = drive(DEMO, size)
    app.do("latency task", "findings", f"set scale {scale}")
    assert len(listed(app)) >= 4 and app.timeline.areas.whole.width >= 390 * scale
    assert not imgui.internal.find_window_by_name("###findings").hidden
    app.do("latency task")
    for name in ("###findings", "###task-names"):
        _, _, width, height = box_of(name)
        assert width >= 390 * scale and height >= 250 * scale
    assert app.window.panels.get(TaskLatencyPanel).table.place_of(0, "p99")[0] < size[0]


@pytest.mark.parametrize("size", [(800, 600), (640, 900)])
def test_a_small_window_at_twice_the_scale_keeps_its_rows(drive, size):
    app = drive(DEMO, size)
    app.do("set scale 2", "profile sync")
    assert len(listed(app)) >= 4 and len(app.window.panels.named("profile").graph.boxes) > 3


def test_in_a_single_dock_a_range_leaves_the_analysis_in_front_and_a_click_does_not(drive):
    app = drive(DEMO, (800, 450))
    app.do("profile sync")
    for line, front in (("range 1ms 9ms", "profile"), ("open g1", "details")):
        app.do(line)
        hidden = {name: imgui.internal.find_window_by_name(f"###{name}").hidden for name in app.state["panels"]}
        assert hidden == {name: name != front for name in ("profile", "details")}


def test_minimizing_keeps_a_dragged_divider(drive):
    app = drive()
    app.do("list logs", "findings")
    app.drag((600, box_of("###logs")[1] - 1), (600, 300))
    before = box_of("###logs"), box_of("###findings")
    for size in ((0, 0), app.window.surface.size):
        app.window.surface.size = size
        app.do("fit")
    assert (box_of("###logs"), box_of("###findings")) == before


def test_a_divider_cannot_be_dragged_over_the_whole_timeline(drive):
    app = drive()
    app.do("list logs")
    app.drag((600, box_of("###logs")[1] - 1), (600, 35))
    assert 160 < app.timeline.areas.whole.height < 175


def test_a_dock_comes_back_after_its_last_panel_was_dragged_out(drive):
    app = drive()
    app.do("findings")
    docked = box_of("###findings")
    app.drag((docked[0] + 40, docked[1] + 10), (300, 200))
    assert app.timeline.areas.whole.right == 1280
    app.do("details")
    assert box_of("###details") == docked != box_of("###findings")


def test_options_that_do_not_fit_are_in_a_list(drive):
    app = drive(DEMO, (780, 560))
    app.do("findings", "panel mmu")
    left, top, _, height = box_of("###mmu")
    assert height >= 240
    app.click(left + 40, top + 42)
    left, top, _, _ = box_of("##Combo_00")
    app.click(left + 20, top + 20)
    assert not app.window.panels.get(MmuPanel).switches()["stw"]


@pytest.mark.parametrize(("kind", "name"), [(TaskLatencyPanel, ""), (RegionLatencyPanel, "outer")])
def test_a_narrow_list_of_instances_keeps_its_metadata_in_sight(drive, kind, name):
    app = drive(TRACES / "waits.trace", SMALL)
    app.do("map rows=number", f"latency {kind.annotation} {name}")
    view = app.window.panels.get(kind).instance_table
    assert sorted(line["rows"] for line in view.shown) == [0, 0.5, 1, 1.5]
    assert view.place_of(0, "rows")[0] < SMALL[0]


@pytest.mark.parametrize(("line", "panel"), [("panel tasks", "tasks"), ("table regions", "table")])
def test_the_task_and_region_tables_have_a_column_for_each_mapping(drive, line, panel):
    app = drive(TRACES / "waits.trace", SMALL)
    app.do(line, "map took=duration")
    view = app.window.panels.named(panel).view
    assert {each["took_ns"] for each in view.shown} == {1_500_000, 90 * 10**9, 250, None}
    assert view.place_of(0, "took")[0] < SMALL[0]


def test_help_fits_an_ordinary_window(drive):
    app = drive(DEMO, (1600, 900))
    app.type("?")
    assert imgui.internal.find_window_by_name("popup help").scroll_max.y == 0


def resize(app, *size):
    """No larger than at first, which is all that the picture has room for."""
    app.window.surface.size = size
    app.move(0, 0)


def front_tabs(app):
    """The panels that are drawn, each with its tab wholly in sight."""
    windows = {name: imgui.internal.find_window_by_name(f"###{name}") for name in app.state["panels"]}
    for name, window in windows.items():
        tab, bar = window.dc.dock_tab_item_rect, window.dock_node.tab_bar.bar_rect
        assert window.hidden or bar.min.x <= tab.min.x < tab.max.x <= bar.max.x + 1, name
    return {name for name, window in windows.items() if not window.hidden}


def test_the_front_tab_is_in_sight_among_many(drive):
    app = drive(DEMO, (640, 420))
    for name in ("findings", "details", "tasks", "logs", "notes", "findings", "logs", "details", "notes"):
        app.do(f"panel {name}")
        assert front_tabs(app) == {name}
    resize(app, 500, 380)
    assert front_tabs(app) == {"notes"}


def test_resizing_keeps_the_tabs_that_were_chosen(drive):
    app = drive(DEMO, (1600, 900))
    app.do("findings", "details", "explain task 403", "list logs", "list tasks", "list actors")
    for name in ("tasks", "details"):
        app.click(*imgui.internal.find_window_by_name(f"###{name}").dc.dock_tab_item_rect.get_center())
    for size in ((900, 600), (640, 420), (1600, 900), (600, 900), (1600, 900)):
        resize(app, *size)
        assert front_tabs(app) == ({"details", "tasks"} if size[0] >= 900 else {"details"})


@pytest.mark.parametrize("size", [(640, 420), (900, 600)])
def test_a_narrow_window_gives_the_filter_a_row_while_it_is_in_use(drive, size):
    app = drive(DEMO, size)
    bar, top = app.context.extension(FilterBar), app.timeline.areas.whole.top
    app.click(*middle(bar.buttons["filter-edit"]))
    app.type("duration > 1ns")
    assert bar.field.box.width >= 280
    app.press("enter")
    assert app.do("filter-state")["filter"] == "duration > 1ns" and app.timeline.areas.whole.top >= bar.field.box.bottom
    for name in ("filter", "##MainMenuBar"):  # They end with the counts of matches and of findings.
        assert imgui.internal.find_window_by_name(name).dc.cursor_pos_prev_line.x <= size[0]
    app.click(*middle(bar.buttons["filter"]))
    assert app.timeline.areas.whole.top == top
    app.type("/")
    app.click(*middle(bar.buttons["filter-list"]))
    assert app.state["popup"]


@pytest.mark.parametrize("size", [(640, 420), (560, 400)])
def test_a_table_keeps_its_numbers_in_sight_when_the_window_shrinks(drive, size):
    app = drive(DEMO, (1600, 900))
    app.do("latency region")
    resize(app, *size)
    assert app.window.panels.get(RegionLatencyPanel).table.place_of(0, "p99")[0] < size[0] - 18
