import numpy as np
import pytest

from glviewer.core.analysis.options import KINDS, Focus
from glviewer.core.analysis.profiles.flame import flame_tree
from glviewer.core.base.errors import TraceError
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.features.profiles.panel import ProfilePanel
from glviewer.viewer.platform.gui import imgui
from tests.pprof_reader import read_profile
from tests.staging import named_stacks
from tests.support import TRACES

SERVE = "net/http.(*conn).serve"


def panel_of(app):
    return app.window.panels.get(ProfilePanel)


def middle(app, node):
    left, top, right, bottom = panel_of(app).graph.boxes[node]
    return int(left + right) // 2, int(top + bottom) // 2


def width(app, node):
    left, _, right, _ = panel_of(app).graph.boxes[node]
    return right - left


def last_menu_entry(app):
    app.window.surface.activate()
    menu = imgui.get_current_context().open_popup_stack[0].window
    return menu.pos.x + 30, menu.pos.y + menu.size.y - 16


def test_every_kind_draws_as_a_graph_and_a_table(app):
    for kind in KINDS:
        app.do(f"profile {kind}", "profile option table off")
        found = panel_of(app).found.latest
        assert found.profile.kind == kind and len(panel_of(app).graph.boxes) > 3
        app.do("profile option table on")
        assert next(iter(panel_of(app).table.shown))["self_ns"] == found.functions.column("self").values.max()


def test_a_click_zooms_in_and_the_root_zooms_out(app):
    app.do("profile sync")
    node = panel_of(app).graph.tree.find([SERVE])
    narrow, whole = width(app, node), width(app, 0)
    app.click(*middle(app, node))
    assert narrow < whole / 2 and width(app, node) == pytest.approx(whole, abs=15)
    app.click(*middle(app, 0))
    assert width(app, node) == narrow


def test_the_wheel_zooms_and_a_drag_pans(app):
    app.do("profile sync")
    graph, (x, y) = panel_of(app).graph, middle(app, 0)
    app.move(x, y)
    app.wheel(3, "ctrl")
    start, end = graph.view
    assert 0 < start < end < graph.tree.width[0]
    app.drag((x, y), (x - 100, y))
    assert graph.view[0] > start and graph.view[1] - graph.view[0] == pytest.approx(end - start)


def test_it_follows_the_range_and_the_filter_and_keeps_its_zoom(app):
    app.do("profile sync", f"profile zoom {SERVE}")
    panel, trace = panel_of(app), app.window.trace
    whole = panel.found.latest.profile.total
    app.timeline.select_range((10**7, 5 * 10**7))
    app.do("panel profile")
    ranged = panel.found.latest.profile.total
    assert 0 < ranged < whole and panel.graph.tree.name_of(panel.graph.zoomed) == SERVE
    app.timeline.set_filter(np.array([trace.strings[name] == SERVE for name in trace.rows.name]), None, None, True)
    app.do("panel profile")
    assert 0 < panel.found.latest.profile.total == panel.graph.tree.weight[panel.graph.zoomed] < ranged


def test_finding_and_inverting_agree_on_a_leaf(app):
    app.do("profile sync region reserve", "profile find mutex).lock")
    graph = panel_of(app).graph
    matched = graph.matched_weight
    app.do("profile option inverted")
    assert 0 < matched == graph.tree.weight[graph.tree.find(["sync.(*Mutex).Lock"])] == graph.matched_weight


def test_the_menu_copies_a_stack(app):
    app.do("profile sync region reserve")
    app.click(*middle(app, 2), button=1)
    app.click(*last_menu_entry(app))
    assert imgui.get_clipboard_text() == f"net/http.serverHandler.ServeHTTP\n{SERVE}"


def test_saving_writes_what_is_shown(app, tmp_path):
    name = app.window.trace.row_name(app.window.trace.rows_of(Role.ACTOR)[0])
    app.do(f"profile wall row {name}", f"profile save {tmp_path / 'wall.pb.gz'}")
    samples = read_profile((tmp_path / "wall.pb.gz").read_bytes()).samples
    assert panel_of(app).focus == Focus("row", name)
    assert sum(sample.values[1] for sample in samples) == panel_of(app).found.latest.profile.total > 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("profile heap", "no profile 'heap'"),
        ("profile sync file x", "cannot be of a 'file'"),
        ("profile sync region nope", "No region is named 'nope'"),
        ("profile option upside-down", "no option"),
        ("profile zoom nope", "no frame 'nope'"),
    ],
)
def test_mistakes_are_named(app, line, message):
    with pytest.raises(TraceError, match=message):
        app.do(line)


def test_a_baseline_colours_growth_red_and_shrinkage_blue(app):
    app.do("profile sync")
    after, before = named_stacks([(["a##b"], 900), (["b"], 100)]), named_stacks([(["a##b"], 100), (["b"], 800)])
    panel = panel_of(app)
    panel.found.latest = panel.found.latest._replace(tree=flame_tree(after, before))
    app.do("profile zoom")
    grown, shrunk = (app.picture()[middle(app, node)[::-1]].astype(int) for node in (1, 2))
    assert grown[0] > grown[2] + 60 and shrunk[2] > shrunk[0] + 60
    box = panel.graph.boxes[1]  # It grew by 800 of its width of 1,000.
    is_red = app.picture()[int(box.top) + 1, int(box.left) : int(box.right), 0] == grown[0]
    assert is_red.mean() == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize("name", ["workers.eventlog", "second.trace"])
def test_every_analysis_panel_opens_on_a_sparse_trace(drive, name):
    app = drive(TRACES / name, size=(700, 500))
    panels = (f"panel {each}" for each in ("functions", "task-names", "region-names", "mmu", "utilization"))
    app.do(*panels, *(f"profile {kind}" for kind in KINDS))
    assert (app.window.error, app.window.panels.failures) == (None, {})
    assert panel_of(app).found.latest.profile.total > 0


def test_folding_leaves_the_time_and_drops_the_frames(app):
    app.do("profile wall")
    whole = panel_of(app).graph.tree
    app.do("profile fold library")
    tree = panel_of(app).graph.tree
    assert tree.weight[0] == whole.weight[0] and len(tree) < len(whole) / 2


def test_a_click_in_the_list_chooses_whose_callers_are_shown(app):
    app.do("profile sync", "profile callers sync.(*Mutex).Lock")
    view = panel_of(app).callers
    assert [graph.tree.name_of(0) for graph in view.graphs] == ["sync.(*Mutex).Lock"] * 2
    app.click(*view.table.place_of(0, "function"))
    assert view.graphs[1].tree.weight[0] == next(iter(view.table.shown))["total_ns"]
    assert view.graphs[1].tree.name_of(0) == view.function != "sync.(*Mutex).Lock"
    assert app.state["panels"] == ["profile"]


def test_ctrl_click_on_a_frame_opens_its_source(app):
    app.do("profile sync")
    app.click(*middle(app, panel_of(app).graph.tree.find([SERVE])), modifier="ctrl")
    frame = app.window.panels.named("source").frame
    assert (frame.function, frame.file) == (SERVE, "net/http/server.go") and "source" in app.state["panels"]
