"""Tiling and quitting several windows, and the look of the settings."""

from itertools import combinations

import pytest

from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.platform.surface import Rectangle
from glviewer.viewer.shell.tiling import tiles
from tests.support import TRACES


@pytest.mark.parametrize("count", range(1, 8))
def test_tiles_fill_the_screen_and_do_not_overlap(count):
    screen = Rectangle(1920, 30, 1920, 1080)
    found = tiles(screen, count)
    assert sum(map(screen.shared_area, found)) == screen.width * screen.height
    assert not any(one.shared_area(other) for one, other in combinations(found, 2))


@pytest.fixture(params=["window new", f"file open {TRACES / 'waits.trace'}"], ids=["one trace", "two traces"])
def asking(request, drive):
    """Ctrl + Q was pressed in a second window, while there is an unsaved note."""
    driver = drive()
    driver.do("annotate 10ms mine", request.param)
    driver.press("ctrl+q")
    assert len(driver.app.windows) == 2
    assert driver.state["popup"] == "unsaved"
    return driver


def test_quitting_closes_no_window_if_the_user_cancels(asking):
    asking.press("escape")
    assert len(asking.do("windows")) == 2
    asking.press("ctrl+w")
    if asking.state["popup"]:
        asking.press("d")
    assert len(asking.app.windows) == 1


def test_quitting_goes_on_after_the_answer(asking):
    asking.press("d")
    assert not asking.app.windows


def test_quitting_goes_on_after_saving(asking, tmp_path):
    asking.press("enter")
    asking.press("ctrl+a")
    asking.type(str(tmp_path / "work.catz"))
    asking.press("enter")
    assert (tmp_path / "work.catz").exists()
    assert not asking.app.windows


@pytest.mark.parametrize("scale", [1, 2])
def test_no_setting_is_clipped(drive, scale):
    driver = drive()
    driver.do(f"set scale {scale}")
    driver.type(",")
    window = imgui.internal.find_window_by_name("popup settings")
    assert window.scroll_max.x == 0
    assert scale > 1 or window.scroll_max.y == 0
