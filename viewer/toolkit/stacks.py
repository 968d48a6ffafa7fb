"""A stack, as links and as text."""

from glviewer.core.base.text import printable
from glviewer.core.base.units import counted
from glviewer.core.model.stack_labels import stack_labels
from glviewer.core.model.trace import Trace
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.toolkit import values
from glviewer.viewer.toolkit.context import Context
from glviewer.viewer.widgets.layout import align_right, button_width
from glviewer.viewer.widgets.text import heading, text, text_width

_NARROWEST_SOURCE_LINE = 48


def stack_text(trace: Trace, index: int) -> str:
    """As a runtime prints a traceback."""
    return "".join(
        printable(frame.function or "unknown") + (f"\n\t{printable(frame.file)}:{frame.line}\n" if frame.file else "\n")
        for frame in trace.stack(index)
    )


def draw_stack(context: Context, index: int, title: str = "Stack") -> None:
    """Under a title with a Copy button: the frames, innermost first, with the user's own in bold."""
    trace, theme, frames = context.trace, context.theme, context.trace.stacks[index]
    if not len(frames):
        return
    imgui.push_id(title)
    heading(context.style, title)
    imgui.same_line()
    text(counted(len(frames), "frame"), theme.muted)
    align_right(button_width("Copy"))
    if imgui.small_button("Copy"):
        context.copy(stack_text(trace, index))
    own, line = stack_labels(trace).depth_of_user_frame[index], imgui.get_text_line_height()
    for depth, number in enumerate(frames.tolist()):
        if not imgui.is_rect_visible((1, line)):
            imgui.dummy((1, line))
            continue
        frame = trace.frame(number)
        imgui.push_font(context.style.fonts.bold if depth == own else None, 0.0)
        values.function(context, int(trace.frames.function[number]))
        imgui.pop_font()
        if frame.file:
            _draw_source_line(context, frame.file, frame.line)
    if trace.stacks.incomplete[index]:
        text("The tracer did not keep the outer frames.", theme.muted, wrap=True)
    imgui.pop_id()


def _draw_source_line(context: Context, file: str, line: int) -> None:
    """At the end of the function's line, if that has any room left."""
    used = imgui.get_item_rect_size().x
    if imgui.get_content_region_avail().x - used >= _NARROWEST_SOURCE_LINE * context.scale:
        place = printable(f"{file.rpartition('/')[2]}:{line}")
        align_right(text_width(place) + 1)
        values.copyable(context, place, colour=context.theme.muted, whole=f"{file}:{line}")
