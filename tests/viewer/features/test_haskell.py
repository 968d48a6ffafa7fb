import numpy as np
import pytest

from glviewer.core import TraceError
from glviewer.viewer.features.heap.track import HeapBands
from tests.core.formats.ghc.recorded import path_of


def has_colour(picture, x, y, colour):
    return tuple(picture[int(y), int(x)]) == tuple(colour.to_bytes(4, "little")[:3])


def test_heap_bands_lie_on_the_timelines_axis_and_a_click_picks_one(drive):
    driver = drive(path_of("hc"))
    bands = driver.context.extension(HeapBands)
    stack, colour = bands.stacks.latest, driver.context.theme.bands[0]
    first, last = map(int, stack.profile.time[[0, -1]])
    for view in ((0, driver.context.trace.end), (first - 10**7, last)):
        driver.do("view {} {}".format(*view))
        (box,), picture, x_of = driver.timeline.areas.tracks, driver.picture(), driver.timeline.viewport.x_of
        assert has_colour(picture, x_of(last) - 3, box.top + box.height / 3, colour)
        assert not has_colour(picture, x_of(first) + 3, box.top + box.height / 3, colour)
        assert has_colour(picture, x_of(first) - 3, box.bottom - 2, driver.context.theme.background)
    driver.click(x_of(last) - 3, box.top + box.height / 3)
    table = driver.context.panels.named("heap").table
    assert bands.chosen.label == next(iter(table.shown))["label"] and table.selected == table.shown.lines[0]
    driver.click(*table.place_of(1, "peak_bytes"))
    assert bands.chosen.label == list(table.shown)[1]["label"]
    driver.do("heap-bands off")
    assert driver.timeline.areas.tracks == ()
    with pytest.raises(TraceError, match="no band 'none'"):
        driver.do("heap none")


def test_sparks_are_plotted_and_counted_for_each_capability(drive):
    driver = drive(path_of("no-cutoff"), (1280, 900))
    assert driver.timeline.areas.tracks == ()
    driver.do("sparks")
    (box,), lines = driver.timeline.areas.tracks, list(driver.context.panels.named("sparks").table.shown)
    assert [line["row"] for line in lines] == ["cap0", "cap1"] and all(line["overflowed"] for line in lines)
    created = driver.picture()[int(box.top) : int(box.top + box.height / 3), int(box.left) : int(box.right)]
    for colour in driver.context.theme.bands[:2]:
        assert np.all(created == tuple(colour.to_bytes(4, "little")[:3]), axis=2).sum() > 1000
    plain = driver.picture()
    driver.move(box.left + 300, box.top + 10)
    assert (driver.picture() != plain).any()  # a tooltip


def test_the_runtimes_figures_follow_the_range(drive):
    driver = drive(path_of("forced"))
    driver.do("panel rts")
    panel = driver.context.panels.named("rts")
    whole = panel.found.latest
    assert {"allocated", "gen 1", "productivity"} < {line.label for line in whole.lines}
    driver.do("range 100ms 200ms")
    assert 0 < len(panel.found.latest.collections) < len(whole.collections) and panel.found.latest.lines != whole.lines
    driver.click(*panel.table.place_of(0, "duration"))
    assert driver.context.trace.state_of(driver.timeline.selection.spans[0]).name == "major GC (gen 1)"


def test_a_pool_of_threads_opens_as_one(drive):
    driver = drive(path_of("turns"))
    driver.do("functions taker-3")
    assert len(driver.context.panels.named("functions").members.latest.table) == 24


def test_the_panels_say_what_another_trace_lacks(drive):
    driver = drive()
    driver.do("panel rts", "heap", "sparks")
    assert (driver.timeline.areas.tracks, driver.window.panels.failures) == ((), {})


def test_a_finding_about_the_whole_run_opens_its_panel(drive):
    driver = drive(path_of("hc"))
    driver.do("view 0 10ms", "findings 1")
    assert "heap" in driver.context.panels.shown and driver.view[1] >= driver.context.trace.end
