"""Opens a file in the user's editor, never through a shell."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from glviewer.core.base.errors import TraceError

_IN_TERMINAL = ("vi", "vim", "nvim", "nano", "micro", "kak", "hx", "joe", "mcedit")
# How each is told the line. Any other gets only the file, unless its command has {file} and {line}.
_ARGUMENTS = {
    **dict.fromkeys((*_IN_TERMINAL, "gvim", "mvim", "emacs", "emacsclient", "gedit"), ("+{line}", "{file}")),
    **dict.fromkeys(("code", "code-insiders", "codium", "cursor"), ("--goto", "{file}:{line}")),
    **dict.fromkeys(("subl", "zed", "hx"), ("{file}:{line}",)),
    **dict.fromkeys(("goland", "idea", "kate"), ("--line", "{line}", "{file}")),
}
_SECONDS_TO_FAIL = 2
_READ_BY_CMD = set('&|<>^%!"()')


def editor_command(setting: str, path: Path, line: int) -> list[str]:
    chosen = setting.strip() or os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
    if not chosen:
        raise TraceError("No editor is chosen. Name one in the settings, or in $VISUAL or $EDITOR.")
    try:
        # A program's path may have spaces and no quotes. On Windows a backslash escapes nothing.
        words = [chosen] if shutil.which(chosen) else shlex.split(chosen.replace(os.sep, "/"))
    except ValueError as error:
        raise TraceError(f"The editor's command {chosen!r} cannot be read: {str(error).lower()}.") from error
    if not any("{file}" in word for word in words):
        words += _ARGUMENTS.get(Path(words[0]).stem.lower(), ("{file}",))
    program, *arguments = words
    place = (word.replace("{line}", str(max(line, 1))).replace("{file}", str(path.absolute())) for word in arguments)
    return [os.path.expanduser(program), *place]


def run_editor(command: list[str]) -> None:
    """Waits only long enough to tell of a failure to start."""
    name, program = command[0], shutil.which(command[0])
    if program is None:
        raise TraceError(f"The editor {name!r} was not found.")
    if program.lower().endswith((".bat", ".cmd")) and _READ_BY_CMD & set("".join(command[1:])):
        raise TraceError(f"Windows runs {name} through its shell, which would act on signs in this file's name.")
    has_terminal = bool(sys.stdin and sys.stdin.isatty())
    terminal = shutil.which(os.environ.get("TERMINAL") or "x-terminal-emulator")
    wrapper = [terminal, "-e"] if terminal and not has_terminal and Path(name).stem in _IN_TERMINAL else []
    try:
        process = subprocess.Popen(
            [*wrapper, program, *command[1:]], stdin=None if has_terminal else subprocess.DEVNULL
        )
        if status := process.wait(_SECONDS_TO_FAIL):
            raise TraceError(f"The editor {name!r} ended with status {status}.")
    except OSError as error:
        raise TraceError(f"Cannot start the editor {name!r}: {error.strerror or error}.") from error
    except subprocess.TimeoutExpired:
        return
