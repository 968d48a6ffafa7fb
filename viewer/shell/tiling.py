"""Lays windows side by side."""

import math
from collections.abc import Sequence
from itertools import combinations

from glviewer.viewer.platform.surface import SMALLEST_SIZE, Rectangle, Surface

_MOST_IN_A_LINE = 3  # More timelines than this are too narrow to read, and go in a grid.


def tiles(screen: Rectangle, count: int) -> list[Rectangle]:
    """They fill the screen, line by line."""
    fitting = max(screen.width // SMALLEST_SIZE[0], 1)
    columns = min(count if count <= _MOST_IN_A_LINE else math.ceil(math.sqrt(count)), fitting)
    height, found = screen.height // math.ceil(count / columns), []
    for number in range(count):
        line, column = divmod(number, columns)
        width = screen.width // min(columns, count - line * columns)
        found.append(Rectangle(screen.x + column * width, screen.y + line * height, width, height))
    return found


def tile(surfaces: Sequence[Surface], on_screen_of: Surface) -> None:
    if screen := on_screen_of.screen():
        for surface, outline in zip(surfaces, tiles(screen, len(surfaces)), strict=True):
            surface.place(outline)


def is_any_covered(surfaces: Sequence[Surface]) -> bool:
    """By more than half. A smaller overlap is taken to be the user's own arrangement."""
    outlines = filter(None, (surface.outline() for surface in surfaces))
    return any(
        2 * one.shared_area(other) > min(one.width * one.height, other.width * other.height)
        for one, other in combinations(outlines, 2)
    )
