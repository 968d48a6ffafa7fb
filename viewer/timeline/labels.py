"""What is written on spans, and how it shortens."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from glviewer.core.analysis.meaning import user_frame
from glviewer.core.model.trace import Trace
from glviewer.core.text import printable, short_function, without_package_path
from glviewer.viewer.ui.widgets import ellipsized, text_width

_CACHED = 4096
_LONGEST = 200

Fitted = TypeVar("Fitted")
Names = tuple[str, ...]  # The fullest first.


def function_names(function: str) -> Names:
    return function, without_package_path(function), short_function(function)


def row_names(trace: Trace, row: int) -> Names:
    name, function = trace.row_name(row), trace.strings[trace.rows.name[row]]
    return (*(f"{name} {each}" for each in function_names(function)), name) if function else (name,)


def state_names(trace: Trace, state: int, stack: int) -> Names:
    name, frame = trace.states[state].name, user_frame(trace, stack) if stack else None
    sites = function_names(frame.function)[1:] if frame and frame.function else ()
    return (*(f"{name} · {site}" for site in sites), name)


class Fitter:
    """Chooses the fullest name that fits, else the last one with an ellipsis. Use one for each font size."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, Any] = {}

    def once(self, key: Hashable, work_out: Callable[[], Fitted]) -> Fitted:
        """Keeps whatever else was worked out from the font's measures."""
        if key not in self._kept:
            if len(self._kept) > _CACHED:
                self._kept.clear()
            self._kept[key] = work_out()
        return self._kept[key]

    def fit(self, key: Hashable, width: float, names: Callable[[], Names]) -> str:
        measured = self.once(key, lambda: _measure(names()))
        for needed, text in measured:
            if needed <= width:
                return text
        shortest, room = measured[-1][1], int(width) // 4 * 4
        return self.once(("cut", shortest, room), lambda: ellipsized(shortest, room))


def _measure(names: Names) -> list[tuple[float, str]]:
    texts = [printable(name if len(name) <= _LONGEST else name[:_LONGEST] + "…") for name in names]
    return [(text_width(text), text) for text in texts]
