"""Commands that change how this window draws its timeline."""

from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import parse_time
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.session.arguments import number, switch
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.session.settings import OPTIONS
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.timeline.state.magnifier import MAX_POWER
from glviewer.viewer.toolkit.arguments import row_named, wall_origin_of
from glviewer.viewer.toolkit.context import Context, Extension
from glviewer.viewer.toolkit.menus import command_item

_SWITCH_KEYS = {"stacks": "F", "compact": "C", "overlays": "O", "tooltips": "T", "labels": "X"}

commands = CommandTable()


def _hold_row(context: Context) -> None:
    """Heights are about to change. The row under the pointer stays put, or else the selected one."""
    timeline, scroll = context.timeline, context.timeline.scroll
    scroll.hold_pointer_row()
    if timeline.pointer is None and timeline.selection and not scroll.is_moving:
        top = dict(scroll.shown).get(timeline.selection.row)
        if top is not None:
            scroll.place(timeline.selection.row, max(top, 0), may_leave_gap=False, animate=False)


def _add_switch(setting: str) -> None:
    def flip(context: Context, state: str = "") -> None:
        context.timeline.change_setting(setting, switch(state, getattr(context.settings, setting)))
        _hold_row(context)

    name, label = setting.replace("_", "-"), OPTIONS[setting].label
    flip.__doc__ = f"{label}, in this window."
    commands.add(f"{name} [on|off]")(flip)
    keys = _SWITCH_KEYS.get(setting, "")
    commands.action(label, name, "View", 30, keys, checked=lambda context: getattr(context.settings, setting))


for _setting in (*_SWITCH_KEYS, "span_labels", "plots"):
    _add_switch(_setting)


@commands.add("row stacks ROW [on|off]")
def row_stacks(context: Context, name: str, state: str = "") -> None:
    """Show stack flame lanes under one row."""
    row, rows = row_named(context, name), context.timeline.rows
    if context.trace.kind_of(row).role != Role.ACTOR:
        raise TraceError(f"{name} has no stacks of its own.")
    if switch(state, row in rows.with_stacks):
        rows.with_stacks.add(row)
        if rows.is_grouped:
            rows.reveal(row)
    else:
        rows.with_stacks.discard(row)
    _hold_row(context)


@commands.add("magnifier [on|off]")
def magnifier(context: Context, state: str = "") -> None:
    """Latch the magnifier."""
    context.timeline.magnifier.latched = switch(state, context.timeline.magnifier.latched)


@commands.add("magnifier power FACTOR")
def magnifier_power(context: Context, factor: str) -> None:
    """Set how much finer the magnifier's time scale is."""
    context.timeline.magnifier.power = number(factor, 2, MAX_POWER)


@commands.add("axis absolute|origin|zero|clock|utc")
def axis_mode(context: Context, mode: str) -> None:
    """Count the axis from the trace's start, a movable origin or the zero time; or show the time of day."""
    if mode in ("clock", "utc"):
        wall_origin_of(context)
    context.timeline.change_setting("axis", mode)


@commands.add("origin FRACTION")
def move_origin(context: Context, fraction: str) -> None:
    """Put the axis's origin at a fraction of the view's width, and count from there."""
    context.timeline.origin = number(fraction, 0, 1)
    axis_mode(context, "origin")


@commands.add("zero [TIME]")
def set_zero(context: Context, time: str = "") -> None:
    """Count the axis from a time; without one, from the selection or else the view's start."""
    timeline = context.timeline
    selected = timeline.range or (timeline.selection.extent(context.trace) if timeline.selection else None)
    timeline.zero = parse_time(time) if time else selected[0] if selected else timeline.camera.target.start
    axis_mode(context, "zero")


class DisplayEntries(Extension):
    def context_menu(self, hit: Hit) -> None:
        context, name = self.context, self.context.trace.row_name(hit.row)
        if context.trace.kind_of(hit.row).role == Role.ACTOR:
            has_stacks = hit.row in context.timeline.rows.with_stacks
            command_item(context, "Stack flame lanes for this row", f"row stacks {name}", checked=has_stacks)
        command_item(context, "Set the zero time here", f"zero {hit.time}")


def _add_axis_mode(mode: str, title: str) -> None:
    commands.action(
        title,
        f"axis {mode}",
        "View/Time axis",
        40,
        checked=lambda context: context.settings.axis == mode,
        needs=lambda trace: mode not in ("clock", "utc") or trace.wall_origin is not None,
    )


commands.action("Magnifier", "magnifier", "View", 20, "M", checked=lambda context: context.timeline.magnifier.latched)
_add_axis_mode("absolute", "Absolute")
_add_axis_mode("origin", "Relative to a movable origin")
_add_axis_mode("zero", "Relative to the zero time")
_add_axis_mode("clock", "Time of day")
_add_axis_mode("utc", "Time of day in UTC")
commands.action("Set the zero time at the selection", "zero", "View/Time axis", 41)
