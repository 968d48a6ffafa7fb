"""How a module adds to the window: a `Panel`, a `Feature`, or commands (see commands/registry.py).

Every module in viewer/commands/ and viewer/panels/ is imported while the first trace loads; defining a subclass is
all the registration there is.
"""

import pkgutil
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Literal

if TYPE_CHECKING:
    from glviewer.viewer.timeline.hit import Hit
    from glviewer.viewer.timeline.layout import Sheet
    from glviewer.viewer.window import Window

PANELS: dict[str, type["Panel"]] = {}
FEATURES: list[type["Feature"]] = []


def import_extensions() -> None:
    for name in ("glviewer.viewer.commands", "glviewer.viewer.panels"):
        for module in pkgutil.iter_modules(import_module(name).__path__):
            import_module(f"{name}.{module.name}")


class Panel:
    """A dockable window. Each main window makes its own instance when it is first shown."""

    name: ClassVar[str] = ""  # as in the command `panel NAME`; empty for a base class
    title: ClassVar[str]
    side: ClassVar[Literal["right", "bottom"]] = "bottom"

    def __init_subclass__(cls) -> None:
        if cls.name:
            PANELS[cls.name] = cls

    def __init__(self, window: "Window") -> None:
        self.window = window

    def draw(self) -> None:
        """Draw the contents. An exception shows in the panel and harms nothing else."""
        raise NotImplementedError


class Feature:
    """Hooks into a window that has a trace. Each window makes one of each subclass; get it with `window.feature`."""

    state_key: ClassVar[str] = ""  # where `saved_state` goes among the user's work; empty to save nothing

    def __init_subclass__(cls) -> None:
        FEATURES.append(cls)

    def __init__(self, window: "Window") -> None:
        self.window = window

    def opened(self) -> None:
        """The window has its trace and all its features."""

    def frame(self) -> None:
        """Called in every frame, outside any ImGui window: poll jobs and draw dialogs here."""

    def toolbar(self) -> None:
        """Draw in the menu bar, after the menus."""

    def overlay(self, sheet: "Sheet") -> None:
        """Draw over the timeline's rows, with `sheet.draw`."""

    def tooltip(self, hit: "Hit") -> list[tuple[str, str]]:
        """Further lines of the tooltip, as (label, text)."""
        return []

    def context_menu(self, hit: "Hit") -> None:
        """Add entries to the timeline's open context menu."""

    def selected(self, hit: "Hit") -> None:
        """The user clicked something in the timeline."""

    def range_selected(self) -> None:
        """The user finished selecting `timeline.range`."""

    def has_unsaved_work(self) -> bool:
        return False

    def may_close(self) -> bool:
        """Return False to keep the window open, ask the user, and then call `window.close(force=True)`."""
        return True

    def closed(self) -> None:
        """The window is going away."""

    def saved_state(self) -> Any:
        """Plain JSON data."""

    def restore_state(self, state: Any) -> None:
        """`state` comes from a file and may be anything. An exception becomes a warning."""
