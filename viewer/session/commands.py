"""Named commands, which menus, keys, the palette, `render --do`, `ctl`, tests and other features all run."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from glviewer.core.base.errors import TraceError

if TYPE_CHECKING:
    from glviewer.core.model.trace import Trace

Function = TypeVar("Function", bound=Callable[..., Any])
MENUS = ("File", "View", "Go", "Rows", "Analyze", "Window", "Help")


@dataclass(frozen=True)
class Command:
    """`function(receiver, *words)`: its last parameter takes the rest of the line. It may return JSON for `ctl`."""

    name: str
    usage: str  # "START END", "[on|off]"
    summary: str
    function: Callable[..., Any]
    needs_trace: bool

    def run(self, receiver: object, text: str, values: dict[str, object]) -> Any:
        """`values` go to parameters by name. Those that can only be given so are no part of the line."""
        if "PATH" not in self.usage:
            # Only a file's name may need the lone surrogates that stand for bytes; ImGui cannot take them.
            text = text.encode(errors="backslashreplace").decode()
        _, *declared = inspect.signature(self.function).parameters.values()
        parameters = [each for each in declared if each.kind != each.KEYWORD_ONLY and each.name not in values]
        words = text.split(None, max(len(parameters) - 1, 0))
        if not sum(each.default is each.empty for each in parameters) <= len(words) <= len(parameters):
            raise TraceError(f"Usage: {self.name} {self.usage}".rstrip())
        if receiver is None:
            raise TraceError(f"{self.name}: no trace is open.")
        return self.function(receiver, *words, **values)


@dataclass(frozen=True, eq=False)
class Action:
    """A command line with a title: an entry of the palette, and of a menu or the keyboard if it has those."""

    title: str
    line: str
    menu: str  # "View", or "Rows/Sort by" for a submenu
    group: int  # Entries sort by this; a separator stands between different tens.
    keys: tuple[str, ...]  # "Ctrl+O", "F", "?"
    needs_trace: bool
    checked: Callable[[Any], bool] | None = None  # It is given what the command would be.
    repeats: bool = False  # while the key is held
    needs: Callable[["Trace"], bool] | None = None  # It is greyed out for a trace that has nothing for it.
    own_title: Callable[["Trace"], str] | None = None  # in the words of the trace

    def title_for(self, trace: "Trace | None") -> str:
        return self.own_title(trace) if self.own_title and trace else self.title

    def is_available(self, trace: "Trace | None") -> bool:
        return (self.needs is None or self.needs(trace)) if trace else not self.needs_trace


class CommandTable:
    """Commands that need a trace are given a feature's `Context`, and the shell's others its `Window`."""

    def __init__(self, needs_trace: bool = True) -> None:
        self.by_name: dict[str, Command] = {}
        self.actions: tuple[Action, ...] = ()
        self._needs_trace = needs_trace

    def add(self, signature: str) -> Callable[[Function], Function]:
        """List a function as, say, `"window link [on|off]"`. Its docstring's first line is the summary."""
        name = " ".join(word for word in signature.split() if word.replace("-", "").isalpha() and word.islower())

        def add_function(function: Function) -> Function:
            usage, summary = signature.removeprefix(name).strip(), (function.__doc__ or "").strip().partition("\n")[0]
            self.by_name[name] = Command(name, usage, summary, function, self._needs_trace)
            return function

        return add_function

    def action(self, title: str, line: str, menu: str = "", group: int = 50, keys: str = "", **details: Any) -> None:
        """`keys` are separated by spaces."""
        self.actions += (Action(title, line, menu, group, tuple(keys.split()), self._needs_trace, **details),)

    def include(self, other: "CommandTable") -> None:
        self.by_name |= other.by_name
        self.actions = tuple(dict.fromkeys(self.actions + other.actions))

    def find(self, line: str) -> tuple[Command, str]:
        """The command with the longest name that starts the line, and the rest of the line."""
        for count in (3, 2, 1):
            parts = line.split(None, count)
            if len(parts) >= count and (found := self.by_name.get(" ".join(parts[:count]))):
                return found, parts[count].strip() if len(parts) > count else ""
        first = (line.split() or [""])[0]
        if family := [each for each in self.by_name.values() if each.name.split()[0] == first]:
            raise TraceError("Usage: " + " | ".join(f"{each.name} {each.usage}".rstrip() for each in family))
        raise TraceError(f"There is no command {first!r}. The command `commands` lists them.")
