"""Commands and menu entries for the flame graph panel."""

from functools import partial
from pathlib import Path

import numpy as np

from glviewer.core.analysis.availability import offered_profiles
from glviewer.core.analysis.options import BY, KINDS, Focus
from glviewer.core.base.errors import TraceError
from glviewer.core.model.trace import Trace
from glviewer.viewer.features.profiles.panel import FOLDS, OPTIONS, ProfilePanel, describe, focuses_of
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.arguments import check_choice, switch
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit.arguments import function_named
from glviewer.viewer.toolkit.context import Context, Extension
from glviewer.viewer.toolkit.profile_menus import profile_menu
from glviewer.viewer.widgets.text import ellipsized

commands = CommandTable()


@commands.add(f"profile {'|'.join(KINDS)} [{'|'.join(BY)} NAME]")
def profile(context: Context, kind: str, by: str = "", name: str = "", *, focus: Focus | None = None) -> None:
    """Show a flame graph of everything, or of a function's goroutines, a row, or the regions or tasks with a name."""
    check_choice("profile", kind, KINDS)
    if by:
        from glviewer.core.analysis.profiles.focus import chosen

        if not (focus := next((Focus(each, name) for each in BY if each == by), None)):
            raise TraceError(f"A profile cannot be of a {by!r}. Choose from: {', '.join(BY)}.")
        chosen(context.trace, focus)  # Refuses a name that the trace lacks.
    panel = context.panels.show(ProfilePanel)
    panel.kind, panel.focus = kind, focus
    panel.graph.zoom_to(0)


@commands.add("profile option NAME [on|off]")
def set_option(context: Context, name: str, state: str = "") -> None:
    """Switch inverted, table, callers or all-waits for the flame graph."""
    check_choice("option", name, OPTIONS)
    panel = context.panels.show(ProfilePanel)
    panel.set_option(name, switch(state, panel.options[name]))


@commands.add(f"profile fold {'|'.join(FOLDS)}")
def fold(context: Context, what: str) -> None:
    """Show each call into the runtime, also the standard library, or also dependencies as one frame."""
    check_choice("fold", what, FOLDS)
    context.panels.show(ProfilePanel).fold = what


@commands.add("profile callers [FUNCTION]")
def callers(context: Context, name: str = "", *, function: str = "") -> None:
    """Show who calls a function, and what it calls. The path of its package may be left out."""
    function = context.trace.strings[function_named(context.trace, name)] if name else function
    panel = context.panels.show(ProfilePanel)
    panel.callers.function = function
    panel.set_option("callers", True)


@commands.add("profile find [TEXT]")
def find(context: Context, text: str = "") -> None:
    """Light up the frames of the flame graph that have this text in their name."""
    context.panels.show(ProfilePanel).search = text


@commands.add("profile zoom [FUNCTION]")
def zoom(context: Context, function: str = "") -> None:
    """Zoom the flame graph to the widest frame of a function, or out again."""
    graph = context.panels.get(ProfilePanel).graph
    if not function:
        graph.zoom_to(0)
        return
    tree = graph.tree
    if tree is None or function not in tree.names:
        raise TraceError(f"The flame graph has no frame {function!r}.")
    in_function = np.array(tree.names, object)[tree.name] == function
    graph.zoom_to(int((tree.width * in_function).argmax()))


@commands.add("profile save [PATH]")
def save(context: Context, path: str = "") -> None:
    """Write the flame graph's profile as a file that go tool pprof opens."""
    panel = context.panels.get(ProfilePanel)
    if path:
        panel.save(context.resolve_output(path))
    else:
        suggested = Path(context.document.path.parent, f"{context.document.path.stem}-{panel.kind}.pb.gz")
        context.ask_path("Save the profile", lambda chosen: context.attempt(f'profile save "{chosen}"'), suggested)


class ProfileEntries(Extension):
    def context_menu(self, hit: Hit) -> None:
        context, focuses = self.context, list(focuses_of(self.context.trace, hit))
        if focuses and imgui.begin_menu("Flame graph of"):
            for focus in focuses:
                profile_menu(context, focus, ellipsized(describe(context, focus), 320 * context.scale))
            imgui.end_menu()
        for by, name, *_ in focuses:
            if by in ("task", "region") and imgui.menu_item_simple(f"Latency of the {by}s with this name"):
                context.attempt(f"latency {by}", name=name)


def _is_offered(kind: str, trace: Trace) -> bool:
    return kind in offered_profiles(trace)


for _name, _kind in KINDS.items():
    commands.action(
        f"{_kind.title} profile", f"profile {_name}", "Analyze/Flame graph", 35, needs=partial(_is_offered, _name)
    )
