"""What other desktops do differently, acted out on a window with no display."""

from pathlib import Path

import numpy as np
import pytest

from tests.support import DEMO


@pytest.fixture
def mac(drive):
    driver = drive()
    driver.window.surface.io.config_mac_osx_behaviors = True
    return driver


def test_on_macos_the_command_key_stands_for_ctrl(mac):
    mac.press("ctrl+p")
    assert mac.state["popup"] is None
    mac.press("mod_super+p")
    assert mac.state["popup"] == "palette"


@pytest.mark.parametrize("modifier", ["mod_super", "ctrl"])
def test_on_macos_either_key_makes_a_trackpad_zoom(mac, modifier):
    mac.move(700, 500)
    start, end = mac.view
    for _ in range(3):
        mac.wheel(0.1, modifier)
    assert 0.8 < (mac.view[1] - mac.view[0]) / (end - start) < 0.95


def test_on_macos_shift_and_the_wheel_pan(mac):
    mac.do("view 10ms 20ms")
    mac.move(700, 500)
    mac.hold("shift")
    mac.send("add_mouse_wheel_event", -1, 0)  # The system has already turned it sideways.
    assert mac.view[0] > 10_000_000 and mac.view[1] - mac.view[0] == pytest.approx(10_000_000, abs=2)


def test_moving_to_a_retina_monitor_keeps_the_layout(drive):
    plain, moved = drive(size=(800, 500)), drive(size=(1600, 1000))
    moved.window.surface.density = 2.0
    assert moved.do("fit", "state")["rows"] == plain.do("fit", "state")["rows"]
    halved = moved.picture().reshape(500, 2, 800, 2, 3).mean(axis=(1, 3))
    assert np.abs(halved - plain.picture()).mean() < 6


def test_a_frame_is_drawn_while_the_desktop_blocks_but_never_inside_another(drive):
    window = drive().window
    frames = []
    window.before_next_frame(lambda: frames.append("outer"))
    window.before_next_frame(window.surface.on_blocked)
    window.before_next_frame(lambda: frames.append("inner"))
    window.surface.present = lambda: frames.append("presented")
    window.surface.on_blocked()
    assert frames == ["outer", "inner", "presented"]


def test_a_file_dialog_may_outlive_its_window(drive):
    driver = drive(None)
    asker = driver.window
    driver.do("window new")
    asker.close()
    driver.app.settle()
    opened = driver.app.open(DEMO, asker)
    driver.app.settle()
    assert opened in driver.app.windows and opened.trace


def test_paths_in_commands_have_no_escapes(drive):
    resolve = drive(None).app.session.resolve
    assert resolve(r'"C:\new folder\trace.out"') == Path(r"C:\new folder\trace.out")
    assert resolve(str(Path("~", "trace.out"))) == Path.home() / "trace.out"
    assert resolve("~trace.out") == Path("~trace.out")
