"""Commands and menu entries for the flame graph panel."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.analysis.choices import BY, KINDS, Focus
from glviewer.core.errors import TraceError
from glviewer.viewer.commands.registry import action, command, switch
from glviewer.viewer.extensions import Feature
from glviewer.viewer.gui import imgui
from glviewer.viewer.panels.latency import show_latency
from glviewer.viewer.panels.profile import OPTIONS, ProfilePanel, describe, focuses_of, profile_entries, show_profile
from glviewer.viewer.ui.file_dialog import ask_path
from glviewer.viewer.ui.widgets import ellipsized, label

if TYPE_CHECKING:
    from glviewer.viewer.timeline.hit import Hit
    from glviewer.viewer.window import Window


@command(f"profile {'|'.join(KINDS)} [{'|'.join(BY)} NAME]")
def profile(window: "Window", kind: str, by: str = "", name: str = "") -> None:
    """Show a flame graph of everything, or of a function's goroutines, a row, or the regions or tasks with a name."""
    if kind not in KINDS:
        raise TraceError(f"There is no profile {kind!r}. Choose from: {', '.join(KINDS)}.")
    focus = next((Focus(each, name) for each in BY if each == by), None)
    if by and not focus:
        raise TraceError(f"A profile cannot be of a {by!r}. Choose from: {', '.join(BY)}.")
    if focus:
        from glviewer.core.analysis.focus import chosen

        chosen(window.trace, focus)  # Refuses a name that the trace lacks.
    show_profile(window, kind, focus)


@command("profile option NAME [on|off]")
def set_option(window: "Window", name: str, state: str = "") -> None:
    """Switch inverted, table or all-waits for the flame graph."""
    if name not in OPTIONS:
        raise TraceError(f"There is no option {name!r}. Choose from: {', '.join(OPTIONS)}.")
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
    elif graph.tree is None or not (frames := np.array(graph.tree.names, object)[graph.tree.name] == function).any():
        raise TraceError(f"The flame graph has no frame {function!r}.")
    else:
        graph.zoom_to(int((graph.tree.width * frames).argmax()))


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
                if imgui.begin_menu(f"{label(ellipsized(describe(window, focus), 320 * window.scale))}##{focus.by}"):
                    profile_entries(window, focus)
                    imgui.end_menu()
            imgui.end_menu()
        for by, name, *_ in focuses:
            if (by == "task" or by == "region") and imgui.menu_item(f"Latency of the {by}s with this name", "", False)[
                0
            ]:
                show_latency(window, by, name)


for _name, _kind in KINDS.items():
    action(f"{_kind.title} profile", f"profile {_name}", "Analyze/Flame graph", 35)
