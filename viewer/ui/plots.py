"""ImPlot in the window's theme, with axes that read as times."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from glviewer.core.base.units import format_duration
from glviewer.viewer.gui import ImVec4, imgui, implot
from glviewer.viewer.theme import SMALL_FONT_SIZE, with_opacity

if TYPE_CHECKING:
    from glviewer.viewer.window import Window

X, Y = implot.ImAxis_.x1, implot.ImAxis_.y1
ALWAYS = implot.Cond_.always
QUIET_AXIS = implot.AxisFlags_.no_highlight | implot.AxisFlags_.no_side_switch | implot.AxisFlags_.no_tick_marks
_TICK_SPACING = 62  # pixels


def rgba(colour: int) -> ImVec4:
    return imgui.color_convert_u32_to_float4(colour)


@contextlib.contextmanager
def plot(window: "Window", name: str, legend: bool = False) -> Iterator[bool]:
    """Fills the room left, and yields whether to draw. It is ended whatever happens, as ImPlot cannot recover."""
    theme, colours = window.theme, implot.Col_
    style = {
        colours.plot_bg: theme.background,
        colours.plot_border: theme.line,
        colours.axis_text: theme.muted,
        colours.axis_grid: with_opacity(theme.muted, 0.18),
        colours.legend_bg: with_opacity(theme.surface, 0.9),
        colours.legend_border: theme.line,
    }
    for use, colour in style.items():
        implot.push_style_color(use, rgba(colour))
    implot.push_style_var(implot.StyleVar_.plot_padding, imgui.ImVec2(2, 2))
    implot.push_style_var(implot.StyleVar_.plot_min_size, imgui.ImVec2(60, 60))
    imgui.push_font(None, SMALL_FONT_SIZE)
    flags = implot.Flags_.no_frame | implot.Flags_.no_menus | implot.Flags_.no_box_select | implot.Flags_.no_mouse_text
    shown = implot.begin_plot(f"##{name}", (-1, -1), flags if legend else flags | implot.Flags_.no_legend)
    try:
        yield shown
    finally:
        if shown:
            implot.end_plot()
        imgui.pop_font()
        implot.pop_style_var(2)
        implot.pop_style_color(len(style))


def set_ticks(axis: implot.ImAxis_, values: Sequence[float], labels: list[str]) -> None:
    if values:
        implot.setup_axis_ticks(axis, [float(value) for value in values], labels)


def round_duration(nanoseconds: int) -> str:
    """`1 ms` and `2.5 s`, with no trailing zeros."""
    number, unit = format_duration(nanoseconds).split()
    return f"{float(number):g} {unit}"


def duration_axis(window: "Window", shortest: float, longest: float, width: float, title: str | None = None) -> None:
    """A logarithmic X axis."""
    implot.setup_axis(X, title, QUIET_AXIS)
    implot.setup_axis_scale(X, implot.Scale_.log10)
    implot.setup_axis_limits(X, shortest, longest, ALWAYS)
    room = width / window.scale / _TICK_SPACING / math.log10(longest / shortest)  # ticks in a decade
    digits = range(1, 10) if room >= 20 else (1, 2, 5) if room >= 3.3 else (1, 3) if room >= 2 else (1,)
    powers = range(int(math.log10(shortest)), int(math.log10(longest)) + 1, math.ceil(1 / min(max(room, 0.1), 1)))
    last = longest / (longest / shortest) ** (20 * window.scale / max(width, 40))  # The edge would cut a later label.
    ticks = [digit * 10**power for power in powers for digit in digits if shortest <= digit * 10**power <= last]
    ticks = ticks if len(ticks) > 1 else [math.ceil(shortest), int(longest)]
    set_ticks(X, ticks, list(map(round_duration, ticks)))
