"""ImPlot in the window's theme, with axes that read as times."""

import contextlib
import functools
import math
from collections.abc import Iterator, Sequence

from glviewer.core.base.units import format_duration, format_time
from glviewer.viewer.platform.gui import ImVec4, imgui, implot
from glviewer.viewer.widgets.style import SMALL_FONT_SIZE, Style
from glviewer.viewer.widgets.theme import with_opacity

X = implot.ImAxis_.x1
Y = implot.ImAxis_.y1
ALWAYS = implot.Cond_.always
QUIET_AXIS = implot.AxisFlags_.no_highlight | implot.AxisFlags_.no_side_switch | implot.AxisFlags_.no_tick_marks
_TICK_SPACING = 62  # pixels


def rgba(colour: int) -> ImVec4:
    return imgui.color_convert_u32_to_float4(colour)


@contextlib.contextmanager
def plot(style: Style, name: str, legend: bool = False) -> Iterator[bool]:
    """Fills the room left, and yields whether to draw. It is ended whatever happens, as ImPlot cannot recover."""
    theme, colours = style.theme, implot.Col_
    uses = {
        colours.plot_bg: theme.background,
        colours.plot_border: theme.line,
        colours.axis_text: theme.muted,
        colours.axis_grid: with_opacity(theme.muted, 0.18),
        colours.legend_bg: with_opacity(theme.surface, 0.9),
        colours.legend_border: theme.line,
    }
    for use, colour in uses.items():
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
        implot.pop_style_color(len(uses))


def tick_step(least: float) -> int:
    """The smallest of 1, 2, 5, 10, 20… nanoseconds that is `least` or more."""
    power = 10 ** max(0, math.floor(math.log10(max(least, 1))))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)


@functools.lru_cache(256)
def tick_label(offset: int, step: int, signed: bool) -> str:
    return ("+" if signed and offset > 0 else "") + format_time(offset, step) if offset else "0"


def set_ticks(axis: implot.ImAxis_, values: Sequence[float], labels: list[str]) -> None:
    if values:
        implot.setup_axis_ticks(axis, [float(value) for value in values], labels)


def round_duration(nanoseconds: int) -> str:
    """`1 ms` and `2.5 s`, with no trailing zeros."""
    number, unit = format_duration(nanoseconds).split()
    return f"{float(number):g} {unit}"


def duration_axis(style: Style, shortest: float, longest: float, width: float, title: str | None = None) -> None:
    """A logarithmic X axis."""
    implot.setup_axis(X, title, QUIET_AXIS)
    implot.setup_axis_scale(X, implot.Scale_.log10)
    implot.setup_axis_limits(X, shortest, longest, ALWAYS)
    room = width / style.scale / _TICK_SPACING / math.log10(longest / shortest)  # ticks in a decade
    digits = range(1, 10) if room >= 20 else (1, 2, 5) if room >= 3.3 else (1, 3) if room >= 2 else (1,)
    powers = range(int(math.log10(shortest)), int(math.log10(longest)) + 1, math.ceil(1 / min(max(room, 0.1), 1)))
    last = longest / (longest / shortest) ** (20 * style.scale / max(width, 40))  # The edge would cut a later label.
    ticks = [digit * 10**power for power in powers for digit in digits if shortest <= digit * 10**power <= last]
    ticks = ticks if len(ticks) > 1 else [math.ceil(shortest), int(longest)]
    set_ticks(X, ticks, list(map(round_duration, ticks)))
