"""Finds strings by a part of their text."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.model.symbols import Strings


def strings_containing(strings: Strings, word: str) -> Array:
    """For each string, whether it holds `word`, in any case."""
    if not (word and word.isascii()):
        return np.array([word.lower() in strings[index].lower() for index in range(len(strings))], bool)
    text = np.frombuffer(strings.data.tobytes().lower(), np.uint8)
    wanted = word.lower().encode()
    starts = np.flatnonzero(text[: max(0, len(text) - len(wanted) + 1)] == wanted[0])
    for offset in range(1, len(wanted)):
        starts = starts[text[starts + offset] == wanted[offset]]
    holder = np.searchsorted(strings.offsets, starts, "right") - 1
    found = np.zeros(len(strings), bool)
    found[holder[starts + len(wanted) <= strings.offsets[holder + 1]]] = True
    return found
