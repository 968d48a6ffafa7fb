"""The camera, rows, selection and filter, with no window."""

from types import SimpleNamespace

import numpy as np
import pytest

from glviewer.core.draw.category_index import build_category_index
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.session.document import Document
from glviewer.viewer.session.session import Session
from glviewer.viewer.session.settings import Settings, SettingsFile
from glviewer.viewer.timeline.state import saved_state
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.timeline.state.timeline_state import TimelineState
from tests.support import DEMO

MS = 10**6


@pytest.fixture
def host():
    session = Session(SettingsFile(writable=False))
    session.animates = False
    return SimpleNamespace(
        session=session, settings=Settings(group=False), redraw=lambda: None, withdraw_refusal=lambda: None
    )


@pytest.fixture
def new_state(host, demo):
    return lambda: TimelineState(Document(DEMO, demo, build_category_index(demo), []), host)


def times(state):
    return state.camera.view.start, state.camera.view.end


def on_screen(state):
    """With each entry 20 pixels tall, in 200."""
    state.scroll.arrange(200, lambda entry: 20, None)
    return [entry for entry, _ in state.scroll.shown]


def test_moves_are_undone_and_redone(new_state, demo):
    state = new_state()
    state.show_range(10 * MS, 20 * MS, margin=0)
    state.show_time(40 * MS)
    assert times(state) == (35 * MS, 45 * MS)
    for step, expected in (("undo", (10 * MS, 20 * MS)), ("undo", (0, demo.end)), ("redo", (10 * MS, 20 * MS))):
        getattr(state.history, step)()
        assert times(state) == expected


def test_a_move_takes_the_time_that_the_settings_give_it(new_state, host):
    state, now = new_state(), [0.0]
    host.session.animates, host.session.clock = True, lambda: now[0]
    state.show_range(10 * MS, 20 * MS, margin=0)
    now[0] = host.settings.animation_ms / 2000
    assert state.camera.advance() and state.camera.view.span > 10 * MS
    now[0] *= 2
    assert not state.camera.advance() and times(state) == (10 * MS, 20 * MS)


def test_some_of_the_trace_always_stays_in_view(new_state, demo):
    state = new_state()
    state.show_range(10**12, 10**12 + MS, margin=0)
    assert times(state)[0] < demo.end < times(state)[1]


def test_only_an_announced_selection_is_heard_of(new_state):
    state, heard, (first, second) = new_state(), [], (Hit(3), Hit(4))
    state.on_select = heard.append
    state.select(first)
    state.select(second, announce=False)
    assert (heard, state.subject) == ([first], second)


def test_the_scope_is_the_range_and_the_filter(new_state, demo):
    state, mask = new_state(), np.arange(len(demo.rows.id)) % 2 == 0
    state.set_filter(mask, None, None, hide=True)
    state.select_range((5 * MS, 10**12))
    assert (state.scope.start, state.scope.end) == state.range == (5 * MS, demo.end) and state.scope.rows is mask
    state.clear_selection()
    assert (state.range, state.scope.start) == (None, demo.start) and state.scope.rows is mask


@pytest.mark.parametrize("hide", [True, False])
def test_a_filter_hides_or_dims_and_a_row_that_is_asked_for_shows_anyway(new_state, demo, hide):
    state, (kept, *_, other) = new_state(), demo.rows_of(Role.ACTOR)
    state.set_filter(np.arange(len(demo.rows.id)) == kept, None, None, hide)
    assert (other not in state.rows.entries, state.lit_rows is None) == (hide, hide)
    on_screen(state)
    state.show_row(other)
    assert other in on_screen(state)


def test_the_arrangement_is_restored_whole(new_state, demo):
    state, other = new_state(), new_state()
    state.rows.set_pinned(demo.find_row("g1"), True)
    state.rows.move(demo.find_row("p3"), demo.find_row("p0"), after=False)
    state.show_row(demo.find_row("g200"), extent=(5 * MS, 6 * MS))
    shown = on_screen(state)
    other.rows.set_pinned(demo.find_row("g2"), True)
    saved_state.restore(other, saved_state.save(state))
    assert (on_screen(other), times(other), other.rows.pinned) == (shown, times(state), state.rows.pinned)
    assert np.array_equal(other.rows.order, state.rows.order)
