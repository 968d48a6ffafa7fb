"""A stack, as links and as text."""

from typing import TYPE_CHECKING

from glviewer.core.base.text import printable
from glviewer.core.base.units import counted
from glviewer.core.model.stack_labels import stack_labels
from glviewer.core.model.trace import Trace
from glviewer.viewer.gui import imgui
from glviewer.viewer.ui import values
from glviewer.viewer.ui.clipboard import copy
from glviewer.viewer.ui.layout import align_right, button_width
from glviewer.viewer.ui.widgets import heading, text, text_width

if TYPE_CHECKING:
    from glviewer.viewer.window import Window

_NARROWEST_SOURCE_LINE = 48


def stack_text(trace: Trace, index: int) -> str:
    """As a runtime prints a traceback."""
    return "".join(
        printable(frame.function or "unknown") + (f"\n\t{printable(frame.file)}:{frame.line}\n" if frame.file else "\n")
        for frame in trace.stack(index)
    )


def draw_stack(window: "Window", index: int, title: str = "Stack") -> None:
    """Under a title with a Copy button: the frames, innermost first, with the user's own in bold."""
    trace, theme, frames = window.trace, window.theme, window.trace.stacks[index]
    if not len(frames):
        return
    imgui.push_id(title)
    heading(window, title)
    imgui.same_line()
    text(counted(len(frames), "frame"), theme.muted)
    align_right(button_width("Copy"))
    if imgui.small_button("Copy"):
        copy(window, stack_text(trace, index))
    own, line = stack_labels(trace).depth_of_user_frame[index], imgui.get_text_line_height()
    for depth, number in enumerate(frames.tolist()):
        if not imgui.is_rect_visible((1, line)):
            imgui.dummy((1, line))
            continue
        frame = trace.frame(number)
        imgui.push_font(window.fonts.bold if depth == own else None, 0.0)
        values.function(window, int(trace.frames.function[number]))
        imgui.pop_font()
        if frame.file:
            _draw_source_line(window, frame.file, frame.line)
    if trace.stacks.incomplete[index]:
        text("The tracer did not keep the outer frames.", theme.muted, wrap=True)
    imgui.pop_id()


def _draw_source_line(window: "Window", file: str, line: int) -> None:
    """At the end of the function's line, if that has any room left."""
    used = imgui.get_item_rect_size().x
    if imgui.get_content_region_avail().x - used >= _NARROWEST_SOURCE_LINE * window.scale:
        place = printable(f"{file.rpartition('/')[2]}:{line}")
        align_right(text_width(place) + 1)
        values.copyable(window, place, colour=window.theme.muted, whole=f"{file}:{line}")
