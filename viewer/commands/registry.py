"""The table of commands, and how a line of text becomes a call."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from glviewer.core.base.errors import TraceError

if TYPE_CHECKING:
    from glviewer.core.model.trace import Trace
    from glviewer.viewer.window import Window

Function = TypeVar("Function", bound=Callable[..., Any])
MENUS = ("File", "View", "Go", "Rows", "Analyze", "Window", "Help")


@dataclass(frozen=True)
class Command:
    """`function(window, *words)`: its last parameter takes the rest of the line. It may return JSON data for `ctl`."""

    name: str
    usage: str  # "START END", "[on|off]"
    summary: str
    function: Callable[..., Any]
    needs_trace: bool

    def run(self, window: "Window", text: str) -> Any:
        if "PATH" not in self.usage:
            # Only a file's name may need the lone surrogates that stand for bytes; ImGui cannot take them.
            text = text.encode(errors="backslashreplace").decode()
        parameters = list(inspect.signature(self.function).parameters.values())[1:]
        words = text.split(None, max(len(parameters) - 1, 0))
        if not sum(each.default is each.empty for each in parameters) <= len(words) <= len(parameters):
            raise TraceError(f"Usage: {self.name} {self.usage}".rstrip())
        if self.needs_trace and not window.has_trace:
            raise TraceError(f"{self.name}: no trace is open.")
        return self.function(window, *words)


@dataclass(frozen=True)
class Action:
    """A command line with a title: an entry of the palette, and of a menu or the keyboard if it has those."""

    title: str
    line: str
    menu: str = ""  # "View", or "Rows/Sort by" for a submenu
    group: int = 50  # Entries sort by this; a separator stands between different tens.
    keys: tuple[str, ...] = ()  # "Ctrl+O", "F", "?"
    checked: Callable[["Window"], bool] | None = None
    repeats: bool = False  # while the key is held
    needs: Callable[["Trace"], bool] | None = None  # It is greyed out for a trace that has nothing for it.
    own_title: Callable[["Window"], str] | None = None  # in the words of the window's trace

    def title_in(self, window: "Window") -> str:
        return self.own_title(window) if self.own_title and window.has_trace else self.title


COMMANDS: dict[str, Command] = {}
ACTIONS: list[Action] = []


def command(signature: str, needs_trace: bool = True) -> Callable[[Function], Function]:
    """Register a function as, say, `"window link [on|off]"`. Its docstring's first line is the summary."""
    name = " ".join(word for word in signature.split() if word.replace("-", "").isalpha() and word.islower())

    def register(function: Function) -> Function:
        summary = (function.__doc__ or "").strip().partition("\n")[0]
        COMMANDS[name] = Command(name, signature.removeprefix(name).strip(), summary, function, needs_trace)
        return function

    return register


def action(title: str, line: str, menu: str = "", group: int = 50, keys: str = "", **details: Any) -> None:
    """`keys` are separated by spaces."""
    ACTIONS.append(Action(title, line, menu, group, tuple(keys.split()), **details))


def find_command(line: str) -> tuple[Command, str]:
    """The command with the longest name that starts the line, and the rest of the line."""
    for count in (3, 2, 1):
        parts = line.split(None, count)
        if len(parts) >= count and (found := COMMANDS.get(" ".join(parts[:count]))):
            return found, parts[count].strip() if len(parts) > count else ""
    first = (line.split() or [""])[0]
    if family := [f"{each.name} {each.usage}".rstrip() for each in COMMANDS.values() if each.name.split()[0] == first]:
        raise TraceError(f"Usage: {' | '.join(family)}")
    raise TraceError(f"There is no command {first!r}. The command `commands` lists them.")
