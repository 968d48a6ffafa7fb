"""The main views against reference pictures from Mesa's software renderer. `make screenshots` draws those anew."""

import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from glviewer.viewer.widgets.theme import THEMES
from tests.support import DEMO, TRACES

REFERENCES = Path(__file__).with_name("screenshots")
SIZE = 1200, 640
# Mesa's releases round edges and blends a little differently. A changed word is more pixels than this.
CHANNEL_TOLERANCE, PIXEL_TOLERANCE = 24, 40
VIEWS = {
    "groups": (DEMO, "group on; collapse processors; collapse requests; collapse pricing; view 40ms 60ms; scroll 0.2"),
    "timeline": (DEMO, "view 42.8ms 43.8ms; pin g42; row stacks g42; annotate 43.5ms a note; pointer 600 250"),
    "explanation": (DEMO, "latency task checkout; findings 1"),
    "details": (DEMO, "filter-mode highlight; filter category = lock; profile sync; select g42 43ms"),
    "eventlog": (TRACES / "workers.eventlog", "utilization busy; overlays on; magnifier on; pointer 700 300"),
}


@pytest.mark.parametrize("colours", THEMES)
@pytest.mark.parametrize("view", VIEWS)
def test_a_view_looks_like_its_reference(drive, monkeypatch, tmp_path, view, colours):
    monkeypatch.setattr("glviewer.viewer.platform.system_fonts._MOST_FONTS", 0)  # Machines differ in which they have.
    (trace, script), name = VIEWS[view], f"{view}-{colours}.png"
    driver = drive(trace, SIZE)
    if "llvmpipe" not in driver.window.canvas.context.info["GL_RENDERER"]:
        pytest.skip("needs Mesa's software renderer")
    driver.do(f"set theme {colours}", *script.split("; "))
    picture = driver.picture()
    if os.environ.get("REDRAW_SCREENSHOTS"):
        Image.fromarray(picture).save(REFERENCES / name, optimize=True)
    differs = np.abs(picture.astype(int) - np.array(Image.open(REFERENCES / name))).max(axis=2) > CHANNEL_TOLERANCE
    if differs.sum() > PIXEL_TOLERANCE:
        marked = np.where(differs[..., None], np.uint8([255, 0, 255]), picture)
        Image.fromarray(np.vstack([picture, marked])).save(tmp_path / name)
        pytest.fail(
            f"{differs.sum():,} pixels differ: see {tmp_path / name}. If that is meant, run `make screenshots`."
        )
