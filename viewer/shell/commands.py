"""Commands that need no trace: files, windows, settings, help, and reports for scripts."""

from typing import TYPE_CHECKING, Any

from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import format_duration
from glviewer.core.capture.server import DEFAULT_KEEP, DEFAULT_SECONDS, is_address, parse_seconds, server_at
from glviewer.core.model.storage import folder
from glviewer.viewer.session import recovery
from glviewer.viewer.session.arguments import number, refuse_other_picture_formats, switch
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.session.document import Document, demo_path
from glviewer.viewer.session.settings import OPTIONS, checked_value
from glviewer.viewer.shell import tiling
from glviewer.viewer.shell.help import HelpPopup
from glviewer.viewer.shell.palette import Palette
from glviewer.viewer.shell.quitting import Quitting
from glviewer.viewer.shell.record_popup import RecordPopup
from glviewer.viewer.shell.settings_popup import SettingsPopup
from glviewer.viewer.shell.window import Window

if TYPE_CHECKING:
    from glviewer.viewer.toolkit.context import Context

commands = CommandTable(needs_trace=False)
trace_commands = CommandTable()


@commands.add("file open [PATH]")
def open_file(window: Window, path: str = "") -> None:
    """Open a trace, a folder or an archive: here if this window is empty, else in a new one."""
    if is_address(path):
        record(window, path)
    elif path:
        window.app.open(window.session.resolve(path), window)
    else:
        window.ask_path("Open a trace", lambda chosen: window.app.open(chosen, window))


@commands.add("file folder")
def open_folder(window: Window) -> None:
    """Choose a folder, and list the traces in it."""
    window.ask_path("Open a folder of traces", lambda chosen: window.app.open(chosen, window), is_folder=True)


@commands.add("file record [URL] [SECONDS]")
def record(window: Window, address: str = "", seconds: str = "") -> None:
    """Record a trace from a Go server, and open it."""
    if address:
        server = server_at(address)
        window.app.record(server, parse_seconds(seconds) if seconds else server.seconds or DEFAULT_SECONDS, window)
    else:
        RecordPopup(window).open()


@commands.add("file live URL|PATH")
def follow(window: Window, source: str) -> None:
    """Follow a Go server, or a trace file that grows."""
    window.app.follow(server_at(source) if is_address(source) else window.session.resolve(source), DEFAULT_KEEP, window)


@commands.add("file recover")
def open_unsaved(window: Window, *, leftover: recovery.Leftover | None = None) -> None:
    """Open the trace that an earlier run last left unsaved work on, and restore that work."""
    leftover = leftover or next((each for each in recovery.leftovers() if each.trace_path), None)
    if not leftover or not (path := leftover.trace_path):
        raise TraceError("No unsaved work was left behind, or its trace has gone.")
    recovery.chosen.add(leftover.path)
    window.app.open(path, window)


@commands.add("file demo")
def open_demo(window: Window) -> None:
    """Open the bundled trace."""
    window.app.open(demo_path(), window)


@commands.add("cancel")
def cancel(window: Window) -> None:
    """Stop loading or filtering, restore a maximised panel, or drop the selection, the range and the magnifier."""
    if any(each.cancel() for each in window.extensions):
        return
    if window.panels.maximised and not window.popups.dialog:
        window.panels.maximise(None)
        return
    timeline = window.context and window.context.timeline
    in_the_way = timeline and (timeline.selection or timeline.range or timeline.magnifier.latched or window.error)
    if not (timeline and (in_the_way or window.popups.dialog)):
        window.cancel_loading()
    window.popups.dialog = None
    if timeline:
        window.error = None
        timeline.clear_selection()


@commands.add("wait")
def wait(window: Window) -> None:
    """Answer a script once all of the trace is loaded."""


@commands.add("screenshot PATH")
def screenshot(window: Window, path: str) -> None:
    """Save the window as a PNG."""
    refuse_other_picture_formats(path)
    window.screenshot(window.session.resolve_output(path))


@commands.add("quit")
def quit_viewer(window: Window) -> None:
    """Close every window."""
    Quitting(window.app).begin()


@commands.add("window new")
def new_window(window: Window, *, document: Document | None = None) -> None:
    """Open another window on the same trace."""
    fresh = window.app.new_window()
    if document:
        fresh.show(document)
        window.app.focus(window)
    elif window.context:
        fresh.show(window.context.document).restore_state({"timeline": window.context.saved_state()["timeline"]})
        fresh.loading = window.loading
    if window.session.linked:
        _uncover(window)


@commands.add("window tile")
def tile_windows(window: Window) -> None:
    """Lay the windows side by side."""
    tiling.tile([each.surface for each in window.app.open_windows], window.surface)


def _uncover(window: Window) -> None:
    """Linked windows are of use only if all can be seen."""
    if tiling.is_any_covered([each.surface for each in window.app.open_windows]):
        tile_windows(window)


@commands.add("window close")
def close_window(window: Window, *, force: bool = False) -> None:
    """Close this window."""
    window.close(force)


@commands.add("window link [on|off|clock]")
def link_windows(window: Window, state: str = "") -> None:
    """Mirror pans and zooms in the other windows; with clock, show the same times of day in all."""
    session = window.session
    if state == "clock":
        _require_common_times(window)
    session.linked = state == "clock" or switch(state, session.linked)
    session.linked_by_clock = state == "clock"
    if session.linked:
        _uncover(window)
    if session.linked_by_clock:
        window.app.mirror_move(window, 0, 1, True)
    session.redraw()


@commands.add("window link rows [on|off]")
def link_rows(window: Window, state: str = "") -> None:
    """Scroll the rows of all windows together."""
    window.session.links_rows = switch(state, window.session.links_rows)
    if window.context:
        window.context.timeline.scroll.was_moved = True


def _require_common_times(window: Window) -> None:
    def extent(context: "Context") -> tuple[int, int]:
        if (origin := context.trace.wall_origin) is None:
            raise TraceError(f"{context.document.name} has no wall clock to align by. Go records one from 1.25 on.")
        return origin + context.trace.start, origin + context.trace.end

    if not window.context:
        raise TraceError("window link: no trace is open.")
    start, end = extent(window.context)
    for other in window.context.others():
        if (apart := max(extent(other)[0] - end, start - extent(other)[1])) > 0:
            names = f"{window.context.document.name} and {other.document.name}"
            raise TraceError(f"{names} have no time in common: {format_duration(apart)} lie between them.")


@commands.add("windows")
def list_windows(window: Window) -> list[dict[str, Any]]:
    """List the windows."""
    return [{"id": each.id, "file": str(each.path) if each.path else None} for each in window.app.open_windows]


@commands.add("commands")
def list_commands(window: Window) -> list[dict[str, str]]:
    """List the commands."""
    listed = sorted(window.session.commands.by_name.items())
    return [{"name": name, "usage": each.usage, "summary": each.summary} for name, each in listed]


@commands.add("state")
def report_state(window: Window) -> dict[str, Any]:
    """Report what the window shows."""
    document = window.context and window.context.document
    return {
        "loaded": document.loaded if document else 0,
        "trace": document and {"start_ns": document.trace.start, "end_ns": document.trace.end},
        "traces": window.trace_list.report() if window.trace_list else None,
        "view": None,
        "rows": [],
        "magnifier": False,
        "compact": window.settings.compact,
        "stacks": window.settings.stacks,
        "popup": window.popups.dialog.name if window.popups.dialog else None,
        "typed": window.popups.dialog.text if window.popups.dialog else None,
        "error": window.error,
        "source": None,
        "details": None,
        "area": None,
        "linked": window.session.linked,
        "panels": window.panels.shown,
        "maximised": window.panels.maximised,
        **(window.timeline.report() if window.timeline else {}),
        **{name: value for each in window.extensions for name, value in each.report().items()},
    }


@commands.add("pointer X Y")
def move_pointer(window: Window, x: str, y: str) -> None:
    """Act as if the pointer had moved to a place in the window."""
    window.move_pointer(number(x), number(y))


@commands.add("set NAME VALUE")
def change_setting(window: Window, name: str, value: str) -> None:
    """Change a setting and save it."""
    checked = checked_value(name, value)
    for each in [window] if OPTIONS[name].per_window else window.app.windows:
        each.settings = each.settings.having(name, checked)
    window.session.redraw()
    window.session.settings_file.store(name, checked)


@commands.add("settings reset")
def reset_settings(window: Window) -> None:
    """Go back to the default settings; the old file is kept as settings.toml.old."""
    window.session.settings_file.reset()
    for each in window.app.windows:
        each.settings, each.error = window.session.settings_file.settings, None
    window.session.redraw()


@commands.add("index clear")
def clear_indexes(window: Window) -> dict[str, int]:
    """Remove the indexes of large traces, except of those that are open."""
    return {"remaining_bytes": folder.clear()}


@commands.add("settings")
def show_settings(window: Window) -> None:
    """Open the settings."""
    SettingsPopup(window).open()


@commands.add("palette")
def show_palette(window: Window) -> None:
    """Open the command palette."""
    Palette(window).open()


@commands.add("help")
def show_help(window: Window) -> None:
    """List the keys."""
    HelpPopup(window).open()


@trace_commands.add("panel NAME [on|off]")
def show_panel(context: "Context", name: str, state: str = "on") -> None:
    """Show or hide a panel."""
    context.panels.set_shown(name, switch(state, False))


@trace_commands.add("maximise [NAME|off]")
def maximise(context: "Context", name: str = "") -> None:
    """Let a panel, or the one used last, fill the window; or give the room back."""
    panels = context.panels
    if not (name or panels.front):
        raise TraceError("No panel is open to maximise. They are in the Analyze menu.")
    panels.maximise(None if name == "off" or (not name and panels.maximised) else name or panels.front)


trace_commands.action(
    "Maximise the panel", "maximise", "Window", 30, "Shift+Space", checked=lambda it: bool(it.panels.maximised)
)
commands.action("Open…", "file open", "File", 10, "Ctrl+O")
commands.action("Open a folder…", "file folder", "File", 10)
commands.action("Record…", "file record", "File", 11, "Ctrl+R")
commands.action("Recover unsaved work", "file recover", "File", 11)
commands.action("Open the demo trace", "file demo", "File", 11)
commands.action("Settings…", "settings", "File", 80, ",")
commands.action("Quit", "quit", "File", 90, "Ctrl+Q")
commands.action("New window", "window new", "Window", 10, "Ctrl+N")
commands.action("Tile side by side", "window tile", "Window", 11)
commands.action("Link pan and zoom", "window link", "Window", 20, checked=lambda window: window.session.linked)
commands.action(
    "Link by the time of day", "window link clock", "Window", 21, checked=lambda window: window.session.linked_by_clock
)
commands.action("Link scrolling", "window link rows", "Window", 22, checked=lambda window: window.session.links_rows)
commands.action("Close window", "window close", "Window", 40, "Ctrl+W")
commands.action("Command palette…", "palette", "Help", 10, "Ctrl+P")
commands.action("Mouse and keys", "help", "Help", 11, "?")
commands.action("Cancel, or clear the selection", "cancel", group=47, keys="Escape")
