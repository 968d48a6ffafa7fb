"""Undo and redo of navigation."""

from collections import deque
from collections.abc import Callable

from glviewer.viewer.timeline.state.camera import Camera, View
from glviewer.viewer.timeline.state.scroll import Scroll

_STEPS_KEPT = 200
_GESTURE_PAUSE = 0.6  # Seconds. Wheel notches or key repeats closer together than this are one step.

_Place = tuple[View, tuple[int, float]]


class History:
    def __init__(self, camera: Camera, scroll: Scroll, clock: Callable[[], float]) -> None:
        self._camera, self._scroll, self._clock = camera, scroll, clock
        self._past: deque[_Place] = deque(maxlen=_STEPS_KEPT)
        self._future: deque[_Place] = deque()
        self._gesture, self._gesture_time = "", 0.0

    def remember(self, gesture: str = "") -> None:
        """Call before moving. Quick moves with the same `gesture` are one step."""
        continues = gesture and gesture == self._gesture and self._clock() - self._gesture_time < _GESTURE_PAUSE
        self._gesture, self._gesture_time = gesture, self._clock()
        if not continues and (not self._past or self._past[-1] != self._here()):
            self._past.append(self._here())
        self._future.clear()

    def go_on_in(self, scroll: Scroll, same_row: Callable[[int], int]) -> None:
        """In a later trace. A step whose row is not in that scrolls to the top."""
        self._scroll = scroll
        for steps in (self._past, self._future):
            moved = [(view, (same_row(entry), top if entry >= 0 else 0.0)) for view, (entry, top) in steps]
            steps.clear()
            steps.extend(moved)

    def undo(self) -> None:
        self._travel(self._past, self._future)

    def redo(self) -> None:
        self._travel(self._future, self._past)

    def _here(self) -> _Place:
        return self._camera.target, self._scroll.position

    def _travel(self, source: deque[_Place], other: deque[_Place]) -> None:
        while source and source[-1] == self._here():
            source.pop()
        if source:
            other.append(self._here())
            view, position = source.pop()
            self._camera.go(view)
            self._scroll.place(*position, may_leave_gap=False)
        self._gesture = ""
