"""The command palette: every action by its title, and every command by its name, with arguments."""

from typing import NamedTuple

from glviewer.core.base.errors import TraceError
from glviewer.core.base.fuzzy import fuzzy_pattern, fuzzy_score, matched_positions
from glviewer.core.base.text import printable
from glviewer.viewer.session.commands import Action
from glviewer.viewer.shell.window import Window
from glviewer.viewer.widgets.keys import display_name
from glviewer.viewer.widgets.popups import ChoicePopup

_MENU_ORDER = ("Analyze", "View", "Go", "Rows", "File", "Window", "Help")
_SCORES_ALIKE = 50  # Within such a step, whole words score apart only by the length of the title.


class _Entry(NamedTuple):
    title: str
    note: str
    line: str
    complete: bool  # Otherwise choosing it starts the line, for the user to add arguments.


def _entry_for(window: Window, action: Action) -> _Entry:
    title = ": ".join([*action.menu.split("/")[1:], printable(action.title_for(window.trace))])
    return _Entry(title, display_name(action.keys[0]) if action.keys else "", action.line, True)


def _prominence(action: Action) -> tuple[int, int]:
    """With nothing typed, the analyses come first, and each menu's entries are in its order."""
    menu = action.menu.split("/")[0]
    return (_MENU_ORDER.index(menu) if menu in _MENU_ORDER else len(_MENU_ORDER)), action.group


def _rank(query: str, entry: _Entry) -> tuple[int, bool, int] | None:
    """Highest first. Of entries that match in the same way, an action is above a command that needs arguments."""
    scores, title = [], entry.title.lower()
    for word in query.lower().split():
        match = fuzzy_pattern(word).match(title)
        # Any long title holds a short word's letters somewhere.
        if not match or (word not in title and match.end(len(word)) - match.start(1) > 3 * len(word)):
            return None
        scores.append(fuzzy_score(word, title, match))
    return sum(score // _SCORES_ALIKE for score in scores), entry.complete, sum(scores)


class Palette(ChoicePopup):
    name, hint, width = "palette", "Search for an action, or type a command such as: view 10ms 20ms", 680

    def __init__(self, window: Window) -> None:
        super().__init__(window.popups)
        self.window = window
        actions = sorted(window.session.commands.actions, key=_prominence)
        self._all = [_entry_for(window, each) for each in actions if each.is_available(window.trace)]
        self._all += [
            _Entry(f"{name} {each.usage}", each.summary, name, False)
            for name, each in sorted(window.session.commands.by_name.items())
            if each.usage and (window.trace or not each.needs_trace)
        ]
        self._found: list[_Entry] = []

    def search(self, query: str) -> int:
        ranks = {entry: rank for entry in self._all if (rank := _rank(query, entry))}
        self._found = sorted(ranks, key=ranks.__getitem__, reverse=True)
        try:
            command, arguments = self.window.session.commands.find(query)
        except TraceError:
            return len(self._found)
        names_an_action = any(
            each.complete and query.lower().strip() in each.title.lower().replace(":", "") for each in self._found[:1]
        )
        if bool(arguments) == bool(command.usage):
            typed = _Entry(printable(query), f"{command.name} {command.usage}", query, True)
            self._found.insert(1 if names_an_action else 0, typed)
        return len(self._found)

    def describe(self, choice: int) -> tuple[str, str, set[int]]:
        entry = self._found[choice]
        return entry.title, entry.note, matched_positions(self.text, entry.title)

    def footer(self) -> str:
        return "Enter runs it. Scripts run the same commands with glviewer ctl." if self._found else "Nothing matches."

    def choose(self, choice: int | None) -> None:
        if choice is not None and self._found[choice].complete:
            self.close()
            self.window.attempt(self._found[choice].line)
        elif choice is not None:
            self.set_text(self._found[choice].line + " ")
