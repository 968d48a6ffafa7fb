"""Machines that lack a library, a usable first GPU, or nothing but a letter in the bundled font."""

import subprocess
import sys

import moderngl
import numpy as np
import pytest

from glviewer.core.formats.go import spec as go
from glviewer.viewer.platform import system_fonts
from glviewer.viewer.timeline.paint.names import subject_names
from glviewer.viewer.timeline.paint.span_boxes import NAME
from tests.core.formats.go.builder import Generation, modern, running
from tests.support import DEMO, glviewer

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="about EGL and fontconfig")


def test_a_missing_library_is_named_with_all_the_packages(tmp_path):
    (tmp_path / "libXext.so.6").touch()
    command = [
        f"LD_LIBRARY_PATH={tmp_path}",
        sys.executable,
        "-m",
        "glviewer.viewer",
        "render",
        DEMO,
        "-o",
        "/dev/null",
    ]
    said = subprocess.run(["env", *command], capture_output=True, text=True).stderr
    assert said.startswith("glviewer: Cannot draw") and said.count("\n") == 1
    assert "libgl1 libegl1" in said and "libxext6" in said


def test_each_egl_device_is_tried(tmp_path, monkeypatch):
    create = moderngl.create_context

    def with_a_bad_first_device(*arguments, device_index=None, **options):
        if device_index == 0:
            raise Exception("eglInitialize failed (0x3001)")
        return create(*arguments, **options, **({"device_index": device_index - 1} if device_index else {}))

    monkeypatch.setattr(moderngl, "create_context", with_a_bad_first_device)
    assert glviewer("render", DEMO, "-o", tmp_path / "a.png", "--size", "400x300") == (0, "", "")


@pytest.mark.parametrize("has_fontconfig", [True, False])
def test_hebrew_is_drawn_with_a_system_font(drive, tmp_path, monkeypatch, has_fontconfig):
    if not has_fontconfig:
        monkeypatch.setenv("PATH", "")
    if not system_fonts.fonts_for(np.frombuffer("ש".encode(), np.uint8)):
        pytest.skip("no font with Hebrew is installed")
    generation = Generation()
    generation.thread(1, *running(0, 0, 1, 1), (10, go.REGION_BEGIN, 0, "שלום", 0), (900, go.REGION_END, 0, "שלום", 0))
    (tmp_path / "t").write_bytes(modern(generation))
    window = drive(tmp_path / "t").window
    window.surface.activate()
    fonts = window.style.fonts
    assert fonts.regular.is_glyph_in_font(ord("ש")) and fonts.bold.is_glyph_in_font(ord("ש"))


def test_an_empty_name_is_not_a_lost_one(demo):
    assert subject_names(demo, NAME) == ("unnamed",)


def test_a_lack_of_memory_is_not_blamed_on_the_driver(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise Exception("eglInitialize failed (0x3001)")

    monkeypatch.setattr(moderngl, "create_context", fail)
    monkeypatch.setattr("glviewer.viewer.platform.failures.free_memory", lambda: [20 * 10**6])
    said = glviewer("render", DEMO, "-o", tmp_path / "x.png").err
    assert "Out of memory: only 20.0 MB" in said and "driver" not in said
