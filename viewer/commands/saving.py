"""Commands that save and recover the user's work."""

from typing import TYPE_CHECKING

from glviewer.core.base.errors import TraceError
from glviewer.viewer.commands.arguments import check_choice
from glviewer.viewer.commands.registry import action, command
from glviewer.viewer.saving import Saving

if TYPE_CHECKING:
    from glviewer.viewer.window import Window


@command("save [PATH]")
def save(window: "Window", path: str = "") -> None:
    """Write the trace and your work on it as a .catz file."""
    window.feature(Saving).save(window.app.resolve(path) if path else None)


@command("save-as")
def save_as(window: "Window") -> None:
    """Ask where to write the trace and your work on it."""
    window.feature(Saving).save_as()


@command("recover [discard|later]")
def recover(window: "Window", choice: str = "") -> None:
    """Restore the unsaved work that an earlier run left on this trace, or discard it, or leave it for next time."""
    work = window.feature(Saving).work
    check_choice("choice", choice, ("", "discard", "later"))
    if not work.leftovers:
        raise TraceError("No unsaved work on this trace was left behind.")
    if choice == "later":
        work.leftovers.clear()
    elif choice == "discard":
        work.leftovers.pop(0).discard()
    else:
        work.recover(window)
    window.app.redraw()


action("Save", "save", "File", 20, "Ctrl+S")
action("Save as…", "save-as", "File", 21, "Ctrl+Shift+S")
