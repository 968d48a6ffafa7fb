"""The real program in a real window under Xvfb, driven by xdotool and observed through `glviewer ctl`."""

import asyncio
import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
import time

import pytest
from mcp import Client
from PIL import Image, ImageChops

from glviewer.viewer.cli.mcp.server import make_server
from glviewer.viewer.platform.channel import address_file, private_folder
from tests.support import DEMO, glviewer
from tests.xvfb import virtual_display

pytestmark = pytest.mark.skipif(not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool")
PROGRAM = [sys.executable, "-m", "glviewer.viewer"]


@pytest.fixture(scope="module")
def display():
    with virtual_display("1300x800") as name:
        yield name


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


class Viewer:
    def __init__(self, display, *arguments):
        self.environment = os.environ | {"DISPLAY": display}
        inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # A script's background job ignores it.
        self.process = subprocess.Popen([*PROGRAM, *arguments], env=self.environment, stderr=subprocess.PIPE, text=True)
        signal.signal(signal.SIGINT, inherited)
        eventually(lambda: address_file(self.process.pid).exists() or self.process.poll() is not None)
        self.state()
        self.focus()

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(
            command, env=self.environment, check=True, capture_output=True, text=True, timeout=30
        ).stdout

    def focus(self, number=0):
        """With no window manager, windows lie where they are put, so this one's pixels become the screen's."""
        window = sorted(self.xdotool("search", "--onlyvisible", "--pid", self.process.pid).split(), key=int)[number]
        self.xdotool("windowmove", window, 0, 0, "windowraise", window, "windowfocus", "--sync", window)
        return window

    def ctl(self, *words):
        outcome = glviewer("ctl", "--pid", self.process.pid, *words)
        assert outcome.status == 0, outcome.err
        return json.loads(outcome.out or "null")

    def state(self, window=1):
        return self.ctl("--window", window, "state")

    def span(self, window=1):
        view = self.state(window)["view"]
        return view["end_ns"] - view["start_ns"]

    def ended_cleanly(self):
        return (self.process.wait(60), self.process.stderr.read()) == (0, "")


@pytest.fixture
def launch(display):
    viewers = []

    def start(*arguments):
        viewers.append(Viewer(display, *arguments))
        return viewers[-1]

    yield start
    for viewer in viewers:
        viewer.process.kill()
        viewer.process.communicate()


def test_the_window_draws_what_render_draws(launch, tmp_path):
    """A window's framebuffer takes other paths through the driver than one off screen."""
    viewer, lines = launch(DEMO), ("view 20ms 21ms", "overlays on", "stacks on")
    viewer.xdotool("mousemove", 1299, 799)
    for line in (*lines, f"screenshot {tmp_path / 'window.png'}"):
        viewer.ctl(*line.split())
    window = Image.open(tmp_path / "window.png")
    steps = [word for line in lines for word in ("--do", line)]
    glviewer("render", DEMO, "-o", tmp_path / "render.png", "--size", "{}x{}".format(*window.size), *steps)
    difference = ImageChops.difference(window, Image.open(tmp_path / "render.png"))
    assert max(most for _, most in difference.crop((0, 32, window.width, window.height - 30)).getextrema()) <= 3


def test_zoom_pan_hover_magnify_and_type(launch, tmp_path):
    viewer = launch(DEMO)
    viewer.ctl("group", "off")
    whole = viewer.span()
    y = next(row["y"] for row in viewer.state()["rows"] if row["id"] == "g1")
    viewer.xdotool("mousemove", 700, y)
    assert eventually(lambda: viewer.state()["hover"])["row"] == "g1"

    viewer.xdotool("keydown", "ctrl", "click", "--repeat", 5, "--delay", 20, 4, "keyup", "ctrl")
    eventually(lambda: viewer.span() < whole / 6)
    zoomed = viewer.state()["view"]
    viewer.xdotool("mousedown", 1, "sleep", 0.1, "mousemove", 600, y, "sleep", 0.1, "mousemove", 500, y, "mouseup", 1)
    eventually(lambda: viewer.state()["view"]["start_ns"] > zoomed["start_ns"] + whole / 40)

    view = viewer.state()["view"]
    viewer.xdotool("keydown", "m")
    eventually(lambda: viewer.state()["magnifier"])
    viewer.xdotool("click", 4, "sleep", 0.4)
    eventually(lambda: viewer.state()["magnifier_power"] > 16)
    viewer.ctl("screenshot", tmp_path / "lens.png")
    viewer.xdotool("keyup", "m")
    eventually(lambda: not viewer.state()["magnifier"])
    assert viewer.state()["view"] == view and len(Image.open(tmp_path / "lens.png").getcolors(1 << 20)) > 100

    viewer.xdotool("mousemove", 710, 500, "key", "g")
    eventually(lambda: viewer.state()["popup"] == "goto")
    viewer.xdotool("type", "gc bgmark")
    eventually(lambda: viewer.state()["typed"] == "gc bgmark")
    assert not (viewer.state()["compact"] or viewer.state()["magnifier"])
    viewer.xdotool("key", "ctrl+a", "type", "g300")
    viewer.xdotool("key", "Return")
    eventually(lambda: "g300" in [row["id"] for row in viewer.state()["rows"]])
    viewer.xdotool("key", "ctrl+q")
    assert viewer.ended_cleanly()


def test_two_linked_windows_and_the_first_closes_first(launch):
    viewer = launch(DEMO)
    viewer.xdotool("key", "ctrl+n")
    eventually(lambda: len(viewer.ctl("windows")) == 2)
    viewer.ctl("--window", 2, "view", "10ms", "20ms")
    viewer.ctl("window", "link", "on")
    whole = viewer.span(1)
    viewer.focus(0)
    viewer.xdotool("mousemove", 700, 500, "key", "e")
    eventually(lambda: viewer.span(2) == pytest.approx(5_000_000, abs=2))
    assert viewer.span(1) == pytest.approx(whole / 2, abs=2)
    viewer.xdotool("key", "ctrl+w")
    eventually(lambda: [window["id"] for window in viewer.ctl("windows")] == [2])
    assert viewer.span(2) == pytest.approx(5_000_000, abs=2)
    viewer.ctl("quit")
    assert viewer.ended_cleanly()


def test_the_picture_follows_the_windows_size(launch, tmp_path):
    viewer = launch(DEMO)
    for size in (600, 400), (1290, 790):
        viewer.xdotool("windowsize", "--sync", viewer.focus(), *size)
        viewer.ctl("screenshot", tmp_path / "window.png")
        picture = Image.open(tmp_path / "window.png")
        assert picture.size == size and picture.getpixel((size[0] - 2, size[1] - 2)) == picture.getpixel((1, 1))


def test_a_drag_goes_on_outside_the_window_but_hovering_ends(launch):
    viewer = launch(DEMO)
    viewer.xdotool("windowsize", "--sync", viewer.focus(), 900, 600)
    viewer.ctl("view", "40ms", "50ms")
    canvas = viewer.state()["canvas"]
    viewer.xdotool("mousemove", 600, 300)
    eventually(lambda: viewer.state()["hover"])
    viewer.xdotool("mousemove", 1200, 300)
    eventually(lambda: not viewer.state()["hover"])
    viewer.xdotool("mousemove", 600, 300, "sleep", 0.2, "mousedown", 1, "sleep", 0.2, "mousemove", 1200, 300)
    start = 40e6 - 10e6 * 600 / (canvas["right"] - canvas["left"])
    try:
        eventually(lambda: viewer.state()["view"]["start_ns"] == pytest.approx(start, rel=0.01))
    finally:
        viewer.xdotool("mouseup", 1)


def test_ctrl_c_ends_it_also_in_a_stream_of_events(launch):
    viewer = launch()
    viewer.process.send_signal(signal.SIGSTOP)
    viewer.xdotool(*(word for x in range(100, 400) for word in ("mousemove", x, 300)))
    viewer.process.send_signal(signal.SIGINT)
    viewer.process.send_signal(signal.SIGCONT)
    assert (viewer.process.wait(30), viewer.process.stderr.read()) == (130, "")


def test_an_assistant_points_the_window_at_a_place(launch, tmp_path):
    async def show(**arguments):
        async with Client(make_server()) as client:
            assert not (await client.call_tool("show", arguments)).is_error

    viewer = launch(DEMO)
    asyncio.run(show(path=str(DEMO), row="g43", start="3ms", end="4ms"))
    assert viewer.state()["view"] == {"start_ns": 3_000_000, "end_ns": 4_000_000}
    asyncio.run(show(path=shutil.copy(DEMO, str(tmp_path / "other")), task=2))
    assert "explanation" in viewer.state(2)["panels"] and len(viewer.ctl("windows")) == 2


def test_the_file_menu_works_after_a_failed_load(launch):
    viewer = launch("no-such-file")
    assert "no-such-file" in viewer.state()["error"]

    def choose(y):
        viewer.xdotool(
            "mousemove", 22, 14, "sleep", 0.3, "click", 1, "sleep", 0.5, "mousemove", 50, y, "sleep", 0.3, "click", 1
        )

    choose(45)
    eventually(lambda: viewer.state()["popup"] == "file")
    viewer.xdotool("key", "Escape")
    eventually(lambda: viewer.state()["popup"] is None)
    choose(198)
    assert viewer.ended_cleanly()


def test_remote_control_is_private_and_survives_nonsense(launch):
    dead, viewer = launch(), launch(DEMO)
    dead.process.kill()
    dead.process.wait()
    os.utime(address_file(dead.process.pid))
    address = private_folder() / f"{viewer.process.pid}.socket"
    assert stat.S_IMODE(address.stat().st_mode) == 0o600 and stat.S_IMODE(address.parent.stat().st_mode) == 0o700

    for body in (b"", b"not json", b"[1]", b'{"command": 5}', b'{"command": "state", "window": 9}'):
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(str(address))
            client.sendall(len(body).to_bytes(4, "big") + body)
            assert "error" in json.loads(client.makefile("rb").read()[4:])
    with socket.socket(socket.AF_UNIX) as silent, socket.socket(socket.AF_UNIX) as huge:
        silent.connect(str(address))
        huge.connect(str(address))
        huge.sendall(b"\x7f\xff\xff\xff")
        assert json.loads(glviewer("ctl", "windows").out) == [{"id": 1, "file": str(DEMO)}]
    assert [each["pid"] for each in json.loads(glviewer("ctl", "instances").out)] == [viewer.process.pid]
    assert glviewer("ctl", "goto", "g0")[::2] == (1, glviewer("render", DEMO, "-o", "x", "--do", "goto g0").err)

    viewer.process.terminate()
    assert viewer.process.wait(30) == 130
    assert glviewer("ctl", "state")[::2] == (1, "glviewer: No viewer is running.\n")


def test_without_opengl_3_3_a_message_says_what_to_do(display):
    environment = os.environ | {"DISPLAY": display, "MESA_GL_VERSION_OVERRIDE": "2.1"}
    done = subprocess.run([*PROGRAM, DEMO], env=environment, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and "OpenGL 3.3" in done.stderr and "driver" in done.stderr


def test_ctl_reports_a_file_that_fails_in_a_new_window(launch):
    viewer = launch("--demo")
    outcome = glviewer("ctl", "--pid", viewer.process.pid, "file", "open", "no-such-file")
    assert outcome.status == 1 and "No such file" in outcome.err
    assert viewer.ctl("--window", 1, "state")["error"] is None


def test_windows_are_tiled_on_demand_and_when_linked(launch):
    viewer = launch(DEMO)

    def outlines():
        found = []
        for window in viewer.xdotool("search", "--onlyvisible", "--pid", viewer.process.pid).split():
            shell = dict(line.split("=") for line in viewer.xdotool("getwindowgeometry", "--shell", window).split())
            found.append((int(shell["X"]), int(shell["WIDTH"])))
        return sorted(found)

    viewer.ctl("compare", DEMO.parent.parent / "tests" / "traces" / "waits.trace")
    viewer.ctl("compare", "both")
    eventually(lambda: outlines() == [(0, 650), (650, 650)])
    viewer.focus()
    viewer.ctl("--window", 2, "window", "close")
    viewer.xdotool("mousemove", 300, 300, "key", "ctrl+n")
    eventually(lambda: outlines() == [(0, 650), (650, 650)])
    viewer.ctl("--window", 3, "window", "close")
    viewer.ctl("window", "tile")
    eventually(lambda: outlines() == [(0, 1300)])
