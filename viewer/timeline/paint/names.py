"""What is written on spans and rows, and how it shortens."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from glviewer.core.base.text import printable, short_function, without_package_path, without_receiver
from glviewer.core.base.units import format_duration
from glviewer.core.draw import flames
from glviewer.core.model.stack_labels import user_frame
from glviewer.core.model.trace import Trace
from glviewer.viewer.timeline.paint.span_boxes import DURATION, NAME, ROW, ROW_BITS, STATE
from glviewer.viewer.widgets.text import ellipsized, text_width

_CACHED = 4096
_LONGEST = 200

Key = TypeVar("Key", bound=Hashable)
Names = tuple[str, ...]  # The fullest first.


def function_names(function: str) -> Names:
    return function, without_package_path(function), without_receiver(function), short_function(function)


def row_names(trace: Trace, row: int) -> Names:
    name, function = trace.row_name(row), trace.strings[trace.rows.name[row]]
    return (*(f"{name} {each}" for each in function_names(function)), name) if function else (name,)


def _state_names(trace: Trace, state: int, stack: int) -> Names:
    name, frame = trace.states[state].name, user_frame(trace, stack) if stack else None
    sites = function_names(frame.function)[1:] if frame and frame.function else ()
    return (*(f"{name} · {site}" for site in sites), name)


def _frame_names(kind: int, function: str) -> Names:
    if kind == flames.MISSING_ROOT:
        return "incomplete stack: its root was lost", "incomplete"
    names = function_names(function or "unknown")
    return (*(f"{name} (sampled)" for name in names), f"~{names[-1]}") if kind == flames.SAMPLED else names


def subject_names(trace: Trace, subject: int) -> Names:
    number, state, kind = subject >> 10, subject >> 2 & 255, subject & 3
    if subject & 1023 == DURATION:
        return (format_duration(number),)
    if kind == ROW and (processor := number >> ROW_BITS):
        names = row_names(trace, number - (processor << ROW_BITS))
        return *(f"{name} on {trace.row_name(processor)}" for name in names), names[-1]
    if kind == ROW and state:
        return f"{trace.row_name(number)} {trace.states[state].name}", trace.row_name(number)
    if kind == NAME:
        return (trace.strings[number] or "unnamed",)
    if kind == ROW:
        return row_names(trace, number)
    return _state_names(trace, state, number) if kind == STATE else _frame_names(state, trace.strings[number])


class Fitter(Generic[Key]):
    """Chooses the fullest name that fits, else the last one with an ellipsis. Use one for each font size."""

    def __init__(self, names_of: Callable[[Key], Names]) -> None:
        self._names_of = names_of
        self._measured: dict[Key, list[tuple[float, str]]] = {}
        self._cut: dict[tuple[str, int], str] = {}

    def fit(self, key: Key, width: float) -> str:
        measured = self._measured.get(key) or self._measure(key)
        for needed, text in measured:
            if needed <= width:
                return text
        wanted = measured[-1][1], int(width) // 4 * 4
        if wanted not in self._cut:
            self._make_room()
            self._cut[wanted] = ellipsized(*wanted)
        return self._cut[wanted]

    def _measure(self, key: Key) -> list[tuple[float, str]]:
        self._make_room()
        texts = [printable(name if len(name) <= _LONGEST else name[:_LONGEST] + "…") for name in self._names_of(key)]
        self._measured[key] = [(text_width(text), text) for text in texts]
        return self._measured[key]

    def _make_room(self) -> None:
        if len(self._measured) + len(self._cut) > _CACHED:
            self._measured, self._cut = {}, {}
