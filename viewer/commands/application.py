"""Commands that need no trace: files, windows, settings, help, and reports for scripts."""

from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

from glviewer.viewer.commands.arguments import number, switch
from glviewer.viewer.commands.registry import COMMANDS, action, command
from glviewer.viewer.settings import checked_value
from glviewer.viewer.ui.file_dialog import ask_path
from glviewer.viewer.ui.help import HelpPopup
from glviewer.viewer.ui.palette import Palette
from glviewer.viewer.ui.settings_popup import SettingsPopup

if TYPE_CHECKING:
    from glviewer.viewer.window import Window


def demo_path() -> Path:
    return Path(str(resources.files("glviewer.assets") / "demo.trace"))


@command("file open [PATH]", needs_trace=False)
def open_file(window: "Window", path: str = "") -> None:
    """Open a trace: here if this window is empty, else in a new one."""
    if path:
        window.app.open(window.app.resolve(path), window)
    else:
        ask_path(window, "Open a trace", lambda chosen: window.app.open(chosen, window))


@command("file demo", needs_trace=False)
def open_demo(window: "Window") -> None:
    """Open the bundled trace."""
    window.app.open(demo_path(), window)


@command("cancel", needs_trace=False)
def cancel(window: "Window") -> None:
    """Stop loading, or drop the selection, the range and the magnifier."""
    window.popup = None
    if window.has_trace:
        window.error = None
        window.timeline.clear_selection()
    else:
        window.cancel_loading()


@command("screenshot PATH", needs_trace=False)
def screenshot(window: "Window", path: str) -> None:
    """Save the window as a PNG."""
    window.screenshot(window.app.resolve(path))


@command("quit", needs_trace=False)
def quit_viewer(window: "Window") -> None:
    """Close every window."""
    for each in list(window.app.windows):
        each.close()


@command("window new", needs_trace=False)
def new_window(window: "Window") -> None:
    """Open another window on the same trace."""
    fresh = window.app.new_window()
    if window.has_trace:
        fresh.show(window.document)
        fresh.timeline.restore_state(window.timeline.saved_state())


@command("window close", needs_trace=False)
def close_window(window: "Window") -> None:
    """Close this window."""
    window.close()


@command("window link [on|off]", needs_trace=False)
def link_windows(window: "Window", state: str = "") -> None:
    """Mirror pans and zooms in the other windows."""
    window.app.linked = switch(state, window.app.linked)
    window.app.redraw()


@command("windows", needs_trace=False)
def list_windows(window: "Window") -> list[dict[str, Any]]:
    """List the windows."""
    return [{"id": each.id, "file": str(each.path) if each.path else None} for each in window.app.open_windows]


@command("commands", needs_trace=False)
def list_commands(window: "Window") -> list[dict[str, str]]:
    """List the commands."""
    return [{"name": name, "usage": each.usage, "summary": each.summary} for name, each in sorted(COMMANDS.items())]


@command("state", needs_trace=False)
def report_state(window: "Window") -> dict[str, Any]:
    """Report what the window shows."""
    return {
        "view": None,
        "rows": [],
        "magnifier": False,
        "compact": window.settings.compact,
        "stacks": window.settings.stacks,
        "popup": window.popup.name if window.popup else None,
        "typed": window.popup.text if window.popup else None,
        "error": window.error,
        "linked": window.app.linked,
        "panels": window.panels.shown,
        **(window.timeline.report() if window.has_trace else {}),
    }


@command("pointer X Y", needs_trace=False)
def move_pointer(window: "Window", x: str, y: str) -> None:
    """Act as if the pointer had moved to a place in the window."""
    window.move_pointer(number(x), number(y))


@command("set NAME VALUE", needs_trace=False)
def change_setting(window: "Window", name: str, value: str) -> None:
    """Change a setting and save it."""
    window.app.change_setting(window, name, checked_value(name, value))


@command("settings reset", needs_trace=False)
def reset_settings(window: "Window") -> None:
    """Go back to the default settings; the old file is kept as settings.toml.old."""
    window.app.settings_file.reset()
    for each in window.app.windows:
        each.settings, each.error = window.app.settings_file.settings, None
    window.app.redraw()


@command("settings", needs_trace=False)
def show_settings(window: "Window") -> None:
    """Open the settings."""
    window.popup = SettingsPopup(window)


@command("palette", needs_trace=False)
def show_palette(window: "Window") -> None:
    """Open the command palette."""
    window.popup = Palette(window)


@command("help", needs_trace=False)
def show_help(window: "Window") -> None:
    """List the keys."""
    window.popup = HelpPopup(window)


@command("panel NAME [on|off]")
def show_panel(window: "Window", name: str, state: str = "on") -> None:
    """Show or hide a panel."""
    window.panels.set_shown(name, switch(state, False))


action("Open…", "file open", "File", 10, "Ctrl+O")
action("Open the demo trace", "file demo", "File", 11)
action("Settings…", "settings", "File", 80, ",")
action("Quit", "quit", "File", 90, "Ctrl+Q")
action("New window", "window new", "Window", 10, "Ctrl+N")
action("Link pan and zoom", "window link", "Window", 11, checked=lambda window: window.app.linked)
action("Close window", "window close", "Window", 20, "Ctrl+W")
action("Command palette…", "palette", "Help", 10, "Ctrl+P")
action("Mouse and keys", "help", "Help", 11, "?")
action("Cancel, or clear the selection", "cancel", keys="Escape")
