"""What reaches the screen, against plain references."""

import random

import numpy as np
import pytest

from glviewer.core.draw.counters import value_at
from glviewer.core.model.vocabulary import NO_ROW, WOKEN, Activity, Category, InstantKind, Role
from glviewer.viewer.shell.legend import legend_of
from glviewer.viewer.timeline.paint import scene
from glviewer.viewer.timeline.paint.names import row_names, subject_names
from glviewer.viewer.timeline.paint.span_boxes import NO_LABEL, span_boxes
from tests.support import DEMO, TRACES, cached_load


def channels(colour):
    return list(colour.to_bytes(4, "little")[:3])


def first_name(trace, row, span):
    """How the fullest label of a span on a row begins."""
    state, link, owner = trace.state_of(span), int(trace.spans.link[span]), trace.owner_of(span)
    if (region := trace.region_of(span)) is not None:
        return trace.strings[trace.regions.name[region]]
    if trace.kind_of(row).role == Role.TASK:
        return trace.strings[trace.rows.name[row]]
    if owner != row:
        return row_names(trace, owner)[0]
    if state.activity == Activity.RUNNING and trace.kind_of(row).role != Role.ACTOR and link != NO_ROW:
        return row_names(trace, link)[0]
    has_site = state.activity > Activity.RUNNING and trace.spans.stack[span] and not trace.spans.flags[span] & WOKEN
    return f"{state.name} · " if has_site else state.name


@pytest.mark.parametrize("path", [DEMO, TRACES / "workers.eventlog"])
def test_wide_spans_have_their_place_colour_and_label(drive, monkeypatch, path):
    driver, chance, checked = drive(path), random.Random(2), []
    trace, theme = driver.window.trace, driver.window.style.theme

    def checking(trace, pieces, lanes, *rest):
        boxes, viewport = span_boxes(trace, pieces, lanes, *rest), driver.timeline.viewport
        for piece, (box, colour), subject in zip(pieces[pieces["span"] >= 0], *boxes[:2], strict=True):
            span, lane = int(piece["span"]), lanes[piece["lane"]]
            edges = np.clip(
                [viewport.x_of(time) for time in trace.extent_of(span)], viewport.box.left, viewport.box.right
            )
            assert np.allclose(box[::2].clip(viewport.box.left, viewport.box.right), edges, atol=1.6)
            category = trace.state_of(span).category
            assert colour in (theme.named if category == Category.REGION else [theme.categories[category]])
            if subject != NO_LABEL:
                assert subject_names(trace, int(subject))[0].startswith(first_name(trace, int(lane["row"]), span))
                checked.append(subject & 3)
        return boxes

    monkeypatch.setattr(scene, "span_boxes", checking)
    for _ in range(25):
        span = chance.randrange(len(trace.spans) - 1)
        start, width = trace.extent_of(span)[0], int(trace.duration * 10 ** -chance.uniform(1, 4))
        row = chance.choice([trace.row_name(trace.owner_of(span)), trace.row_name(trace.rows_of(Role.PROCESSOR)[0])])
        driver.do(f"view {start - width} {start + width}", f"goto {row}")
    assert len(checked) > 300 and len(set(checked)) >= 2


@pytest.mark.parametrize("view", ["fit", "view 20ms 21ms"])
def test_a_plot_has_its_line_at_the_value_and_is_filled_below_it(drive, view):
    driver = drive()
    driver.do(view)
    timeline, theme, picture = driver.timeline, driver.window.style.theme, driver.picture()
    (counter,), height = timeline.plots["Run queue"], timeline.areas.plot_height
    bottom = timeline.areas.plots.top + (list(timeline.plots).index("Run queue") + 1) * height
    for x in range(timeline.areas.plots.left + 50, timeline.areas.plots.right, 37):
        column = picture[bottom - height : bottom, x][::-1]
        line = np.flatnonzero((column == channels(theme.categories[Category.RUNNABLE])).all(axis=1))
        level = value_at(counter.counter, timeline.viewport.time_at(x + 0.5)) / counter.peak * (height - 4)
        assert line[0] - 1 <= level <= line[-1] + 1
        assert len(np.unique(column[: line[0]], axis=0)) <= 1 and column[0].tolist() != channels(theme.background)
        assert (column[line[-1] + 1 :] == channels(theme.background)).all()


def test_the_overview_is_faded_outside_the_view(drive):
    driver = drive()
    left, top, right, bottom = driver.timeline.areas.overview
    whole = driver.picture()[top + 5 : bottom - 5, left:right].astype(int)
    driver.do(f"view 0 {driver.window.trace.duration // 2}")
    half, middle = driver.picture()[top + 5 : bottom - 5, left:right], (right - left) // 2
    assert np.array_equal(half[:, 5 : middle - 5], whole[:, 5 : middle - 5])
    faded = 0.4 * whole + 0.6 * np.array(channels(driver.window.style.theme.background))
    assert np.allclose(half[:, middle + 5 : -5], faded[:, middle + 5 : -5], atol=1)


def test_a_ranges_length_leaves_no_part_of_an_axis_label(drive):
    driver = drive()
    driver.do("view 10ms 20ms")
    x, top = round(driver.timeline.viewport.x_of(15_000_000)), driver.timeline.areas.axis.top
    label = np.s_[top + 4 : top + 18, x + 27 : x + 42]
    assert len(np.unique(driver.picture()[label])) > 3
    driver.do("range 14.9ms 15ms")
    assert (driver.picture()[label] == channels(driver.window.style.theme.background)).all()


def test_plots_and_overview_give_way_to_rows_in_a_low_window(drive):
    areas = [drive(size=(900, height)).timeline.areas for height in (600, 410, 250)]
    assert [(bool(each.plots.height), bool(each.overview.height)) for each in areas] == [(1, 1), (0, 1), (0, 0)]


def test_markers_are_named_beside_their_mark_inside_the_view(drive):
    driver = drive(TRACES / "workers.eventlog")
    trace, viewport = driver.window.trace, driver.timeline.viewport
    times = trace.instants.time[trace.instants.kind == InstantKind.MARKER]
    tags = drawn_tags(driver)
    assert len(tags) == len(times) > 1
    for tag, time in zip(tags, times.tolist(), strict=True):
        assert (
            min(abs(side - viewport.x_of(time)) for side in (tag.left, tag.right)) < 11
            and tag.right <= viewport.box.right
        )
    driver.do("span-labels off")
    assert not drawn_tags(driver)


def drawn_tags(driver):
    return [tag.box for part in driver.timeline.viewport.parts for tag in part.tags]


def test_a_path_that_is_scrolled_leaves_the_plots_and_its_header_alone(drive):
    driver = drive(size=(1000, 500))
    driver.do("explain task 403")
    areas = driver.timeline.areas
    above = np.s_[areas.plots.top : areas.focus.bottom - 2, : areas.plots.right]
    before, first = driver.picture()[above], driver.timeline.scroll.position
    for _ in range(12):
        driver.timeline.scroll.by(5)
        driver.do("state")
        assert np.array_equal(driver.picture()[above], before)
    assert driver.timeline.scroll.position != first
    driver.click(60, areas.focus.top + 10)
    assert driver.timeline.rows.focus is None


def test_a_note_on_a_span_stays_on_its_row(drive):
    driver = drive()
    driver.do("view 20ms 21ms", "tooltips off")
    x, y = driver.place_of("g2", 20_500_000)
    driver.click(x, y)
    before = driver.picture()
    driver.press("b")
    driver.type("a note that is long enough to hide a good part of a row")
    driver.press("enter")
    areas = driver.timeline.areas
    changed = (driver.picture() != before).any(axis=2)[areas.rows.top : areas.rows.bottom, : areas.rows.right]
    lines = areas.rows.top + np.flatnonzero(changed.any(axis=1))
    assert changed.sum() > 3000 and y - 13 <= lines[0] and lines[-1] <= y + 13


def test_the_legend_speaks_the_language_of_the_runtime(demo):
    go, ghc = (legend_of(trace) for trace in (demo, cached_load(TRACES / "workers.eventlog")))
    assert [each[Category.CHANNEL].name for each in (go, ghc)] == ["channel", "STM retry"]
    assert [each[Category.SYSCALL].name for each in (go, ghc)] == ["syscall", "foreign call"]
    assert "MVar" in ghc[Category.LOCK].states
