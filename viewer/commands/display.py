"""Commands that change how this window draws its timeline."""

from typing import TYPE_CHECKING

from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import parse_time
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.commands.arguments import number, row_named, switch
from glviewer.viewer.commands.registry import action, command
from glviewer.viewer.settings import OPTIONS
from glviewer.viewer.timeline.magnifier import MAX_POWER

if TYPE_CHECKING:
    from glviewer.viewer.window import Window

_SWITCH_KEYS = {"stacks": "F", "compact": "C", "overlays": "O", "tooltips": "T", "labels": "X"}


def _hold_row(window: "Window") -> None:
    """Heights are about to change. The row under the pointer stays put, or else the selected one."""
    timeline, scroll = window.timeline, window.timeline.scroll
    scroll.hold_pointer_row()
    if timeline.pointer is None and timeline.selection and not scroll.is_moving:
        top = dict(scroll.shown).get(timeline.selection.row)
        if top is not None:
            scroll.place(timeline.selection.row, max(top, 0), may_leave_gap=False, animate=False)


def _add_switch(setting: str) -> None:
    def flip(window: "Window", state: str = "") -> None:
        window.settings = window.settings.having(setting, switch(state, getattr(window.settings, setting)))
        _hold_row(window)

    name, label = setting.replace("_", "-"), OPTIONS[setting].label
    flip.__doc__ = f"{label}, in this window."
    command(f"{name} [on|off]")(flip)
    keys = _SWITCH_KEYS.get(setting, "")
    action(label, name, "View", 30, keys, checked=lambda window: getattr(window.settings, setting))


for _setting in (*_SWITCH_KEYS, "span_labels", "plots"):
    _add_switch(_setting)


@command("row stacks ROW [on|off]")
def row_stacks(window: "Window", name: str, state: str = "") -> None:
    """Show stack flame lanes under one row."""
    row, rows = row_named(window, name), window.timeline.rows
    if window.trace.kind_of(row).role != Role.ACTOR:
        raise TraceError(f"{name} has no stacks of its own.")
    if switch(state, row in rows.with_stacks):
        rows.with_stacks.add(row)
    else:
        rows.with_stacks.discard(row)
    _hold_row(window)


@command("magnifier [on|off]")
def magnifier(window: "Window", state: str = "") -> None:
    """Latch the magnifier."""
    window.timeline.magnifier.latched = switch(state, window.timeline.magnifier.latched)


@command("magnifier power FACTOR")
def magnifier_power(window: "Window", factor: str) -> None:
    """Set how much finer the magnifier's time scale is."""
    window.timeline.magnifier.power = number(factor, 2, MAX_POWER)


@command("axis absolute|origin|zero")
def axis_mode(window: "Window", mode: str) -> None:
    """Count the axis from the trace's start, from a movable origin, or from the zero time."""
    window.settings = window.settings.having("axis", mode)


@command("origin FRACTION")
def move_origin(window: "Window", fraction: str) -> None:
    """Put the axis's origin at a fraction of the view's width, and count from there."""
    window.timeline.origin = number(fraction, 0, 1)
    axis_mode(window, "origin")


@command("zero [TIME]")
def set_zero(window: "Window", time: str = "") -> None:
    """Count the axis from a time; without one, from the selection or else the view's start."""
    timeline = window.timeline
    selected = timeline.range or (timeline.selection.extent(window.trace) if timeline.selection else None)
    timeline.zero = parse_time(time) if time else selected[0] if selected else timeline.camera.target.start
    axis_mode(window, "zero")


def _add_axis_mode(mode: str, title: str) -> None:
    action(title, f"axis {mode}", "View/Time axis", 40, checked=lambda window: window.settings.axis == mode)


action("Magnifier", "magnifier", "View", 20, "M", checked=lambda window: window.timeline.magnifier.latched)
_add_axis_mode("absolute", "Absolute")
_add_axis_mode("origin", "Relative to a movable origin")
_add_axis_mode("zero", "Relative to the zero time")
action("Set the zero time at the selection", "zero", "View/Time axis", 41)
