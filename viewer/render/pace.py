"""Decides from the time that frames take whether a window can afford the full picture.

Without it, labels have a budget and nothing is hovered while the view moves. A GPU starts with the full picture, and a
picture for a file always has it.
"""

import statistics

_FRAMES = 40  # for each decision
_ROOM_TO_SPARE = 0.006  # seconds. The full picture can take twice as long.
_TOO_SLOW = 0.014  # 60 Hz leaves 16 ms.


class Pace:
    def __init__(self, is_quick: bool) -> None:
        self.is_quick = is_quick
        self._seconds: list[float] = []

    def note(self, seconds: float) -> None:
        """The work of one frame, without any wait for the display."""
        self._seconds.append(seconds)
        if len(self._seconds) == _FRAMES:
            usual, slow = statistics.quantiles(self._seconds, n=10)[4::4]
            self.is_quick = usual < _TOO_SLOW if self.is_quick else slow < _ROOM_TO_SPARE
            self._seconds.clear()
