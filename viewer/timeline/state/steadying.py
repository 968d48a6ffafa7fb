"""Keeps each time at its place on screen when a panel opens beside what the user is pointing at."""

from glviewer.viewer.timeline.state.camera import View
from glviewer.viewer.timeline.state.timeline_state import TimelineState

_FRAMES_TO_DOCK = 4  # A panel takes its room a frame or two after it opens.
_MARGIN = 60  # pixels between a panel and the click that it would have covered


class Steadying:
    """The panel then covers a part of the view. Otherwise the view is squeezed into the room that is left."""

    def __init__(self, timeline: TimelineState) -> None:
        self._timeline = timeline
        self._panels, self._frames = 0, 0
        self._target = timeline.camera.target  # as of the last frame
        self._cropped: View | None = None  # Closing the panel uncovers the rest of this view again.
        self._chosen: object = None
        self._chosen_at: float | None = None  # the pointer's x, if the panel opens for what it chose

    def before_layout(self, panels: int, left: float, right: float, scale: float) -> None:
        """`panels` is how many are open, and the canvas is about to lie between `left` and `right`."""
        timeline, camera, old = self._timeline, self._timeline.camera, self._timeline.areas.rows
        chosen = timeline.selection, timeline.range
        if camera.target != self._target:  # A view that was set along with the panel is to be seen whole.
            self._frames = 0
        elif panels != self._panels:
            is_pointed_at = timeline.pointer or timeline.menu or timeline.magnifier.is_on
            is_uncovered = panels < self._panels and camera.target == self._cropped
            self._frames = _FRAMES_TO_DOCK if is_pointed_at or is_uncovered else 0
            self._chosen_at = timeline.pointer[0] if timeline.pointer and chosen != self._chosen else None
        if self._frames and timeline.viewport and (left, right) != (old.left, old.right):
            camera.reframe((left - old.left) / old.width, (right - left) / old.width)
            if self._chosen_at is not None and self._chosen_at >= right:
                pixels = self._chosen_at - right + _MARGIN * scale
                camera.travel(camera.target.panned(pixels / (right - left)), animate=not timeline.magnifier.is_on)
                timeline.magnifier.shift(-pixels)
            self._cropped, self._chosen_at = camera.target, None
        self._panels, self._frames = panels, max(self._frames - 1, 0)
        self._target, self._chosen = camera.target, chosen
