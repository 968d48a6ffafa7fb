"""How features add to the timeline."""

from collections.abc import Sequence
from typing import TypeVar

from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.paint.tracks import Track
from glviewer.viewer.timeline.state.geometry import Viewport
from glviewer.viewer.timeline.state.group_content import GroupContent
from glviewer.viewer.timeline.state.hit import Hit


class TimelineHooks:
    def underlay(self, painter: Painter, viewport: Viewport) -> None:
        """Draw over the spans but under their labels. Dim with `painter.veil`, so that those stay legible."""

    def overlay(self, painter: Painter, viewport: Viewport) -> None:
        """Draw over the rows, with `painter.draw`."""

    def tracks(self) -> Sequence[Track]:
        """Strips of its own, under the plots."""
        return ()

    def tooltip(self, hit: Hit) -> list[tuple[str, str]]:
        """Further lines of the tooltip, as (label, text)."""
        return []

    def context_menu(self, hit: Hit) -> None:
        """Add entries to the open context menu."""

    def group_menu(self, head: int, content: GroupContent) -> None:
        """Add entries to the open context menu of a group."""

    def selected(self, hit: Hit) -> None:
        """The user clicked something."""

    def range_selected(self) -> None:
        """The user finished selecting `timeline.range`."""


Owner = TypeVar("Owner", bound=TimelineHooks)


def having(hook: str, owners: Sequence[Owner]) -> list[Owner]:
    """Those that override it. Most leave most hooks empty, and each frame would call a few hundred of those."""
    return [each for each in owners if sum(hook in vars(kind) for kind in type(each).__mro__) > 1]
