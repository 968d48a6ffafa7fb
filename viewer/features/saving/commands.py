"""Commands that save and recover the user's work."""

from glviewer.core.base.errors import TraceError
from glviewer.viewer.features.saving.saving import Saving
from glviewer.viewer.session.arguments import check_choice
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.toolkit.context import Context

commands = CommandTable()


@commands.add("save [--force] [PATH]")
def save(context: Context, path: str = "") -> None:
    """Write the trace and your work on it as a .catz file; under another name, a live trace as it was recorded."""
    replaces = path.split(None, 1)[:1] == ["--force"]
    path = path.removeprefix("--force").strip() if replaces else path
    context.extension(Saving).save(context.resolve(path) if path else None, replaces=replaces)


@commands.add("save-as")
def save_as(context: Context) -> None:
    """Ask where to write the trace and your work on it."""
    context.extension(Saving).save_as()


@commands.add("recover [discard|later]")
def recover(context: Context, choice: str = "") -> None:
    """Restore the unsaved work that an earlier run left on this trace, or discard it, or leave it for next time."""
    saver = context.extension(Saving).saver
    check_choice("choice", choice, ("", "discard", "later"))
    if not saver.leftovers:
        raise TraceError("No unsaved work on this trace was left behind. `file recover` opens that on any trace.")
    if choice == "later":
        saver.leftovers.clear()
    elif choice == "discard":
        saver.leftovers.pop(0).discard()
    else:
        saver.recover(context)
    context.redraw_all()


commands.action("Save", "save", "File", 20, "Ctrl+S")
commands.action("Save as…", "save-as", "File", 21, "Ctrl+Shift+S")
