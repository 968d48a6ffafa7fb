"""Commands and menu entries for the flame graph panel."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.analysis.availability import offered_profiles
from glviewer.core.analysis.options import BY, KINDS, Focus
from glviewer.core.base.errors import TraceError
from glviewer.core.model.trace import Trace
from glviewer.viewer.commands.analyses import show_latency
from glviewer.viewer.commands.arguments import check_choice, switch
from glviewer.viewer.commands.registry import action, command
from glviewer.viewer.extensions import Feature
from glviewer.viewer.gui import imgui
from glviewer.viewer.panels.profile import OPTIONS, ProfilePanel, describe, focuses_of, show_profile
from glviewer.viewer.panels.profile_menus import profile_menu
from glviewer.viewer.ui.file_dialog import ask_path
from glviewer.viewer.ui.widgets import ellipsized

if TYPE_CHECKING:
    from glviewer.viewer.timeline.hit import Hit
    from glviewer.viewer.window import Window


@command(f"profile {'|'.join(KINDS)} [{'|'.join(BY)} NAME]")
def profile(window: "Window", kind: str, by: str = "", name: str = "") -> None:
    """Show a flame graph of everything, or of a function's goroutines, a row, or the regions or tasks with a name."""
    check_choice("profile", kind, KINDS)
    focus = next((Focus(each, name) for each in BY if each == by), None)
    if by and not focus:
        raise TraceError(f"A profile cannot be of a {by!r}. Choose from: {', '.join(BY)}.")
    if focus:
        from glviewer.core.analysis.profiles.focus import chosen

        chosen(window.trace, focus)  # Refuses a name that the trace lacks.
    show_profile(window, kind, focus)


@command("profile option NAME [on|off]")
def set_option(window: "Window", name: str, state: str = "") -> None:
    """Switch inverted, table or all-waits for the flame graph."""
    check_choice("option", name, OPTIONS)
    options = window.panels.show(ProfilePanel).options
    options[name] = switch(state, options[name])


@command("profile find [TEXT]")
def find(window: "Window", text: str = "") -> None:
    """Light up the frames of the flame graph that have this text in their name."""
    window.panels.show(ProfilePanel).search = text


@command("profile zoom [FUNCTION]")
def zoom(window: "Window", function: str = "") -> None:
    """Zoom the flame graph to the widest frame of a function, or out again."""
    graph = window.panels.get(ProfilePanel).graph
    if not function:
        graph.zoom_to(0)
        return
    tree = graph.tree
    if tree is None or function not in tree.names:
        raise TraceError(f"The flame graph has no frame {function!r}.")
    in_function = np.array(tree.names, object)[tree.name] == function
    graph.zoom_to(int((tree.width * in_function).argmax()))


@command("profile save [PATH]")
def save(window: "Window", path: str = "") -> None:
    """Write the flame graph's profile as a file that go tool pprof opens."""
    panel = window.panels.get(ProfilePanel)
    if path:
        panel.save(window.app.resolve(path))
    else:
        suggested = Path(window.document.path.parent, f"{window.document.path.stem}-{panel.kind}.pb.gz")
        ask_path(window, "Save the profile", lambda chosen: window.attempt(f'profile save "{chosen}"'), suggested)


class ProfileEntries(Feature):
    def context_menu(self, hit: "Hit") -> None:
        window, focuses = self.window, list(focuses_of(self.window.trace, hit))
        if focuses and imgui.begin_menu("Flame graph of"):
            for focus in focuses:
                profile_menu(window, focus, ellipsized(describe(window, focus), 320 * window.scale))
            imgui.end_menu()
        for by, name, *_ in focuses:
            if by in ("task", "region") and imgui.menu_item_simple(f"Latency of the {by}s with this name"):
                show_latency(window, by, name)


def _is_offered(kind: str, trace: Trace) -> bool:
    return kind in offered_profiles(trace)


for _name, _kind in KINDS.items():
    action(f"{_kind.title} profile", f"profile {_name}", "Analyze/Flame graph", 35, needs=partial(_is_offered, _name))
