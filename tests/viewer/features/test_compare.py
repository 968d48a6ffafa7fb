import pytest

from glviewer.core import TraceError
from glviewer.core.analysis.explain.subjects import instances_named
from glviewer.viewer.features.compare.comparing import Comparing
from glviewer.viewer.features.compare.panel import ComparisonPanel
from tests.viewer.support import CONVOY, HEALTHY, explained

SIZE = (1600, 900)


def test_a_comparison_jumps_to_both_traces_in_linked_windows_at_one_scale(drive):
    driver = drive(CONVOY, SIZE)
    driver.do(f"compare {HEALTHY}", "compare both request")
    after, before = driver.app.windows
    assert (before.path, driver.app.session.linked) == (HEALTHY, True)
    for window in (before, after):
        subject, view = explained(window).subject, window.context.timeline.camera.view
        assert subject == instances_named(window.trace, "request").subject(window.trace, -1)
        assert view.start < subject.start < subject.end < view.end
    assert before.context.timeline.camera.view.span == pytest.approx(after.context.timeline.camera.view.span)


@pytest.mark.parametrize("tab", ["tasks", "functions", "runtime"])
def test_a_line_of_each_table_opens_the_other_trace_once(drive, tab):
    driver = drive(CONVOY, SIZE)
    driver.do(f"compare {HEALTHY}", f"compare show {tab}")
    for y in range(650, 720, 20):
        driver.click(60, y)
    assert len(driver.app.windows) == 2
    for window in driver.app.windows:
        assert window.context.timeline.selection or explained(window)
        assert window.error is None


def test_swapping_reverses_the_changes_and_a_bad_file_keeps_the_comparison(drive, tmp_path):
    driver = drive(CONVOY)
    comparing = driver.context.extension(Comparing)
    driver.do(f"compare {HEALTHY}")
    assert comparing.comparison.names[0].finished == (120, 180)
    driver.do("compare swap", f"compare {tmp_path / 'missing.trace'}")
    assert "missing.trace" in driver.window.error
    assert comparing.comparison.names[0].finished == (180, 120)


def test_the_flame_graph_colours_a_new_wait_as_more_and_a_vanished_one_as_less(drive):
    driver = drive(CONVOY, SIZE)
    driver.do(f"compare {HEALTHY}", "compare show flames")
    flames, picture = driver.window.panels.get(ComparisonPanel).tabs.flames, driver.picture().astype(int)

    def redness(function):
        left, top, right, _ = next(box for node, box in flames.boxes.items() if flames.tree.name_of(node) == function)
        red, _, blue = picture[int(top) + 1, int(left + right) // 2]
        return red - blue

    assert redness("main.post") > 30 > -30 > redness("main.worker")


def test_a_wrong_command_says_why(drive):
    driver = drive(HEALTHY)
    for line, words in (
        ("compare both", "Nothing is being compared"),
        ("compare show nothing", "Choose from"),
    ):
        with pytest.raises(TraceError, match=words):
            driver.do(line)
