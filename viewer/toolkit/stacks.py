"""A stack, as links and as text."""

from glviewer.core.base.text import printable
from glviewer.core.base.units import counted
from glviewer.core.model.stack_labels import stack_labels
from glviewer.core.model.trace import Trace
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.toolkit import values
from glviewer.viewer.toolkit.context import Context
from glviewer.viewer.toolkit.source_links import source_link, source_link_width
from glviewer.viewer.widgets.layout import align_right, button_width
from glviewer.viewer.widgets.text import heading, text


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
        _draw_frame(context, number, depth == own)
    if trace.stacks.incomplete[index]:
        text("The tracer did not keep the outer frames.", theme.muted, wrap=True)
    imgui.pop_id()


def _draw_frame(context: Context, number: int, is_own: bool) -> None:
    """The function's name gives way to its file and line, which get up to half of the width."""
    frame, room = context.trace.frame(number), imgui.get_content_region_avail().x
    place = min(source_link_width(frame, icon=False) + 1, room / 2) if frame.line else 0
    imgui.push_font(context.style.fonts.bold if is_own else None, 0.0)
    values.function(context, int(context.trace.frames.function[number]), place + imgui.get_style().item_spacing.x)
    imgui.pop_font()
    if place:
        align_right(source_link_width(frame, icon=False) + 1)
        source_link(context, frame, icon=False)
